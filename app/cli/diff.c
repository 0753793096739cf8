#include <gio/gunixoutputstream.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli.h"
#include "compare/write.h"
#include "trace-options.h"
#include "view-options.h"

static const char *const format_names[] = {"text", "csv", "json", "folded", NULL};

static const char examples[] =
    "Measures, for a range (a snapshot is always what was live):\n"
    "  retained    allocated less freed; a process's exit frees nothing (the default)\n"
    "  allocated   all that was allocated\n"
    "  peak        what was live when the table was at its highest\n\n"
    "Examples:\n"
    "  What the new build leaks that the old one did not, failing above 1 MB:\n"
    "    tidemark-cli diff old.tidemark new.tidemark --table heap --fail-above 1MB\n"
    "  Two snapshots of one trace, by type:\n"
    "    tidemark-cli diff app.tidemark --table heap --baseline-at loaded --at closed \\\n"
    "        --group-by handle,allocated-type\n"
    "  A differential flame graph of the two peaks:\n"
    "    tidemark-cli diff old.tidemark new.tidemark --table heap --measure peak \\\n"
    "        --format folded | flamegraph.pl > diff.svg\n";

typedef struct {
    CliTraceOptions trace_options;
    CliViewOptions options;
    CliRangeOptions baseline_range;
    char *format_name;
    char *measure_name;
    char *fail_above;

    TmView view;
    TmComparisonStyle style;
    TmMeasure measure;
    gint64 allowed;
    TmSide sides[2];
} Diff;

