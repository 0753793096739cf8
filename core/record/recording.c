/* The course of a recording: it ties the command, the collector and the probes to one file. */
#include "record/recording.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <sys/utsname.h>

#include "record/collector.h"
#include "record/command.h"
#include "record/injection.h"
#include "record/namer.h"
#include "record/problems.h"

#define PROGRESS_INTERVAL (50 * TM_MILLISECOND)
/* What a killed collector can lose. */
#define FLUSH_INTERVAL (200 * TM_MILLISECOND)

/* Every probe: each is a `const TmProbe tm_NAME_probe`. */
#define EACH_PROBE(X) X(boot) X(pool) X(sizes) X(snapshot)

#define DECLARE_PROBE(name) extern const TmProbe tm_##name##_probe;
#define LIST_PROBE(name) &tm_##name##_probe,

EACH_PROBE(DECLARE_PROBE)
static const TmProbe *const probes[] = {EACH_PROBE(LIST_PROBE) NULL};

typedef struct {
    const TmProbe *probe; /* NULL ends the list */
    gpointer state;
} OpenProbe;

typedef struct {
    TmProbeContext context;
    TmRecordingResult *result;
    OpenProbe probes[G_N_ELEMENTS(probes)];
    TmCommand *command;     /* NULL for a boot trace */
    TmCollector *collector; /* NULL if the library is not preloaded */
    TmProblem problem;      /* of the command, if the probes record it nonetheless */
    GPid pid;
} Recording;

