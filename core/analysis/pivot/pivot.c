#include "analysis/pivot/split.h"

/* So few take no time to group, and a legend that has them all holds still. */
#define FEW_ROWS 16384

static gboolean check_table(const TmTrace *trace, TmTableKind table, GError **error)
{
    g_autofree char *name = g_filename_display_name(trace->path);
    g_autoptr(GString) others = g_string_new("");

    if (trace->tables[table])
        return TRUE;
    for (TmTableKind kind = 0; kind < TM_N_TABLES; kind++)
        if (trace->tables[kind])
            g_string_append_printf(others, "%s%s",
                                   others->len ? ", " : "; it has: ", tm_table_info(kind)->name);
    return tm_fail(error, TM_ERROR_FAILED, "%s: the trace has no %s table%s. %s", name,
                   tm_table_info(table)->name, others->str, tm_trace_text(trace, trace->advice));
}

static gboolean check_keys(const TmView *view, GError **error)
{
    for (guint level = 0; level < view->keys.len; level++) {
        const TmColumnInfo *info = tm_column_info(view->keys.items[level]);
        if (info->depends == TM_BY_GROUP ||
            !tm_table_has_column(view->table, view->keys.items[level]))
            return tm_fail(error, TM_ERROR_USAGE, "the %s table cannot be grouped by %s",
                           tm_table_info(view->table)->name, info->name);
    }
    return TRUE;
}

void tm_pivot_take_classes(TmPivot *pivot, TmClasses *classes)
{
    g_clear_pointer(&pivot->own_classes, tm_classes_free);
    pivot->classes = pivot->own_classes = classes;
}

TmPivot *tm_pivot_new(TmTrace *trace, const TmView *view, TmRange reach, GCancellable *cancellable,
                      GError **error)
{
    if (!check_keys(view, error) || !check_table(trace, view->table, error))
        return NULL;

    g_autoptr(TmPivot) pivot = g_new0(TmPivot, 1);
    tm_view_copy(&pivot->view, view);
    pivot->table = trace->tables[view->table];
    pivot->cells = tm_cells_new(trace, view->table, view->stack_tags);
    for (guint level = 0; level < view->keys.len; level++)
        tm_cells_prepare(pivot->cells, view->keys.items[level]);
    tm_key_tree_init(&pivot->key_tree, &pivot->view, pivot->cells);
    pivot->classes = tm_classes_get(trace, view->table);
    pivot->reach = tm_view_ranks_rows(view) && tm_table_n_rows(pivot->table) > FEW_ROWS
                       ? tm_pivot_span_of(pivot, reach)
                       : tm_span_of_table(pivot->table);
    tm_sieve_init(&pivot->sieve, view, pivot->cells, pivot->reach, cancellable);

    gboolean keeps_classes = tm_view_filters_only_rows(view) && tm_sieve_kinds(&pivot->sieve);
    if (g_cancellable_set_error_if_cancelled(cancellable, error) ||
        !tm_pivot_assign_slots(pivot, cancellable, error))
        return NULL;
    pivot->has_all_rows = keeps_classes && !(view->filter && pivot->classes->of_row.data);
    tm_pivot_start_totals(pivot);
    return g_steal_pointer(&pivot);
}

static void forget_rows(TmPivot *pivot)
{
    g_clear_pointer(&pivot->row_lists, g_hash_table_unref);
    g_clear_pointer(&pivot->peak_memo, tm_peak_memo_free);
    tm_vector_clear(&pivot->weight_before_slot);
    tm_sieve_clear(&pivot->sieve);
}

gboolean tm_pivot_refilter(TmPivot *pivot, const TmView *view, GCancellable *cancellable)
{
    TmView unchanged = *view;
    g_auto(TmSieve) sieve = {};

    unchanged.filter = pivot->view.filter;
    if (!pivot->has_all_rows || !tm_view_groups_like(&pivot->view, &unchanged) ||
        !tm_view_filters_only_rows(view))
        return FALSE;
    tm_sieve_init(&sieve, view, pivot->cells, pivot->reach, cancellable);
    if (g_cancellable_is_cancelled(cancellable) || !tm_sieve_kinds(&sieve))
        return FALSE;

    forget_rows(pivot);
    pivot->sieve = sieve;
    sieve = (TmSieve){};
    tm_view_clear(&pivot->view);
    tm_view_copy(&pivot->view, view);
    tm_vector_resize(&pivot->slot_of_class, tm_pivot_n_classes(pivot));
    tm_pivot_keep_kinds(pivot, tm_sieve_kinds(&pivot->sieve));
    tm_pivot_start_totals(pivot);
    return TRUE;
}

void tm_pivot_free(TmPivot *pivot)
{
    forget_rows(pivot);
    tm_pivot_clear_totals(pivot);
    tm_vector_clear(&pivot->known_lines);
    tm_int_map_clear(&pivot->known_line_of_id);
    for (TmColumn key = 0; key < TM_N_COLUMNS; key++)
        tm_vector_clear(&pivot->row_values[key]);
    tm_vector_clear(&pivot->slot_lanes);
    tm_vector_clear(&pivot->slot_starts);
    tm_vector_clear(&pivot->kept);
    tm_vector_clear(&pivot->slot_of_class);
    g_clear_pointer(&pivot->own_classes, tm_classes_free);
    tm_key_tree_clear(&pivot->key_tree);
    tm_cells_unref(pivot->cells);
    tm_view_clear(&pivot->view);
    g_free(pivot);
}

gboolean tm_pivot_reaches(const TmPivot *pivot, TmRange range)
{
    return tm_span_covers(pivot->reach, tm_pivot_span_of(pivot, range));
}

const TmView *tm_pivot_view(const TmPivot *pivot)
{
    return &pivot->view;
}

TmCells *tm_pivot_cells(const TmPivot *pivot)
{
    return pivot->cells;
}
