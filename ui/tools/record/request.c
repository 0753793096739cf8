#include "tools/record/request.h"

/* Pipes, redirections, variables and patterns need a shell; plain words and quotes do not. */
#define SHELL_SYNTAX "|&;<>()$`*?[~"

static char *absolute_path(const char *typed, const char *base)
{
    g_autofree char *text = g_strstrip(g_strdup(typed));

    if (g_str_equal(text, "~") || g_str_has_prefix(text, "~/"))
        return g_build_filename(g_get_home_dir(), text + 1, NULL);
    return g_canonicalize_filename(text, base);
}

static gboolean is_blank(const char *text)
{
    return !text[strspn(text, " \t\r\n")];
}

/* The first word that sets no variable. */
static const char *program_of(char **words)
{
    while (words[1] && strchr(*words, '='))
        words++;
    return *words;
}

static gboolean check_request(const char *command, const char *folder,
                              const TmRecordingOptions *what, GError **error)
{
    if (!what->boot && is_blank(command))
        return tm_fail(error, TM_ERROR_USAGE, "Type the command to record.");
    if (!(what->boot || what->heap || what->commits || what->pool || what->resident))
        return tm_fail(error, TM_ERROR_USAGE, "Choose at least one thing to record.");
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        return tm_fail(error, TM_ERROR_USAGE, "There is no folder “%s”.", folder);
    return TRUE;
}

TmRecordRequest *tm_record_request_new(const char *command, const char *folder, const char *output,
                                       TmRecordingOptions what, GError **error)
{
    g_autofree char *place = absolute_path(folder, NULL);
    g_auto(GStrv) words = NULL;

    if (!check_request(command, place, &what, error) ||
        !(what.boot || g_shell_parse_argv(command, NULL, &words, error)))
        return NULL;

    TmRecordRequest *request = g_new0(TmRecordRequest, 1);
    request->output = is_blank(output)
                          ? tm_recording_fresh_path(place, words ? program_of(words) : "boot")
                          : absolute_path(output, place);
    request->folder = g_steal_pointer(&place);
    if (words && (strpbrk(command, SHELL_SYNTAX) || program_of(words) != words[0]))
        request->argv = g_strdupv((char **)(const char *[]){"/bin/sh", "-c", command, NULL});
    else
        request->argv = g_steal_pointer(&words);

    request->options = what.boot ? (TmRecordingOptions){.boot = TRUE} : what;
    request->options.whole_system &= request->options.pool;
    request->options.argv = (const char *const *)request->argv;
    request->options.folder = request->folder;
    request->options.output = request->output;
    request->options.no_terminal = TRUE;
    g_mutex_init(&request->lock);
    return request;
}

void tm_record_request_free(gpointer data)
{
    g_autofree TmRecordRequest *request = data;

    g_strfreev(request->argv);
    g_free(request->folder);
    g_free(request->output);
    g_mutex_clear(&request->lock);
    tm_recording_result_clear(&request->result);
}

static void note_progress(const TmRecordingProgress *progress, gpointer data)
{
    TmRecordRequest *request = data;

    g_mutex_lock(&request->lock);
    request->progress = *progress;
    g_mutex_unlock(&request->lock);
}

void tm_record_request_run(gpointer data, GCancellable *cancellable, GError **error)
{
    TmRecordRequest *request = data;

    request->options.progress = note_progress;
    request->options.progress_data = request;
    tm_record(&request->options, &request->result, cancellable, error);
}

TmRecordingProgress tm_record_request_progress(TmRecordRequest *request)
{
    g_mutex_lock(&request->lock);
    TmRecordingProgress progress = request->progress;
    g_mutex_unlock(&request->lock);
    return progress;
}
