#include "analysis/pivot/sieve.h"

/* Resident pages of several snapshots would add up to nothing real. */
static TmFilter *effective_filter(const TmView *view, const TmTrace *trace)
{
    const TmTable *table = trace->tables[view->table];

    if (!tm_table_has_column(view->table, TM_COLUMN_SNAPSHOT) ||
        tm_filter_uses(view->filter, TM_COLUMN_SNAPSHOT) ||
        tm_columns_find(&view->keys, TM_COLUMN_SNAPSHOT) >= 0)
        return tm_filter_ref(view->filter);

    const TmOrigin *last =
        tm_table_site_origin(table, table->site.data[tm_table_n_rows(table) - 1]);
    const char *name = tm_trace_text(trace, last->labels[TM_LABEL_SNAPSHOT]);
    return tm_filter_and(tm_filter_ref(view->filter),
                         tm_filter_term(TM_COLUMN_SNAPSHOT, TM_EQUAL, name, TM_CASE_EXACT, NULL));
}

void tm_sieve_init(TmSieve *sieve, const TmView *view, TmCells *cells, TmSpan span,
                   GCancellable *cancellable)
{
    const TmTrace *trace = tm_cells_trace(cells);

    sieve->filter = effective_filter(view, trace);
    sieve->matcher = tm_matcher_new(sieve->filter, view, cells);
    sieve->mask = tm_row_mask_new(sieve->matcher, trace->tables[view->table], span, cancellable);
}

void tm_sieve_clear(TmSieve *sieve)
{
    g_clear_pointer(&sieve->mask, tm_row_mask_free);
    g_clear_pointer(&sieve->matcher, tm_matcher_free);
    g_clear_pointer(&sieve->filter, tm_filter_unref);
}

gboolean tm_view_filters_only_rows(const TmView *view)
{
    for (TmColumn column = TM_COLUMN_NONE + 1; column < TM_N_COLUMNS; column++) {
        TmDependence depends = tm_column_info(column)->depends;
        if (depends != TM_BY_KIND && depends != TM_BY_ROW && column != TM_COLUMN_IMPACTING_SIZE &&
            tm_filter_uses(view->filter, column))
            return FALSE;
    }
    return !tm_table_has_column(view->table, TM_COLUMN_SNAPSHOT);
}

TmKinds tm_sieve_kinds(const TmSieve *sieve)
{
    return tm_row_mask_varies_by_kind(sieve->mask)
               ? 0
               : tm_matcher_kinds(sieve->matcher, (TmSubject){0, TM_NONE});
}