/* Calls a function of each probe that has it. */
#define TELL_PROBES(recording, function, ...)                                                      \
    for (OpenProbe *open = (recording)->probes; open->probe; open++)                               \
        if (open->probe->function)                                                                 \
    open->probe->function(open->state, ##__VA_ARGS__)

char *tm_recording_fresh_path(const char *folder, const char *program)
{
    g_autofree char *name = g_path_get_basename(program);
    g_autofree char *stem = folder ? g_build_filename(folder, name, NULL) : g_strdup(name);
    char *path = g_strconcat(stem, ".tidemark", NULL);
    GStatBuf status;

    for (guint number = 2; g_lstat(path, &status) == 0; number++) {
        g_free(path);
        path = g_strdup_printf("%s-%u.tidemark", stem, number);
    }
    return path;
}

void tm_recording_result_clear(TmRecordingResult *result)
{
    g_free(result->path);
    g_strfreev(result->notices);
    *result = (TmRecordingResult){};
}

static void process_began(gpointer recording, guint32 process, GPid pid)
{
    TELL_PROBES((Recording *)recording, process_began, process, pid);
}

static void process_ended(gpointer recording, guint32 process, GPid pid)
{
    TELL_PROBES((Recording *)recording, process_ended, process, pid);
}

static void paused(gpointer recording, guint32 process, GPid pid, TmPauseReason reason,
                   const char *name, TmTime time)
{
    TELL_PROBES((Recording *)recording, paused, process, pid, reason, name, time);
}

static gboolean prepare_command(Recording *recording, GError **error)
{
    static const TmCollectorListener listener = {process_began, process_ended, paused};
    const TmRecordingOptions *options = recording->context.options;

    recording->command = tm_command_new(options, error);
    if (!recording->command)
        return FALSE;
    if (!options->heap && !options->commits && !options->resident)
        return TRUE;

    recording->problem = tm_injection_problem(tm_command_path(recording->command));
    if (recording->problem) {
        g_autofree char *name = g_filename_display_name(tm_command_path(recording->command));
        return options->pool || tm_fail(error, TM_ERROR_FAILED, "cannot record %s: it %s", name,
                                        tm_problem_text(recording->problem));
    }

    const char *library = tm_command_find_library(recording->command, error);
    if (library)
        recording->collector =
            tm_collector_new(&recording->context, library, &listener, recording, error);
    if (recording->collector)
        tm_command_inject(recording->command, tm_collector_session_id(recording->collector));
    return recording->collector != NULL;
}

static gboolean open_probes(Recording *recording, GError **error)
{
    OpenProbe *open = recording->probes;
    GError *cause = NULL;

    for (const TmProbe *const *probe = probes; *probe && !cause; probe++) {
        gpointer state = (*probe)->open(&recording->context, &cause);
        if (state)
            *open++ = (OpenProbe){*probe, state};
    }
    if (cause)
        g_propagate_error(error, cause);
    return !cause;
}

static gboolean create_file(Recording *recording, GError **error)
{
    const TmRecordingOptions *options = recording->context.options;
    /* Kernel addresses, and what other users' processes do, are not for everyone. */
    int mode = options->pool || options->boot ? 0600 : 0666;
    g_autoptr(GError) cause = NULL;

    /* Another recording may take a fresh name first. */
    do {
        g_clear_error(&cause);
        g_free(recording->result->path);
        recording->result->path =
            options->output
                ? g_strdup(options->output)
                : tm_recording_fresh_path(NULL, recording->command ? options->argv[0] : "boot");
        recording->context.writer = tm_native_writer_new(
            recording->result->path, options->output && options->overwrite, mode, &cause);
    } while (!options->output && g_error_matches(cause, G_IO_ERROR, G_IO_ERROR_EXISTS));
    if (cause)
        g_propagate_error(error, g_steal_pointer(&cause));
    return recording->context.writer != NULL;
}

static void describe_recording(Recording *recording)
{
    const TmRecordingOptions *options = recording->context.options;
    TmNativeWriter *writer = recording->context.writer;
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *date = g_date_time_format(now, "%F %T UTC");
    struct utsname system;

    uname(&system);

    g_autofree char *kernel = g_strjoin(" ", system.sysname, system.release, system.machine, NULL);
    tm_native_writer_fact(writer, "Recorded", date);
    tm_native_writer_fact(writer, "Recorder", "Tidemark " TM_VERSION);
    tm_native_writer_fact(writer, "System", kernel);
    if (!recording->command)
        return;

    g_autofree char *line = g_strjoinv(" ", (char **)options->argv);
    g_autofree char *name = g_path_get_basename(options->argv[0]);
    tm_native_writer_fact(writer, "Command", line);
    if (recording->problem)
        tm_problem_notice(writer, recording->problem, tm_command_path(recording->command));
    if (!recording->collector)
        tm_native_writer_process(writer, &(TmNativeProcess){recording->pid, getpid(), name, line});
}

static gboolean start(Recording *recording, GError **error)
{
    if (recording->command && !(recording->pid = tm_command_fork(recording->command, error)))
        return FALSE;
    recording->context.origin = tm_monotonic_time();
    describe_recording(recording);
    for (OpenProbe *open = recording->probes; open->probe; open++) {
        if (open->probe->start && !open->probe->start(open->state, recording->pid, error))
            return FALSE;
    }
    if (recording->collector)
        tm_collector_start(recording->collector, recording->pid);
    else if (recording->command)
        process_began(recording, 0, recording->pid);
    return !recording->command || tm_command_exec(recording->command, error);
}

static void count(Recording *recording)
{
    TmRecordingProgress *totals = &recording->result->totals;

    totals->n_events = tm_native_writer_n_events(recording->context.writer);
    totals->n_bytes = tm_native_writer_n_bytes(recording->context.writer);
    if (recording->collector)
        totals->n_processes = tm_collector_n_processes(recording->collector);
}

static void follow_command(Recording *recording, TmNamer *namer, GCancellable *cancellable)
{
    const TmRecordingOptions *options = recording->context.options;
    TmRecordingResult *result = recording->result;
    TmTime next_progress = 0;
    TmTime next_flush = 0;

    result->totals.pid = recording->pid;
    while (!tm_command_has_ended(recording->command, &result->exit_status)) {
        if ((result->stopped = g_cancellable_is_cancelled(cancellable)))
            break;
        if (recording->collector && tm_native_writer_failed(recording->context.writer))
            g_clear_pointer(&recording->collector, tm_collector_free);
        if (recording->collector)
            tm_collector_poll(recording->collector);
        else
            g_usleep(2 * G_TIME_SPAN_MILLISECOND);
        TELL_PROBES(recording, poll);
        tm_namer_exchange(namer);

        TmTime now = result->totals.elapsed = tm_probe_now(&recording->context);
        if (now >= next_flush) {
            tm_native_writer_flush(recording->context.writer);
            next_flush = now + FLUSH_INTERVAL;
        }
        if (now >= next_progress && options->progress) {
            count(recording);
            options->progress(&result->totals, options->progress_data);
            next_progress = now + PROGRESS_INTERVAL;
        }
    }
    result->totals.elapsed = tm_probe_now(&recording->context);
    result->totals.pid = 0;
}

static void describe_ending(Recording *recording)
{
    TmNativeWriter *writer = recording->context.writer;
    g_autofree char *status = g_strdup_printf("%d", recording->result->exit_status);

    tm_native_writer_fact(writer, "Exit status",
                          recording->result->stopped ? "still running" : status);
    if (recording->collector && !tm_collector_n_processes(recording->collector))
        tm_native_writer_notice(writer, "nothing-recorded", 1,
                                "The command never loaded the recorder's library. It failed to "
                                "start, or is a script whose interpreter is static or setuid.");
}

static gboolean run(Recording *recording, GCancellable *cancellable, GError **error)
{
    TmNativeWriter *writer = recording->context.writer;
    TmNamer *namer = tm_namer_new(writer);
    GError *cause = NULL;

    if (recording->command)
        follow_command(recording, namer, cancellable);
    if (recording->collector)
        tm_collector_finish(recording->collector);
    for (OpenProbe *open = recording->probes; open->probe; open++)
        if (open->probe->finish)
            open->probe->finish(open->state, cause ? NULL : &cause);
    if (recording->command)
        describe_ending(recording);
    tm_namer_finish(namer);
    tm_native_writer_finish(writer, recording->result->totals.elapsed, cause ? NULL : &cause);

    count(recording);
    recording->result->notices = tm_native_writer_list_notices(writer);
    if (recording->result->stopped && recording->context.options->stop_signal)
        kill(recording->pid, recording->context.options->stop_signal);
    if (cause)
        g_propagate_error(error, cause);
    return !cause;
}

/* A limit on file size, or a closed pipe, is then an error from write() and not a signal. */
static gboolean run_without_write_signals(Recording *recording, GCancellable *cancellable,
                                          GError **error)
{
    sigset_t signals;
    sigset_t before;

    sigemptyset(&signals);
    sigaddset(&signals, SIGXFSZ);
    sigaddset(&signals, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &signals, &before);

    gboolean succeeded = run(recording, cancellable, error);
    while (sigtimedwait(&signals, NULL, &(struct timespec){}) > 0)
        continue;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return succeeded;
}

gboolean tm_record(const TmRecordingOptions *options, TmRecordingResult *result,
                   GCancellable *cancellable, GError **error)
{
    Recording recording = {{options}, result};
    gboolean has_command = options->argv && options->argv[0];
    gboolean succeeded = FALSE;

    *result = (TmRecordingResult){};
    g_return_val_if_fail(has_command || options->boot, FALSE);
    if ((!has_command || prepare_command(&recording, error)) && open_probes(&recording, error) &&
        create_file(&recording, error)) {
        if (start(&recording, error))
            succeeded = run_without_write_signals(&recording, cancellable, error);
        else if (g_file_test(result->path, G_FILE_TEST_IS_REGULAR) &&
                 !g_file_test(result->path, G_FILE_TEST_IS_SYMLINK))
            g_unlink(result->path);
    }

    g_clear_pointer(&recording.collector, tm_collector_free);
    for (OpenProbe *open = recording.probes; open->probe; open++)
        open->probe->free(open->state);
    g_clear_pointer(&recording.command, tm_command_free);
    g_clear_pointer(&recording.context.writer, tm_native_writer_free);
    return succeeded;
}
