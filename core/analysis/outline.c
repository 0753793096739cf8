#include "analysis/outline.h"

#include "analysis/pivot/lines.h"
#include "analysis/pivot/measure.h"
#include "analysis/pivot/order.h"
#include "analysis/pivot/private.h"
#include "analysis/pivot/singles.h"

struct _TmOutline {
    TmView view;
    TmCells *cells;
    TmLines lines;
    TmIds entry_of_line;         /* TM_NONE for a single row */
    TmValues sums[TM_N_COLUMNS]; /* by entry, for the summed columns; entry 0 is the root */
    gint64 largest[TM_N_COLUMNS];
};

/* An entry is a group that shows. Entries are gathered level by level, and sorted afterwards. */
typedef struct {
    TmTotals totals;
    guint32 first_child;
    guint32 n_children;
    guint32 within;
} Entry;

typedef struct {
    TmOutline *outline;
    TmPivot *pivot;
    TmLines lines; /* by entry */
    TM_VECTOR(Entry) entries;
    TmGroups open_deepest;
    TmValues sort_values;
} Draft;

static void gather_children(Draft *draft, guint32 parent, TmOpenFunc open, gpointer data)
{
    const TmPivot *pivot = draft->pivot;
    guint32 first = draft->lines.len;
    guint32 within = tm_pivot_group_is_frame(pivot, &draft->lines.data[parent].group)
                         ? draft->entries.data[parent].within
                         : parent;

    tm_lines_shown_children(draft->pivot, draft->lines.data[parent], parent, &draft->lines);
    for (gsize i = first; i < draft->lines.len; i++) {
        TmLine line = draft->lines.data[i];
        TmTotals totals = tm_pivot_totals(pivot, &line.group);
        if (!totals.any)
            continue;
        line.expanded = open(&line, &totals, &draft->entries.data[within].totals, data);
        draft->lines.data[draft->entries.len] = line;
        tm_vector_push(&draft->entries, (Entry){totals, .within = within});
    }
    draft->lines.len = draft->entries.len;
    draft->entries.data[parent].first_child = first;
    draft->entries.data[parent].n_children = draft->entries.len - first;
}

static gboolean gather(Draft *draft, TmOpenFunc open, gpointer data, GCancellable *cancellable,
                       GError **error)
{
    TmLine root = tm_lines_root(draft->pivot);

    tm_vector_push(&draft->lines, root);
    tm_vector_push(&draft->entries, (Entry){tm_pivot_totals(draft->pivot, &root.group)});
    for (guint32 i = 0; i < draft->entries.len; i++) {
        if (!draft->lines.data[i].expanded)
            continue;
        if (g_cancellable_set_error_if_cancelled(cancellable, error))
            return FALSE;
        if (tm_pivot_is_deepest(draft->pivot, &draft->lines.data[i].group))
            tm_vector_push(&draft->open_deepest, draft->lines.data[i].group);
        else
            gather_children(draft, i, open, data);
    }
    return TRUE;
}

static void sum_column(Draft *draft, TmColumn column)
{
    TmValues *sums = &draft->outline->sums[column];
    g_auto(TmForest) forest = {};

    if (!tm_column_info(column)->sums || sums->len)
        return;
    if (tm_totals_value(&draft->entries.data[0].totals, column) != TM_NO_VALUE) {
        for (gsize i = 0; i < draft->entries.len; i++)
            tm_vector_push(sums, tm_totals_value(&draft->entries.data[i].totals, column));
    } else {
        for (gsize i = 0; i < draft->lines.len; i++) {
            tm_vector_push(&forest.groups, draft->lines.data[i].group);
            tm_vector_push(&forest.parents, draft->lines.data[i].parent);
        }
        tm_measure(draft->pivot, &forest, column, sums);
    }
    for (gsize i = sums->len > 1; i < sums->len; i++)
        draft->outline->largest[column] = MAX(draft->outline->largest[column], ABS(sums->data[i]));
}

static void sort_children(Draft *draft, guint32 parent, TmIds *children)
{
    const TmOutline *outline = draft->outline;
    const Entry *entry = &draft->entries.data[parent];
    const TmLine *lines = draft->lines.data;
    TmColumn sort = outline->view.sort;
    gint64 *values = draft->sort_values.data;

    for (guint32 i = entry->first_child; i < entry->first_child + entry->n_children; i++) {
        tm_vector_push(children, i);
        values[i] = draft->entries.data[i].totals.size;
    }
    tm_order_by(children, values, outline->cells, TM_COLUMN_SIZE, TRUE,
                !sort && outline->view.ascending);

    gboolean by_name = children->len && sort == lines[entry->first_child].key;
    if (!by_name && !outline->sums[sort].len)
        return;
    for (guint32 i = entry->first_child; i < entry->first_child + entry->n_children; i++)
        values[i] = by_name ? lines[i].group.value : outline->sums[sort].data[i];
    tm_order_by(children, values, outline->cells, sort, TRUE, outline->view.ascending);
}

static void add_singles(Draft *draft, TmLine group, guint32 parent)
{
    TmOutline *outline = draft->outline;
    TmColumn sort = tm_columns_find(&outline->view.keys, outline->view.sort) < 0
                        ? outline->view.sort
                        : TM_COLUMN_NONE;
    TmLine line = {
        .group = group.group, .parent = parent, .depth = group.depth + 1, .kind = TM_LINE_SINGLE};
    g_auto(TmIds) rows = {};

    tm_singles_list(draft->pivot, &group.group, &rows);
    tm_order_rows(&rows, draft->pivot, sort, outline->view.ascending);
    for (gsize i = 0; i < MIN(rows.len, TM_MAX_SINGLE_LINES + 1); i++) {
        line.id = tm_single_id(group.id, rows.data[i]);
        line.subject = tm_singles_subject(draft->pivot, rows.data[i]);
        if (i == TM_MAX_SINGLE_LINES) {
            line.kind = TM_LINE_MORE;
            line.id = ~group.id;
            line.group.value = (gint64)(rows.len - i);
        }
        tm_vector_push(&outline->lines, line);
        tm_vector_push(&outline->entry_of_line, TM_NONE);
    }
}

