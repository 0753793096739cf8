/* The code of the kernel and of its modules at one moment: where it lies, and its functions. */
#pragma once

#include "base/units.h"
#include "base/vector.h"

#define TM_KALLSYMS "/proc/kallsyms"
#define TM_MODULE_LIST "/proc/modules"

typedef struct {
    guint64 address;
    const char *name;
} TmKernelSymbol;

typedef struct {
    const char *name;
    guint64 start; /* 0 where the kernel hides addresses */
    guint64 end;   /* of the code that stays; what a module runs only to start lies elsewhere */
    guint64 size;  /* of a module's code and data */
    TM_VECTOR(TmKernelSymbol) symbols; /* by address */
} TmKernelImage;

typedef struct {
    gint64 time; /* CLOCK_MONOTONIC, from before the reading */
    TmKernelImage kernel;
    gsize kernel_text_length; /* of the lines in kallsyms that come before those of modules */
    TM_VECTOR(TmKernelImage) modules;
    GStringChunk *strings;
} TmKernelImages;

/* From the text of /proc/kallsyms, or of a tail of it, and /proc/modules. Either may be NULL. */
TmKernelImages *tm_kernel_images_parse(const char *kallsyms, const char *modules);
TmKernelImages *tm_kernel_images_read(void);

/* Gives the text of /proc/kallsyms, or of a tail of it, or NULL. */
typedef char *(*TmReadKallsyms)(gpointer data);

/* Reads again while modules change under the reading. If they never rest, they get no names. */
TmKernelImages *tm_kernel_images_read_from(const char *modules_path, TmReadKallsyms read_kallsyms,
                                           gpointer data);
void tm_kernel_images_free(TmKernelImages *images);

const TmKernelImage *tm_kernel_images_find(const TmKernelImages *images, const char *module);

/* The function that holds `address`, or NULL. */
const char *tm_kernel_image_function(const TmKernelImage *image, guint64 address);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmKernelImages, tm_kernel_images_free)
