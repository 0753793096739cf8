/* Keeps each slot's totals in step with the range.
 *
 * All that is allocated between the edges counts as Transient, which allocated.c follows edge by
 * edge. The pivot's `lasting` ledgers correct for the few rows that are live at an edge. */
#include <string.h>

#include "analysis/pivot/private.h"
#include "base/parallel.h"

#define N_LASTING_TASKS 3
#define BATCH 1024

typedef struct {
    guint32 start;
    guint32 end;
} Interval;

/* What two edges pass over in a move, among the rows or among the frees. */
typedef struct {
    Interval parts[2];
} Crossed;

static Crossed crossed(guint32 old_from, guint32 new_from, guint32 old_to, guint32 new_to)
{
    Interval left = {MIN(old_from, new_from), MAX(old_from, new_from)};
    Interval right = {MIN(old_to, new_to), MAX(old_to, new_to)};

    right.start = MAX(right.start, left.end);
    return (Crossed){{left, right}};
}

static Crossed crossed_rows(TmSpan old, TmSpan span)
{
    return crossed(old.from.allocs, span.from.allocs, old.to.allocs, span.to.allocs);
}

static Crossed crossed_frees(TmSpan old, TmSpan span)
{
    return crossed(old.from.frees, span.from.frees, old.to.frees, span.to.frees);
}

static gsize crossed_length(Crossed all)
{
    return (gsize)(all.parts[0].end - all.parts[0].start) + (all.parts[1].end - all.parts[1].start);
}

static inline gboolean was_crossed(Crossed all, guint32 number)
{
    return (number - all.parts[0].start < all.parts[0].end - all.parts[0].start) |
           (number - all.parts[1].start < all.parts[1].end - all.parts[1].start);
}

static gsize move_cost(TmSpan old, TmSpan span)
{
    return crossed_length(crossed_rows(old, span)) + crossed_length(crossed_frees(old, span));
}

/* A row that is live at an edge of either span. */
typedef struct {
    gint64 size;
    TmSlotRef ref;
    guint8 was;
    guint8 is;
} Lasting;

typedef struct {
    TmPivot *pivot;
    TmSpan start; /* for lasting rows: the old span, or two checkpoints in a jump */
    TmSpan span;
    gboolean is_jump;
    guint checkpoints[2];
    TM_VECTOR(Lasting) lasting[2];
    int n_done;
} Move;

static void find_lasting_rows(const Move *move, guint part, TmIds *found)
{
    const TmTable *table = move->pivot->table;
    TmSpan old = move->start;
    TmSpan span = move->span;
    Crossed rows = crossed_rows(old, span);
    Interval frees = crossed_frees(old, span).parts[part];
    TmEdge edges[] = {old.from, old.to, span.from, span.to};

    /* In runs that no edge cuts, within which one comparison tells a row that ends before any. */
    for (guint32 row = rows.parts[part].start; row < rows.parts[part].end;) {
        TmEdge next = {rows.parts[part].end, TM_NONE};
        for (guint i = 0; i < G_N_ELEMENTS(edges); i++)
            if (edges[i].allocs > row)
                next = (TmEdge){MIN(next.allocs, edges[i].allocs), MIN(next.frees, edges[i].frees)};
        tm_vector_reserve(found, found->len + BATCH);
        next.allocs = MIN(next.allocs, row + BATCH);

        gsize n = found->len;
        for (const guint32 *numbers = table->free_number.data; row < next.allocs; row++) {
            found->data[n] = row;
            n += numbers[row] >= next.frees;
        }
        found->len = n;
    }
    for (const guint32 *freed = table->freed_row.data; frees.start < frees.end;) {
        tm_vector_reserve(found, found->len + BATCH);

        gsize n = found->len;
        for (guint32 end = MIN(frees.end, frees.start + BATCH); frees.start < end; frees.start++) {
            found->data[n] = freed[frees.start];
            n += !was_crossed(rows, freed[frees.start]);
        }
        found->len = n;
    }
}

static void describe_lasting_rows(Move *move, guint part)
{
    const TmPivot *pivot = move->pivot;
    g_auto(TmIds) rows = {};

    find_lasting_rows(move, part, &rows);
    tm_vector_resize(&move->lasting[part], rows.len);
    for (gsize i = 0; i < rows.len; i++) {
        guint32 row = rows.data[i];
        guint32 free_number = pivot->table->free_number.data[row];
        move->lasting[part].data[i] =
            (Lasting){tm_table_size(pivot->table, row), tm_pivot_row_slot(pivot, row),
                      tm_span_kind(move->start, row, free_number),
                      tm_span_kind(move->span, row, free_number)};
    }
}

