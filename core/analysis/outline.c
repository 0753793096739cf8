#include "analysis/outline.h"

#include <string.h>

#include "analysis/pivot/entries.h"
#include "analysis/pivot/measure.h"
#include "analysis/pivot/order.h"
#include "analysis/pivot/private.h"
#include "analysis/pivot/singles.h"
#include "base/parallel.h"
#include "base/sort.h"

struct _TmOutline {
    TmView view;
    TmCells *cells;
    TmEntries entries; /* the single rows come after the groups, and have no sums */
    TmIds entry_of_line;
    gint64 largest[TM_N_COLUMNS];
};

TM_VECTORIZED static gint64 largest_magnitude(const gint64 *values, gsize count)
{
    gint64 largest = 0;

    for (gsize i = 0; i < count; i++)
        largest = MAX(largest, ABS(values[i]));
    return largest;
}

static void sum_column(TmOutline *outline, const TmPivot *pivot, TmColumn column)
{
    TmValues *sums = &outline->entries.sums[column];
    g_auto(TmForest) forest = {};

    if (!tm_column_info(column)->sums)
        return;
    if (!sums->len) {
        for (gsize i = 0; i < outline->entries.briefs.len; i++) {
            TmLine line = tm_entries_line(&outline->entries, i);
            tm_vector_push(&forest.groups, line.group);
            tm_vector_push(&forest.parents, i ? line.parent + 1 : TM_NONE);
        }
        tm_measure(pivot, &forest, column, sums);
    }

    /* The root counts only if it is alone. */
    gsize first = sums->len > 1;
    outline->largest[column] = largest_magnitude(&sums->data[first], sums->len - first);
}

/* Sorts the parent's part of `by_slot`, and returns it. `keys` is room for a value an entry. */
static TmIds sort_children(const TmOutline *outline, const TmOpened *parent, TmValues *keys)
{
    const TmEntries *entries = &outline->entries;
    TmIds order = {entries->by_slot.data + parent->first_child, parent->n_children};
    TmColumn sort = outline->view.sort;

    if (order.len < 2)
        return order;
    tm_sort_ids_toward(&order, entries->sums[TM_COLUMN_SIZE].data,
                       !sort && outline->view.ascending);
    if (sort == tm_entries_pattern(entries, parent->first_child)->key) {
        tm_vector_resize(keys, entries->by_slot.len);
        for (guint32 i = parent->first_child; i < parent->first_child + order.len; i++)
            keys->data[i] = entries->briefs.data[i].value;
        tm_order_by(&order, keys->data, outline->cells, sort, TRUE, outline->view.ascending);
    } else if (entries->sums[sort].len) {
        tm_sort_ids_toward(&order, entries->sums[sort].data, outline->view.ascending);
    }
    return order;
}

static void add_singles(TmOutline *outline, const TmPivot *pivot, TmLine group, guint32 parent)
{
    TmEntries *entries = &outline->entries;
    TmColumn sort = tm_columns_find(&outline->view.keys, outline->view.sort) < 0
                        ? outline->view.sort
                        : TM_COLUMN_NONE;
    TmLine line = {.id = group.id,
                   .group = group.group,
                   .parent = parent,
                   .depth = group.depth + 1,
                   .kind = TM_LINE_SINGLE};
    guint32 pattern = entries->patterns.len;
    g_auto(TmIds) rows = {};

    tm_singles_list(pivot, &group.group, &rows);
    tm_order_rows(&rows, pivot, sort, outline->view.ascending);
    tm_vector_push(&entries->patterns, line);
    for (gsize i = 0; i < MIN(rows.len, TM_MAX_SINGLE_LINES); i++) {
        tm_vector_push(&outline->entry_of_line, entries->briefs.len);
        tm_vector_push(&entries->briefs, (TmBrief){tm_singles_subject(pivot, rows.data[i]).kind,
                                                   .row = rows.data[i], .pattern = pattern});
    }
    if (rows.len > TM_MAX_SINGLE_LINES) {
        line.kind = TM_LINE_MORE;
        line.id = ~group.id;
        line.subject = tm_singles_subject(pivot, rows.data[TM_MAX_SINGLE_LINES]);
        line.group.value = (gint64)(rows.len - TM_MAX_SINGLE_LINES);
        tm_vector_push(&outline->entry_of_line, entries->briefs.len);
        tm_entries_add_line(entries, &line);
    }
}

static void prepare_singles(const TmEntries *entries, TmPivot *pivot)
{
    TmGroups deepest = {};

    for (gsize i = 0; i < entries->opened.len; i++) {
        TmGroup group = tm_entries_line(entries, entries->opened.data[i].entry).group;
        if (tm_pivot_is_deepest(pivot, &group))
            tm_vector_push(&deepest, group);
    }
    tm_singles_prepare(pivot, &deepest);
    tm_vector_clear(&deepest);
}

static void append_ids(TmIds *ids, const guint32 *more, gsize count)
{
    tm_vector_reserve(ids, ids->len + count);
    memcpy(&ids->data[ids->len], more, count * sizeof *more);
    ids->len += count;
}

