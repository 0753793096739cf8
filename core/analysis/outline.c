#include "analysis/outline.h"

#include "analysis/pivot/measure.h"
#include "analysis/pivot/order.h"
#include "analysis/pivot/pieces.h"
#include "analysis/pivot/private.h"
#include "analysis/pivot/singles.h"
#include "base/parallel.h"

/* An *entry* is a line where it was found: first the root, then the groups level by level, and
 * then the single rows. Only their numbers are sorted. */
struct _TmOutline {
    TmView view;
    TmCells *cells;
    TmLines entries;
    TmIds entry_of_line;
    TmValues sums[TM_N_COLUMNS]; /* by the entry of a group, for the summed columns */
    gint64 largest[TM_N_COLUMNS];
};

/* An entry that is expanded. */
typedef struct {
    guint32 entry;
    TmTotals within; /* its own, or for a frame those of the nearest group above that is none */
    guint32 first_child;
    guint32 n_children;
} Opened;

typedef struct {
    TmOutline *outline;
    TmPivot *pivot;
    TmOpenFunc open;
    gpointer open_data;
    TmColumns totalled; /* the columns that totals give */
    TM_VECTOR(Opened) opened;
    TmGroups open_deepest;

    TmPieces pieces;
    gsize places[TM_MAX_PIECES]; /* each one's first entry */
} Draft;

static void copy_piece(guint index, gpointer data)
{
    Draft *draft = data;
    const TmPiece *piece = &draft->pieces.pieces[index];
    gsize place = draft->places[index];

    for (gsize i = 0; i < piece->lines.len; i++)
        draft->outline->entries.data[place + i] = piece->lines.data[i];
    for (guint c = 0; c < draft->totalled.len; c++) {
        TmColumn column = draft->totalled.items[c];
        gint64 *sums = draft->outline->sums[column].data;
        for (gsize i = 0; i < piece->lines.len; i++)
            sums[place + i] = tm_totals_value(&piece->totals.data[i], column);
    }
}

static void resize_entries(Draft *draft, gsize n_entries)
{
    tm_vector_resize(&draft->outline->entries, n_entries);
    for (guint i = 0; i < draft->totalled.len; i++)
        tm_vector_resize(&draft->outline->sums[draft->totalled.items[i]], n_entries);
}

static void add_round(Draft *draft, TmTotals within)
{
    gsize n_entries = draft->outline->entries.len;

    for (guint index = 0; index < draft->pieces.n_pieces; index++) {
        const TmPiece *piece = &draft->pieces.pieces[index];
        draft->places[index] = n_entries;
        for (gsize i = 0; i < piece->lines.len; i++, n_entries++) {
            TmLine *line = &piece->lines.data[i];
            if (!draft->open(line, &piece->totals.data[i], &within, draft->open_data))
                continue;
            line->expanded = TRUE;
            tm_vector_push(&draft->opened,
                           (Opened){n_entries, tm_pivot_group_is_frame(draft->pivot, &line->group)
                                                   ? within
                                                   : piece->totals.data[i]});
        }
    }
    resize_entries(draft, n_entries);
    tm_parallel(draft->pieces.n_pieces, copy_piece, draft);
}

static gboolean gather(Draft *draft, GCancellable *cancellable, GError **error)
{
    TmOutline *outline = draft->outline;
    TmLine root = tm_lines_root(draft->pivot);
    TmTotals all = tm_pivot_totals(draft->pivot, &root.group);

    resize_entries(draft, 1);
    outline->entries.data[0] = root;
    for (guint i = 0; i < draft->totalled.len; i++)
        outline->sums[draft->totalled.items[i]].data[0] =
            tm_totals_value(&all, draft->totalled.items[i]);
    tm_vector_push(&draft->opened, (Opened){0, all});

    for (gsize i = 0; i < draft->opened.len; i++) {
        guint32 entry = draft->opened.data[i].entry;
        guint32 first_child = outline->entries.len;
        if (g_cancellable_set_error_if_cancelled(cancellable, error))
            return FALSE;
        if (tm_pivot_is_deepest(draft->pivot, &outline->entries.data[entry].group)) {
            tm_vector_push(&draft->open_deepest, outline->entries.data[entry].group);
            continue;
        }
        tm_pieces_start(&draft->pieces, draft->pivot, outline->entries.data[entry], entry - 1);
        while (tm_pieces_next(&draft->pieces)) {
            if (g_cancellable_set_error_if_cancelled(cancellable, error))
                return FALSE;
            add_round(draft, draft->opened.data[i].within);
        }
        draft->opened.data[i].first_child = first_child;
        draft->opened.data[i].n_children = outline->entries.len - first_child;
    }
    return TRUE;
}

TM_VECTORIZED static gint64 largest_magnitude(const gint64 *values, gsize count)
{
    gint64 largest = 0;

    for (gsize i = 0; i < count; i++)
        largest = MAX(largest, ABS(values[i]));
    return largest;
}

static void sum_column(Draft *draft, TmColumn column)
{
    TmOutline *outline = draft->outline;
    TmValues *sums = &outline->sums[column];
    g_auto(TmForest) forest = {};

    if (!tm_column_info(column)->sums)
        return;
    if (!sums->len) {
        for (gsize i = 0; i < outline->entries.len; i++) {
            tm_vector_push(&forest.groups, outline->entries.data[i].group);
            tm_vector_push(&forest.parents, i ? outline->entries.data[i].parent + 1 : TM_NONE);
        }
        tm_measure(draft->pivot, &forest, column, sums);
    }

    /* The root counts only if it is alone. */
    gsize first = sums->len > 1;
    outline->largest[column] = largest_magnitude(&sums->data[first], sums->len - first);
}

