#include "compare/sources.h"

#define ALLOCATED_INSIDE (1 << TM_AIFI | 1 << TM_AIFO)

TmEdge tm_peak_edge(const TmTable *table, TmRange range)
{
    guint32 end = tm_edge_event(tm_table_edge_at(table, range.to));
    TmEdge edge = tm_table_edge_at(table, range.from);
    TmEdge peak = edge;
    gboolean any_nested = FALSE;
    gint64 below_peak = 0;

    for (gsize i = 0; i < table->origins.len; i++)
        any_nested |= table->origins.data[i].nested;
    while (tm_edge_event(edge) < end) {
        gboolean is_free;
        guint32 row = tm_table_step(table, &edge, &is_free);
        if (any_nested && tm_table_site_origin(table, table->site.data[row])->nested)
            continue;
        below_peak += is_free ? tm_table_size(table, row) : -tm_table_size(table, row);
        if (below_peak < 0) {
            below_peak = 0;
            peak = edge;
        }
    }
    return peak;
}

static gboolean has_exits(const TmTable *table)
{
    for (gsize i = 0; i < table->origins.len; i++)
        if (table->origins.data[i].freed_by == TM_FREED_BY_EXIT)
            return TRUE;
    return FALSE;
}

/* Takes over `filter`, which narrows the view. */
static gboolean open_pivot(TmPivotSource *source, TmSide side, const TmView *view, TmFilter *filter,
                           GCancellable *cancellable, GError **error)
{
    g_auto(TmView) narrowed = {};

    tm_view_copy(&narrowed, view);
    narrowed.filter = tm_filter_and(narrowed.filter, filter);
    source->pivot = tm_pivot_new(side.trace, &narrowed, side.range, cancellable, error);
    if (source->pivot)
        tm_pivot_set_range(source->pivot, side.range);
    return source->pivot != NULL;
}

gboolean tm_side_open(TmSide side, const TmView *view, TmMeasure measure,
                      TmPivotSource sources[TM_SOURCES_PER_SIDE], GCancellable *cancellable,
                      GError **error)
{
    const TmTable *table = side.trace->tables[view->table];
    gboolean has_lifetimes = table && view->table <= TM_TABLE_POOL;
    gboolean is_range = has_lifetimes && side.range.from != side.range.to;
    gboolean is_retained = is_range && measure == TM_MEASURE_RETAINED;
    g_autoptr(TmFilter) exited =
        is_retained && has_exits(table)
            ? tm_filter_term(TM_COLUMN_FREED_BY, TM_EQUAL, "exit", TM_CASE_EXACT, NULL)
            : NULL;

    sources[0].added = is_retained                                   ? 1 << TM_AIFO
                       : is_range && measure == TM_MEASURE_ALLOCATED ? ALLOCATED_INSIDE
                                                                     : TM_ALL_KINDS;
    sources[0].subtracted = is_retained ? 1 << TM_AOFI : 0;
    sources[1].added = ALLOCATED_INSIDE;
    if (!open_pivot(&sources[0], side, view, tm_filter_not(tm_filter_ref(exited)), cancellable,
                    error))
        return FALSE;
    if (is_range && measure == TM_MEASURE_PEAK) {
        TmEdge peak = tm_peak_edge(table, side.range);
        tm_pivot_set_span(sources[0].pivot, (TmSpan){peak, peak});
    }
    return !exited ||
           open_pivot(&sources[1], side, view, tm_filter_ref(exited), cancellable, error);
}

static TmTotals totals_of_kinds(const TmPivot *pivot, TmGroup group, TmKinds kinds)
{
    group.kinds &= kinds;
    return group.kinds ? tm_pivot_totals(pivot, &group) : (TmTotals){};
}

gboolean tm_pivot_source_amount(const TmPivotSource *source, TmGroup group, TmAmount *amount)
{
    TmTotals added = totals_of_kinds(source->pivot, group, source->added);
    TmTotals subtracted = totals_of_kinds(source->pivot, group, source->subtracted);

    *amount = (TmAmount){added.count - subtracted.count, added.size - subtracted.size};
    return added.any || subtracted.any;
}
