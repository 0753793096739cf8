/* A grouped table as text for people.
 *
 * A run of frames that each show one child is a *chain*, and is printed without further indent. */
#include <math.h>

#include "export/export.h"
#include "export/text-table.h"

#define SMALL_RESULT 200 /* lines; it is shown whole */
#define LINE_BUDGET 300
#define MIN_SHARE 0.01
#define NOTABLE_SHARE 0.1 /* shown wherever the order puts it */
#define USUAL_CHILDREN 10
#define USUAL_ROOTS 3 /* of stacks, however light */
#define USUAL_ROWS 40 /* in a result of one level */
#define CHAIN_END 5   /* frames kept at each end of a long chain */

/* The columns whose lines add up, as peaks do not. */
static const TmColumn added_columns[] = {TM_COLUMN_COUNT, TM_COLUMN_IMPACTING_SIZE, TM_COLUMN_SIZE,
                                         TM_COLUMN_LEFT_AT_EXIT, TM_COLUMN_IO_TIME};
#define N_ADDED G_N_ELEMENTS(added_columns)

typedef struct {
    double importance; /* its share of the whole */
    guint32 within;    /* the nearest line above that is no frame */

    guint32 n_children;
    guint32 n_shown; /* of its children */
    guint32 last_shown;
    guint32 head;     /* of its chain */
    guint32 position; /* in its chain */
    gboolean shown;

    /* In a chain's head: its end, and the children left out along it. */
    guint32 tail;
    gint64 n_hidden;
    gint64 hidden[N_ADDED];
} Node;

typedef struct {
    TmPivot *pivot;
    const TmView *view;
    guint max_children;
    gboolean whole;
    guint n_asked;
    TmOutline *outline;
    Node *nodes; /* one a line, then the root's */
    guint32 root;
    TmColumns columns;
    TmTextTable *table;
    GString *name;
    GString *cell;
} Report;

static double ratio(gint64 part, double whole)
{
    return whole > 0 ? MIN(fabs((double)part) / whole, 1) : 0;
}

/* A leak is small beside the churn around it, so each impacting type counts as a whole, and growth
 * is also held against growth. */
static double share(const Report *report, TmColumn key, const TmTotals *part, const TmTotals *whole)
{
    if (key && tm_column_info(key)->depends == TM_BY_KIND)
        return 1;
    if (report->view->sort == TM_COLUMN_COUNT || whole->size == 0)
        return ratio(part->count, (double)whole->count);

    double size = (double)whole->size;
    double growth = fmax(fabs((double)whole->impacting_size), size * MIN_SHARE);
    return fmax(ratio(part->size, size),
                fmax(ratio(part->impacting_size, growth),
                     ratio(part->left_at_exit, (double)whole->left_at_exit)));
}

static gboolean should_open(const TmLine *line, const TmTotals *totals, const TmTotals *within,
                            gpointer data)
{
    Report *report = data;
    guint n_before = g_atomic_int_add(&report->n_asked, 1);

    if (tm_pivot_is_deepest(report->pivot, &line->group))
        return FALSE;
    if (report->whole)
        return report->max_children == TM_ALL_CHILDREN || n_before < SMALL_RESULT;
    return share(report, line->key, totals, within) >= MIN_SHARE;
}

static gboolean make_outline(Report *report, GError **error)
{
    report->whole = TRUE;
    report->outline = tm_outline_new(report->pivot, report->view, should_open, report, NULL, error);
    if (!report->outline || report->max_children == TM_ALL_CHILDREN ||
        tm_outline_length(report->outline) <= SMALL_RESULT)
        return report->outline != NULL;

    report->whole = FALSE;
    if (report->view->keys.len == 0)
        return TRUE;
    tm_outline_unref(report->outline);
    report->outline = tm_outline_new(report->pivot, report->view, should_open, report, NULL, error);
    return report->outline != NULL;
}

static TmLine line_at(const Report *report, guint32 index)
{
    return tm_outline_line(report->outline, index);
}

static guint32 parent_of(const Report *report, guint32 index)
{
    return MIN(tm_outline_parent(report->outline, index), report->root);
}

static gboolean is_frame_at(const Report *report, guint32 index)
{
    TmColumn key = index == report->root ? TM_COLUMN_NONE : line_at(report, index).key;

    return key && tm_column_info(key)->type == TM_VALUE_TREE;
}

static TmTotals totals_at(const Report *report, guint32 index)
{
    TmGroup group =
        index == report->root ? tm_pivot_root(report->pivot) : line_at(report, index).group;

    return tm_pivot_totals(report->pivot, &group);
}

static void weigh(Report *report)
{
    report->nodes[report->root].importance = 1;
    for (guint32 i = 0; i < report->root && report->view->keys.len; i++) {
        Node *node = &report->nodes[i];
        guint32 parent = parent_of(report, i);
        node->within = is_frame_at(report, parent) ? report->nodes[parent].within : parent;

        TmTotals own = totals_at(report, i);
        TmTotals within = totals_at(report, node->within);
        node->importance = report->nodes[node->within].importance *
                           share(report, line_at(report, i).key, &own, &within);
    }
}

