#include "compare/write.h"

#include "base/sort.h"
#include "export/sink.h"
#include "export/text-table.h"
#include "export/text.h"

/* About how many deepest lines a tree for people has. */
#define TEXT_BRANCHES 25
#define MAX_INDENT 40

enum {
    BASELINE,
    VALUE,
    DIFFERENCE,
    N_FIGURES
};

typedef struct {
    const TmComparison *comparison;
    const TmComparisonStyle *style;
    TmValues ranks; /* by node; the least comes first */
    TmIds path;     /* scratch: the nodes above a row, from the innermost */
    GString *field;
} Writer;

static gint64 figure(const TmCompared *node, TmColumn column, guint which)
{
    TmAmount amount = which == BASELINE ? node->baseline
                      : which == VALUE  ? node->value
                                        : tm_compared_difference(node);

    return column == TM_COLUMN_COUNT ? amount.count : amount.bytes;
}

static void append_figure_name(GString *out, TmColumn column, guint which)
{
    g_string_append_printf(out, "%s%s%s", which == BASELINE ? "baseline-" : "",
                           tm_column_info(column)->name, which == DIFFERENCE ? "-difference" : "");
}

/* Sets `field` to the row's value for the key: a stack's frames, joined by `;`. */
static const char *key_text(Writer *writer, TmColumn key)
{
    GString *field = g_string_truncate(writer->field, 0);

    for (gsize i = writer->path.len; i-- > 0;) {
        const TmCompared *node = &writer->comparison->nodes.data[writer->path.data[i]];
        if (node->key != key || node->is_self)
            continue;
        if (field->len)
            g_string_append_c(field, ';');
        g_string_append(field, node->text);
    }
    return field->str;
}

static void append_csv_header(const Writer *writer, GString *out)
{
    for (guint i = 0; i < writer->comparison->keys.len; i++)
        g_string_append_printf(out, "%s,", tm_column_info(writer->comparison->keys.items[i])->name);
    for (guint i = 0; i < writer->style->columns.len * N_FIGURES; i++) {
        append_figure_name(out, writer->style->columns.items[i / N_FIGURES], i % N_FIGURES);
        g_string_append_c(out, ',');
    }
    out->str[out->len - 1] = '\n';
}

static void append_csv_row(Writer *writer, const TmCompared *row, GString *out)
{
    for (guint i = 0; i < writer->comparison->keys.len; i++) {
        tm_append_csv_field(out, key_text(writer, writer->comparison->keys.items[i]), ',');
        g_string_append_c(out, ',');
    }
    for (guint i = 0; i < writer->style->columns.len * N_FIGURES; i++) {
        tm_append_integer(out,
                          figure(row, writer->style->columns.items[i / N_FIGURES], i % N_FIGURES));
        g_string_append_c(out, ',');
    }
    out->str[out->len - 1] = '\n';
}

static void append_json_row(Writer *writer, const TmCompared *row, GString *out)
{
    g_string_append(out, "  {");
    for (guint i = 0; i < writer->comparison->keys.len; i++) {
        const TmColumnInfo *key = tm_column_info(writer->comparison->keys.items[i]);
        const char *text = key_text(writer, writer->comparison->keys.items[i]);
        g_string_append_printf(out, "\"%s\": ", key->name);
        if (key->type <= TM_VALUE_TREE || key->type == TM_VALUE_ADDRESS)
            tm_append_json_string(out, text);
        else
            g_string_append(out, *text ? text : "null");
        g_string_append(out, ", ");
    }
    for (guint i = 0; i < writer->style->columns.len * N_FIGURES; i++) {
        TmColumn column = writer->style->columns.items[i / N_FIGURES];
        append_figure_name(g_string_append(out, i ? ", \"" : "\""), column, i % N_FIGURES);
        tm_append_integer(g_string_append(out, "\": "), figure(row, column, i % N_FIGURES));
    }
    g_string_append_c(out, '}');
}

