/* Opens the table's lines for the user: toward the heaviest, or to a match. */
#include "analysis/explorer/private.h"
#include "analysis/matcher.h"
#include "analysis/pivot/order.h"
#include "analysis/pivot/singles.h"

/* A profile's query may hold for every group of a large trace. */
#define MAX_OPENED 20000

/* The children that have rows in the range, in the order of `view`, or heaviest first. */
static void sorted_children(const TmPivot *pivot, const TmView *view, TmLine line, TmLines *sorted)
{
    g_auto(TmLines) children = {};
    g_auto(TmIds) order = {};
    g_auto(TmValues) sizes = {};
    g_auto(TmValues) values = {};

    tm_lines_children(pivot, line, TM_NONE, &children);
    for (guint32 i = 0; i < children.len; i++) {
        TmTotals totals = tm_pivot_totals(pivot, &children.data[i].group);
        if (totals.any)
            tm_vector_push(&order, i);
        tm_vector_push(&sizes, totals.size);
        if (view)
            tm_vector_push(&values, view->sort == children.data[i].key
                                        ? children.data[i].group.value
                                        : tm_totals_value(&totals, view->sort));
    }
    tm_order_by(&order, sizes.data, pivot->cells, TM_COLUMN_SIZE, TRUE,
                view && !view->sort && view->ascending);
    if (values.len && (view->sort == children.data[0].key || tm_column_info(view->sort)->sums))
        tm_order_by(&order, values.data, pivot->cells, view->sort, TRUE, view->ascending);
    for (gsize i = 0; i < order.len; i++)
        tm_vector_push(sorted, children.data[order.data[i]]);
}

/* By the sum that the table is sorted on, else by size. */
static gboolean step_to_heaviest(const TmPivot *pivot, TmColumn sort, TmLine *line)
{
    g_auto(TmLines) children = {};
    gint64 most = -1;

    sorted_children(pivot, NULL, *line, &children);
    for (gsize i = 0; i < children.len; i++) {
        TmTotals totals = tm_pivot_totals(pivot, &children.data[i].group);
        gint64 value = tm_totals_value(&totals, sort);
        value = value == TM_NO_VALUE ? 0 : ABS(value);
        if (value > most)
            *line = children.data[i];
        most = MAX(most, value);
    }
    return children.len > 0;
}

gboolean tm_explorer_open_top(TmExplorer *explorer, TmQuery *query, GCancellable *cancellable,
                              GError **error)
{
    const TmPivot *pivot = tm_explorer_pivot(explorer, query, cancellable, error);
    if (!pivot)
        return FALSE;

    TmLine line = tm_lines_root(pivot);
    int n_levels = tm_columns_find(&query->view.keys, TM_COLUMN_IMPACTING_TYPE);
    if (n_levels < 0)
        n_levels = query->view.keys.len > 1;
    for (int level = 0; level < n_levels && step_to_heaviest(pivot, TM_COLUMN_SIZE, &line); level++)
        tm_id_set_put(&query->expanded, line.id, TRUE);
    return TRUE;
}

static TmLineId largest_single(TmPivot *pivot, const TmLine *line)
{
    TmGroups groups = {(TmGroup *)&line->group, 1};
    g_auto(TmIds) rows = {};
    gsize largest = 0;

    tm_singles_prepare(pivot, &groups);
    tm_singles_list(pivot, &line->group, &rows);
    for (gsize i = 1; i < rows.len; i++)
        if (tm_table_size(pivot->table, rows.data[i]) >
            tm_table_size(pivot->table, rows.data[largest]))
            largest = i;
    return rows.len ? tm_single_id(line->id, rows.data[largest]) : 0;
}

TmLineId tm_explorer_descend(TmExplorer *explorer, TmQuery *query, TmLineId id, guint steps,
                             GCancellable *cancellable, GError **error)
{
    TmPivot *pivot = tm_explorer_pivot(explorer, query, cancellable, error);
    g_auto(TmLines) lines = {};

    if (!pivot)
        return 0;
    tm_lines_in_sight(pivot, &query->expanded, &lines);

    guint32 index = tm_lines_find(&lines, id);
    if (index == TM_NONE)
        return 0;

    TmLine line = lines.data[index];
    if (tm_pivot_is_deepest(pivot, &line.group)) {
        tm_id_set_put(&query->expanded, id, id != 0);
        return largest_single(pivot, &line);
    }
    for (TmLineId parent = id; steps && step_to_heaviest(pivot, query->view.sort, &line);
         steps--, parent = line.id)
        tm_id_set_put(&query->expanded, parent, parent != 0);
    return line.id == id ? 0 : line.id;
}

