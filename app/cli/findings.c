#include "findings/findings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "export/text.h"
#include "formats/profiles/query.h"
#include "trace-options.h"

static const char *const format_names[] = {"text", "json", NULL};

static const char examples[] =
    "Examples:\n"
    "  tidemark-cli findings app.tidemark\n"
    "  tidemark-cli findings app.tidemark --suppressions lsan.supp --format json\n";

/* One word of a shell command. */
static void append_word(GString *out, const char *word)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_./,=:+";
    g_autofree char *quoted = g_shell_quote(word);

    g_string_append_printf(out, " %s", *word && !word[strspn(word, plain)] ? word : quoted);
}

static void append_columns(GString *out, const char *option, const TmColumns *columns)
{
    g_string_append_printf(out, " %s ", option);
    for (guint i = 0; i < columns->len; i++)
        g_string_append_printf(out, "%s%s", i ? "," : "", tm_column_info(columns->items[i])->name);
}

static void append_time(GString *out, const char *before, TmTime time)
{
    tm_append_seconds(g_string_append(out, before), time);
    while (out->str[out->len - 1] == '0' && out->str[out->len - 2] != '.')
        g_string_truncate(out, out->len - 1);
}

/* `opening` is the trace's path and the options that it was opened with. */
static char *report_command(const TmFinding *finding, const char *opening)
{
    const TmView *view = &finding->view;
    GString *out = g_string_new("");

    g_string_printf(out, "tidemark-cli report%s --table %s", opening,
                    tm_table_info(view->table)->name);
    if (finding->kind == TM_FINDING_PEAK) {
        g_string_append(out, " --at peak");
    } else {
        append_time(out, " --from ", finding->zoom.from);
        append_time(out, " --to ", finding->zoom.to);
    }
    if (!tm_columns_equal(&view->keys, &tm_table_info(view->table)->default_keys))
        append_columns(out, "--group-by", &view->keys);
    if (finding->kind == TM_FINDING_SPIKE)
        append_columns(out, "--columns", &view->columns);
    if (view->filter) {
        g_autofree char *query = tm_query_text_print(view->filter, view->table);
        append_word(g_string_append(out, " --query"), query);
    }
    return g_string_free(out, FALSE);
}

static void append_line(GString *out, const char *indent, const char *text)
{
    tm_append_printable(g_string_append(out, indent), text);
    g_string_append_c(out, '\n');
}

static void append_text(GString *out, const TmFindings *findings, const TmTrace *trace,
                        const char *opening)
{
    for (gsize i = 0; i < findings->items.len; i++) {
        const TmFinding *finding = &findings->items.data[i];
        gboolean names_process = finding->process && trace->processes.len > 1;
        g_autofree char *command = report_command(finding, opening);
        g_autofree char *heading = g_strdup_printf(
            "%2zu. %s (%s%s%s)", i + 1, finding->title, tm_table_info(finding->table)->name,
            names_process ? " of " : "", names_process ? finding->process : "");

        append_line(out, i ? "\n" : "", heading);
        append_line(out, "    ", finding->sentence);
        append_line(out, "    $ ", command);
    }
    if (!findings->items.len) {
        g_string_append(out, "No step, spike, growth or leak stands out.\n");
        if (trace->advice)
            append_line(out, "", tm_trace_text(trace, trace->advice));
    }
    for (TmTableKind table = 0; table < TM_N_TABLES; table++) {
        const TmShares *shares = &findings->suppressed[table];
        if (shares->len)
            g_string_append_printf(out, "\nNever freed, but suppressed (%s):\n",
                                   tm_table_info(table)->name);
        for (gsize i = 0; i < shares->len; i++) {
            tm_append_bytes(g_string_append(out, "    "), shares->data[i].bytes);
            append_line(out, " by leak:", shares->data[i].name);
        }
    }
}

/* Members of a JSON object; `before` holds the comma and the name. */
static void append_string(GString *out, const char *before, const char *text)
{
    g_string_append(out, before);
    if (text)
        tm_append_json_string(out, text);
    else
        g_string_append(out, "null");
}

static void append_number(GString *out, const char *before, gint64 number)
{
    tm_append_integer(g_string_append(out, before), number);
}