/* Depth first, without recursion: a stack may be as deep as a file likes. */
static void flatten(Draft *draft)
{
    TmOutline *outline = draft->outline;
    g_auto(TmIds) waiting = {};
    g_auto(TmIds) line_of_entry = {};
    g_auto(TmIds) children = {};

    tm_vector_resize(&draft->sort_values, draft->entries.len);
    tm_vector_resize(&line_of_entry, draft->entries.len);
    tm_vector_push(&waiting, 0);
    while (waiting.len) {
        guint32 entry = waiting.data[--waiting.len];
        TmLine line = draft->lines.data[entry];
        line_of_entry.data[entry] = entry ? outline->lines.len : TM_NONE;
        if (entry) {
            line.parent = line_of_entry.data[line.parent];
            tm_vector_push(&outline->lines, line);
            tm_vector_push(&outline->entry_of_line, entry);
        }
        if (!line.expanded)
            continue;
        if (tm_pivot_is_deepest(draft->pivot, &line.group))
            add_singles(draft, line, line_of_entry.data[entry]);
        sort_children(draft, entry, &children);
        while (children.len) {
            children.len--;
            tm_vector_push(&waiting, children.data[children.len]);
        }
    }
}

TmOutline *tm_outline_new(TmPivot *pivot, const TmView *view, TmOpenFunc open, gpointer data,
                          GCancellable *cancellable, GError **error)
{
    TmOutline *outline = g_atomic_rc_box_new0(TmOutline);
    Draft draft = {outline, pivot};
    TmColumns columns = view->columns;

    tm_view_copy(&outline->view, view);
    outline->cells = tm_cells_ref(pivot->cells);
    tm_columns_add(&columns, view->sort);
    tm_columns_add(&columns, TM_COLUMN_COUNT);
    tm_columns_add(&columns, TM_COLUMN_SIZE);

    if (gather(&draft, open, data, cancellable, error)) {
        for (guint i = 0; i < columns.len; i++) {
            tm_cells_prepare(pivot->cells, columns.items[i]);
            sum_column(&draft, columns.items[i]);
        }
        tm_singles_prepare(pivot, &draft.open_deepest);
        flatten(&draft);
    } else {
        g_clear_pointer(&outline, tm_outline_unref);
    }
    tm_vector_clear(&draft.lines);
    tm_vector_clear(&draft.entries);
    tm_vector_clear(&draft.open_deepest);
    tm_vector_clear(&draft.sort_values);
    return outline;
}

static void clear_outline(gpointer data)
{
    TmOutline *outline = data;

    for (TmColumn column = 0; column < TM_N_COLUMNS; column++)
        tm_vector_clear(&outline->sums[column]);
    tm_vector_clear(&outline->entry_of_line);
    tm_vector_clear(&outline->lines);
    tm_cells_unref(outline->cells);
    tm_view_clear(&outline->view);
}

TmOutline *tm_outline_ref(TmOutline *outline)
{
    return g_atomic_rc_box_acquire(outline);
}

void tm_outline_unref(TmOutline *outline)
{
    g_atomic_rc_box_release_full(outline, clear_outline);
}

const TmView *tm_outline_view(const TmOutline *outline)
{
    return &outline->view;
}

const TmCells *tm_outline_cells(const TmOutline *outline)
{
    return outline->cells;
}

guint32 tm_outline_length(const TmOutline *outline)
{
    return outline->lines.len;
}

const TmLine *tm_outline_line(const TmOutline *outline, guint32 index)
{
    return &outline->lines.data[index];
}

guint32 tm_outline_find(const TmOutline *outline, TmLineId id)
{
    return tm_lines_find(&outline->lines, id);
}

void tm_outline_append_name(const TmOutline *outline, guint32 index, GString *out)
{
    const TmLine *line = &outline->lines.data[index];

    if (line->kind == TM_LINE_GROUP) {
        tm_group_append_name(&line->group, line->key, outline->cells, TM_STYLE_PEOPLE, out);
    } else if (line->kind == TM_LINE_SINGLE) {
        tm_append_integer(g_string_append_c(out, '#'), (gint64)line->subject.row + 1);
    } else {
        tm_append_count(g_string_append(out, "… "), line->group.value);
        g_string_append(out, " more");
    }
}

gint64 tm_outline_value(const TmOutline *outline, guint32 index, TmColumn column)
{
    guint32 entry = index == TM_NONE ? 0 : outline->entry_of_line.data[index];

    if (entry != TM_NONE)
        return outline->sums[column].len ? outline->sums[column].data[entry] : TM_NO_VALUE;

    const TmLine *line = &outline->lines.data[index];
    if (line->kind == TM_LINE_MORE)
        return column == TM_COLUMN_COUNT ? line->group.value : TM_NO_VALUE;
    return tm_cells_value(outline->cells, column, line->subject);
}

void tm_outline_append_cell(const TmOutline *outline, guint32 index, TmColumn column, TmStyle style,
                            GString *out)
{
    tm_cells_append(outline->cells, column, tm_outline_value(outline, index, column), style, out);
}

gint64 tm_outline_largest(const TmOutline *outline, TmColumn column)
{
    return outline->largest[column];
}
