#include "analysis/pivot/measure.h"

#include "analysis/pivot/peaks.h"

static void add_value(const TmRoutes *routes, guint32 row, TmSlotRef ref, TmColumn column,
                      gint64 *values, guint8 *seen)
{
    TmSubject subject = {routes->pivot->table->site.data[row], row,
                         tm_pivot_row_kind(routes->pivot, row, ref)};
    gboolean sums = tm_column_info(column)->sums;
    guint32 i =
        subject.kind == TM_OUT_OF_RANGE ? TM_NONE : tm_routes_leaf(routes, ref.slot, subject.kind);
    gint64 value = i == TM_NONE ? 0 : tm_cells_value(routes->pivot->cells, column, subject);

    for (; i != TM_NONE; i = tm_routes_next(routes, i, ref.nested)) {
        if (sums)
            values[i] = (gint64)((guint64)values[i] + (guint64)MAX(value, 0));
        else
            values[i] = !seen[i] || values[i] == value ? value : TM_NO_VALUE;
        seen[i] = TRUE;
    }
}

static void measure_rows(const TmRoutes *routes, TmColumn column, gint64 *values)
{
    const TmPivot *pivot = routes->pivot;
    gboolean sums = tm_column_info(column)->sums;
    g_auto(TmBytes) seen = {};
    TmSlotRef refs[TM_SCAN_BATCH];
    TmScan scan;

    tm_vector_resize(&seen, routes->forest->groups.len);
    for (gsize i = 0; i < seen.len; i++)
        values[i] = sums ? 0 : TM_NO_VALUE;
    for (tm_pivot_scan_range(pivot, &scan); tm_scan_rows(&scan);) {
        tm_pivot_scan_slots(pivot, &scan, refs);
        for (guint i = 0; i < scan.n_rows; i++)
            add_value(routes, scan.rows[i], refs[i], column, values, seen.data);
    }
}

void tm_measure(const TmPivot *pivot, const TmForest *forest, TmColumn column, TmValues *values)
{
    g_auto(TmRoutes) routes = {};

    tm_vector_resize(values, forest->groups.len);
    if (!forest->groups.len)
        return;
    tm_routes_init(&routes, pivot, forest);
    if (column == TM_COLUMN_PEAK)
        tm_find_peaks(&routes, values->data);
    else
        measure_rows(&routes, column, values->data);
    for (gsize i = forest->groups.len; i-- > 0;)
        if (routes.same_as.data[i] != TM_NONE)
            values->data[i] = values->data[routes.same_as.data[i]];
}
