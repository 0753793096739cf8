/* Keeps each slot's totals in step with the range: by moving its edges, or from checkpoints. */
#include <string.h>

#include "analysis/pivot/private.h"
#include "base/parallel.h"

#define BLOCKS_PER_TASK 256
#define LOOK_AHEAD 32
#define BATCH 256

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
    /* Nearly all frees are of rows that were crossed too, and are only looked at. */
    return crossed_length(crossed_rows(old, span)) + crossed_length(crossed_frees(old, span)) / 4;
}

static inline void add(TmPivot *pivot, TmSlotRef ref, TmKind kind, guint32 count, gint64 size)
{
    if (!(ref.kinds >> kind & 1))
        return;

    TmTally *slot = &pivot->slots.data[ref.slot];
    TmTally *block = &pivot->blocks[ref.lane].data[ref.slot / TM_SLOT_BLOCK];
    slot->count[kind] += count;
    slot->size[kind] += size;
    block->count[kind] += count;
    block->size[kind] += size;
}

/* A row that is live at an edge of either span. */
typedef struct {
    gint64 size;
    TmSlotRef ref;
    guint8 was;
    guint8 is;
} Lasting;

/* A move counts all that is allocated in the range as Transient, which takes only sums by class,
 * and then corrects for the few rows that are live at an edge. */
typedef struct {
    TmPivot *pivot;
    TmSpan start; /* the old span, or two checkpoints in a jump */
    TmSpan span;
    const TmAmount *before; /* the totals at those checkpoints; NULL for none */
    const TmAmount *through;
    TM_VECTOR(Lasting) lasting[2];
} Move;

/* The rows that one edge passes over. `sign` tells whether they come in or go out. */
static Interval passed_rows(const Move *move, gboolean at_end, int *sign)
{
    guint32 old = at_end ? move->start.to.allocs : move->start.from.allocs;
    guint32 now = at_end ? move->span.to.allocs : move->span.from.allocs;

    *sign = (now > old) == at_end ? 1 : -1;
    return (Interval){MIN(old, now), MAX(old, now)};
}

static void sum_passed_rows(const Move *move, gboolean at_end)
{
    const TmTable *table = move->pivot->table;
    TmClasses classes = *move->pivot->classes;
    TmAmount *sums = move->pivot->crossed[at_end].data;
    int sign;
    Interval rows = passed_rows(move, at_end, &sign);

    for (guint32 row = rows.start; row < rows.end; row++) {
        TmAmount *sum = &sums[tm_class_of_row(&classes, row)];
        sum->size += tm_table_size(table, row) * sign;
        sum->count += sign;
    }
}

static void add_passed_rows(const Move *move, gboolean at_end)
{
    TmPivot *pivot = move->pivot;
    int sign;
    Interval rows = passed_rows(move, at_end, &sign);

    /* Looked up first, so that their cache misses overlap. */
    for (TmSlotRef refs[BATCH]; rows.start < rows.end;) {
        guint n_rows = MIN(BATCH, rows.end - rows.start);
        for (guint i = 0; i < n_rows; i++)
            refs[i] = tm_pivot_row_slot(pivot, rows.start + i);
        for (guint i = 0; i < n_rows; i++)
            add(pivot, refs[i], TM_AIFI, sign, tm_table_size(pivot->table, rows.start++) * sign);
    }
}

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
        for (const guint32 *numbers = table->free_number.data; row < next.allocs; row++)
            if (G_UNLIKELY(numbers[row] >= next.frees))
                tm_vector_push(found, row);
    }
    for (const guint32 *freed = table->freed_row.data; frees.start < frees.end; frees.start++)
        if (G_UNLIKELY(!was_crossed(rows, freed[frees.start])))
            tm_vector_push(found, freed[frees.start]);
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

static void prepare_jump(guint task, gpointer move)
{
    if (task < 2)
        sum_passed_rows(move, task == 1);
    else
        describe_lasting_rows(move, task - 2);
}

/* Leaves the class's entries in `crossed` zero for the next jump. */
static inline TmAmount take_allocated(const Move *move, guint32 class_id)
{
    TmAmount *left = &move->pivot->crossed[0].data[class_id];
    TmAmount *right = &move->pivot->crossed[1].data[class_id];
    TmAmount through = move->through ? move->through[class_id] : (TmAmount){};
    TmAmount before = move->before ? move->before[class_id] : (TmAmount){};
    TmAmount sum = {through.size - before.size + left->size + right->size,
                    through.count - before.count + left->count + right->count};

    /* Pages that are only read take no memory. */
    if (left->count | right->count)
        *left = *right = (TmAmount){};
    return sum;
}

