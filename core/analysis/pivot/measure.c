#include "analysis/pivot/measure.h"

#include "analysis/graph/blocks.h"
#include "analysis/pivot/private.h"
#include "base/parallel.h"

#define N_PARTS 8
#define EVENTS_WORTH_SPLITTING 4096

typedef struct {
    const TmPivot *pivot;
    const TmForest *forest;
    TmIds leaves;  /* by slot and kind: the index + 1 of the deepest group */
    TmIds above;   /* by group: the next one up that has other rows too, or TM_NONE */
    TmIds same_as; /* by group: an only child with the same rows, or TM_NONE */
    guint n_parts;
    TmEdge edges[N_PARTS + 1];
    TM_VECTOR(TmCourse) courses[N_PARTS];
} Job;

static guint32 parent_of(const TmForest *forest, guint32 index)
{
    return forest->parents.len ? forest->parents.data[index] : TM_NONE;
}

static void map_leaf(Job *job, guint32 index)
{
    const TmGroup *group = &job->forest->groups.data[index];

    for (guint32 slot = group->first; slot < group->last; slot++)
        for (TmKind kind = 0; kind < TM_N_KINDS; kind++)
            if (group->kinds >> kind & 1 &&
                tm_group_takes(group, tm_pivot_slot_lane(job->pivot, slot)))
                job->leaves.data[(gsize)slot * TM_N_KINDS + kind] = index + 1;
}

static void link_groups(Job *job)
{
    const TmForest *forest = job->forest;
    gsize n = forest->groups.len;
    g_auto(TmIds) n_children = {};

    tm_vector_resize(&n_children, n);
    tm_vector_resize(&job->leaves, (gsize)tm_pivot_n_slots(job->pivot) * TM_N_KINDS);
    for (guint32 i = 0; i < n; i++)
        if (parent_of(forest, i) != TM_NONE)
            n_children.data[parent_of(forest, i)]++;
    for (guint32 i = 0; i < n; i++) {
        guint32 parent = parent_of(forest, i);
        gboolean is_only =
            parent != TM_NONE && n_children.data[parent] == 1 &&
            forest->groups.data[parent].with_nested == forest->groups.data[i].with_nested;
        tm_vector_push(&job->same_as, TM_NONE);
        tm_vector_push(&job->above, is_only ? job->above.data[parent] : parent);
        if (is_only)
            job->same_as.data[parent] = i;
        if (!n_children.data[i])
            map_leaf(job, i);
    }
}

static inline guint32 leaf_of_row(const Job *job, guint32 row, TmSlotRef ref, TmKind *kind)
{
    *kind = tm_pivot_row_kind(job->pivot, row, ref);
    return *kind == TM_OUT_OF_RANGE ? TM_NONE
                                    : job->leaves.data[(gsize)ref.slot * TM_N_KINDS + *kind] - 1;
}

static inline guint32 next_above(const Job *job, guint32 index, gboolean nested)
{
    index = job->above.data[index];
    return nested && index != TM_NONE && !job->forest->groups.data[index].with_nested ? TM_NONE
                                                                                      : index;
}

/* Neighbouring events are mostly of one group, and then go up to the groups above it as one. */
static void follow_batch(const Job *job, TmCourse *courses, TmEdge edge, guint32 n_events)
{
    const TmPivot *pivot = job->pivot;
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
        guint32 leaf = counts ? job->leaves.data[(gsize)ref.slot * TM_N_KINDS + kind] - 1 : TM_NONE;
        ways[i] = leaf | (guint64)ref.nested << 32;
    }
    for (guint32 i = 0; i < n_events;) {
        guint64 way = ways[i];
        TmCourse run = {};
        for (; i < n_events && ways[i] == way; i++)
            tm_course_step(&run, tm_table_size(table, rows[i]) * signs[i]);
        for (guint32 group = way; group != TM_NONE; group = next_above(job, group, way >> 32 != 0))
            tm_course_append(&courses[group], run);
    }
}

