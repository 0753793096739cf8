#include <errno.h>
#include <stdio.h>

#include "analysis/explorer.h"
#include "cli.h"
#include "export/export.h"
#include "formats/profiles/profile.h"
#include "range-options.h"
#include "trace-options.h"

#define MAX_NAME_CHARACTERS 120

typedef struct {
    char *profile;
    char *folder;
    char *prefix;
    char *delimiter;
    CliRangeOptions range; /* only --from and --to */
    GPtrArray *marks;      /* of -marks; not owned */
    CliTraceOptions trace;
} Options;

typedef struct {
    const Options *options;
    TmCsvOptions csv;
    TmTrace *trace;
    TmRange range;
    GHashTable *names_used;
} Job;

static const char description[] =
    "wpaexporter's flags work too:\n"
    "  -i TRACE  -profile FILE  -outputfolder DIR  -prefix TEXT  -delimiter CHARACTER\n"
    "  -range START END (nanoseconds, or with a unit)  -marks FIRST SECOND  -symbols  -tti  "
    "-tle\n\n"
    "Examples:\n"
    "  tidemark-cli export boot.etl --profile Heap.wpaProfile --output-folder tables\n"
    "  tidemark-cli export -i boot.etl -profile Heap.wpaProfile -range 2s 30s -symbols\n";

static void clear_options(Options *options)
{
    g_free(options->profile);
    g_free(options->folder);
    g_free(options->prefix);
    g_free(options->delimiter);
    g_ptr_array_unref(options->marks);
    cli_range_options_clear(&options->range);
    cli_trace_options_clear(&options->trace);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, clear_options)

/* What each value of a wpaexporter flag becomes. Symbols always load, and damage is always borne.
 */
static const struct {
    const char *flag;
    const char *becomes[2];
} wpa_flags[] = {
    {"-i", {""}},
    {"-profile", {"--profile="}},
    {"-outputfolder", {"--output-folder="}},
    {"-prefix", {"--prefix="}},
    {"-delimiter", {"--delimiter="}},
    {"-range", {"--from=", "--to="}},
    {"-marks", {"", ""}},
    {"-symbols"},
    {"-tti"},
    {"-tle"},
};

static gboolean translate_flags(char **argv, GPtrArray *translated, GPtrArray *marks,
                                GError **error)
{
    while (*argv) {
        const char *word = *argv++;
        guint f = 0;
        if (g_ascii_strncasecmp(word, "-region", strlen("-region")) == 0)
            return tm_fail(error, TM_ERROR_USAGE, "%s: regions are not read; give -range or -marks",
                           word);
        while (f < G_N_ELEMENTS(wpa_flags) && g_ascii_strcasecmp(word, wpa_flags[f].flag) != 0)
            f++;
        if (f == G_N_ELEMENTS(wpa_flags)) {
            g_ptr_array_add(translated, g_strdup(word));
            continue;
        }
        for (guint v = 0; v < 2 && wpa_flags[f].becomes[v]; v++, argv++) {
            TmTime time;
            if (!*argv)
                return tm_fail(error, TM_ERROR_USAGE, "%s lacks a value", word);
            if (g_str_equal(wpa_flags[f].flag, "-marks"))
                g_ptr_array_add(marks, *argv);
            else if (!g_str_equal(wpa_flags[f].flag, "-range"))
                g_ptr_array_add(translated, g_strconcat(wpa_flags[f].becomes[v], *argv, NULL));
            else if (tm_parse_time(*argv, 1, &time, error))
                g_ptr_array_add(translated, g_strdup_printf("%s%" G_GINT64_FORMAT "ns",
                                                            wpa_flags[f].becomes[v], time));
            else
                return FALSE;
        }
    }
    return TRUE;
}

static gboolean check_options(const Options *options, char *separator, GError **error)
{
    const char *delimiter = options->delimiter ? options->delimiter : ",";

    if (!options->profile)
        return tm_fail(error, TM_ERROR_USAGE, "--profile is missing");
    if (options->marks->len > 2 ||
        (options->marks->len && (options->range.from || options->range.to)))
        return tm_fail(error, TM_ERROR_USAGE, "give one range: by -marks or by times");
    if (g_str_equal(delimiter, "\\t") || g_ascii_strcasecmp(delimiter, "tab") == 0)
        delimiter = "\t";
    *separator = *delimiter;
    if (strlen(delimiter) != 1 || !strchr(",;:| \t^~#!", *delimiter))
        return tm_fail(error, TM_ERROR_USAGE,
                       "the delimiter is a tab, a space or one of ,;:|^~#! and not “%s”",
                       delimiter);
    return TRUE;
}

