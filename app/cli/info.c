#include <stdio.h>
#include <stdlib.h>

#include "analysis/outline.h"
#include "cli.h"
#include "trace-options.h"

static void add_field(GString *out, const char *name, const char *value)
{
    tm_append_printable(out, name);
    g_string_append(out, ": ");
    tm_append_printable(out, value);
    g_string_append_c(out, '\n');
}

static void add_facts(GString *out, const TmTrace *trace)
{
    g_autofree char *name = g_filename_display_name(trace->path);

    add_field(out, "File", name);
    add_field(out, "Format", trace->format);
    tm_append_value(g_string_append(out, "Duration: "), TM_VALUE_TIME, trace->duration,
                    TM_STYLE_PEOPLE);
    g_string_append_c(out, '\n');
    for (gsize i = 0; i < trace->facts.len; i++)
        add_field(out, tm_trace_text(trace, trace->facts.data[i].name),
                  tm_trace_text(trace, trace->facts.data[i].value));
}

static void add_bytes(GString *out, const char *name, gint64 bytes)
{
    g_string_append_printf(out, "    %s: ", name);
    tm_append_bytes(out, bytes);
    g_string_append_printf(out, " (%" G_GINT64_FORMAT " bytes)\n", bytes);
}

static gboolean stays_shut(const TmLine *line, const TmTotals *totals, const TmTotals *within,
                           gpointer unused)
{
    return FALSE;
}

static gboolean add_table(GString *out, TmTrace *trace, TmTableKind kind, GError **error)
{
    TmView view = {.table = kind, .keys = {1, {TM_COLUMN_PROCESS}}};
    gboolean has_lifetimes = tm_table_has_column(kind, TM_COLUMN_PEAK);

    if (has_lifetimes)
        tm_columns_add(&view.columns, TM_COLUMN_PEAK);

    g_autoptr(TmPivot) pivot = tm_pivot_new(trace, &view, tm_trace_range(trace), NULL, error);
    if (!pivot)
        return FALSE;
    tm_pivot_set_range(pivot, tm_trace_range(trace));

    g_autoptr(TmOutline) outline = tm_outline_new(pivot, &view, stays_shut, NULL, NULL, NULL);
    TmGroup root = tm_pivot_root(pivot);
    TmTotals totals = tm_pivot_totals(pivot, &root);
    g_string_append_printf(out, "  %s (%s)\n    Count: %" G_GINT64_FORMAT "\n",
                           tm_table_info(kind)->name, tm_table_info(kind)->title, totals.count);
    add_bytes(out, "Size", totals.size);
    if (has_lifetimes) {
        add_bytes(out, "Peak", tm_outline_value(outline, TM_NONE, TM_COLUMN_PEAK));
        add_bytes(out, "Outstanding at the end", totals.at_start + totals.impacting_size);
    }
    if (totals.left_at_exit)
        add_bytes(out, "Left at exit", totals.left_at_exit);
    return TRUE;
}

static gboolean add_tables(GString *out, TmTrace *trace, GError **error)
{
    gsize before = g_string_append(out, "\nTables:\n")->len;

    for (TmTableKind kind = 0; kind < TM_N_TABLES; kind++)
        if (trace->tables[kind] && !add_table(out, trace, kind, error))
            return FALSE;
    if (out->len == before)
        g_string_append(out, "  none\n");
    return TRUE;
}

static void add_processes(GString *out, const TmTrace *trace)
{
    g_string_append_printf(out, "\nProcesses: %zu\n", trace->processes.len);
    for (gsize i = 0; i < trace->processes.len; i++) {
        const TmProcess *process = &trace->processes.data[i];
        tm_append_printable(g_string_append(out, "  "), tm_trace_text(trace, process->name));
        if (process->pid >= 0)
            g_string_append_printf(out, " (%" G_GINT64_FORMAT ")", process->pid);
        if (process->command_line)
            tm_append_printable(g_string_append(out, "  "),
                                tm_trace_text(trace, process->command_line));
        g_string_append_c(out, '\n');
    }
}

static void add_marks(GString *out, const TmTrace *trace)
{
    if (trace->marks.len)
        g_string_append(out, "\nMarks:\n");
    for (gsize i = 0; i < trace->marks.len; i++) {
        const TmMark *mark = &trace->marks.data[i];
        tm_append_value(g_string_append(out, "  "), TM_VALUE_TIME, mark->time, TM_STYLE_PEOPLE);
        tm_append_printable(g_string_append(out, "  "), tm_trace_text(trace, mark->name));
        g_string_append(out, mark->is_snapshot ? " (snapshot)\n" : "\n");
    }
}

static void add_advice(GString *out, const TmTrace *trace)
{
    g_auto(GStrv) lines = g_strsplit(tm_trace_text(trace, trace->advice), "\n", -1);

    for (char **line = lines; *line; line++) {
        tm_append_printable(g_string_append(out, line == lines ? "\n" : ""), *line);
        g_string_append_c(out, '\n');
    }
}

int cli_info(int argc, char **argv)
{
    g_auto(CliTraceOptions) options = {.shows_no_names = TRUE};
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) out = g_string_new("");
    g_autoptr(GOptionContext) context =
        cli_options_new("TRACE",
                        "Says what a trace holds: its tables with their totals, its processes and "
                        "its marks.\nWhat the trace cannot tell is listed on standard error.",
                        "Examples:\n  tidemark-cli info app.tidemark\n  tidemark-cli info "
                        "heaptrack.app.4120.zst\n  tidemark-cli info boot.etl.zip\n",
                        (GOptionEntry[]){{NULL}});

    cli_trace_options_add(&options, context);
    if (!cli_options_parse(context, &argc, &argv, 1, &error))
        return cli_fail(error);

    g_autoptr(TmTrace) trace = cli_open_trace(argv[1], &options, &error);
    if (!trace)
        return cli_fail(error);
    add_facts(out, trace);
    if (!add_tables(out, trace, &error))
        return cli_fail(error);
    add_processes(out, trace);
    add_marks(out, trace);
    add_advice(out, trace);
    fputs(out->str, stdout);
    return EXIT_SUCCESS;
}
