#include "analysis/pivot/peaks.h"

#include "base/parallel.h"

#define N_PARTS 8
#define EVENTS_WORTH_SPLITTING 4096

typedef struct {
    const TmRoutes *routes;
    TmPeakMemo *memo; /* NULL if it is not to be used */
    const TmBlocks *blocks;
    guint n_parts;
    TmEdge edges[N_PARTS + 1];
    TM_VECTOR(TmCourse) courses[N_PARTS];
} Job;

/* Neighbouring events are mostly of one group, and then go up to the groups above it as one. */
static void follow_batch(const TmRoutes *routes, TmCourse *courses, TmEdge edge, guint32 n_events)
{
    const TmPivot *pivot = routes->pivot;
    const TmTable *table = pivot->table;
    TmSpan span = pivot->span;
    guint32 rows[TM_BLOCK_EVENTS];
    guint32 classes[TM_BLOCK_EVENTS];
    gint8 signs[TM_BLOCK_EVENTS];
    guint64 ways[TM_BLOCK_EVENTS]; /* a leaf, and above it whether the row is nested */

    tm_table_list_events(table, edge, n_events, rows, signs);
    tm_classes_of_rows(pivot->classes, rows, n_events, classes);
    for (guint32 i = 0; i < n_events; i++) {
        TmSlotRef ref = pivot->slot_of_class.data[classes[i]];
        TmKind kind = tm_kind_within(span, rows[i], table->free_number.data[rows[i]]);
        gboolean counts = ref.kinds >> kind & tm_row_mask_has(pivot->sieve.mask, rows[i]);
        guint32 leaf = counts ? tm_routes_leaf(routes, ref.slot, kind) : TM_NONE;
        ways[i] = leaf | (guint64)ref.nested << 32;
    }
    for (guint32 i = 0; i < n_events;) {
        guint64 way = ways[i];
        TmCourse run = {};
        for (; i < n_events && ways[i] == way; i++)
            tm_course_step(&run, tm_table_size(table, rows[i]) * signs[i]);
        for (guint32 group = way; group != TM_NONE;
             group = tm_routes_next(routes, group, way >> 32 != 0))
            tm_course_append(&courses[group], run);
    }
}

static void follow_events(const TmRoutes *routes, TmCourse *courses, TmEdge edge, guint32 n_events)
{
    for (guint32 n; n_events; n_events -= n) {
        n = MIN(TM_BLOCK_EVENTS, n_events);
        follow_batch(routes, courses, edge, n);
        edge = tm_table_skip(routes->pivot->table, edge, n);
    }
}

/* `own` is zeroed room for the block's courses, and is left so. */
static void follow_block(const Job *job, TmCourse *courses, TmCourse *own, guint level,
                         guint32 block)
{
    const TmRoutes *routes = job->routes;
    guint32 n_events = tm_block_events(level);

    if (tm_peak_memo_recall(job->memo, level, block, courses))
        return;
    follow_events(routes, own, tm_blocks_edge(job->blocks, block * n_events), n_events);
    /* In another range, a group may have more children than this one. */
    for (gsize i = routes->same_as.len; i-- > 0;)
        if (routes->same_as.data[i] != TM_NONE)
            own[i] = own[routes->same_as.data[i]];
    tm_peak_memo_keep(job->memo, level, block, own);
    for (gsize i = 0; i < routes->same_as.len; i++) {
        tm_course_append(&courses[i], own[i]);
        own[i] = (TmCourse){};
    }
}

/* The level of the largest block from `event` to at most `end` that the memo can keep, or -1. */
static int level_to_keep(const Job *job, guint32 event, guint32 end)
{
    for (int level = TM_BLOCK_LEVELS - 1; level >= 0; level--) {
        guint32 length = tm_block_events(level);
        if (event % length == 0 && length <= end - event && length >= job->routes->same_as.len &&
            tm_block_kinds(&job->blocks->levels[level].data[event / length],
                           job->routes->pivot->span) == 1 << TM_AIFI)
            return level;
    }
    return -1;
}

static void follow_blocks(const Job *job, TmCourse *courses, TmEdge from, guint32 end)
{
    g_autofree TmCourse *own = g_new0(TmCourse, job->routes->same_as.len);
    guint32 start = tm_edge_event(from);

    for (guint32 event = start, length; event < end; event += length) {
        int level = level_to_keep(job, event, end);
        if (level >= 0) {
            length = tm_block_events(level);
            follow_block(job, courses, own, level, event / length);
        } else {
            length = MIN(TM_BLOCK_EVENTS - event % TM_BLOCK_EVENTS, end - event);
            follow_batch(job->routes, courses,
                         event == start ? from : tm_blocks_edge(job->blocks, event), length);
        }
    }
}

static void follow_part(guint part, gpointer data)
{
    Job *job = data;
    TmEdge from = job->edges[part];
    guint32 end = tm_edge_event(job->edges[part + 1]);

    tm_vector_resize(&job->courses[part], job->routes->forest->groups.len);
    if (job->memo)
        follow_blocks(job, job->courses[part].data, from, end);
    else
        follow_events(job->routes, job->courses[part].data, from, end - tm_edge_event(from));
}

/* With a memo, parts meet only between blocks of the top level. */
static void split_range(Job *job)
{
    const TmPivot *pivot = job->routes->pivot;
    guint32 start = tm_edge_event(pivot->span.from);
    guint32 n_events = tm_edge_event(pivot->span.to) - start;
    gsize n_groups = job->routes->forest->groups.len;

    job->n_parts = n_events > EVENTS_WORTH_SPLITTING + n_groups * 4 * N_PARTS ? N_PARTS : 1;
    job->edges[0] = pivot->span.from;
    for (guint part = 1; part < job->n_parts; part++) {
        TmEdge before = job->edges[part - 1];
        guint32 event = start + tm_share(n_events, part, job->n_parts);
        if (!job->memo) {
            job->edges[part] = tm_table_skip(pivot->table, before, event - tm_edge_event(before));
            continue;
        }
        event -= event % tm_block_events(TM_BLOCK_LEVELS - 1);
        job->edges[part] = event > start ? tm_blocks_edge(job->blocks, event) : before;
    }
    job->edges[job->n_parts] = pivot->span.to;
}

void tm_find_peaks(const TmRoutes *routes, gint64 *peaks)
{
    const TmPivot *pivot = routes->pivot;
    Job job = {routes};

    if (pivot->peak_memo) {
        job.blocks = tm_blocks_get(tm_cells_trace(pivot->cells), pivot->view.table);
        if (tm_peak_memo_use(pivot->peak_memo, routes->forest, job.blocks))
            job.memo = pivot->peak_memo;
    }
    split_range(&job);
    tm_parallel(job.n_parts, follow_part, &job);

    for (gsize i = 0; i < routes->forest->groups.len; i++) {
        gint64 level = peaks[i] = tm_pivot_totals(pivot, &routes->forest->groups.data[i]).at_start;
        for (guint part = 0; part < job.n_parts; part++) {
            peaks[i] = MAX(peaks[i], level + job.courses[part].data[i].high);
            level += job.courses[part].data[i].last;
        }
    }
    for (guint part = 0; part < job.n_parts; part++)
        tm_vector_clear(&job.courses[part]);
}