/* flamegraph.pl takes no negative numbers, so both move up until neither is. */
static void append_folded_row(Writer *writer, const TmCompared *row, GString *out)
{
    TmColumn column = writer->style->columns.items[writer->style->columns.len - 1];
    gint64 baseline = figure(row, column, BASELINE);
    gint64 value = figure(row, column, VALUE);
    gint64 least = MIN(MIN(baseline, value), 0);

    for (gsize i = writer->path.len; i-- > 0;) {
        const TmCompared *node = &writer->comparison->nodes.data[writer->path.data[i]];
        if (node->is_self && i + 1 < writer->path.len)
            continue;
        tm_append_printable(g_string_append(out, i + 1 < writer->path.len ? ";" : ""), node->name);
    }
    tm_append_integer(g_string_append(out, writer->path.len ? " " : "all "), baseline - least);
    tm_append_integer(g_string_append_c(out, ' '), value - least);
    g_string_append_c(out, '\n');
}

static void write_rows(Writer *writer, TmSink *sink)
{
    const TmComparisonStyle *style = writer->style;
    const TmCompared *nodes = writer->comparison->nodes.data;
    gboolean is_json = style->format == TM_COMPARISON_JSON;
    g_auto(TmIds) rows = {};

    for (guint32 node = writer->comparison->keys.len > 0; node < writer->ranks.len; node++)
        if (!nodes[node].n_children)
            tm_vector_push(&rows, node);
    tm_sort_ids(&rows, writer->ranks.data);
    rows.len = style->limit ? MIN(style->limit, rows.len) : rows.len;

    if (style->format == TM_COMPARISON_CSV)
        append_csv_header(writer, sink->text);
    g_string_append(sink->text, is_json ? "[" : "");
    for (gsize i = 0; i < rows.len && tm_sink_drain(sink); i++) {
        writer->path.len = 0;
        for (guint32 node = rows.data[i]; node; node = nodes[node].parent)
            tm_vector_push(&writer->path, node);
        if (is_json)
            append_json_row(writer, &nodes[rows.data[i]],
                            g_string_append(sink->text, i ? ",\n" : "\n"));
        else if (style->format == TM_COMPARISON_CSV)
            append_csv_row(writer, &nodes[rows.data[i]], sink->text);
        else
            append_folded_row(writer, &nodes[rows.data[i]], sink->text);
    }
    g_string_append(sink->text, is_json ? "\n]\n" : "");
}

static void add_text_line(Writer *writer, TmTextTable *table, const TmCompared *node, guint indent)
{
    GString *field = writer->field;

    for (guint i = 0; i < writer->style->columns.len * N_FIGURES; i++) {
        TmColumn column = writer->style->columns.items[i / N_FIGURES];
        gint64 value = figure(node, column, i % N_FIGURES);
        g_string_assign(field, i % N_FIGURES == DIFFERENCE && value > 0 ? "+" : "");
        tm_append_value(field, tm_column_info(column)->type, value, TM_STYLE_PEOPLE);
        tm_text_table_add_cell(table, field->str);
    }
    g_string_printf(field, "%*s%s", (int)MIN(2 * indent, MAX_INDENT), "", node->name);
    tm_text_table_add_cell(table, field->str);
}

/* Changes that cancel out under a node still show: it weighs what its deepest groups do together.
 */
static double *weigh_changes(const Writer *writer)
{
    const TmCompared *nodes = writer->comparison->nodes.data;
    double *weights = g_new0(double, writer->ranks.len);

    for (gsize i = writer->ranks.len; i-- > 1;) {
        TmAmount change = tm_compared_difference(&nodes[i]);
        if (!nodes[i].n_children && (change.count || change.bytes))
            weights[i] = (double)MAX(ABS(writer->ranks.data[i]), 1);
        weights[nodes[i].parent] += weights[i];
    }
    return weights;
}

