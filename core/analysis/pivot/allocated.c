#include "analysis/pivot/private.h"
#include "base/parallel.h"

/* A pivot keeps a checkpoint's running total at each multiple of this among its kept classes. */
#define STRIDE 32
#define N_TASKS 4
#define BATCH 256

/* Adds a checkpoint's totals of the kept classes [first, last). */
static inline void sum_classes(const TmPivot *pivot, guint checkpoint, gsize first, gsize last,
                               int sign, TmLanes *sums)
{
    const TmAmount *amounts = pivot->checkpoints->segments[checkpoint - 1].allocated.data;

    for (gsize i = first; i < last; i++) {
        guint32 class_id = pivot->kept.data[i];
        TmSlotRef ref = pivot->slot_of_class.data[class_id];
        tm_amount_add(&sums->of[ref.lane], amounts[class_id], sign * (ref.kinds >> TM_AIFI & 1));
    }
}

typedef struct {
    TmPivot *pivot;
    guint checkpoint;
} Job;

static void sum_strides(guint task, gpointer data)
{
    const Job *job = data;
    gsize n = job->pivot->kept.len / STRIDE;

    for (gsize i = tm_share(n, task, N_TASKS); i < tm_share(n, task + 1, N_TASKS); i++)
        sum_classes(job->pivot, job->checkpoint, i * STRIDE, (i + 1) * STRIDE, 1,
                    &job->pivot->running_totals[job->checkpoint].data[i + 1]);
}

void tm_allocated_approach(TmAllocated *allocated, TmPivot *pivot, TmEdge edge)
{
    guint nearest = tm_checkpoints_nearest(pivot->checkpoints, edge);
    gint64 n_rows = pivot->checkpoints->edges[nearest].allocs;
    auto totals = &pivot->running_totals[nearest];
    gboolean is_new = nearest && !totals->len;

    if (ABS(n_rows - edge.allocs) + (gint64)(is_new * pivot->kept.len / 2) >=
        ABS((gint64)allocated->n_rows - edge.allocs))
        return;
    if (is_new) {
        tm_vector_resize(totals, pivot->kept.len / STRIDE + 1);
        tm_parallel(N_TASKS, sum_strides, &(Job){pivot, nearest});
        for (gsize i = 1; i < totals->len; i++)
            tm_lanes_add(&totals->data[i], &totals->data[i - 1], 1);
    }
    allocated->checkpoint = nearest;
    allocated->n_rows = n_rows;
    tm_ledger_empty(&allocated->passed, tm_pivot_n_slots(pivot));
}

void tm_allocated_move(TmAllocated *allocated, const TmPivot *pivot, TmEdge edge)
{
    int sign = edge.allocs > allocated->n_rows ? 1 : -1;
    guint32 end = MAX(edge.allocs, allocated->n_rows);
    TmSlotRef refs[BATCH];

    for (guint32 row = MIN(edge.allocs, allocated->n_rows); row < end;) {
        guint n_rows = MIN(BATCH, end - row);
        /* Looked up first, so that their cache misses overlap. */
        for (guint i = 0; i < n_rows; i++)
            refs[i] = tm_pivot_row_slot(pivot, row + i);
        for (guint i = 0; i < n_rows; i++, row++)
            if (refs[i].kinds & 1 << TM_AIFI)
                tm_ledger_add(&allocated->passed, refs[i].slot, refs[i].lane,
                              (TmAmount){tm_table_size(pivot->table, row) * sign, sign});
    }
    allocated->n_rows = edge.allocs;
    tm_ledger_settle(&allocated->passed);
}

void tm_allocated_sum(const TmAllocated *allocated, const TmPivot *pivot, const TmGroup *group,
                      int sign, TmLanes *sums)
{
    guint checkpoint = allocated->checkpoint;
    gsize first = pivot->slot_starts.data[group->first];
    gsize last = pivot->slot_starts.data[group->last];

    tm_ledger_sum(&allocated->passed, pivot->slot_lanes.data, group->first, group->last, sign,
                  sums);
    if (!checkpoint)
        return;
    if (first / STRIDE < last / STRIDE) {
        const TmLanes *totals = pivot->running_totals[checkpoint].data;
        sum_classes(pivot, checkpoint, first, (first / STRIDE + 1) * STRIDE, sign, sums);
        tm_lanes_add(sums, &totals[last / STRIDE], sign);
        tm_lanes_add(sums, &totals[first / STRIDE + 1], -sign);
        first = last / STRIDE * STRIDE;
    }
    sum_classes(pivot, checkpoint, first, last, sign, sums);
}
