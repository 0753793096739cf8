#include <signal.h>
#include <stdlib.h>

#include "cli.h"
#include "record/recording.h"

/* Time for a signal that was sent to the whole process group to end the command by itself. */
#define FORWARDING_DELAY (200 * TM_MILLISECOND)

static volatile sig_atomic_t signal_to_forward;

/* The terminal signals the command too; another process may have signalled only this one. */
static void note_signal(int number, siginfo_t *info, void *context)
{
    if (info->si_code != SI_KERNEL || number == SIGHUP)
        signal_to_forward = number;
}

/* These signals are for the command. The recording lasts until it ends, and so is whole. */
static void outlive_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    struct sigaction action = {.sa_sigaction = note_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    struct sigaction before;

    for (guint i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
}

static void forward_signal(const TmRecordingProgress *progress, gpointer data)
{
    TmTime *due = data;

    if (!signal_to_forward) {
        *due = progress->elapsed + FORWARDING_DELAY;
    } else if (progress->elapsed >= *due) {
        kill(progress->pid, signal_to_forward);
        signal_to_forward = 0;
    }
}

static void say_result(const TmRecordingResult *result)
{
    g_autoptr(GString) summary = g_string_new(NULL);
    g_autofree char *name = g_filename_display_name(result->path);

    for (char **notice = result->notices; notice && *notice; notice++)
        cli_say("%s", *notice);
    tm_append_count(summary, (gint64)result->totals.n_events);
    g_string_append(summary, " events, ");
    tm_append_bytes(summary, (gint64)result->totals.n_bytes);
    cli_say("wrote %s (%s)", name, summary->str);
}

static gboolean check_options(const TmRecordingOptions *options, GError **error)
{
    if (options->boot && options->argv)
        return tm_fail(error, TM_ERROR_USAGE, "--boot takes no command");
    if (!options->boot && !options->argv)
        return tm_fail(error, TM_ERROR_USAGE, "expected a command to record, after --");
    if (options->whole_system && !options->pool)
        return tm_fail(error, TM_ERROR_USAGE, "--whole-system goes with --pool");
    return TRUE;
}

int cli_record(int argc, char **argv)
{
    TmTime forwarding_due = 0;
    TmRecordingOptions options = {.heap = TRUE,
                                  .commits = TRUE,
                                  .progress = forward_signal,
                                  .progress_data = &forwarding_due};
    g_autofree char *output = NULL;
    gboolean quiet = FALSE;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "The trace to write; by default PROGRAM.tidemark, numbered if that exists", "FILE"},
        {"force", 'f', 0, G_OPTION_ARG_NONE, &options.overwrite, "Replace FILE if it exists"},
        {"no-heap", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &options.heap,
         "Leave out malloc, new and custom heaps"},
        {"no-commits", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &options.commits,
         "Leave out mmap, mprotect, mremap and brk"},
        {"resident", 0, 0, G_OPTION_ARG_NONE, &options.resident,
         "List resident pages at the end and at each snapshot"},
        {"pool", 0, 0, G_OPTION_ARG_NONE, &options.pool,
         "Also record the kernel's allocations; needs privileges"},
        {"whole-system", 0, 0, G_OPTION_ARG_NONE, &options.whole_system,
         "With --pool: of every process, not only the command's"},
        {"boot", 0, 0, G_OPTION_ARG_NONE, &options.boot,
         "Instead of running a command, save what the kernel traced since it started"},
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &quiet, "Print nothing but errors"},
        {NULL},
    };
    g_autoptr(GOptionContext) context = cli_options_new(
        "-- COMMAND [ARGUMENT...]",
        "Runs a command, and records the heap and commits of it and all its children.\n"
        "Exits with the command's status.",
        "Examples:\n"
        "  tidemark-cli record -- ./app --its-option\n"
        "  tidemark-cli record -o build.tidemark -- make -j8\n",
        entries);
    g_auto(TmRecordingResult) result = {};
    g_autoptr(GError) error = NULL;

    /* Options after the command's name are the command's. */
    g_option_context_set_strict_posix(context, TRUE);
    if (!cli_options_parse(context, &argc, &argv, -1, &error))
        return cli_fail(error);
    options.argv = argc > 1 ? (const char *const *)&argv[1] : NULL;
    options.output = output;
    if (!check_options(&options, &error))
        return cli_fail(error);

    if (options.argv)
        outlive_signals();
    if (tm_record(&options, &result, NULL, &error)) {
        if (!quiet)
            say_result(&result);
        return result.exit_status;
    }
    if (!g_error_matches(error, G_IO_ERROR, G_IO_ERROR_EXISTS))
        return cli_fail(error);
    cli_say("%s; --force replaces it", error->message);
    return EXIT_FAILURE;
}
