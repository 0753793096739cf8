/* Keeps each slot's totals in step with the range, by five corners. */
#include <string.h>

#include "analysis/pivot/private.h"
#include "base/parallel.h"

/* Up to this many, a group is summed slot by slot. */
#define FEW_CLASSES 8

/* How each kind's rows follow from the corners'. */
static const gint8 signs[TM_N_CORNERS][TM_N_KINDS] = {
    [TM_ALLOCATED_BY_START] = {[TM_AIFI] = -1},
    [TM_ALLOCATED_BY_END] = {[TM_AIFI] = 1},
    [TM_LIVE_AT_START] = {[TM_AOFI] = 1},
    [TM_LIVE_AT_END] = {[TM_AIFI] = -1, [TM_AIFO] = 1},
    [TM_LIVE_THROUGHOUT] = {[TM_AIFI] = 1, [TM_AIFO] = -1, [TM_AOFI] = -1, [TM_AOFO] = 1},
};

static inline gboolean counts_freed(TmCornerName corner)
{
    return corner == TM_ALLOCATED_BY_START || corner == TM_ALLOCATED_BY_END;
}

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
        *corner = (TmCorner){counts_freed(name), .ledger = corner->ledger};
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

    g_assert(tm_span_covers(pivot->reach, span));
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
        if (is_needed(corner, pivot->kinds) && !(as_pair && counts_freed(corner)))
            tm_corner_aim(&pivot->corners[corner], pivot, edges[corner][0], edges[corner][1]);
    tm_parallel(G_N_ELEMENTS(pivot->gatherers), move_corners, pivot);
    pivot->span = span;
}

TmSpan tm_pivot_span_of(const TmPivot *pivot, TmRange range)
{
    const TmTable *table = pivot->table;

    if (tm_table_info(table->kind)->timeless)
        return tm_span_of_table(table);
    return (TmSpan){tm_table_edge_at(table, range.from),
                    tm_table_edge_at(table, MAX(range.from, range.to))};
}

void tm_pivot_set_range(TmPivot *pivot, TmRange range)
{
    tm_pivot_set_span(pivot, tm_pivot_span_of(pivot, range));
}

/* The rows of those kinds, given what each corner holds. */
G_ALWAYS_INLINE static inline TmTotals total_kinds(TmKinds kinds, const TmSum *of_corner)
{
    TmTotals totals = {};

#pragma GCC unroll 4
    for (TmKind kind = 0; kind < TM_N_KINDS; kind++) {
        TmSum sum = {};
        if (!(kinds >> kind & 1))
            continue;
#pragma GCC unroll 5
        for (TmCornerName corner = 0; corner < TM_N_CORNERS; corner++)
            tm_sum_add(&sum, of_corner[corner], signs[corner][kind]);
        totals.count += sum.count;
        totals.size += sum.size;
        totals.impacting_size += tm_impacting_size(kind, sum.size);
        totals.at_start += kind >= TM_AOFI ? sum.size : 0;
    }
    return totals;
}

/* Adds slots that count alike. */
G_ALWAYS_INLINE static inline void add_to_totals(TmTotals *totals, const TmGroup *group,
                                                 TmSlotRef lane, const TmSum *of_corner)
{
    TmKinds kinds = group->kinds & lane.kinds;
    /* For all kinds, the compiler cancels most terms. */
    TmTotals more = kinds == TM_ALL_KINDS ? total_kinds(TM_ALL_KINDS, of_corner)
                                          : total_kinds(kinds, of_corner);

    totals->any |= more.count != 0;
    if (!tm_group_takes(group, lane))
        return;
    totals->count += more.count;
    totals->size += more.size;
    totals->impacting_size += more.impacting_size;
    totals->left_at_exit += more.size * lane.exited;
    totals->at_start += more.at_start;
}

