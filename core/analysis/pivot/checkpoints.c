#include "analysis/pivot/checkpoints.h"

#include "analysis/pivot/scan.h"
#include "base/parallel.h"

#define N_TASKS 8

/* Events between checkpoints, which then cost at most 8 bytes a row, and 2 with few classes. */
static gsize spacing(gsize n_classes)
{
    return n_classes * 3 + MIN(n_classes * 9, 1 << 20) + 64;
}

typedef struct {
    TmCheckpoints *checkpoints;
    const TmTable *table;
    const TmClasses *classes;
    const guint64 *mask;
    gboolean too_varied;
} Job;

static guint32 segment_of_free(const TmCheckpoints *checkpoints, guint segment, guint32 free_number)
{
    guint high = checkpoints->n_segments;

    while (segment < high) {
        guint middle = (segment + high) / 2;
        if (free_number < checkpoints->edges[middle + 1].frees)
            high = middle;
        else
            segment = middle + 1;
    }
    return segment;
}

static TmSurvivors *find_survivors(TmSegment *segment, TmIntMap *known, guint32 class_id,
                                   guint32 freed_in)
{
    guint64 key = (guint64)freed_in << 32 | class_id;
    guint32 index = tm_int_map_get(known, key);

    if (index == TM_NONE) {
        index = segment->survivors.len;
        tm_int_map_put(known, key, index);
        tm_vector_push(&segment->survivors,
                       (TmSurvivors){.class_id = class_id, .freed_in = freed_in});
    }
    return &segment->survivors.data[index];
}

static void find_allocated(const Job *job, TmSegment *segment, TmScan *scan)
{
    guint32 ids[TM_SCAN_BATCH];

    tm_vector_resize(&segment->allocated, tm_classes_count(job->classes));

    TmAmount *restrict allocated = segment->allocated.data;
    while (tm_scan_rows(scan)) {
        tm_classes_of_rows(job->classes, scan->rows, scan->n_rows, ids);
        for (guint i = 0, n = scan->n_rows; i < n; i++)
            tm_amount_add(&allocated[ids[i]],
                          (TmAmount){tm_table_size(job->table, scan->rows[i]), 1});
    }
}

static void sum_segment(guint index, gpointer data)
{
    Job *job = data;
    const TmTable *table = job->table;
    TmSegment *segment = &job->checkpoints->segments[index];
    TmEdge start = job->checkpoints->edges[index];
    TmEdge end = job->checkpoints->edges[index + 1];
    gsize most_survivors =
        (end.allocs - start.allocs) / 3 + tm_classes_count(job->classes) / 4 + 1024;
    g_auto(TmIntMap) known = {};
    TmScan scan;

    tm_scan_init(&scan, table, job->mask, start.allocs, end.allocs, 0);
    find_allocated(job, segment, &scan);
    tm_scan_init(&scan, table, job->mask, start.allocs, end.allocs, end.frees);
    while (tm_scan_rows(&scan)) {
        if (segment->survivors.len > most_survivors && job->checkpoints->n_segments > 1) {
            g_atomic_int_set(&job->too_varied, TRUE);
            return;
        }
        for (guint i = 0; i < scan.n_rows; i++) {
            guint32 row = scan.rows[i];
            TmSurvivors *survivors = find_survivors(
                segment, &known, tm_class_of_row(job->classes, row),
                segment_of_free(job->checkpoints, index, table->free_number.data[row]));
            tm_amount_add(&survivors->amount, (TmAmount){tm_table_size(table, row), 1});
        }
    }
}

static void accumulate(guint task, gpointer data)
{
    const Job *job = data;
    const TmSegment *segments = job->checkpoints->segments;
    gsize n_classes = tm_classes_count(job->classes);
    gsize end = tm_share(n_classes, task + 1, N_TASKS);

    for (guint i = 1; i < job->checkpoints->n_segments; i++)
        for (gsize class_id = tm_share(n_classes, task, N_TASKS); class_id < end; class_id++)
            tm_amount_add(&segments[i].allocated.data[class_id],
                          segments[i - 1].allocated.data[class_id]);
}

static void clear_segments(TmCheckpoints *checkpoints)
{
    for (; checkpoints->n_segments; checkpoints->n_segments--) {
        tm_vector_clear(&checkpoints->segments[checkpoints->n_segments - 1].allocated);
        tm_vector_clear(&checkpoints->segments[checkpoints->n_segments - 1].survivors);
    }
}

static void sum_segments(Job *job, guint n_segments)
{
    const TmTable *table = job->table;
    TmEdge *edges = job->checkpoints->edges;
    gsize n_events = tm_edge_event(tm_table_end(table));

    clear_segments(job->checkpoints);
    job->checkpoints->n_segments = n_segments;
    for (guint i = 1; i <= n_segments; i++)
        edges[i] = tm_table_skip(table, edges[i - 1],
                                 tm_share(n_events, i, n_segments) - tm_edge_event(edges[i - 1]));
    tm_parallel(n_segments, sum_segment, job);
}

TM_VECTORIZED static gsize count_rows(const guint64 *mask, gsize n_rows)
{
    gsize count = 0;

    for (gsize i = 0; i < (n_rows + 63) / 64; i++)
        count += __builtin_popcountll(mask[i]);
    return count;
}

TmCheckpoints *tm_checkpoints_new(const TmTable *table, const TmClasses *classes,
                                  const guint64 *mask)
{
    TmCheckpoints *checkpoints = g_new0(TmCheckpoints, 1);
    Job job = {checkpoints, table, classes, mask};
    gsize n_events = tm_edge_event(tm_table_end(table));
    guint fewest = mask ? 1 : 0;

    /* A row that is masked out still costs a scan something. */
    if (mask)
        n_events = MIN(n_events, n_events / 8 + 2 * count_rows(mask, tm_table_n_rows(table)));
    sum_segments(&job,
                 CLAMP(n_events / spacing(tm_classes_count(classes)), fewest, TM_MAX_SEGMENTS));
    if (job.too_varied)
        sum_segments(&job, fewest);
    tm_parallel(N_TASKS, accumulate, &job);
    for (guint i = 0; i < checkpoints->n_segments; i++)
        checkpoints->n_survivors += checkpoints->segments[i].survivors.len;
    return checkpoints;
}

void tm_checkpoints_free(TmCheckpoints *checkpoints)
{
    clear_segments(checkpoints);
    g_free(checkpoints);
}

static gpointer build_shared(TmTrace *trace, guint kind)
{
    return tm_checkpoints_new(trace->tables[kind], tm_classes_get(trace, kind), NULL);
}

const TmCheckpoints *tm_checkpoints_get(TmTrace *trace, TmTableKind table)
{
    static const TmDerivation derivation = {build_shared, (GDestroyNotify)tm_checkpoints_free,
                                            .uses_names = TRUE};

    return tm_trace_derive(trace, &derivation, table);
}

guint tm_checkpoints_nearest(const TmCheckpoints *checkpoints, TmEdge edge)
{
    gsize n_events = tm_edge_event(checkpoints->edges[checkpoints->n_segments]);

    return n_events
               ? ((gsize)tm_edge_event(edge) * checkpoints->n_segments + n_events / 2) / n_events
               : 0;
}