static void append_finding(GString *out, const TmFinding *finding, const char *opening)
{
    g_autofree char *command = report_command(finding, opening);
    g_autofree char *valid_command = g_utf8_make_valid(command, -1);

    append_string(out, "\n  {\"kind\": ", tm_finding_kind_name(finding->kind));
    append_string(out, ", \"table\": ", tm_table_info(finding->table)->name);
    append_string(out, ", \"process\": ", finding->process);
    append_string(out, ", \"frame\": ", finding->frame);
    append_time(out, ",\n   \"from\": ", finding->range.from);
    append_time(out, ", \"to\": ", finding->range.to);
    append_number(out, ", \"bytes\": ", finding->bytes);
    append_number(out, ", \"never-freed\": ", finding->never_freed);
    append_number(out, ", \"count\": ", finding->count);
    if (finding->kind == TM_FINDING_GROWTH)
        append_number(out, ", \"rate\": ", finding->rate);
    if (finding->kind == TM_FINDING_SPIKE)
        append_time(out, ", \"duration\": ", finding->duration);
    for (gsize i = 0; i < finding->parts.len; i++) {
        append_string(out, i ? ", {\"frame\": " : ",\n   \"parts\": [{\"frame\": ",
                      finding->parts.data[i].name);
        append_number(out, ", \"bytes\": ", finding->parts.data[i].bytes);
        g_string_append(out, i + 1 < finding->parts.len ? "}" : "}]");
    }
    append_string(out, ",\n   \"title\": ", finding->title);
    append_string(out, ",\n   \"sentence\": ", finding->sentence);
    append_string(out, ",\n   \"command\": ", valid_command);
    g_string_append_c(out, '}');
}

static void append_json(GString *out, const TmFindings *findings, const char *opening)
{
    guint n_suppressed = 0;

    g_string_append(out, "{\"findings\": [");
    for (gsize i = 0; i < findings->items.len; i++)
        append_finding(g_string_append(out, i ? "," : ""), &findings->items.data[i], opening);
    g_string_append(out, "\n], \"suppressed\": [");
    for (TmTableKind table = 0; table < TM_N_TABLES; table++) {
        for (gsize i = 0; i < findings->suppressed[table].len; i++) {
            g_string_append(out, n_suppressed++ ? "," : "");
            append_string(out, "\n  {\"table\": ", tm_table_info(table)->name);
            append_string(out, ", \"pattern\": ", findings->suppressed[table].data[i].name);
            append_number(out, ", \"bytes\": ", findings->suppressed[table].data[i].bytes);
            g_string_append_c(out, '}');
        }
    }
    g_string_append(out, "\n]}\n");
}

/* The arguments, less --format, so that `report` gets the same names and suppressions. */
static char *quote_opening(int argc, char **argv)
{
    GString *out = g_string_new("");

    for (int i = 1; i < argc; i++) {
        gboolean is_last_option = g_str_equal(argv[i], "--") && i + 1 < argc;
        i += is_last_option;

        g_autofree char *word =
            g_strconcat(is_last_option && *argv[i] == '-' ? "./" : "", argv[i], NULL);
        if (g_str_equal(word, "--format") || g_str_equal(word, "-f"))
            i++;
        else if (!g_str_has_prefix(word, "--format="))
            append_word(out, word);
    }
    return g_string_free(out, FALSE);
}

int cli_findings(int argc, char **argv)
{
    g_auto(CliTraceOptions) options = {};
    g_autofree char *format_name = NULL;
    g_autofree char *opening = quote_opening(argc, argv);
    g_autoptr(GError) error = NULL;
    const GOptionEntry entries[] = {
        {"format", 'f', 0, G_OPTION_ARG_FILENAME, &format_name, "text (the default) or json",
         "FORMAT"},
        {NULL},
    };
    g_autoptr(GOptionContext) context = cli_options_new(
        "TRACE", "Lists the steps, spikes, growth, peaks and leaks in a trace, the largest first.",
        examples, entries);
    guint is_json;

    cli_trace_options_add(&options, context);
    if (!cli_options_parse(context, &argc, &argv, 1, &error) ||
        !cli_choose("--format", format_name, format_names, &is_json, &error))
        return cli_fail(error);

    g_autoptr(TmTrace) trace = cli_open_trace(argv[1], &options, &error);
    g_autoptr(TmFindings) findings = trace ? tm_findings_new(trace, NULL, &error) : NULL;
    if (!findings)
        return cli_fail(error);

    g_autoptr(GString) out = g_string_new("");
    if (is_json)
        append_json(out, findings, opening);
    else
        append_text(out, findings, trace, opening);
    fputs(out->str, stdout);
    return EXIT_SUCCESS;
}