static gboolean deserves_line(const Report *report, guint32 index, double threshold)
{
    const Node *parent = &report->nodes[parent_of(report, index)];
    double importance = report->nodes[index].importance;
    gboolean one_level = report->view->keys.len <= 1;

    if (line_at(report, index).kind == TM_LINE_MORE ||
        (report->max_children && parent->n_shown >= report->max_children))
        return FALSE;
    if (report->whole)
        return TRUE;
    if (parent->importance < threshold)
        return FALSE;
    if (is_frame_at(report, parent_of(report, index)) && is_frame_at(report, index))
        return importance >= threshold;
    if (is_frame_at(report, index))
        return report->max_children || importance >= threshold || parent->n_shown < USUAL_ROOTS;
    return report->max_children || importance >= NOTABLE_SHARE ||
           parent->n_shown < (one_level ? USUAL_ROWS : USUAL_CHILDREN);
}

/* How many frames are cut from the middle of the chain that `head` starts. */
static guint32 n_cut(const Report *report, guint32 head)
{
    guint32 length = report->nodes[report->nodes[head].tail].position + 1;

    return report->whole || length < 2 * CHAIN_END + 3 ? 0 : length - 2 * CHAIN_END;
}

/* Decides which lines show, and returns about how many lines of text they make. */
static gsize choose(Report *report, double threshold)
{
    Node *nodes = report->nodes;
    gsize n_lines = 0;

    for (guint32 i = 0; i <= report->root; i++)
        nodes[i] = (Node){nodes[i].importance, nodes[i].within, .head = i, .tail = i};
    nodes[report->root].shown = TRUE;
    for (guint32 i = 0; i < report->root; i++) {
        Node *parent = &nodes[parent_of(report, i)];
        parent->n_children++;
        nodes[i].shown = parent->shown && deserves_line(report, i, threshold);
        if (nodes[i].shown) {
            parent->n_shown++;
            parent->last_shown = i;
        }
    }
    for (guint32 i = 0; i < report->root; i++) {
        guint32 above = parent_of(report, i);
        Node *head = &nodes[nodes[above].head];
        if (!nodes[i].shown) {
            head->n_hidden += nodes[above].n_shown > 0;
        } else if (nodes[above].n_shown == 1 && is_frame_at(report, i) &&
                   is_frame_at(report, above)) {
            nodes[i].head = nodes[above].head;
            nodes[i].position = nodes[above].position + 1;
            head->tail = i;
        }
    }
    for (guint32 i = 0; i < report->root; i++)
        if (nodes[i].shown && nodes[i].head == i)
            n_lines += nodes[nodes[i].tail].position + 1 - n_cut(report, i) + !!nodes[i].n_hidden;
    return n_lines;
}

static void add_line_to(const Report *report, guint32 index, int sign, gint64 *sums)
{
    for (guint i = 0; i < N_ADDED; i++) {
        gint64 value = tm_outline_value(report->outline, index, added_columns[i]);
        sums[i] += value == TM_NO_VALUE ? 0 : sign * value;
    }
}

static void sum_hidden_groups(Report *report)
{
    for (guint32 i = 0; i < report->root; i++) {
        const Node *parent = &report->nodes[parent_of(report, i)];
        if (!report->nodes[i].shown && parent->n_shown)
            add_line_to(report, i, 1, report->nodes[parent->head].hidden);
    }
}

/* The outline may not list every single row, so the rest is what the shown ones leave. */
static void sum_hidden_rows(Report *report)
{
    Node *root = &report->nodes[report->root];

    add_line_to(report, TM_NONE, 1, root->hidden);
    for (guint32 i = 0; i < root->n_shown; i++)
        add_line_to(report, i, -1, root->hidden);
    root->n_hidden = totals_at(report, report->root).count - root->n_shown;
}

/* The cells of line `index`; report->name ends the row. */
static void add_row(Report *report, guint32 index)
{
    for (guint i = 0; i < report->columns.len; i++) {
        tm_outline_append_cell(report->outline, index, report->columns.items[i], TM_STYLE_PEOPLE,
                               g_string_truncate(report->cell, 0));
        tm_text_table_add_cell(report->table, report->cell->str);
    }
    tm_text_table_add_cell(report->table, report->name->str);
}

/* A row that stands for no line. Without `sums` it is blank. */
static void add_sums_row(Report *report, const gint64 *sums)
{
    for (guint i = 0; i < report->columns.len; i++) {
        TmColumn column = report->columns.items[i];
        g_string_truncate(report->cell, 0);
        for (guint added = 0; sums && added < N_ADDED; added++)
            if (added_columns[added] == column)
                tm_append_value(report->cell, tm_column_info(column)->type, sums[added],
                                TM_STYLE_PEOPLE);
        tm_text_table_add_cell(report->table, report->cell->str);
    }
    tm_text_table_add_cell(report->table, report->name->str);
}

