#include "analysis/pivot/checkpoints.h"

#include "analysis/pivot/scan.h"
#include "base/parallel.h"

#define N_TASKS 8
/* With fewer, filling them in would test far more rows than a range has, and save little. */
#define FEWEST_SEGMENTS 3

/* Events between checkpoints, which then cost at most 8 bytes a row, and 2 with few classes. */
static gsize spacing(const TmClasses *classes)
{
    gsize n_classes = tm_classes_count(classes);

    /* Where rows have classes of their own, each is a line too, which a move has to pay for anyway.
     */
    if (classes->of_row.data)
        return n_classes * 16 + 64;
    return n_classes * 3 + MIN(n_classes * 9, 1 << 20) + 64;
}

static inline void add_amount(TmAmount *sum, TmAmount amount)
{
    sum->size += amount.size;
    sum->count += amount.count;
}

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

typedef struct {
    TmCheckpoints *checkpoints;
    gboolean too_varied;
} Search;

static void find_survivors(guint segment, gpointer data)
{
    Search *search = data;
    TmCheckpoints *checkpoints = search->checkpoints;
    const TmTable *table = checkpoints->classes->table;
    auto survivors = &checkpoints->survivors[segment];
    const TmEdge *edges = checkpoints->edges;
    guint n_segments = checkpoints->n_segments;
    TmEdge start = edges[segment];
    TmEdge end = edges[segment + 1];
    guint32 freed_in = n_segments;
    guint32 index = TM_NONE;
    gsize most =
        (end.allocs - start.allocs) / 3 + tm_classes_count(checkpoints->classes) / 4 + 1024;
    g_auto(TmIntMap) known = {};
    guint32 ids[TM_SCAN_BATCH];
    TmScan scan;

    tm_scan_init(&scan, table, checkpoints->mask, start.allocs, end.allocs, end.frees);
    while (survivors->len <= most && tm_scan_rows(&scan)) {
        tm_classes_of_rows(checkpoints->classes, scan.rows, scan.n_rows, ids);
        for (guint i = 0; i < scan.n_rows; i++) {
            guint32 number = table->free_number.data[scan.rows[i]];
            /* Neighbours are often of one class, and end together. */
            if (number < edges[freed_in].frees ||
                (freed_in < n_segments && number >= edges[freed_in + 1].frees))
                freed_in = segment_of_free(checkpoints, segment, number);
            if (index == TM_NONE || survivors->data[index].class_id != ids[i] ||
                survivors->data[index].freed_in != freed_in)
                index = tm_int_map_get(&known, (guint64)freed_in << 32 | ids[i]);
            if (index == TM_NONE) {
                tm_int_map_put(&known, (guint64)freed_in << 32 | ids[i], index = survivors->len);
                tm_vector_push(survivors, (TmSurvivors){.class_id = ids[i], .freed_in = freed_in});
            }
            add_amount(&survivors->data[index].amount,
                       (TmAmount){tm_table_size(table, scan.rows[i]), 1});
        }
    }
    if (survivors->len > most)
        g_atomic_int_set(&search->too_varied, TRUE);
}

static void clear_segments(TmCheckpoints *checkpoints)
{
    for (guint i = 0; i < checkpoints->n_segments; i++)
        tm_vector_clear(&checkpoints->survivors[i]);
    tm_vector_clear(&checkpoints->allocated);
    checkpoints->n_segments = 0;
}

/* In events that a move passes over: one that is masked out still costs a little. */
static gsize cost_of_crossing(const TmTable *table, const TmRowMask *mask)
{
    gsize n_events = tm_edge_event(tm_table_end(table));
    gsize cost = mask ? n_events / 8 + 3 * tm_row_mask_estimate(mask) : n_events;

    return MIN(n_events, cost);
}