G_ALWAYS_INLINE static inline void prefetch_class(const Move *move, guint32 class_id)
{
    __builtin_prefetch(&move->pivot->slot_of_class.data[class_id]);
    __builtin_prefetch(&move->pivot->crossed[0].data[class_id]);
    __builtin_prefetch(&move->pivot->crossed[1].data[class_id]);
    if (move->through)
        __builtin_prefetch(&move->through[class_id]);
    if (move->before)
        __builtin_prefetch(&move->before[class_id]);
}

static void restart_blocks(guint task, gpointer data)
{
    const Move *move = data;
    TmPivot *pivot = move->pivot;
    guint32 first = task * BLOCKS_PER_TASK * TM_SLOT_BLOCK;
    guint32 last = MIN(first + BLOCKS_PER_TASK * TM_SLOT_BLOCK, tm_pivot_n_slots(pivot));

    for (guint32 slot = first; slot < last; slot++) {
        TmAmount sum = {};
        for (guint32 i = pivot->slot_starts.data[slot]; i < pivot->slot_starts.data[slot + 1];
             i++) {
            guint32 class_id = pivot->kept.data[i];
            if (i + LOOK_AHEAD < pivot->kept.len)
                prefetch_class(move, pivot->kept.data[i + LOOK_AHEAD]);
            if (!(pivot->slot_of_class.data[class_id].kinds & 1 << TM_AIFI))
                break;
            TmAmount own = take_allocated(move, class_id);
            sum.size += own.size;
            sum.count += own.count;
        }
        TmTally *block = &pivot->blocks[pivot->slot_lanes.data[slot]].data[slot / TM_SLOT_BLOCK];
        pivot->slots.data[slot] = (TmTally){.size[TM_AIFI] = sum.size, .count[TM_AIFI] = sum.count};
        block->size[TM_AIFI] += sum.size;
        block->count[TM_AIFI] += sum.count;
    }
}

static inline void add_lasting(TmPivot *pivot, TmSlotRef ref, TmKind kind, guint32 count,
                               gint64 size)
{
    if (kind != TM_AIFI)
        add(pivot, ref, kind, count, size);
    if (kind == TM_AIFO)
        add(pivot, ref, TM_AIFI, -count, -size);
}

static void add_survivors(TmPivot *pivot, guint from, guint to)
{
    const TmSegment *segments = pivot->checkpoints->segments;

    for (guint began = 0; began < to; began++) {
        for (gsize i = 0; i < segments[began].survivors.len; i++) {
            TmSurvivors survivors = segments[began].survivors.data[i];
            if (survivors.freed_in >= from)
                add_lasting(pivot, pivot->slot_of_class.data[survivors.class_id],
                            (began < from) * 2 + (survivors.freed_in >= to), survivors.amount.count,
                            survivors.amount.size);
        }
    }
}

static void correct_lasting_rows(Move *move)
{
    TmPivot *pivot = move->pivot;

    for (guint part = 0; part < 2; part++) {
        const Lasting *rows = move->lasting[part].data;
        for (gsize i = 0, n = move->lasting[part].len; i < n; i++) {
            __builtin_prefetch(&pivot->slots.data[rows[MIN(i + LOOK_AHEAD, n - 1)].ref.slot]);
            add_lasting(pivot, rows[i].ref, rows[i].was, -1, -rows[i].size);
            add_lasting(pivot, rows[i].ref, rows[i].is, 1, rows[i].size);
        }
        tm_vector_clear(&move->lasting[part]);
    }
}

static void prepare_pan(guint task, gpointer move)
{
    if (task) {
        describe_lasting_rows(move, task - 1);
    } else {
        add_passed_rows(move, FALSE);
        add_passed_rows(move, TRUE);
    }
}

static void pan_to(TmPivot *pivot, TmSpan span)
{
    Move move = {pivot, pivot->span, span};

    tm_parallel(3, prepare_pan, &move);
    correct_lasting_rows(&move);
}