static void clear_diff(Diff *diff)
{
    cli_trace_options_clear(&diff->trace_options);
    cli_view_options_clear(&diff->options);
    cli_range_options_clear(&diff->baseline_range);
    g_free(diff->format_name);
    g_free(diff->measure_name);
    g_free(diff->fail_above);
    tm_view_clear(&diff->view);
    g_clear_pointer(&diff->sides[0].trace, tm_trace_unref);
    g_clear_pointer(&diff->sides[1].trace, tm_trace_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Diff, clear_diff)

static gboolean check_figure(const char *option, TmColumn column, GError **error)
{
    return column == TM_COLUMN_COUNT || column == TM_COLUMN_SIZE ||
           tm_fail(error, TM_ERROR_USAGE,
                   "%s takes count and size here, not %s; --measure says which blocks they sum",
                   option, tm_column_info(column)->name);
}

static gboolean parse_style(Diff *diff, GError **error)
{
    TmComparisonStyle *style = &diff->style;
    guint format;

    if (!cli_choose("--format", diff->format_name, format_names, &format, error))
        return FALSE;
    style->format = format;
    style->columns = diff->options.columns && diff->view.columns.len
                         ? diff->view.columns
                         : (TmColumns){2, {TM_COLUMN_COUNT, TM_COLUMN_SIZE}};
    style->sort = diff->options.sort ? diff->view.sort : TM_COLUMN_SIZE;
    style->reverse = diff->options.reverse;
    style->whole_tree = diff->options.limit && !style->limit;
    for (guint i = 0; i < style->columns.len; i++)
        if (!check_figure("--columns", style->columns.items[i], error))
            return FALSE;
    return check_figure("--sort", style->sort, error);
}

static gboolean has_own_range(const CliRangeOptions *options)
{
    return options->from || options->to || options->at;
}

static gboolean parse(Diff *diff, int n_traces, GError **error)
{
    const CliRangeOptions *baseline = &diff->baseline_range;
    guint measure;

    if (n_traces != 2 && !(n_traces == 1 && has_own_range(baseline)))
        return tm_fail(error, TM_ERROR_USAGE,
                       "expected two traces, or one with --baseline-at, -from or -to");
    if (baseline->at && (baseline->from || baseline->to))
        return tm_fail(error, TM_ERROR_USAGE,
                       "--baseline-at cannot go with --baseline-from or --baseline-to");
    if (!cli_view_options_parse(&diff->options, &diff->view, &diff->style.limit, error) ||
        !parse_style(diff, error) ||
        !cli_choose("--measure", diff->measure_name, tm_measure_names, &measure, error))
        return FALSE;
    diff->measure = measure;
    if (diff->fail_above && !tm_parse_bytes(diff->fail_above, &diff->allowed, NULL))
        return tm_fail(error, TM_ERROR_USAGE, "--fail-above takes a size such as 512KB, not “%s”",
                       diff->fail_above);
    return TRUE;
}

static gboolean open_sides(Diff *diff, const char *baseline_path, const char *path, GError **error)
{
    TmSide *sides = diff->sides;
    const CliRangeOptions *baseline = &diff->baseline_range;

    if (!(sides[0].trace = cli_open_trace(baseline_path, &diff->trace_options, error)))
        return FALSE;
    sides[1].trace = g_str_equal(path, baseline_path)
                         ? tm_trace_ref(sides[0].trace)
                         : cli_open_trace(path, &diff->trace_options, error);
    if (!sides[1].trace ||
        !cli_find_range(&diff->options.range, sides[1].trace, &sides[1].range, error))
        return FALSE;
    if (!cli_find_range(has_own_range(baseline) ? baseline : &diff->options.range, sides[0].trace,
                        &sides[0].range, error)) {
        g_prefix_error(error, "in the baseline, ");
        return FALSE;
    }
    /* A snapshot by itself is held against the end. */
    if (baseline->at && !has_own_range(&diff->options.range))
        sides[1].range.from = sides[1].range.to;
    if (!diff->options.group_by)
        diff->view.keys =
            tm_comparison_default_keys(diff->view.table, sides[0].trace, sides[1].trace);
    return cli_view_find_focus(&diff->view, sides[1].trace, error);
}

/* A check must not pass because a recording came out empty. */
static gboolean check_tables(const Diff *diff, GError **error)
{
    for (guint i = 0; i < 2; i++) {
        const TmTrace *trace = diff->sides[i].trace;
        const char *table = tm_table_info(diff->view.table)->name;
        if (trace->tables[diff->view.table] || !diff->sides[!i].trace->tables[diff->view.table])
            continue;
        if (diff->fail_above)
            return tm_fail(error, TM_ERROR_FAILED, "%s: the trace has no %s table to check",
                           trace->path, table);
        cli_say("%s: the trace has no %s table, which counts as empty", trace->path, table);
    }
    return TRUE;
}

static void append_side(GString *out, const char *label, const Diff *diff, TmSide side)
{
    gboolean is_snapshot = side.range.from == side.range.to;

    tm_append_printable(g_string_append(out, label), side.trace->path);
    if (!tm_table_info(diff->view.table)->timeless) {
        if (!is_snapshot && diff->view.table <= TM_TABLE_POOL)
            g_string_append_printf(out, ", %s", tm_measure_names[diff->measure]);
        g_string_append(out, is_snapshot ? ", live at " : " from ");
        tm_append_duration(out, side.range.from);
        if (!is_snapshot)
            tm_append_duration(g_string_append(out, " to "), side.range.to - 1);
    }
    g_string_append_c(out, '\n');
}

static gboolean write_comparison(const Diff *diff, const TmComparison *comparison, GError **error)
{
    g_autoptr(GOutputStream) out = g_unix_output_stream_new(STDOUT_FILENO, FALSE);
    g_autoptr(GString) heading = g_string_new("");

    if (diff->style.format == TM_COMPARISON_TEXT) {
        g_string_append_printf(heading, "%s\n", tm_table_info(diff->view.table)->title);
        append_side(heading, "Baseline: ", diff, diff->sides[0]);
        append_side(heading, "Compared: ", diff, diff->sides[1]);
        g_string_append_c(heading, '\n');
    }
    return g_output_stream_write_all(out, heading->str, heading->len, NULL, NULL, error) &&
           tm_comparison_write(comparison, &diff->style, out, error);
}

static gboolean check_growth(const Diff *diff, const TmComparison *comparison, GError **error)
{
    gint64 growth = tm_compared_difference(comparison->nodes.data).bytes;
    gboolean is_snapshot = diff->sides[1].range.from == diff->sides[1].range.to;

    return !diff->fail_above || growth <= diff->allowed ||
           tm_fail(error, TM_ERROR_FAILED,
                   "the %s total (%s) grew by %" G_GINT64_FORMAT " bytes, and --fail-above allows "
                   "%" G_GINT64_FORMAT,
                   tm_table_info(diff->view.table)->name,
                   is_snapshot ? "live" : tm_measure_names[diff->measure], growth, diff->allowed);
}

int cli_diff(int argc, char **argv)
{
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    g_auto(Diff) diff = {};
    g_autoptr(GError) error = NULL;
    const GOptionEntry entries[] = {
        {"measure", 'm', 0, text, &diff.measure_name, "retained (the default), allocated or peak",
         "NAME"},
        {"fail-above", 0, 0, text, &diff.fail_above,
         "Exit with 1 if the total's difference in bytes is above SIZE", "SIZE"},
        {"baseline-from", 0, 0, text, &diff.baseline_range.from,
         "The baseline's own range, if it differs", "TIME"},
        {"baseline-to", 0, 0, text, &diff.baseline_range.to, "The end of that range", "TIME"},
        {"baseline-at", 0, 0, text, &diff.baseline_range.at,
         "The baseline's own time, mark or snapshot", "TIME"},
        {"format", 'f', 0, text, &diff.format_name, "text (the default), csv, json or folded",
         "FORMAT"},
        {NULL},
    };
    g_autoptr(GOptionContext) context = cli_options_new(
        "[BASELINE] TRACE --table NAME",
        "Compares two traces, or two ranges or snapshots of one. Stacks match by name.", examples,
        entries);

    cli_view_options_add(&diff.options, context);
    cli_trace_options_add(&diff.trace_options, context);
    if (!cli_options_parse(context, &argc, &argv, -1, &error) || !parse(&diff, argc - 1, &error) ||
        !open_sides(&diff, argv[1], argv[argc - 1], &error) || !check_tables(&diff, &error))
        return cli_fail(error);

    g_autoptr(TmComparison) comparison =
        tm_comparison_new(diff.sides[0], diff.sides[1], &diff.view, diff.measure, NULL, &error);
    if (!comparison || !write_comparison(&diff, comparison, &error) ||
        !check_growth(&diff, comparison, &error))
        return cli_fail(error);
    return EXIT_SUCCESS;
}