static void follow_events(guint part, gpointer data)
{
    Job *job = data;
    guint32 end = tm_edge_event(job->edges[part + 1]);

    tm_vector_resize(&job->courses[part], job->forest->groups.len);
    for (TmEdge edge = job->edges[part]; tm_edge_event(edge) < end;) {
        guint32 n_events = MIN(TM_BLOCK_EVENTS, end - tm_edge_event(edge));
        follow_batch(job, job->courses[part].data, edge, n_events);
        edge = tm_table_skip(job->pivot->table, edge, n_events);
    }
}

static void measure_peaks(Job *job, gint64 *values)
{
    TmSpan span = job->pivot->span;
    guint32 n_events = tm_edge_event(span.to) - tm_edge_event(span.from);

    job->n_parts = n_events > EVENTS_WORTH_SPLITTING + job->forest->groups.len * 32 ? N_PARTS : 1;
    job->edges[0] = span.from;
    for (guint part = 1; part < job->n_parts; part++)
        job->edges[part] =
            tm_table_skip(job->pivot->table, job->edges[part - 1], n_events / job->n_parts);
    job->edges[job->n_parts] = span.to;
    tm_parallel(job->n_parts, follow_events, job);

    for (gsize i = 0; i < job->forest->groups.len; i++) {
        gint64 level = values[i] =
            tm_pivot_totals(job->pivot, &job->forest->groups.data[i]).at_start;
        for (guint part = 0; part < job->n_parts; part++) {
            values[i] = MAX(values[i], level + job->courses[part].data[i].high);
            level += job->courses[part].data[i].last;
        }
    }
    for (guint part = 0; part < job->n_parts; part++)
        tm_vector_clear(&job->courses[part]);
}

static void add_value(const Job *job, guint32 row, TmSlotRef ref, TmColumn column, gint64 *values,
                      guint8 *seen)
{
    TmSubject subject = {job->pivot->table->site.data[row], row};
    gboolean sums = tm_column_info(column)->sums;
    guint32 i = leaf_of_row(job, row, ref, &subject.kind);
    gint64 value = i == TM_NONE ? 0 : tm_cells_value(job->pivot->cells, column, subject);

    for (; i != TM_NONE; i = next_above(job, i, ref.nested)) {
        if (sums)
            values[i] = (gint64)((guint64)values[i] + (guint64)MAX(value, 0));
        else
            values[i] = !seen[i] || values[i] == value ? value : TM_NO_VALUE;
        seen[i] = TRUE;
    }
}

static void measure_rows(const Job *job, TmColumn column, gint64 *values)
{
    const TmPivot *pivot = job->pivot;
    gboolean sums = tm_column_info(column)->sums;
    g_auto(TmBytes) seen = {};
    TmSlotRef refs[TM_SCAN_BATCH];
    TmScan scan;

    tm_vector_resize(&seen, job->forest->groups.len);
    for (gsize i = 0; i < seen.len; i++)
        values[i] = sums ? 0 : TM_NO_VALUE;
    for (tm_pivot_scan_range(pivot, &scan); tm_scan_rows(&scan);) {
        tm_pivot_scan_slots(pivot, &scan, refs);
        for (guint i = 0; i < scan.n_rows; i++)
            add_value(job, scan.rows[i], refs[i], column, values, seen.data);
    }
}

void tm_measure(const TmPivot *pivot, const TmForest *forest, TmColumn column, TmValues *values)
{
    Job job = {pivot, forest};

    tm_vector_resize(values, forest->groups.len);
    if (!forest->groups.len)
        return;
    link_groups(&job);
    if (column == TM_COLUMN_PEAK)
        measure_peaks(&job, values->data);
    else
        measure_rows(&job, column, values->data);
    for (gsize i = forest->groups.len; i-- > 0;)
        if (job.same_as.data[i] != TM_NONE)
            values->data[i] = values->data[job.same_as.data[i]];
    tm_vector_clear(&job.leaves);
    tm_vector_clear(&job.above);
    tm_vector_clear(&job.same_as);
}