static void jump_to(TmPivot *pivot, TmSpan span, guint from, guint to)
{
    const TmCheckpoints *checkpoints = pivot->checkpoints;
    Move move = {pivot, {checkpoints->edges[from], checkpoints->edges[to]}, span};

    if (from < to) {
        move.before = from ? checkpoints->segments[from - 1].allocated.data : NULL;
        move.through = checkpoints->segments[to - 1].allocated.data;
    }
    tm_vector_resize(&pivot->crossed[0], pivot->slot_of_class.len);
    tm_vector_resize(&pivot->crossed[1], pivot->slot_of_class.len);
    tm_parallel(4, prepare_jump, &move);

    for (guint lane = 0; lane < TM_N_LANES; lane++)
        if (pivot->blocks[lane].len)
            memset(pivot->blocks[lane].data, 0, pivot->blocks[lane].len * sizeof(TmTally));
    tm_parallel(tm_pivot_n_slots(pivot) / (BLOCKS_PER_TASK * TM_SLOT_BLOCK) + 1, restart_blocks,
                &move);
    add_survivors(pivot, from, to);
    correct_lasting_rows(&move);
}

static inline void add_tally(TmTally *sum, const TmTally *tally, int sign)
{
    for (TmKind kind = 0; kind < TM_N_KINDS; kind++) {
        sum->size[kind] += tally->size[kind] * sign;
        sum->count[kind] += tally->count[kind] * sign;
    }
}

void tm_pivot_set_span(TmPivot *pivot, TmSpan span)
{
    const TmCheckpoints *checkpoints = pivot->checkpoints;
    guint from = tm_checkpoints_nearest(checkpoints, span.from);
    guint to = tm_checkpoints_nearest(checkpoints, span.to);
    TmSpan nearest = {checkpoints->edges[from], checkpoints->edges[to]};
    gsize cost = move_cost(pivot->span, span);

    if (memcmp(&span, &pivot->span, sizeof span) == 0)
        return;
    if (pivot->kept.len / 2 + checkpoints->n_survivors + move_cost(nearest, span) / 3 < cost)
        jump_to(pivot, span, from, to);
    else
        pan_to(pivot, span);
    pivot->span = span;

    for (guint lane = 0; lane < TM_N_LANES; lane++) {
        TmTally sum = {};
        for (gsize block = 0; block < pivot->blocks[lane].len; block++) {
            pivot->before_blocks[lane].data[block] = sum;
            add_tally(&sum, &pivot->blocks[lane].data[block], 1);
        }
    }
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

static void add_slots(const TmPivot *pivot, guint32 first, guint32 last, TmTally *sums)
{
    for (guint32 slot = first; slot < last; slot++)
        add_tally(&sums[pivot->slot_lanes.data[slot]], &pivot->slots.data[slot], 1);
}

static void add_to_totals(TmTotals *totals, const TmGroup *group, guint lane, const TmTally *tally)
{
    for (TmKind kind = 0; kind < TM_N_KINDS; kind++) {
        if (!(group->kinds >> kind & 1) || !tally->count[kind])
            continue;
        totals->any = TRUE;
        if (!tm_group_takes_lane(group, lane))
            continue;
        totals->count += tally->count[kind];
        totals->size += tally->size[kind];
        totals->impacting_size += tm_impacting_size(kind, tally->size[kind]);
        totals->left_at_exit += lane & TM_LANE_EXITED ? tally->size[kind] : 0;
        totals->at_start += kind >= TM_AOFI ? tally->size[kind] : 0;
    }
}

TmTotals tm_pivot_totals(const TmPivot *pivot, const TmGroup *group)
{
    guint32 first_block = (group->first + TM_SLOT_BLOCK - 1) / TM_SLOT_BLOCK;
    guint32 last_block = group->last / TM_SLOT_BLOCK;
    TmTotals totals = {};

    if (group->last - group->first == 1) {
        add_to_totals(&totals, group, pivot->slot_lanes.data[group->first],
                      &pivot->slots.data[group->first]);
        return totals;
    }

    TmTally sums[TM_N_LANES] = {};
    if (first_block < last_block) {
        add_slots(pivot, group->first, first_block * TM_SLOT_BLOCK, sums);
        add_slots(pivot, last_block * TM_SLOT_BLOCK, group->last, sums);
    } else {
        add_slots(pivot, group->first, group->last, sums);
    }
    for (guint lane = 0; lane < TM_N_LANES; lane++) {
        if (!pivot->blocks[lane].len)
            continue;
        if (first_block < last_block) {
            add_tally(&sums[lane], &pivot->before_blocks[lane].data[last_block], 1);
            add_tally(&sums[lane], &pivot->before_blocks[lane].data[first_block], -1);
        }
        add_to_totals(&totals, group, lane, &sums[lane]);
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
