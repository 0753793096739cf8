#include "analysis/pivot/private.h"
#include "base/parallel.h"

/* A pivot keeps a checkpoint's running total at each multiple of this among its kept classes. */
#define STRIDE 32
#define N_TASKS 4
/* What it costs to look at a checkpoint's survivors, in rows that a scan passes over. */
#define SURVIVOR_COST 4

/* Adds a checkpoint's totals of the kept classes [first, last). */
static inline void sum_classes(const TmPivot *pivot, guint checkpoint, gsize first, gsize last,
                               TmSum *sums)
{
    const TmAmount *amounts = tm_checkpoints_allocated(pivot->checkpoints, checkpoint);

    for (gsize i = first; i < last; i++) {
        guint32 class_id = pivot->kept.data[i];
        tm_sum_add(&sums[tm_pivot_lane(pivot, pivot->slot_of_class.data[class_id])],
                   tm_amount_sum(amounts[class_id]), 1);
    }
}

typedef struct {
    TmPivot *pivot;
    guint checkpoint;
} Job;

static void sum_strides(guint task, gpointer data)
{
    const Job *job = data;
    TmSum *totals = job->pivot->running_totals[job->checkpoint].data;
    gsize n = job->pivot->kept.len / STRIDE;

    for (gsize i = tm_share(n, task, N_TASKS); i < tm_share(n, task + 1, N_TASKS); i++)
        sum_classes(job->pivot, job->checkpoint, i * STRIDE, (i + 1) * STRIDE,
                    &totals[(i + 1) * job->pivot->n_lanes]);
}

static void make_running_totals(TmPivot *pivot, guint checkpoint)
{
    TmSums *totals = &pivot->running_totals[checkpoint];

    tm_vector_resize(totals, (pivot->kept.len / STRIDE + 1) * pivot->n_lanes);
    tm_parallel(N_TASKS, sum_strides, &(Job){pivot, checkpoint});
    for (gsize i = pivot->n_lanes; i < totals->len; i++)
        tm_sum_add(&totals->data[i], totals->data[i - pivot->n_lanes], 1);
}

static gsize distance(TmEdge from, TmEdge to)
{
    return ABS((gint64)from.allocs - to.allocs) + ABS((gint64)from.frees - to.frees);
}

void tm_corner_aim(TmCorner *corner, TmPivot *pivot, TmEdge began_before, TmEdge outlive)
{
    const TmCheckpoints *checkpoints = pivot->checkpoints;
    guint began = tm_checkpoints_nearest(checkpoints, began_before);
    guint freed = tm_checkpoints_nearest(checkpoints, outlive);
    TmEdge nearest = {checkpoints->edges[began].allocs, checkpoints->edges[freed].frees};
    gboolean has_amounts = corner->counts_freed && began != checkpoints->origin;
    gboolean is_new = has_amounts && !pivot->running_totals[began].len;
    gsize cost = corner->counts_freed ? is_new * pivot->kept.len / 2
                                      : checkpoints->n_survivors * SURVIVOR_COST * (began > 0);

    corner->goal = (TmEdge){began_before.allocs, outlive.frees};
    corner->starts_anew = !corner->is_placed || cost + distance(nearest, corner->goal) <
                                                    distance(corner->at, corner->goal);
    if (!corner->starts_anew)
        return;
    corner->at = nearest;
    corner->is_placed = TRUE;
    corner->began_before = began;
    corner->outlive = freed;
    corner->amounts = has_amounts ? tm_checkpoints_allocated(checkpoints, began) : NULL;
    if (is_new)
        make_running_totals(pivot, began);
}

void tm_corner_aim_pair(TmCorner *start, TmCorner *end, TmSpan span)
{
    start->goal = (TmEdge){span.from.allocs};
    end->goal = (TmEdge){span.to.allocs};
    start->starts_anew = end->starts_anew =
        distance(start->goal, end->goal) <=
        distance(start->at, start->goal) + distance(end->at, end->goal);
    if (start->starts_anew)
        start->at = end->at = (TmEdge){span.from.allocs + (span.to.allocs - span.from.allocs) / 2};
}

static void add_survivors(TmCorner *corner, const TmPivot *pivot)
{
    for (guint segment = 0; segment < corner->began_before; segment++) {
        for (gsize i = 0; i < pivot->checkpoints->survivors[segment].len; i++) {
            TmSurvivors survivors = pivot->checkpoints->survivors[segment].data[i];
            if (survivors.freed_in < corner->outlive)
                continue;

            TmSlotRef ref = pivot->slot_of_class.data[survivors.class_id];
            TmPosting posting = {ref.slot, tm_pivot_lane(pivot, ref),
                                 tm_amount_sum(survivors.amount)};
            tm_ledger_add(&corner->ledger, &posting, ref.kinds != 0);
        }
    }
}

