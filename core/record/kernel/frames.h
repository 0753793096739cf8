/* Turns the kernel's return addresses into named stacks, and tells whose allocation each is. */
#pragma once

#include "formats/native/writer.h"
#include "record/kernel/events.h"
#include "record/kernel/images.h"

typedef struct _TmKernelFrames TmKernelFrames;

typedef struct {
    guint32 stack;
    const char *owner;    /* a module, or a subsystem such as "kernel/acpi" */
    const char *function; /* that allocated, or NULL */
    gboolean is_tracing;  /* memory that the kernel takes for the recording itself */
} TmKernelCaller;

/* Images must outlive this. */
TmKernelFrames *tm_kernel_frames_new(TmNativeWriter *writer, const TmKernelEvents *events,
                                     const TmKernelImage *kernel);
void tm_kernel_frames_free(TmKernelFrames *frames);

/* Calls come in the order of the events, as one address holds different modules in turn.
 * `thread` runs the module's start-up code, or is TM_NONE. `image` is NULL if it was never seen. */
void tm_kernel_frames_load(TmKernelFrames *frames, const char *module, const TmKernelImage *image,
                           guint32 thread);
void tm_kernel_frames_unload(TmKernelFrames *frames, const char *module);

/* Valid until the next call. */
const TmKernelCaller *tm_kernel_frames_caller(TmKernelFrames *frames, guint32 chain,
                                              guint32 thread);

/* The part of the kernel that a built-in function's name points to, or NULL. */
const char *tm_kernel_subsystem(const char *function);