/* Appends the children's entries, the last to show first. */
static void push_children(const TmOutline *outline, const Opened *parent, TmIds *waiting)
{
    const TmLine *lines = &outline->entries.data[parent->first_child];
    TmColumn sort = outline->view.sort;
    g_auto(TmIds) order = {};
    g_auto(TmValues) values = {};

    tm_vector_resize(&order, parent->n_children);
    tm_vector_resize(&values, order.len);
    for (guint32 i = 0; i < order.len; i++) {
        order.data[i] = i;
        values.data[i] = outline->sums[TM_COLUMN_SIZE].data[parent->first_child + i];
    }
    tm_order_by(&order, values.data, outline->cells, TM_COLUMN_SIZE, TRUE,
                !sort && outline->view.ascending);

    gboolean by_name = order.len && sort == lines[0].key;
    if (by_name || outline->sums[sort].len) {
        for (guint32 i = 0; i < order.len; i++)
            values.data[i] =
                by_name ? lines[i].group.value : outline->sums[sort].data[parent->first_child + i];
        tm_order_by(&order, values.data, outline->cells, sort, TRUE, outline->view.ascending);
    }
    for (gsize i = order.len; i-- > 0;)
        tm_vector_push(waiting, parent->first_child + order.data[i]);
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
        tm_vector_push(&outline->entry_of_line, outline->entries.len);
        tm_vector_push(&outline->entries, line);
    }
}

/* Depth first, without recursion: a stack may be as deep as a file likes. Until now, a line's
 * `parent` is that entry less one, which near the root is already its index. */
static void flatten(Draft *draft)
{
    TmOutline *outline = draft->outline;
    g_auto(TmIds) opened_of_entry = {}; /* an index + 1, or 0 */
    g_auto(TmIds) waiting = {};

    tm_vector_resize(&opened_of_entry, outline->entries.len);
    for (gsize i = 0; i < draft->opened.len; i++)
        opened_of_entry.data[draft->opened.data[i].entry] = i + 1;
    tm_vector_reserve(&outline->entry_of_line, outline->entries.len);
    tm_vector_reserve(&waiting, outline->entries.len);
    tm_vector_push(&waiting, 0);
    while (waiting.len) {
        guint32 entry = waiting.data[--waiting.len];
        guint32 index = entry ? outline->entry_of_line.len : TM_NONE;
        if (entry)
            tm_vector_push(&outline->entry_of_line, entry);
        if (!opened_of_entry.data[entry])
            continue;

        const Opened *opened = &draft->opened.data[opened_of_entry.data[entry] - 1];
        if (tm_pivot_is_deepest(draft->pivot, &outline->entries.data[entry].group))
            add_singles(draft, outline->entries.data[entry], index);
        for (guint32 i = 0; index != entry - 1 && i < opened->n_children; i++)
            outline->entries.data[opened->first_child + i].parent = index;
        push_children(outline, opened, &waiting);
    }
}

TmOutline *tm_outline_new(TmPivot *pivot, const TmView *view, TmOpenFunc open, gpointer data,
                          GCancellable *cancellable, GError **error)
{
    TmOutline *outline = g_atomic_rc_box_new0(TmOutline);
    Draft draft = {outline, pivot, open, data};
    TmColumns columns = view->columns;

    tm_view_copy(&outline->view, view);
    outline->cells = tm_cells_ref(pivot->cells);
    tm_columns_add(&columns, view->sort);
    tm_columns_add(&columns, TM_COLUMN_COUNT);
    tm_columns_add(&columns, TM_COLUMN_SIZE);
    for (guint i = 0; i < columns.len; i++)
        if (tm_totals_value(&(TmTotals){}, columns.items[i]) != TM_NO_VALUE)
            tm_columns_add(&draft.totalled, columns.items[i]);

    if (gather(&draft, cancellable, error)) {
        for (guint i = 0; i < columns.len; i++) {
            tm_cells_prepare(pivot->cells, columns.items[i]);
            sum_column(&draft, columns.items[i]);
        }
        tm_singles_prepare(pivot, &draft.open_deepest);
        flatten(&draft);
    } else {
        g_clear_pointer(&outline, tm_outline_unref);
    }
    tm_pieces_clear(&draft.pieces);
    tm_vector_clear(&draft.opened);
    tm_vector_clear(&draft.open_deepest);
    return outline;
}

static void clear_outline(gpointer data)
{
    TmOutline *outline = data;

    for (TmColumn column = 0; column < TM_N_COLUMNS; column++)
        tm_vector_clear(&outline->sums[column]);
    tm_vector_clear(&outline->entry_of_line);
    tm_vector_clear(&outline->entries);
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

const TmLine *tm_outline_line(const TmOutline *outline, guint32 index)
{
    return &outline->entries.data[outline->entry_of_line.data[index]];
}

guint32 tm_outline_find(const TmOutline *outline, TmLineId id)
{
    /* In two passes that read in sequence. */
    guint32 entry = id ? tm_lines_find(&outline->entries, id) : TM_NONE;

    for (guint32 i = 0; entry != TM_NONE && i < outline->entry_of_line.len; i++)
        if (outline->entry_of_line.data[i] == entry)
            return i;
    return TM_NONE;
}

void tm_outline_append_name(const TmOutline *outline, guint32 index, GString *out)
{
    const TmLine *line = tm_outline_line(outline, index);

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
    const TmLine *line = &outline->entries.data[entry];

    if (line->kind == TM_LINE_GROUP)
        return outline->sums[column].len ? outline->sums[column].data[entry] : TM_NO_VALUE;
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
