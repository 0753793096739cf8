/* Pairs the kernel's frees with the recorded allocations, and writes both to the trace. */
#pragma once

#include "formats/native/writer.h"
#include "record/kernel/events.h"
#include "record/kernel/images.h"

typedef struct _TmPoolLog TmPoolLog;

/* Gives a module that was loaded at `time`, or NULL. The image must outlive the log. */
typedef const TmKernelImage *(*TmFindModuleFunc)(const char *name, TmTime time, gpointer data);

typedef struct {
    TmNativeWriter *writer;
    TmKernelEvents *events;
    const TmKernelImages *images;
    gboolean modules_are_loaded; /* those of `images` are there before the first event */
    TmFindModuleFunc find_module;
    gpointer data;
    const char *slab_folder;
    const char *slabinfo;
} TmPoolLogOptions;

#define TM_SLAB_FOLDER "/sys/kernel/slab"
#define TM_SLABINFO "/proc/slabinfo"

TmPoolLog *tm_pool_log_new(const TmPoolLogOptions *options);
void tm_pool_log_free(TmPoolLog *log);

/* Takes the waiting events from before `limit`. */
void tm_pool_log_advance(TmPoolLog *log, TmTime limit);

/* Writes what is buffered. */
void tm_pool_log_flush(TmPoolLog *log);

gsize tm_pool_log_n_outstanding(const TmPoolLog *log);

/* Takes all events, and writes the notices. `n_lost` is how many the kernel had no room for. */
void tm_pool_log_finish(TmPoolLog *log, guint64 n_lost, const char *advice_on_loss);