static TmTotals total_by_lane(const TmPivot *pivot, const TmGroup *group)
{
    TmSum sums[TM_N_CORNERS][TM_MAX_LANES];
    TmTotals totals = {};

    for (TmCornerName corner = 0; corner < TM_N_CORNERS; corner++) {
        memset(sums[corner], 0, pivot->n_lanes * sizeof(TmSum));
        if (is_needed(corner, group->kinds & pivot->kinds))
            tm_corner_sum(&pivot->corners[corner], pivot, group, sums[corner]);
    }
    for (guint lane = 0; lane < pivot->n_lanes; lane++) {
        TmSum of_corner[TM_N_CORNERS];
        for (TmCornerName corner = 0; corner < TM_N_CORNERS; corner++)
            of_corner[corner] = sums[corner][lane];
        add_to_totals(&totals, group, pivot->lanes[lane], of_corner);
    }
    return totals;
}

/* Where the slots of one block lie in each corner's ledger. */
typedef struct {
    const TmSum *of_corner[TM_N_CORNERS];
} Pages;

G_ALWAYS_INLINE static inline Pages pages_at(const TmPivot *pivot, guint32 slot)
{
    Pages pages;

#pragma GCC unroll 5
    for (TmCornerName name = 0; name < TM_N_CORNERS; name++)
        pages.of_corner[name] =
            tm_ledger_slot(&pivot->corners[name].ledger, slot / TM_SLOT_BLOCK * TM_SLOT_BLOCK);
    return pages;
}

G_ALWAYS_INLINE static inline void add_slot(TmTotals *totals, const TmPivot *pivot,
                                            const TmGroup *group, Pages pages, gsize slot)
{
    const guint32 *starts = pivot->slot_starts.data;
    TmSum of_corner[TM_N_CORNERS];

#pragma GCC unroll 5
    for (TmCornerName name = 0; name < TM_N_CORNERS; name++) {
        const TmAmount *amounts = counts_freed(name) ? pivot->corners[name].amounts : NULL;
        of_corner[name] = pages.of_corner[name][slot % TM_SLOT_BLOCK];
        for (guint32 i = amounts ? starts[slot] : 0; amounts && i < starts[slot + 1]; i++)
            tm_sum_add(&of_corner[name], tm_amount_sum(amounts[pivot->kept.data[i]]), 1);
    }
    add_to_totals(totals, group, tm_pivot_slot_lane(pivot, slot), of_corner);
}

TmTotals tm_pivot_totals(const TmPivot *pivot, const TmGroup *group)
{
    const guint32 *starts = pivot->slot_starts.data;
    TmTotals totals = {};

    if (starts[group->last] - starts[group->first] > FEW_CLASSES)
        return total_by_lane(pivot, group);
    for (guint32 slot = group->first; slot < group->last; slot++)
        add_slot(&totals, pivot, group, pages_at(pivot, slot), slot);
    return totals;
}

/* Slot by slot, but for the last group: only that can be long. */
TM_VECTORIZED gsize tm_pivot_total_briefs(const TmPivot *restrict pivot, const TmGroup *part,
                                          TmBrief *restrict briefs, TmTotals *restrict totals)
{
    const gint64 *values = pivot->row_values[tm_pivot_group_key(pivot, part)].data;
    const guint32 *rows = pivot->classes->firsts.data;
    gint64 last_value = values[part->last - 1];
    Pages pages = pages_at(pivot, part->first);
    TmGroup group = *part;
    gsize n_kept = 0;

    *totals = (TmTotals){};
    for (gsize slot = group.first; values[slot] != last_value;) {
        add_slot(&totals[n_kept], pivot, part, pages, slot);
        if (++slot % TM_SLOT_BLOCK == 0)
            pages = pages_at(pivot, slot);
        if (values[slot] == values[slot - 1])
            continue;
        briefs[n_kept] = (TmBrief){values[slot - 1], group.first, slot, rows[group.first]};
        n_kept += totals[n_kept].any;
        totals[n_kept] = (TmTotals){};
        group.first = slot;
    }
    briefs[n_kept] = (TmBrief){last_value, group.first, group.last, rows[group.first]};
    totals[n_kept] = tm_pivot_totals(pivot, &group);
    return n_kept + totals[n_kept].any;
}