static gboolean more_follows_children(const Report *report, guint32 head)
{
    return report->nodes[head].n_hidden && report->nodes[report->nodes[head].tail].n_shown;
}

/* report->name holds the indent of the chain's frames. */
static void add_more_row(Report *report, guint32 head)
{
    Node *node = &report->nodes[head];
    gboolean under_tail = more_follows_children(report, head);

    if (!node->n_hidden)
        return;
    g_string_append(report->name, under_tail && head != report->root ? "└ … " : "… ");
    tm_append_count(report->name, node->n_hidden);
    g_string_append(report->name, under_tail ? " more" : " more on the way");
    add_sums_row(report, node->hidden);
}

static void add_line_row(Report *report, guint32 index)
{
    const Node *node = &report->nodes[index];
    TmLine line = line_at(report, index);
    guint32 cut = n_cut(report, node->head);

    if (cut && node->position == CHAIN_END) {
        g_string_append_printf(report->name, "⋮ %u frames", cut);
        add_sums_row(report, NULL);
    }
    if (cut && node->position >= CHAIN_END && node->position < CHAIN_END + cut)
        return;

    if (line.kind == TM_LINE_GROUP) {
        tm_outline_append_name(report->outline, index, report->name);
        if (!node->n_shown && !tm_pivot_is_deepest(report->pivot, &line.group))
            g_string_append(report->name, " …");
    }
    add_row(report, index);
}

typedef struct {
    guint32 head;
    gsize indent; /* how much of report->name stands before the chain's frames */
} OpenChain;

static void add_rows(Report *report)
{
    TM_VECTOR(OpenChain) open = {};

    tm_vector_push(&open, (OpenChain){report->root, 0});
    for (guint32 i = 0; i <= report->root; i++) {
        const Node *node = &report->nodes[i];
        if (!node->shown)
            continue;

        guint32 parent = i == report->root ? TM_NONE : parent_of(report, i);
        guint32 chain = i == report->root ? TM_NONE : report->nodes[parent].head;
        for (; open.len; open.len--) {
            g_string_truncate(report->name, open.data[open.len - 1].indent);
            if (open.data[open.len - 1].head == chain)
                break;
            add_more_row(report, open.data[open.len - 1].head);
        }
        if (i == report->root)
            break;

        gsize indent = report->name->len;
        gboolean branches = node->head == i && parent != report->root;
        gboolean last = report->nodes[parent].last_shown == i && !report->nodes[chain].n_hidden;
        if (branches)
            g_string_append(report->name, last ? "└ " : "├ ");
        add_line_row(report, i);
        g_string_truncate(report->name, indent);
        if (branches)
            g_string_append(report->name, last ? "  " : "│ ");
        if (node->head == i)
            tm_vector_push(&open, (OpenChain){i, report->name->len});
    }
    tm_vector_clear(&open);
}

static void add_titles(Report *report)
{
    const TmView *view = report->view;
    g_autoptr(GString) keys = g_string_new(NULL);

    report->columns = tm_export_columns(view);
    for (guint i = 0; i < view->keys.len; i++) {
        tm_columns_remove(&report->columns, view->keys.items[i]);
        g_string_append_printf(keys, "%s%s", i ? " › " : "",
                               tm_column_title(view->keys.items[i], view->table));
    }
    for (guint i = 0; i < report->columns.len; i++) {
        TmValueType type = tm_column_info(report->columns.items[i])->type;
        tm_text_table_add_column(
            report->table, tm_column_title(report->columns.items[i], view->table),
            type == TM_VALUE_TEXT || type == TM_VALUE_TREE ? TM_ALIGN_LEFT : TM_ALIGN_RIGHT);
    }
    tm_text_table_add_column(report->table, keys->str, TM_ALIGN_LEFT);
}

gboolean tm_export_tree(TmPivot *pivot, const TmView *view, guint max_children, GString *out,
                        GError **error)
{
    g_autoptr(TmTextTable) table = tm_text_table_new();
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GString) cell = g_string_new(NULL);
    Report report = {pivot, view, max_children, .table = table, .name = name, .cell = cell};

    if (!make_outline(&report, error))
        return FALSE;
    report.root = tm_outline_length(report.outline);
    report.nodes = g_new0(Node, report.root + 1);
    weigh(&report);

    double threshold = MIN_SHARE;
    gsize budget = LINE_BUDGET + (gsize)max_children * 4;
    while (choose(&report, threshold) > budget && !report.whole && threshold < 0.5)
        threshold *= 1.25;

    add_titles(&report);
    if (view->keys.len)
        sum_hidden_groups(&report);
    else
        sum_hidden_rows(&report);
    add_rows(&report);
    g_string_assign(name, "Total");
    add_row(&report, TM_NONE);
    tm_text_table_append(table, out);

    g_free(report.nodes);
    tm_outline_unref(report.outline);
    return TRUE;
}
