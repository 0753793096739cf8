/* Keeps each slot's totals in step with the range, by five corners. */
#include <string.h>

#include "analysis/pivot/private.h"
#include "base/parallel.h"

/* How each kind's rows follow from the corners'. */
static const gint8 signs[TM_N_CORNERS][TM_N_KINDS] = {
    [TM_ALLOCATED_BY_START] = {[TM_AIFI] = -1},
    [TM_ALLOCATED_BY_END] = {[TM_AIFI] = 1},
    [TM_LIVE_AT_START] = {[TM_AOFI] = 1},
    [TM_LIVE_AT_END] = {[TM_AIFI] = -1, [TM_AIFO] = 1},
    [TM_LIVE_THROUGHOUT] = {[TM_AIFI] = 1, [TM_AIFO] = -1, [TM_AOFI] = -1, [TM_AOFO] = 1},
};

static gboolean is_needed(TmCornerName corner, TmKinds kinds)
{
    for (; kinds; kinds &= kinds - 1)
        if (signs[corner][__builtin_ctz(kinds)])
            return TRUE;
    return FALSE;
}

static void forget_checkpoints(TmPivot *pivot)
{
    g_clear_pointer(&pivot->own_checkpoints, tm_checkpoints_free);
    for (guint checkpoint = 0; checkpoint <= TM_MAX_SEGMENTS; checkpoint++)
        tm_vector_clear(&pivot->running_totals[checkpoint]);
}

void tm_pivot_start_totals(TmPivot *pivot)
{
    forget_checkpoints(pivot);
    if (pivot->own_classes || pivot->sieve.mask)
        pivot->checkpoints = pivot->own_checkpoints =
            tm_checkpoints_new(pivot->classes, pivot->sieve.mask);
    else
        pivot->checkpoints = tm_checkpoints_get(tm_cells_trace(pivot->cells), pivot->view.table);
    pivot->span = (TmSpan){};
    for (TmCornerName name = 0; name < TM_N_CORNERS; name++) {
        TmCorner *corner = &pivot->corners[name];
        *corner = (TmCorner){name == TM_ALLOCATED_BY_START || name == TM_ALLOCATED_BY_END,
                             .ledger = corner->ledger};
        tm_ledger_start(&corner->ledger, tm_pivot_n_slots(pivot), pivot->n_lanes);
    }
}

void tm_pivot_clear_totals(TmPivot *pivot)
{
    forget_checkpoints(pivot);
    for (TmCornerName corner = 0; corner < TM_N_CORNERS; corner++)
        tm_ledger_clear(&pivot->corners[corner].ledger);
    for (guint i = 0; i < G_N_ELEMENTS(pivot->gatherers); i++)
        tm_gatherer_clear(&pivot->gatherers[i]);
}

/* An edge's two corners read the same rows, so one processor's cache serves both. */
static void move_corners(guint task, gpointer data)
{
    TmPivot *pivot = data;

    for (TmCornerName corner = task * 2; corner < MIN(task * 2 + 2, TM_N_CORNERS); corner++)
        if (is_needed(corner, pivot->kinds))
            tm_corner_move(&pivot->corners[corner], pivot, &pivot->gatherers[task]);
}

void tm_pivot_set_span(TmPivot *pivot, TmSpan span)
{
    const TmEdge edges[TM_N_CORNERS][2] = {
        [TM_ALLOCATED_BY_START] = {span.from},       [TM_ALLOCATED_BY_END] = {span.to},
        [TM_LIVE_AT_START] = {span.from, span.from}, [TM_LIVE_AT_END] = {span.to, span.to},
        [TM_LIVE_THROUGHOUT] = {span.from, span.to},
    };

    if (memcmp(&span, &pivot->span, sizeof span) == 0)
        return;
    if (pivot->own_checkpoints && pivot->kinds & 1 << TM_AIFI)
        tm_checkpoints_cover(pivot->own_checkpoints,
                             tm_checkpoints_nearest(pivot->checkpoints, span.from),
                             tm_checkpoints_nearest(pivot->checkpoints, span.to));

    gboolean as_pair = !pivot->checkpoints->n_segments;
    if (as_pair)
        tm_corner_aim_pair(&pivot->corners[TM_ALLOCATED_BY_START],
                           &pivot->corners[TM_ALLOCATED_BY_END], span);
    for (TmCornerName corner = 0; corner < TM_N_CORNERS; corner++)
        if (is_needed(corner, pivot->kinds) && !(as_pair && pivot->corners[corner].counts_freed))
            tm_corner_aim(&pivot->corners[corner], pivot, edges[corner][0], edges[corner][1]);
    tm_parallel(G_N_ELEMENTS(pivot->gatherers), move_corners, pivot);
    pivot->span = span;
}

void tm_pivot_set_range(TmPivot *pivot, TmRange range)
{
    const TmTable *table = pivot->table;

    if (tm_table_info(table->kind)->timeless)
        tm_pivot_set_span(pivot, (TmSpan){.to = tm_table_end(table)});
    else
        tm_pivot_set_span(pivot, (TmSpan){tm_table_edge_at(table, range.from),
                                          tm_table_edge_at(table, MAX(range.from, range.to))});
}

static void add_to_totals(TmTotals *totals, const TmGroup *group, TmSlotRef lane, TmKind kind,
                          TmSum sum)
{
    totals->any |= sum.count != 0;
    if (!tm_group_takes(group, lane))
        return;
    totals->count += sum.count;
    totals->size += sum.size;
    totals->impacting_size += tm_impacting_size(kind, sum.size);
    totals->left_at_exit += lane.exited ? sum.size : 0;
    totals->at_start += kind >= TM_AOFI ? sum.size : 0;
}

TmTotals tm_pivot_totals(const TmPivot *pivot, const TmGroup *group)
{
    TmSum sums[TM_N_CORNERS][TM_MAX_LANES];
    TmTotals totals = {};

    for (TmCornerName corner = 0; corner < TM_N_CORNERS; corner++) {
        memset(sums[corner], 0, pivot->n_lanes * sizeof(TmSum));
        if (is_needed(corner, group->kinds & pivot->kinds))
            tm_corner_sum(&pivot->corners[corner], pivot, group, sums[corner]);
    }
    for (guint lane = 0; lane < pivot->n_lanes; lane++) {
        for (TmKinds left = group->kinds & pivot->lanes[lane].kinds; left; left &= left - 1) {
            TmKind kind = __builtin_ctz(left);
            TmSum sum = {};
            for (TmCornerName corner = 0; corner < TM_N_CORNERS; corner++)
                tm_sum_add(&sum, sums[corner][lane], signs[corner][kind]);
            add_to_totals(&totals, group, pivot->lanes[lane], kind, sum);
        }
    }
    return totals;
}

gint64 tm_totals_value(const TmTotals *totals, TmColumn column)
{
    switch (column) {
    case TM_COLUMN_COUNT:
        return totals->count;
    case TM_COLUMN_SIZE:
        return totals->size;
    case TM_COLUMN_IMPACTING_SIZE:
        return totals->impacting_size;
    case TM_COLUMN_LEFT_AT_EXIT:
        return totals->left_at_exit;
    default:
        return TM_NO_VALUE;
    }
}