static gboolean term_holds_for_line(const TmPivot *pivot, const TmFilter *term, const TmLine *line,
                                    GString *text)
{
    TmColumn column = term->column;
    int level = tm_columns_find(&pivot->view.keys, column);

    g_string_truncate(text, 0);
    if (column == TM_COLUMN_SERIES_DEPTH)
        return tm_term_matches_number(term, line->depth + 1);
    if (column == TM_COLUMN_SERIES_NAME)
        return tm_term_matches_text(term, tm_column_title(line->key, pivot->view.table), FALSE) ||
               (term->op == TM_EQUAL &&
                tm_term_matches_text(term, tm_column_info(line->key)->title, FALSE));
    if (column == TM_COLUMN_LINE_NAME ||
        (column == line->key && column == pivot->key_tree.column)) {
        tm_pivot_append_name(pivot, &line->group, TM_STYLE_PEOPLE, text);
        return tm_term_matches_text(term, text->str, FALSE);
    }
    if (level < 0 || level > line->group.level) {
        TmTotals totals = tm_pivot_totals(pivot, &line->group);
        gint64 sum = tm_totals_value(&totals, column);
        return sum != TM_NO_VALUE && tm_term_matches_number(term, sum);
    }

    gint64 value = tm_cells_value(pivot->cells, column, line->subject);
    if (tm_column_info(column)->type > TM_VALUE_TREE)
        return tm_term_matches_number(term, value);
    tm_cells_append(pivot->cells, column, value, TM_STYLE_PLAIN, text);
    return tm_term_matches_name(term, column, text->str, FALSE);
}

static gboolean holds_for_line(const TmPivot *pivot, const TmFilter *filter, const TmLine *line,
                               GString *scratch)
{
    if (filter->kind == TM_FILTER_TERM)
        return term_holds_for_line(pivot, filter, line, scratch);
    for (guint i = 0; i < filter->operands->len; i++)
        if (holds_for_line(pivot, filter->operands->pdata[i], line, scratch) ==
            (filter->kind != TM_FILTER_AND))
            return filter->kind == TM_FILTER_OR;
    return filter->kind != TM_FILTER_OR;
}

/* A place in the whole table, opened or not: at each level the lines, and one of them. */
typedef struct {
    TmLines lines;
    gsize index;
} Level;

typedef struct {
    const TmPivot *pivot;
    const TmView *view;
    TM_VECTOR(Level) levels;
    TmIds hopeful_before; /* by slot: how many may hold a match; empty if any may */
} Cursor;

static TmLine cursor_line(const Cursor *cursor)
{
    if (!cursor->levels.len)
        return tm_lines_root(cursor->pivot);

    const Level *level = &cursor->levels.data[cursor->levels.len - 1];
    return level->lines.data[level->index];
}

static gboolean cursor_enter(Cursor *cursor, gboolean at_last)
{
    TmLine line = cursor_line(cursor);
    Level level = {};

    sorted_children(cursor->pivot, cursor->view, line, &level.lines);
    if (!level.lines.len)
        return FALSE;
    level.index = at_last ? level.lines.len - 1 : 0;
    tm_vector_push(&cursor->levels, level);
    return TRUE;
}

static gboolean cursor_is_hopeful(const Cursor *cursor)
{
    TmGroup group = cursor_line(cursor).group;

    return !cursor->hopeful_before.len ||
           cursor->hopeful_before.data[group.last] > cursor->hopeful_before.data[group.first];
}

static void cursor_leave(Cursor *cursor)
{
    tm_lines_clear(&cursor->levels.data[--cursor->levels.len].lines);
}

/* The root lies between the last line and the first. */
static void cursor_step(Cursor *cursor, gboolean backward)
{
    if (!backward && cursor_is_hopeful(cursor) && cursor_enter(cursor, FALSE))
        return;
    while (cursor->levels.len) {
        Level *level = &cursor->levels.data[cursor->levels.len - 1];
        if (backward ? level->index > 0 : level->index + 1 < level->lines.len) {
            level->index += backward ? -1 : 1;
            break;
        }
        cursor_leave(cursor);
        if (backward)
            return;
    }
    while (backward && cursor_is_hopeful(cursor) && cursor_enter(cursor, TRUE))
        continue;
}

