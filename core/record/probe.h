/* A source of events beside the preloaded library, such as the kernel's tracepoints.
 * recording.c lists them. Every call comes on the thread that records, so none may take long. */
#pragma once

#include "formats/native/writer.h"
#include "record/clocks.h"
#include "record/recording.h"

typedef struct {
    const TmRecordingOptions *options;
    TmNativeWriter *writer; /* NULL during open() */
    gint64 origin;          /* trace time is CLOCK_MONOTONIC less this; start() may change it */
} TmProbeContext;

static inline TmTime tm_probe_now(const TmProbeContext *context)
{
    return tm_monotonic_time() - context->origin;
}

typedef enum {
    TM_PAUSE_SNAPSHOT,
    TM_PAUSE_EXIT,
    TM_PAUSE_EXEC, /* which may yet fail */
} TmPauseReason;

/* All but open() and free() may be NULL. `process` is an id from tm_native_writer_process(). */
typedef struct {
    /* Before the file exists, so that a refusal leaves nothing behind. Returns the probe's state,
     * or NULL: with `error` unset if the options don't ask for it. `context` outlives the state. */
    gpointer (*open)(TmProbeContext *context, GError **error);
    /* The command is forked and waits to exec. `pid` is 0 if there is no command. */
    gboolean (*start)(gpointer state, GPid pid, GError **error);
    /* Every 10 ms or sooner. */
    void (*poll)(gpointer state);

    /* A program with the preloaded library began, by fork or exec; and ended, by exit or exec. */
    void (*process_began)(gpointer state, guint32 process, GPid pid);
    void (*process_ended)(gpointer state, guint32 process, GPid pid);
    /* With `options->resident` only. The calling thread of that process waits until this returns.
     * `name` is the snapshot's, or NULL. The snapshot's mark is already written, at `time`. */
    void (*paused)(gpointer state, guint32 process, GPid pid, TmPauseReason reason,
                   const char *name, TmTime time);

    /* The command has ended, or the recording was stopped. Only after start() succeeded. */
    gboolean (*finish)(gpointer state, GError **error);
    void (*free)(gpointer state);
} TmProbe;
