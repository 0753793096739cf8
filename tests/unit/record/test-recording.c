/* tm_record() as the window uses it: on worker threads, in a folder, and stopped by hand. */
#include <glib/gstdio.h>
#include <signal.h>

#include "formats/open.h"
#include "record/recording.h"

typedef struct {
    GCancellable *cancellable;
    GPid pid;
} Stopper;

static void stop_after_first_events(const TmRecordingProgress *progress, gpointer data)
{
    Stopper *stopper = data;

    stopper->pid = progress->pid;
    if (progress->n_processes == 2 && progress->n_events)
        g_cancellable_cancel(stopper->cancellable);
}

static gpointer record_and_stop(gpointer unused)
{
    g_autofree char *folder = g_dir_make_tmp("recording-XXXXXX", NULL);
    g_autofree char *made = g_build_filename(folder, "made-here", NULL);
    g_autofree char *output = tm_recording_fresh_path(folder, "/bin/sh");
    g_autoptr(GCancellable) cancellable = g_cancellable_new();
    Stopper stopper = {cancellable};
    TmRecordingOptions options = {
        .argv = (const char *const[]){"sh", "-c", ": > made-here; exec sleep 100", NULL},
        .folder = folder,
        .output = output,
        .heap = TRUE,
        .no_terminal = TRUE,
        .stop_signal = SIGTERM,
        .progress = stop_after_first_events,
        .progress_data = &stopper,
    };
    g_auto(TmRecordingResult) result = {};
    g_autoptr(GError) error = NULL;

    tm_record(&options, &result, cancellable, &error);
    g_assert_no_error(error);
    g_assert_true(result.stopped);
    while (kill(stopper.pid, 0) == 0)
        g_usleep(1000);

    g_autoptr(TmTrace) trace = tm_trace_open(result.path, NULL, NULL, NULL);
    g_assert_cmpuint(trace->notices.len, ==, 0);
    g_assert_cmpuint(trace->processes.len, ==, 2);
    g_assert_nonnull(trace->tables[TM_TABLE_HEAP]);
    g_assert_null(trace->tables[TM_TABLE_COMMIT]);

    g_auto(TmRecordingResult) refused = {};
    g_assert_false(tm_record(&options, &refused, NULL, &error));
    g_assert_error(error, G_IO_ERROR, G_IO_ERROR_EXISTS);
    g_assert_true(g_unlink(made) == 0 && g_unlink(output) == 0 && g_rmdir(folder) == 0);
    return NULL;
}

static void test_two_at_once(void)
{
    GThread *other = g_thread_new("recording", record_and_stop, NULL);

    record_and_stop(NULL);
    g_thread_join(other);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/recording/two-at-once", test_two_at_once);
    return g_test_run();
}