/* Every change shows if there are few; otherwise those of 2% or more. */
static double least_shown(const Writer *writer, const double *weights)
{
    gsize n_changed = 0;

    for (gsize i = 1; i < writer->ranks.len; i++)
        n_changed += weights[i] > 0 && !writer->comparison->nodes.data[i].n_children;
    return writer->style->whole_tree || n_changed <= TEXT_BRANCHES
               ? 1
               : MAX(weights[0] / TEXT_BRANCHES / 2, 1);
}

typedef struct {
    guint32 node;
    guint indent;
    gboolean is_alone; /* no sibling shows */
} Line;

/* Returns whether it left out a change. A run of frames without a fork keeps its indent. */
static gboolean add_text_tree(Writer *writer, TmTextTable *table)
{
    const TmCompared *nodes = writer->comparison->nodes.data;
    g_autofree double *weights = weigh_changes(writer);
    double least = least_shown(writer, weights);
    TM_VECTOR(Line) pending = {};
    g_auto(TmIds) shown = {};
    gboolean any_hidden = FALSE;

    for (tm_vector_push(&pending, (Line){}); pending.len;) {
        Line line = pending.data[--pending.len];
        const TmCompared *node = &nodes[line.node];
        guint32 n_changed = 0;

        add_text_line(writer, table, node, line.indent);
        shown.len = 0;
        for (guint32 child = node->first_child; child < node->first_child + node->n_children;
             child++) {
            n_changed += weights[child] > 0;
            if (weights[child] >= least ||
                (!line.node && weights[child] > 0 && n_changed <= TEXT_BRANCHES))
                tm_vector_push(&shown, child);
        }
        tm_sort_ids(&shown, writer->ranks.data);
        shown.len = writer->style->limit ? MIN(writer->style->limit, shown.len) : shown.len;
        any_hidden |= shown.len < n_changed;

        gboolean goes_on = shown.len == 1 && line.is_alone && nodes[shown.data[0]].key == node->key;
        for (gsize i = shown.len; i-- > 0;)
            tm_vector_push(&pending, (Line){shown.data[i], line.indent + !goes_on, shown.len == 1});
    }
    tm_vector_clear(&pending);
    return any_hidden;
}

static void write_text(Writer *writer, GString *out)
{
    g_autoptr(TmTextTable) table = tm_text_table_new();
    g_autoptr(GString) keys = g_string_new("");
    const TmComparison *comparison = writer->comparison;

    for (guint i = 0; i < writer->style->columns.len; i++) {
        tm_text_table_add_column(table, "Baseline", TM_ALIGN_RIGHT);
        tm_text_table_add_column(table, tm_column_info(writer->style->columns.items[i])->title,
                                 TM_ALIGN_RIGHT);
        tm_text_table_add_column(table, "Difference", TM_ALIGN_RIGHT);
    }
    for (guint i = 0; i < comparison->keys.len; i++)
        g_string_append_printf(keys, "%s%s", i ? " / " : "",
                               tm_column_title(comparison->keys.items[i], comparison->table));
    tm_text_table_add_column(table, keys->str, TM_ALIGN_LEFT);

    gboolean any_hidden = add_text_tree(writer, table);
    tm_text_table_append(table, out);
    if (any_hidden)
        g_string_append(out, "\nSmaller changes are left out; --limit 0 shows them all.\n");
}

gboolean tm_comparison_write(const TmComparison *comparison, const TmComparisonStyle *style,
                             GOutputStream *out, GError **error)
{
    g_autoptr(GString) field = g_string_new("");
    Writer writer = {comparison, style, .field = field};
    TmSink sink = tm_sink_new(out);

    for (gsize i = 0; i < comparison->nodes.len; i++) {
        gint64 change = ABS(figure(&comparison->nodes.data[i], style->sort, DIFFERENCE));
        tm_vector_push(&writer.ranks, style->reverse ? change : -change);
    }
    if (style->format == TM_COMPARISON_TEXT)
        write_text(&writer, sink.text);
    else
        write_rows(&writer, &sink);
    tm_vector_clear(&writer.ranks);
    tm_vector_clear(&writer.path);
    return tm_sink_finish(&sink, error);
}