/* Depth first, without recursion: a stack may be as deep as a file likes. */
static void flatten(TmOutline *outline, const TmPivot *pivot)
{
    TmEntries *entries = &outline->entries;
    g_auto(TmIntMap) opened_of_entry = {};
    g_auto(TmBytes) is_opened = {};
    g_auto(TmIds) waiting = {};
    g_auto(TmValues) keys = {};

    tm_vector_resize(&is_opened, entries->briefs.len);
    for (guint32 i = 0; i < entries->opened.len; i++) {
        is_opened.data[entries->opened.data[i].entry] = TRUE;
        tm_int_map_put(&opened_of_entry, entries->opened.data[i].entry, i);
    }
    tm_vector_reserve(&outline->entry_of_line, entries->briefs.len);
    tm_vector_push(&waiting, 0);
    while (waiting.len) {
        guint32 entry = waiting.data[--waiting.len];
        guint32 index = entry ? outline->entry_of_line.len : TM_NONE;
        if (entry)
            tm_vector_push(&outline->entry_of_line, entry);
        if (!is_opened.data[entry])
            continue;

        const TmOpened *opened = &entries->opened.data[tm_int_map_get(&opened_of_entry, entry)];
        TmLine line = tm_entries_line(entries, entry);
        if (tm_pivot_is_deepest(pivot, &line.group))
            add_singles(outline, pivot, line, index);
        /* Near the root, the children have this as their parent already. */
        for (guint32 i = 0; index != entry - 1 && i < opened->n_children; i++)
            tm_entries_pattern(entries, opened->first_child + i)->parent = index;

        /* Those before the first open one, which are often all, need not wait. */
        TmIds order = sort_children(outline, opened, &keys);
        gsize n_closed = 0;
        while (n_closed < order.len && !is_opened.data[order.data[n_closed]])
            n_closed++;
        append_ids(&outline->entry_of_line, order.data, n_closed);
        for (gsize i = order.len; i-- > n_closed;)
            tm_vector_push(&waiting, order.data[i]);
    }
    tm_vector_clear(&entries->by_slot);
    tm_vector_clear(&entries->opened);
}

TmOutline *tm_outline_new(TmPivot *pivot, const TmView *view, TmOpenFunc open, gpointer data,
                          GCancellable *cancellable, GError **error)
{
    g_autoptr(TmOutline) outline = g_atomic_rc_box_new0(TmOutline);
    TmColumns columns = view->columns;

    tm_view_copy(&outline->view, view);
    outline->cells = tm_cells_ref(pivot->cells);
    tm_columns_add(&columns, view->sort);
    tm_columns_add(&columns, TM_COLUMN_COUNT);
    tm_columns_add(&columns, TM_COLUMN_SIZE);
    if (!tm_entries_gather(&outline->entries, pivot, &columns, open, data, cancellable, error))
        return NULL;
    for (guint i = 0; i < columns.len; i++) {
        tm_cells_prepare(pivot->cells, columns.items[i]);
        sum_column(outline, pivot, columns.items[i]);
    }
    prepare_singles(&outline->entries, pivot);
    flatten(outline, pivot);
    return g_steal_pointer(&outline);
}

static void clear_outline(gpointer data)
{
    TmOutline *outline = data;

    tm_vector_clear(&outline->entry_of_line);
    tm_entries_clear(&outline->entries);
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
    return outline->entry_of_line.len;
}

TmLine tm_outline_line(const TmOutline *outline, guint32 index)
{
    return tm_entries_line(&outline->entries, outline->entry_of_line.data[index]);
}

guint32 tm_outline_parent(const TmOutline *outline, guint32 index)
{
    return tm_entries_pattern(&outline->entries, outline->entry_of_line.data[index])->parent;
}

static guint32 find_entry(const TmEntries *entries, TmLineId id)
{
    for (guint32 entry = 1; entry < entries->briefs.len; entry++) {
        const TmBrief *brief = &entries->briefs.data[entry];
        const TmLine *pattern = tm_entries_pattern(entries, entry);
        if (id ==
            (brief->row == TM_NONE ? pattern->id : tm_brief_id(pattern->kind, pattern->id, brief)))
            return entry;
    }
    return TM_NONE;
}

guint32 tm_outline_find(const TmOutline *outline, TmLineId id)
{
    /* In two passes that read in sequence. */
    guint32 entry = id ? find_entry(&outline->entries, id) : TM_NONE;

    for (guint32 i = 0; entry != TM_NONE && i < outline->entry_of_line.len; i++)
        if (outline->entry_of_line.data[i] == entry)
            return i;
    return TM_NONE;
}

void tm_outline_append_name(const TmOutline *outline, guint32 index, GString *out)
{
    TmLine line = tm_outline_line(outline, index);

    if (line.kind == TM_LINE_GROUP) {
        tm_group_append_name(&line.group, line.key, outline->cells, TM_STYLE_PEOPLE, out);
    } else if (line.kind == TM_LINE_SINGLE) {
        tm_append_integer(g_string_append_c(out, '#'), (gint64)line.subject.row + 1);
    } else {
        tm_append_count(g_string_append(out, "… "), line.group.value);
        g_string_append(out, " more");
    }
}

gint64 tm_outline_value(const TmOutline *outline, guint32 index, TmColumn column)
{
    const TmEntries *entries = &outline->entries;
    guint32 entry = index == TM_NONE ? 0 : outline->entry_of_line.data[index];
    const TmLine *pattern = tm_entries_pattern(entries, entry);

    if (pattern->kind == TM_LINE_GROUP)
        return entries->sums[column].len ? entries->sums[column].data[entry] : TM_NO_VALUE;
    if (pattern->kind == TM_LINE_MORE)
        return column == TM_COLUMN_COUNT ? pattern->group.value : TM_NO_VALUE;
    return tm_cells_value(outline->cells, column, tm_entries_line(entries, entry).subject);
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
