/* Runs a command and writes its memory events to a native trace. */
#pragma once

#include "base/error.h"
#include "base/units.h"

typedef struct {
    TmTime elapsed;
    guint64 n_events;
    guint64 n_bytes; /* of the file so far */
    guint n_processes;
    GPid pid; /* the command's, while it runs; then 0 */
} TmRecordingProgress;

/* Called about twenty times a second, on the thread that records. */
typedef void (*TmRecordingProgressFunc)(const TmRecordingProgress *progress, gpointer data);

typedef struct {
    const char *const *argv; /* looked up in PATH; NULL only with `boot` */
    const char *folder;      /* where the command runs; NULL is here */
    const char *output;      /* NULL picks a fresh name in the current folder */
    gboolean overwrite;

    gboolean heap;
    gboolean commits;
    gboolean pool;
    gboolean resident;
    gboolean whole_system; /* of `pool` */
    gboolean boot;

    /* For a caller with a window: the command reads /dev/null and gets the default SIGPIPE. */
    gboolean no_terminal;
    /* Sent to the command once a cancelled recording is complete. 0 leaves it running. */
    int stop_signal;

    TmRecordingProgressFunc progress;
    gpointer progress_data;
} TmRecordingOptions;

typedef struct {
    char *path;
    int exit_status;  /* as a shell gives it: 128 + N after signal N; 0 if `stopped` */
    gboolean stopped; /* cancelled while the command still ran */
    TmRecordingProgress totals;
    GStrv notices; /* sentences on what could not be recorded; the trace has them too */
} TmRecordingResult;

/* Blocks until the command ends or `cancellable` fires; both leave a whole trace and return TRUE.
 * Any thread of any program may call it: it installs no signal handler, changes neither the
 * environment nor the current folder, and waits only for its own child.
 *
 * An existing output gives G_IO_ERROR_EXISTS. If writing fails midway the command runs on to its
 * end, what was written stays readable, and `result` is filled in spite of the error. */
gboolean tm_record(const TmRecordingOptions *options, TmRecordingResult *result,
                   GCancellable *cancellable, GError **error);

/* `folder`/PROGRAM.tidemark, or PROGRAM-2.tidemark and so on if that exists. NULL is here. */
char *tm_recording_fresh_path(const char *folder, const char *program);

void tm_recording_result_clear(TmRecordingResult *result);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TmRecordingResult, tm_recording_result_clear)
