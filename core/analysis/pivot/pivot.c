#include "analysis/pivot/private.h"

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

TmPivot *tm_pivot_new(TmTrace *trace, const TmView *view, GCancellable *cancellable, GError **error)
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
    if (g_cancellable_set_error_if_cancelled(cancellable, error) ||
        !tm_pivot_assign_slots(pivot, cancellable, error))
        return NULL;
    if (pivot->own_classes || pivot->mask.data)
        pivot->checkpoints = pivot->own_checkpoints =
            tm_checkpoints_new(pivot->classes, pivot->mask.data);
    else
        pivot->checkpoints = tm_checkpoints_get(trace, view->table);
    for (TmCornerName corner = 0; corner < TM_N_CORNERS; corner++)
        tm_ledger_init(&pivot->corners[corner].ledger, tm_pivot_n_slots(pivot), pivot->n_lanes);
    pivot->corners[TM_ALLOCATED_BY_START].counts_freed = TRUE;
    pivot->corners[TM_ALLOCATED_BY_END].counts_freed = TRUE;
    return g_steal_pointer(&pivot);
}

void tm_pivot_free(TmPivot *pivot)
{
    g_clear_pointer(&pivot->row_lists, g_hash_table_unref);
    g_clear_pointer(&pivot->own_checkpoints, tm_checkpoints_free);
    tm_vector_clear(&pivot->weight_before_slot);
    tm_vector_clear(&pivot->known_lines);
    tm_int_map_clear(&pivot->known_line_of_id);
    for (TmCornerName corner = 0; corner < TM_N_CORNERS; corner++)
        tm_ledger_clear(&pivot->corners[corner].ledger);
    for (guint i = 0; i < G_N_ELEMENTS(pivot->gatherers); i++)
        tm_gatherer_clear(&pivot->gatherers[i]);
    for (guint checkpoint = 0; checkpoint <= TM_MAX_SEGMENTS; checkpoint++)
        tm_vector_clear(&pivot->running_totals[checkpoint]);
    tm_vector_clear(&pivot->slot_lanes);
    tm_vector_clear(&pivot->slot_starts);
    tm_vector_clear(&pivot->kept);
    tm_vector_clear(&pivot->mask);
    tm_vector_clear(&pivot->slot_of_class);
    g_clear_pointer(&pivot->own_classes, tm_classes_free);
    tm_key_tree_clear(&pivot->key_tree);
    tm_cells_unref(pivot->cells);
    tm_view_clear(&pivot->view);
    g_free(pivot);
}

const TmView *tm_pivot_view(const TmPivot *pivot)
{
    return &pivot->view;
}

TmCells *tm_pivot_cells(const TmPivot *pivot)
{
    return pivot->cells;
}