static inline void add_lasting(TmPivot *pivot, TmSlotRef ref, TmKind kind, TmAmount amount)
{
    if (kind != TM_AIFI && ref.kinds >> kind & 1)
        tm_ledger_add(&pivot->lasting[kind], ref.slot, ref.lane, amount);
    if (kind == TM_AIFO && ref.kinds & 1 << TM_AIFI)
        tm_ledger_add(&pivot->lasting[TM_AIFI], ref.slot, ref.lane,
                      (TmAmount){-amount.size, -amount.count});
}

static void restart_lasting(TmPivot *pivot, guint from, guint to)
{
    const TmSegment *segments = pivot->checkpoints->segments;

    for (TmKind kind = 0; kind < TM_N_KINDS; kind++)
        tm_ledger_empty(&pivot->lasting[kind], tm_pivot_n_slots(pivot));
    for (guint began = 0; began < to; began++) {
        for (gsize i = 0; i < segments[began].survivors.len; i++) {
            TmSurvivors survivors = segments[began].survivors.data[i];
            if (survivors.freed_in >= from)
                add_lasting(pivot, pivot->slot_of_class.data[survivors.class_id],
                            (began < from) * 2 + (survivors.freed_in >= to), survivors.amount);
        }
    }
}

static void correct_lasting_rows(Move *move)
{
    for (guint part = 0; part < 2; part++) {
        const Lasting *rows = move->lasting[part].data;
        for (gsize i = 0, n = move->lasting[part].len; i < n; i++) {
            add_lasting(move->pivot, rows[i].ref, rows[i].was, (TmAmount){-rows[i].size, -1});
            add_lasting(move->pivot, rows[i].ref, rows[i].is, (TmAmount){rows[i].size, 1});
        }
        tm_vector_clear(&move->lasting[part]);
    }
    for (TmKind kind = 0; kind < TM_N_KINDS; kind++)
        tm_ledger_settle(&move->pivot->lasting[kind]);
}

/* The last of the three that look for lasting rows adds them, while the edges may still move. */
static void do_part(guint task, gpointer data)
{
    Move *move = data;
    TmPivot *pivot = move->pivot;

    if (task >= N_LASTING_TASKS) {
        gboolean at_end = task > N_LASTING_TASKS;
        tm_allocated_move(&pivot->allocated[at_end], pivot,
                          at_end ? move->span.to : move->span.from);
        return;
    }
    if (task < 2)
        describe_lasting_rows(move, task);
    else if (move->is_jump)
        restart_lasting(pivot, move->checkpoints[0], move->checkpoints[1]);
    if (g_atomic_int_add(&move->n_done, 1) == N_LASTING_TASKS - 1)
        correct_lasting_rows(move);
}

void tm_pivot_set_span(TmPivot *pivot, TmSpan span)
{
    const TmCheckpoints *checkpoints = pivot->checkpoints;
    guint from = tm_checkpoints_nearest(checkpoints, span.from);
    guint to = tm_checkpoints_nearest(checkpoints, span.to);
    TmSpan nearest = {checkpoints->edges[from], checkpoints->edges[to]};
    gboolean is_jump =
        checkpoints->n_survivors * 2 + move_cost(nearest, span) < move_cost(pivot->span, span);
    Move move = {pivot, is_jump ? nearest : pivot->span, span, is_jump, {from, to}};

    if (memcmp(&span, &pivot->span, sizeof span) == 0)
        return;
    tm_allocated_approach(&pivot->allocated[0], pivot, span.from);
    tm_allocated_approach(&pivot->allocated[1], pivot, span.to);
    tm_parallel(N_LASTING_TASKS + 2, do_part, &move);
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

static void add_to_totals(TmTotals *totals, const TmGroup *group, TmKind kind, const TmLanes *sums)
{
    for (guint lane = 0; lane < TM_N_LANES; lane++) {
        TmAmount sum = sums->of[lane];
        totals->any |= sum.count != 0;
        if (!tm_group_takes_lane(group, lane))
            continue;
        totals->count += sum.count;
        totals->size += sum.size;
        totals->impacting_size += tm_impacting_size(kind, sum.size);
        totals->left_at_exit += lane & TM_LANE_EXITED ? sum.size : 0;
        totals->at_start += kind >= TM_AOFI ? sum.size : 0;
    }
}

TmTotals tm_pivot_totals(const TmPivot *pivot, const TmGroup *group)
{
    TmTotals totals = {};

    for (TmKind kind = 0; kind < TM_N_KINDS; kind++) {
        TmLanes sums = {};
        if (!(group->kinds >> kind & 1))
            continue;
        tm_ledger_sum(&pivot->lasting[kind], pivot->slot_lanes.data, group->first, group->last, 1,
                      &sums);
        if (kind == TM_AIFI) {
            tm_allocated_sum(&pivot->allocated[0], pivot, group, -1, &sums);
            tm_allocated_sum(&pivot->allocated[1], pivot, group, 1, &sums);
        }
        add_to_totals(&totals, group, kind, &sums);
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
