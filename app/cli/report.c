#include <gio/gunixoutputstream.h>
#include <unistd.h>

#include "cli.h"
#include "compare/sources.h"
#include "export/export.h"
#include "trace-options.h"
#include "view-options.h"

typedef enum {
    FORMAT_TEXT,
    FORMAT_CSV,
    FORMAT_JSON,
    FORMAT_FOLDED,
    FORMAT_PPROF
} Format;

static const char *const format_names[] = {"text", "csv", "json", "folded", "pprof", NULL};

static const char examples[] =
    "Examples:\n"
    "  What grew, and what came and went, between two times:\n"
    "    tidemark-cli report app.tidemark --table heap --from 2s --to 3.5s\n"
    "  The ten functions that held the most at once:\n"
    "    tidemark-cli report app.tidemark --table heap --group-by function \\\n"
    "        --columns peak,count --sort peak --limit 10\n"
    "  What was live at the highest point, by stack from the innermost frame:\n"
    "    tidemark-cli report app.tidemark --table heap --at peak --inverted\n"
    "  Each large allocation under a function, for a script:\n"
    "    tidemark-cli report app.tidemark --table heap --filter stack=parse --query 'Size:>1MB' "
    "\\\n"
    "        --group-by '' --columns alloc-time,size,stack --format csv\n"
    "  A flame graph:\n"
    "    tidemark-cli report app.tidemark --table heap --format folded | flamegraph.pl > app.svg\n";

/* The examples, then every column. */
static char *describe(void)
{
    GString *text = g_string_new(examples);

    g_string_append(text, "\nColumns:\n");
    for (TmColumn column = TM_COLUMN_NONE + 1; column < TM_N_COLUMNS; column++)
        if (tm_column_info(column)->tables)
            g_string_append_printf(text, "  %-17s%s\n", tm_column_info(column)->name,
                                   tm_column_info(column)->help);
    return g_string_free(text, FALSE);
}

/* Folded stacks and pprof hold a path and its sums. */
static gboolean fit_to_profile(const CliViewOptions *options, Format format, TmView *view,
                               GError **error)
{
    const char *name = format_names[format];

    if (format == FORMAT_FOLDED && !options->columns)
        view->columns = (TmColumns){1, {TM_COLUMN_SIZE}};
    if (format == FORMAT_FOLDED && !options->group_by &&
        tm_table_has_column(view->table, TM_COLUMN_STACK))
        view->keys = (TmColumns){2, {TM_COLUMN_PROCESS, TM_COLUMN_STACK}};
    if (!view->keys.len || !view->columns.len)
        return tm_fail(error, TM_ERROR_USAGE, "--format %s needs a key and a column", name);
    if (format == FORMAT_FOLDED && view->columns.len > 1)
        return tm_fail(error, TM_ERROR_USAGE, "--format folded takes one column, as its weight");
    for (guint i = 0; i < view->columns.len; i++)
        if (!tm_column_info(view->columns.items[i])->sums)
            return tm_fail(error, TM_ERROR_USAGE, "--format %s takes only sums as columns, not %s",
                           name, tm_column_info(view->columns.items[i])->name);
    if (format == FORMAT_PPROF && isatty(STDOUT_FILENO))
        return tm_fail(error, TM_ERROR_USAGE, "pprof's format is binary: add “> heap.pb.gz”");

    /* pprof adds all samples up, which would count a custom heap's blocks twice. */
    if (format == FORMAT_PPROF && !options->group_by)
        tm_columns_remove(&view->keys, TM_COLUMN_HANDLE);
    return TRUE;
}

static const char *snapshot_of(const TmTrace *trace, const TmOrigin *origin)
{
    return tm_trace_text(trace, origin->labels[TM_LABEL_SNAPSHOT]);
}

/* In a table of snapshots, --at picks one: by its name, or the last one taken by that time. */
static gboolean choose_snapshot(const CliViewOptions *options, const TmTrace *trace, TmView *view,
                                GError **error)
{
    const TmTable *table = trace->tables[view->table];
    const char *name = NULL;
    TmRange range;

    if (options->range.from || options->range.to)
        cli_say("--from and --to do not apply to snapshots; --at picks one");
    if (!options->range.at || !table)
        return TRUE;
    for (gsize i = 0; i < table->origins.len; i++)
        if (g_str_equal(snapshot_of(trace, &table->origins.data[i]), options->range.at))
            name = options->range.at;
    if (!name) {
        if (!cli_find_range(&options->range, trace, &range, error))
            return FALSE;

        guint32 n_rows = tm_table_edge_at(table, range.from + 1).allocs;
        if (!n_rows)
            return tm_fail(error, TM_ERROR_FAILED, "no snapshot was taken by “%s”",
                           options->range.at);
        name = snapshot_of(trace, tm_table_site_origin(table, table->site.data[n_rows - 1]));
    }
    view->filter = tm_filter_and(
        view->filter, tm_filter_term(TM_COLUMN_SNAPSHOT, TM_EQUAL, name, TM_CASE_EXACT, NULL));
    return TRUE;
}

/* A mark of that name comes first. */
static gboolean wants_peak(const CliViewOptions *options, const TmTrace *trace)
{
    TmTime time;

    return options->range.at && g_ascii_strcasecmp(options->range.at, "peak") == 0 &&
           !cli_find_mark(trace, options->range.at, &time, NULL);
}