static gboolean find_range(Job *job, GError **error)
{
    const GPtrArray *marks = job->options->marks;

    if (!marks->len)
        return cli_find_range(&job->options->range, job->trace, &job->range, error);
    return cli_find_mark(job->trace, marks->pdata[0], &job->range.from, error) &&
           cli_find_mark(job->trace, marks->pdata[1], &job->range.to, error) &&
           (job->range.from <= job->range.to ||
            tm_fail(error, TM_ERROR_USAGE, "-marks: the first mark lies after the second"));
}

/* <prefix><Table>_<Preset>.csv. A preset's name never leads to another folder or a file twice. */
static char *choose_path(Job *job, const TmPreset *preset)
{
    const Options *options = job->options;
    g_autofree char *name =
        g_strdup_printf("%s_%s", tm_table_info(preset->view.table)->title, preset->name);

    if (strlen(name) > MAX_NAME_CHARACTERS)
        *g_utf8_find_prev_char(name, name + MAX_NAME_CHARACTERS) = '\0';
    for (char *at = name; *at; at++)
        if (g_ascii_iscntrl(*at) || strchr(" /\\:*?\"<>|", *at))
            *at = '_';

    g_autofree char *unique = g_strdup(name);
    for (guint n = 2; !g_hash_table_add(job->names_used, g_ascii_strdown(unique, -1)); n++) {
        g_free(unique);
        unique = g_strdup_printf("%s_%u", name, n);
    }

    g_autofree char *file =
        g_strconcat(options->prefix ? options->prefix : "", unique, ".csv", NULL);
    return g_build_filename(options->folder ? options->folder : "", file, NULL);
}

static gboolean write_single_rows(Job *job, const TmView *view, GOutputStream *out, GError **error)
{
    g_autoptr(TmPivot) pivot = tm_pivot_new(job->trace, view, job->range, NULL, error);

    if (!pivot)
        return FALSE;
    tm_pivot_set_range(pivot, job->range);

    g_autoptr(TmListing) listing = tm_listing_new(pivot, view, 0);
    return tm_export_csv(&(TmRows){listing, view, tm_pivot_cells(pivot)}, &job->csv, out, error);
}

/* The table as it first opens: its top level, and what the preset expands. */
static gboolean write_groups(Job *job, const TmPreset *preset, GOutputStream *out, GError **error)
{
    g_autoptr(TmExplorer) explorer = tm_explorer_new(job->trace);
    g_auto(TmQuery) query = {.range = job->range};
    g_autoptr(GString) text = g_string_new(NULL);

    tm_view_copy(&query.view, &preset->view);
    if (!tm_explorer_apply(explorer, &query, preset->expand, NULL, NULL, error))
        return FALSE;

    g_autoptr(TmOutline) outline = tm_explorer_outline(explorer, &query, NULL, error);
    if (!outline)
        return FALSE;
    for (guint32 i = 0; i < tm_outline_length(outline); i++)
        if (tm_outline_line(outline, i).kind == TM_LINE_MORE)
            cli_say("“%s” opens a group of over %d rows; one line counts the rest", preset->name,
                    TM_MAX_SINGLE_LINES);
    tm_export_outline(outline, NULL, &job->csv, text);
    return g_output_stream_write_all(out, text->str, text->len, NULL, NULL, error);
}

