#include "analysis/graph/weights.h"

#include "analysis/pivot/private.h"
#include "base/parallel.h"

#define MAX_PARTS 4

typedef struct {
    const TmPivot *pivot;
    TmIds moments; /* rows stand in for time: by 64 frees, how many were allocated by then */
    guint n_parts;
    TM_VECTOR(double) weights[MAX_PARTS]; /* by slot */
} Weighing;

/* Bytes times the rows that they were outstanding for: about the area that a slot covers. */
static void weigh_part(guint part, gpointer data)
{
    Weighing *job = data;
    const TmTable *table = job->pivot->table;
    guint32 n_rows = tm_table_n_rows(table);
    TmSlotRef refs[TM_SCAN_BATCH];
    TmScan scan;

    tm_vector_resize(&job->weights[part], tm_pivot_n_slots(job->pivot));
    tm_pivot_scan(job->pivot, &scan, tm_share(n_rows, part, job->n_parts),
                  tm_share(n_rows, part + 1, job->n_parts), 0);

    double *restrict weights = job->weights[part].data;
    while (tm_scan_rows(&scan)) {
        tm_pivot_scan_slots(job->pivot, &scan, refs);
        for (guint i = 0, n = scan.n_rows; i < n; i++) {
            guint32 row = scan.rows[i];
            guint32 free_number = table->free_number.data[row];
            gint64 lived =
                (gint64)(free_number == TM_NONE ? n_rows : job->moments.data[free_number / 64]) -
                row;
            if (refs[i].kinds)
                weights[refs[i].slot] +=
                    (double)MAX(tm_table_size(table, row), 1) * (double)MAX(lived, 1);
        }
    }
}

static void weigh_slots(TmPivot *pivot)
{
    TmEdge end = tm_table_end(pivot->table);
    Weighing job = {pivot, .n_parts = MIN(tm_parallel_width(), MAX_PARTS)};
    TmWeight sum = {};

    tm_vector_resize(&job.moments, end.frees / 64 + 1);
    for (TmEdge edge = {}; tm_edge_event(edge) < tm_edge_event(end);) {
        guint32 n_frees = edge.frees;
        edge = tm_table_skip(pivot->table, edge, MIN(64, tm_edge_event(end) - tm_edge_event(edge)));
        for (guint32 block = (n_frees + 63) / 64; block * 64 < edge.frees; block++)
            job.moments.data[block] = edge.allocs;
    }
    tm_parallel(job.n_parts, weigh_part, &job);
    tm_vector_push(&pivot->weight_before_slot, sum);
    for (guint32 slot = 0; slot < tm_pivot_n_slots(pivot); slot++) {
        double area = 0;
        for (guint part = 0; part < job.n_parts; part++)
            area += job.weights[part].data[slot];
        sum.area += tm_pivot_slot_lane(pivot, slot).nested ? 0 : area;
        sum.n_with_rows += area > 0;
        tm_vector_push(&pivot->weight_before_slot, sum);
    }
    for (guint part = 0; part < job.n_parts; part++)
        tm_vector_clear(&job.weights[part]);
    tm_vector_clear(&job.moments);
}

TmWeight tm_weigh(TmPivot *pivot, const TmGroup *group)
{
    if (!pivot->weight_before_slot.len)
        weigh_slots(pivot);

    const TmWeight *before = pivot->weight_before_slot.data;
    return (TmWeight){before[group->last].area - before[group->first].area,
                      before[group->last].n_with_rows - before[group->first].n_with_rows};
}