/* From a single row, or a line that the range has emptied, the search starts at the group above. */
static void cursor_go_to(Cursor *cursor, const TmIdSet *expanded, TmLineId id)
{
    g_auto(TmLines) lines = {};
    g_auto(TmIdSet) way = {};

    tm_lines_in_sight(cursor->pivot, expanded, &lines);

    guint32 at = tm_lines_find(&lines, id);
    for (guint32 i = 0; at == TM_NONE && i < lines.len; i++)
        if (id - tm_single_id(lines.data[i].id, 0) < tm_table_n_rows(cursor->pivot->table))
            at = i;
    for (; at != TM_NONE; at = lines.data[at].parent)
        tm_id_set_put(&way, lines.data[at].id, TRUE);
    while (cursor_enter(cursor, FALSE)) {
        Level *level = &cursor->levels.data[cursor->levels.len - 1];
        while (level->index < level->lines.len &&
               !tm_id_set_has(&way, level->lines.data[level->index].id))
            level->index++;
        if (level->index == level->lines.len) {
            cursor_leave(cursor);
            break;
        }
    }
}

/* A search by name need not look under groups none of whose rows have that name in a key. */
static void find_hopeful_slots(Cursor *cursor, const TmFilter *match)
{
    const TmPivot *pivot = cursor->pivot;

    if (match->column != TM_COLUMN_LINE_NAME || match->op == TM_NOT_EQUAL ||
        match->letter_case == TM_CASE_PREFERRED)
        return;
    for (guint level = 0; level < pivot->view.keys.len; level++)
        if (tm_column_info(pivot->view.keys.items[level])->type > TM_VALUE_TREE)
            return;

    g_autoptr(TmMatcher) matcher = tm_matcher_new(match, &pivot->view, pivot->cells);
    guint32 n_hopeful = 0;
    tm_vector_push(&cursor->hopeful_before, 0);
    for (guint32 slot = 0; slot < tm_pivot_n_slots(pivot); slot++) {
        n_hopeful += tm_matcher_kinds(matcher, tm_pivot_slot_subject(pivot, slot)) != 0;
        tm_vector_push(&cursor->hopeful_before, n_hopeful);
    }
}

TmLineId tm_explorer_find(TmExplorer *explorer, TmQuery *query, const TmFilter *match,
                          TmLineId from, gboolean backward, GCancellable *cancellable,
                          GError **error)
{
    Cursor cursor = {tm_explorer_pivot(explorer, query, cancellable, error), &query->view};
    g_autoptr(GString) scratch = g_string_new("");
    TmLineId found = 0;

    if (!cursor.pivot || !match)
        return 0;
    find_hopeful_slots(&cursor, match);
    cursor_go_to(&cursor, &query->expanded, from);
    for (guint n_wraps = !cursor.levels.len;
         !found && n_wraps < 2 && !g_cancellable_set_error_if_cancelled(cancellable, error);) {
        cursor_step(&cursor, backward);
        TmLine line = cursor_line(&cursor);
        n_wraps += !cursor.levels.len;
        if (cursor.levels.len && holds_for_line(cursor.pivot, match, &line, scratch))
            found = line.id;
    }
    while (cursor.levels.len) {
        cursor_leave(&cursor);
        if (found && cursor.levels.len)
            tm_id_set_put(&query->expanded, cursor_line(&cursor).id, TRUE);
    }
    tm_vector_clear(&cursor.levels);
    tm_vector_clear(&cursor.hopeful_before);
    return found;
}

gboolean tm_explorer_apply(TmExplorer *explorer, TmQuery *query, const TmFilter *expand,
                           const TmFilter *select, GCancellable *cancellable, GError **error)
{
    const TmPivot *pivot = tm_explorer_pivot(explorer, query, cancellable, error);
    g_autoptr(GString) scratch = g_string_new("");
    g_auto(TmLines) lines = {};
    guint n_opened = 0;

    if (!pivot)
        return FALSE;
    sorted_children(pivot, NULL, tm_lines_root(pivot), &lines);
    for (gsize i = 0; i < lines.len; i++) {
        TmLine line = lines.data[i];
        if (select && holds_for_line(pivot, select, &line, scratch))
            tm_id_set_put(&query->selected, line.id, TRUE);
        if (expand && n_opened < MAX_OPENED && holds_for_line(pivot, expand, &line, scratch)) {
            tm_id_set_put(&query->expanded, line.id, TRUE);
            n_opened++;
        }
        if (tm_id_set_has(&query->expanded, line.id))
            sorted_children(pivot, NULL, line, &lines);
    }
    return TRUE;
}