TmCheckpoints *tm_checkpoints_new(const TmClasses *classes, const TmRowMask *mask)
{
    TmCheckpoints *checkpoints = g_new(TmCheckpoints, 1);
    Search search = {checkpoints};
    gsize n_events = tm_edge_event(tm_table_end(classes->table));
    guint n = MIN(cost_of_crossing(classes->table, mask) / spacing(classes), TM_MAX_SEGMENTS);
    TmEdge *edges = checkpoints->edges;

    if (mask && n < FEWEST_SEGMENTS)
        n = 0;
    *checkpoints = (TmCheckpoints){classes, mask, n, .lowest = 1};
    for (guint i = 1; i <= n; i++)
        edges[i] = tm_table_skip(classes->table, edges[i - 1],
                                 tm_share(n_events, i, n) - tm_edge_event(edges[i - 1]));
    tm_parallel(n, find_survivors, &search);
    if (search.too_varied)
        clear_segments(checkpoints);
    for (guint i = 0; i < checkpoints->n_segments; i++)
        checkpoints->n_survivors += checkpoints->survivors[i].len;
    return checkpoints;
}

/* The checkpoints to fill in, each after its neighbour on the origin's side. */
typedef struct {
    TmCheckpoints *checkpoints;
    guint count;
    guint missing[TM_MAX_SEGMENTS];
} Filling;

static void sum_segment(guint task, gpointer data)
{
    const Filling *job = data;
    TmCheckpoints *checkpoints = job->checkpoints;
    const TmTable *table = checkpoints->classes->table;
    guint checkpoint = job->missing[task];
    int sign = checkpoint > checkpoints->origin ? 1 : -1;
    const TmEdge *edges = &checkpoints->edges[checkpoint - (sign > 0)];
    TmAmount *restrict allocated = tm_checkpoints_allocated(checkpoints, checkpoint);
    guint32 ids[TM_SCAN_BATCH];
    TmScan scan;

    tm_scan_init(&scan, table, checkpoints->mask, edges[0].allocs, edges[1].allocs, 0);
    while (tm_scan_rows(&scan)) {
        tm_classes_of_rows(checkpoints->classes, scan.rows, scan.n_rows, ids);
        for (guint i = 0, n = scan.n_rows; i < n; i++)
            add_amount(&allocated[ids[i]],
                       (TmAmount){tm_table_size(table, scan.rows[i]) * sign, sign});
    }
}

static void accumulate(guint task, gpointer data)
{
    const Filling *job = data;
    const TmCheckpoints *checkpoints = job->checkpoints;
    gsize n_classes = tm_classes_count(checkpoints->classes);
    gsize end = tm_share(n_classes, task + 1, N_TASKS);

    for (guint i = 0; i < job->count; i++) {
        guint checkpoint = job->missing[i];
        guint inner = checkpoint > checkpoints->origin ? checkpoint - 1 : checkpoint + 1;
        if (inner == checkpoints->origin)
            continue;

        TmAmount *sums = tm_checkpoints_allocated(checkpoints, checkpoint);
        const TmAmount *before = tm_checkpoints_allocated(checkpoints, inner);
        for (gsize id = tm_share(n_classes, task, N_TASKS); id < end; id++)
            add_amount(&sums[id], before[id]);
    }
}

void tm_checkpoints_cover(TmCheckpoints *checkpoints, guint lowest, guint highest)
{
    Filling job = {checkpoints};

    if (checkpoints->lowest > checkpoints->highest)
        checkpoints->origin = checkpoints->lowest = checkpoints->highest = lowest;
    while (checkpoints->lowest > lowest)
        job.missing[job.count++] = --checkpoints->lowest;
    while (checkpoints->highest < highest)
        job.missing[job.count++] = ++checkpoints->highest;
    if (!job.count)
        return;
    tm_vector_resize(&checkpoints->allocated,
                     (gsize)checkpoints->n_segments * tm_classes_count(checkpoints->classes));
    tm_parallel(job.count, sum_segment, &job);
    tm_parallel(N_TASKS, accumulate, &job);
}

void tm_checkpoints_free(TmCheckpoints *checkpoints)
{
    clear_segments(checkpoints);
    g_free(checkpoints);
}

static gpointer build_shared(TmTrace *trace, guint kind)
{
    TmCheckpoints *checkpoints = tm_checkpoints_new(tm_classes_get(trace, kind), NULL);

    tm_checkpoints_cover(checkpoints, 0, checkpoints->n_segments);
    return checkpoints;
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