/* Rows [first, end), for a pivot each of whose classes is the slot of that number. */
TM_VECTORIZED static void add_rows_in_bulk(TmLedger *ledger, const TmPivot *pivot, guint32 first,
                                           guint32 end, int sign)
{
    const TmTable *table = pivot->table;
    const TmClasses *classes = pivot->classes;
    TmSum *restrict sums = tm_ledger_open_all(ledger);

    for (gsize row = first / 64 * 64; row < end; row += 64) {
        gsize place = classes->place_of_word.data[row / 64];
        const guint32 *slots = &classes->of_row.data[place];
        const guint32 *ahead = place + 64 < classes->of_row.len ? slots + 64 : slots;
        guint64 left = tm_kept_in_word(pivot, row / 64) & tm_low_bits(MIN(end - row, 64)) &
                       G_MAXUINT64 << (MAX(first, row) - row);
        for (; left; left &= left - 1) {
            gsize i = (guint)__builtin_ctzll(left);
            __builtin_prefetch(&sums[ahead[i]], 1);
            tm_sum_add(&sums[slots[i]], (TmSum){tm_table_size(table, row + i), 1}, sign);
        }
    }
    tm_ledger_recount(ledger, &pivot->slot_lanes);
}

static void add_rows(TmLedger *ledger, const TmPivot *pivot, TmGatherer *gatherer, TmScan *scan,
                     TmScanFunc next, int sign)
{
    TmPosting postings[TM_MAX_GATHERED];

    while (tm_gather(gatherer, pivot->classes, scan, next)) {
        gsize n_postings = 0;
        for (gsize i = 0; i < gatherer->sums.len; i++)
            __builtin_prefetch(&pivot->slot_of_class.data[gatherer->sums.data[i].class_id]);
        for (gsize i = 0; i < gatherer->sums.len; i++) {
            TmClassSum sum = gatherer->sums.data[i];
            TmSlotRef ref = pivot->slot_of_class.data[sum.class_id];
            postings[n_postings] = (TmPosting){
                ref.slot, tm_pivot_lane(pivot, ref), {sum.size * sign, (gint64)sum.count * sign}};
            n_postings += ref.kinds != 0;
        }
        tm_ledger_add(ledger, postings, n_postings);
    }
}

void tm_corner_move(TmCorner *corner, const TmPivot *pivot, TmGatherer *gatherer)
{
    TmEdge from = corner->at;
    TmEdge to = corner->goal;
    /* Of the two ways round, the one that never counts the rows that begin and end on it. */
    gboolean grows = to.allocs > from.allocs;
    guint32 fewer_rows = grows ? from.allocs : to.allocs;
    TmScan scan;

    if (corner->starts_anew)
        tm_ledger_empty(&corner->ledger);
    if (corner->starts_anew && !corner->counts_freed)
        add_survivors(corner, pivot);

    tm_pivot_scan(pivot, &scan, fewer_rows, MAX(from.allocs, to.allocs),
                  grows ? to.frees : from.frees);
    if (corner->counts_freed && pivot->classes->of_row.data &&
        scan.end - scan.next > tm_pivot_n_slots(pivot) / 2)
        add_rows_in_bulk(&corner->ledger, pivot, scan.next, scan.end, grows ? 1 : -1);
    else
        add_rows(&corner->ledger, pivot, gatherer, &scan, tm_scan_rows, grows ? 1 : -1);
    tm_pivot_scan(pivot, &scan, MIN(from.frees, to.frees), MAX(from.frees, to.frees), fewer_rows);
    add_rows(&corner->ledger, pivot, gatherer, &scan, tm_scan_frees,
             to.frees < from.frees ? 1 : -1);
    corner->at = to;
    tm_ledger_settle(&corner->ledger);
}

void tm_corner_sum(const TmCorner *corner, const TmPivot *pivot, const TmGroup *group, TmSum *sums)
{
    guint checkpoint = corner->began_before;
    guint n_lanes = pivot->n_lanes;
    gsize first = pivot->slot_starts.data[group->first];
    gsize last = pivot->slot_starts.data[group->last];

    tm_ledger_sum(&corner->ledger, pivot->slot_lanes.data, group->first, group->last, sums);
    if (!corner->amounts)
        return;
    if (first / STRIDE < last / STRIDE) {
        const TmSum *totals = pivot->running_totals[checkpoint].data;
        sum_classes(pivot, checkpoint, first, (first / STRIDE + 1) * STRIDE, sums);
        tm_sums_add(sums, &totals[last / STRIDE * n_lanes], n_lanes, 1);
        tm_sums_add(sums, &totals[(first / STRIDE + 1) * n_lanes], n_lanes, -1);
        first = last / STRIDE * STRIDE;
    }
    sum_classes(pivot, checkpoint, first, last, sums);
}
