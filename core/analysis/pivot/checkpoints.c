#include "analysis/pivot/checkpoints.h"

#include "base/parallel.h"

/* Events between checkpoints, which then cost at most 8 bytes a row, and 2 with few classes. */
static gsize spacing(gsize n_classes)
{
    return n_classes * 3 + MIN(n_classes * 9, 1 << 20) + 64;
}

typedef struct {
    TmCheckpoints *checkpoints;
    const TmTable *table;
    const TmClasses *classes;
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

    tm_vector_resize(&segment->allocated, tm_classes_count(job->classes));

    TmClasses classes = *job->classes;
    TmAmount *restrict allocated = segment->allocated.data;
    for (guint32 row = start.allocs; row < end.allocs; row++) {
        guint32 class_id = tm_class_of_row(&classes, row);
        guint32 free_number = table->free_number.data[row];
        TmAmount amount = {tm_table_size(table, row), 1};
        tm_amount_add(&allocated[class_id], amount, 1);
        if (G_LIKELY(free_number < end.frees))
            continue;
        if (segment->survivors.len > most_survivors) {
            g_atomic_int_set(&job->too_varied, TRUE);
            return;
        }
        TmSurvivors *survivors = find_survivors(
            segment, &known, class_id, segment_of_free(job->checkpoints, index, free_number));
        tm_amount_add(&survivors->amount, amount, 1);
    }
}

static void clear_segments(TmCheckpoints *checkpoints)
{
    for (; checkpoints->n_segments; checkpoints->n_segments--) {
        tm_vector_clear(&checkpoints->segments[checkpoints->n_segments - 1].allocated);
        tm_vector_clear(&checkpoints->segments[checkpoints->n_segments - 1].survivors);
    }
}

TmCheckpoints *tm_checkpoints_new(const TmTable *table, const TmClasses *classes)
{
    TmCheckpoints *checkpoints = g_new0(TmCheckpoints, 1);
    Job job = {checkpoints, table, classes};
    guint32 n_classes = tm_classes_count(classes);
    gsize n_events = tm_edge_event(tm_table_end(table));
    guint n = MIN(n_events / spacing(n_classes), TM_MAX_SEGMENTS);

    checkpoints->n_segments = n;
    for (guint i = 1; i < n; i++)
        checkpoints->edges[i] =
            tm_table_skip(table, checkpoints->edges[i - 1],
                          tm_share(n_events, i, n) - tm_edge_event(checkpoints->edges[i - 1]));
    checkpoints->edges[n] = n ? tm_table_end(table) : (TmEdge){};
    tm_parallel(n, sum_segment, &job);
    if (job.too_varied)
        clear_segments(checkpoints);

    for (guint i = 0; i < checkpoints->n_segments; i++) {
        TmSegment *segment = &checkpoints->segments[i];
        checkpoints->n_survivors += segment->survivors.len;
        for (guint32 class_id = 0; i && class_id < n_classes; class_id++)
            tm_amount_add(&segment->allocated.data[class_id], segment[-1].allocated.data[class_id],
                          1);
    }
    return checkpoints;
}

void tm_checkpoints_free(TmCheckpoints *checkpoints)
{
    clear_segments(checkpoints);
    g_free(checkpoints);
}

static gpointer build_shared(TmTrace *trace, guint kind)
{
    return tm_checkpoints_new(trace->tables[kind], tm_classes_get(trace, kind));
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