/* No time can stand for the peak, since it may lie between events of one time. */
static TmRange move_to_peak(TmPivot *pivot, const TmTrace *trace)
{
    const TmTable *table = trace->tables[tm_pivot_view(pivot)->table];
    TmEdge peak = tm_peak_edge(table, tm_trace_range(trace));
    TmTime time = peak.allocs ? MAX(tm_table_alloc_time(table, peak.allocs - 1), 0) : 0;

    tm_pivot_set_span(pivot, (TmSpan){peak, peak});
    return (TmRange){time, time};
}

static void fit_to_text(const CliViewOptions *options, const TmTrace *trace, TmView *view)
{
    const TmColumns *row_columns = &tm_table_info(view->table)->row_columns;

    if (options->columns)
        return;
    tm_view_add_left_at_exit(view, trace);
    if (tm_table_has_column(view->table, TM_COLUMN_IO_TIME))
        tm_columns_add(&view->columns, TM_COLUMN_IO_TIME);
    if (view->sort && view->sort != TM_COLUMN_ROW &&
        tm_columns_find(&view->columns, view->sort) < 0)
        tm_columns_add(&view->columns, view->sort);
    for (guint i = 0; !view->keys.len && i < row_columns->len; i++)
        tm_columns_insert(&view->columns, i, row_columns->items[i]);
}

static void append_heading(GString *out, const TmView *view, TmRange range)
{
    const TmTableInfo *table = tm_table_info(view->table);

    g_string_append(out, table->title);
    if (!table->timeless) {
        g_string_append(out, range.from == range.to ? ", live at " : ", from ");
        tm_append_value(out, TM_VALUE_TIME, range.from, TM_STYLE_PEOPLE);
    }
    if (!table->timeless && range.from != range.to) {
        g_string_append(out, " to ");
        tm_append_value(out, TM_VALUE_TIME, range.to, TM_STYLE_PEOPLE);
    }
    if (view->filter) {
        g_autofree char *filter = tm_filter_describe(view->filter, view->table);
        g_string_append(out, ", where ");
        tm_append_printable(out, filter);
    }
    g_string_append(out, "\n\n");
}

static gboolean write_text(TmPivot *pivot, const TmView *view, TmRange range, guint max_children,
                           GOutputStream *out, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    append_heading(text, view, range);
    return tm_export_tree(pivot, view, max_children, text, error) &&
           g_output_stream_write_all(out, text->str, text->len, NULL, NULL, error);
}

static gboolean write_flat(TmPivot *pivot, const TmView *view, Format format, gsize limit,
                           GOutputStream *out, GError **error)
{
    g_autoptr(TmListing) listing = tm_listing_new(pivot, view, limit);
    TmRows rows = {listing, view, tm_pivot_cells(pivot)};

    switch (format) {
    case FORMAT_JSON:
        return tm_export_json(&rows, out, error);
    case FORMAT_FOLDED:
        return tm_export_folded(&rows, out, error);
    case FORMAT_PPROF:
        return tm_export_pprof(&rows, out, error);
    default:
        return tm_export_csv(&rows, &(TmCsvOptions){',', TM_STYLE_PLAIN}, out, error);
    }
}

static gboolean report(const char *path, const CliTraceOptions *trace_options,
                       const CliViewOptions *options, Format format, GError **error)
{
    g_auto(TmView) view = {};
    TmRange range = {};
    gsize limit;

    if (!cli_view_options_parse(options, &view, &limit, error) ||
        (format >= FORMAT_FOLDED && !fit_to_profile(options, format, &view, error)))
        return FALSE;

    g_autoptr(TmTrace) trace = cli_open_trace(path, trace_options, error);
    if (!trace || !cli_view_find_focus(&view, trace, error))
        return FALSE;

    gboolean timeless = tm_table_info(view.table)->timeless;
    gboolean at_peak = !timeless && wants_peak(options, trace);
    if (timeless ? !choose_snapshot(options, trace, &view, error)
                 : !at_peak && !cli_find_range(&options->range, trace, &range, error))
        return FALSE;
    if (format == FORMAT_TEXT)
        fit_to_text(options, trace, &view);

    g_autoptr(TmPivot) pivot =
        tm_pivot_new(trace, &view, at_peak ? tm_trace_range(trace) : range, NULL, error);
    if (!pivot)
        return FALSE;
    if (at_peak)
        range = move_to_peak(pivot, trace);
    else
        tm_pivot_set_range(pivot, range);

    g_autoptr(GOutputStream) out = g_unix_output_stream_new(STDOUT_FILENO, FALSE);
    if (format != FORMAT_TEXT)
        return write_flat(pivot, &view, format, limit, out, error);
    return write_text(pivot, &view, range,
                      options->limit && !limit ? TM_ALL_CHILDREN : MIN(limit, TM_ALL_CHILDREN), out,
                      error);
}

int cli_report(int argc, char **argv)
{
    g_auto(CliTraceOptions) trace_options = {};
    g_auto(CliViewOptions) options = {};
    g_autofree char *format_name = NULL;
    g_autofree char *description = describe();
    g_autoptr(GError) error = NULL;
    const GOptionEntry entries[] = {
        {"format", 'f', 0, G_OPTION_ARG_FILENAME, &format_name,
         "text (the default), csv, json, folded or pprof", "FORMAT"},
        {NULL},
    };
    g_autoptr(GOptionContext) context = cli_options_new(
        "TRACE --table NAME", "Groups a table's rows by what they did in a time range.",
        description, entries);
    guint format;

    cli_view_options_add(&options, context);
    cli_trace_options_add(&trace_options, context);
    if (!cli_options_parse(context, &argc, &argv, 1, &error) ||
        !cli_choose("--format", format_name, format_names, &format, &error) ||
        !report(argv[1], &trace_options, &options, format, &error))
        return cli_fail(error);
    return 0;
}