static gboolean export_graph(Job *job, const TmPreset *preset, GError **error)
{
    g_autofree char *path = choose_path(job, preset);
    g_autoptr(GFile) file = g_file_new_for_path(path);
    gboolean is_new = !g_file_query_exists(file, NULL);
    g_autoptr(GOutputStream) out = G_OUTPUT_STREAM(
        g_file_replace(file, NULL, FALSE, G_FILE_CREATE_REPLACE_DESTINATION, NULL, error));

    if (!out)
        return FALSE;
    if ((preset->view.keys.len ? write_groups(job, preset, out, error)
                               : write_single_rows(job, &preset->view, out, error)) &&
        g_output_stream_close(out, NULL, error)) {
        g_autoptr(GString) printable = g_string_new(NULL);
        tm_append_printable(printable, path);
        puts(printable->str);
        return TRUE;
    }

    /* A cancelled close keeps the file that was there. */
    g_autoptr(GCancellable) cancelled = g_cancellable_new();
    g_cancellable_cancel(cancelled);
    g_output_stream_close(out, cancelled, NULL);
    if (is_new)
        g_file_delete(file, NULL, NULL);
    g_prefix_error(error, "%s: ", path);
    return FALSE;
}

static gboolean export_tabs(Job *job, const GPtrArray *tabs, GError **error)
{
    const char *folder = job->options->folder;

    for (guint t = 0; t < tabs->len; t++) {
        const GPtrArray *graphs = ((const TmProfileTab *)tabs->pdata[t])->graphs;
        for (guint g = 0; g < graphs->len; g++) {
            const TmPreset *preset = graphs->pdata[g];
            if (!job->trace->tables[preset->view.table])
                cli_say("%s: skipped: Graph “%s”: the trace has no %s table", job->options->profile,
                        preset->name, tm_table_info(preset->view.table)->name);
            else if (folder && *folder && g_mkdir_with_parents(folder, 0777) != 0)
                return tm_fail(error, TM_ERROR_FAILED, "cannot make %s: %s", folder,
                               g_strerror(errno));
            else if (!export_graph(job, preset, error))
                return FALSE;
        }
    }
    return g_hash_table_size(job->names_used) ||
           tm_fail(error, TM_ERROR_FAILED, "%s has none of the tables of %s", job->trace->path,
                   job->options->profile);
}

static gboolean export(const char *path, const Options *options, GError **error)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Job job = {options, {.style = TM_STYLE_PLAIN, .as_wpa = TRUE}, .names_used = names};

    if (!check_options(options, &job.csv.separator, error))
        return FALSE;

    g_autoptr(TmProfile) profile = tm_profile_load(options->profile, error);
    if (!profile)
        return FALSE;
    for (guint i = 0; i < profile->skipped->len; i++)
        cli_say("%s: skipped: %s", options->profile, (const char *)profile->skipped->pdata[i]);
    if (!profile->tabs->len)
        return tm_fail(error, TM_ERROR_FAILED, "%s has no view with a table that Tidemark has",
                       options->profile);

    g_autoptr(TmTrace) trace = cli_open_trace(path, &options->trace, error);
    job.trace = trace;
    return trace && find_range(&job, error) && export_tabs(&job, profile->tabs, error);
}

int cli_export(int argc, char **argv)
{
    g_auto(Options) options = {.marks = g_ptr_array_new()};
    g_autoptr(GPtrArray) translated = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionEntry entries[] = {
        {"profile", 0, 0, text, &options.profile, "The views to export", "FILE.wpaProfile"},
        {"output-folder", 0, 0, text, &options.folder, "Where to write; by default here", "DIR"},
        {"prefix", 0, 0, text, &options.prefix, "Starts each file's name", "TEXT"},
        {"delimiter", 0, 0, text, &options.delimiter, "Between fields; by default a comma",
         "CHARACTER"},
        {"from", 0, 0, text, &options.range.from, "Start of the range: 1.5, 250ms or a mark",
         "TIME"},
        {"to", 0, 0, text, &options.range.to, "End of the range, which it leaves out", "TIME"},
        {NULL},
    };
    g_autoptr(GOptionContext) context =
        cli_options_new("TRACE --profile FILE.wpaProfile",
                        "Writes each table of a WPA profile as CSV, and prints the files' names.",
                        description, entries);

    cli_trace_options_add(&options.trace, context);
    if (!translate_flags(argv, translated, options.marks, &error))
        return cli_fail(error);

    /* The parser rearranges what it is given. */
    g_autofree char **copy = g_new0(char *, translated->len + 1);
    argv = memcpy(copy, translated->pdata, translated->len * sizeof *copy);
    argc = (int)translated->len;
    if (!cli_options_parse(context, &argc, &argv, 1, &error) || !export(argv[1], &options, &error))
        return cli_fail(error);
    return 0;
}
