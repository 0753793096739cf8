/* Classes split by size bucket. A row's is worked out from its size, with no column for it. */
#include <string.h>

#include "analysis/pivot/classes.h"
#include "base/parallel.h"

#define MAX_PARTS 4

typedef struct {
    TM_VECTOR(guint64) occurring; /* by old class */
    TmIds examples;               /* a row for each of those bits */
} Part;

typedef struct {
    const TmClasses *old;
    guint n_parts;
    Part parts[MAX_PARTS];
} Job;

TM_VECTORIZED static void survey_part(guint index, gpointer data)
{
    Job *job = data;
    Part *part = &job->parts[index];
    const TmTable *table = job->old->table;
    const guint32 *sites = table->site.data;
    const guint32 *sizes = table->size.data;
    const guint32 *of_site = job->old->of_site.data;
    gsize end = tm_share(tm_table_n_rows(table), index + 1, job->n_parts);

    tm_vector_resize(&part->occurring, tm_classes_count(job->old));

    guint64 *occurring = part->occurring.data;
    for (gsize row = tm_share(tm_table_n_rows(table), index, job->n_parts); row < end; row++) {
        guint64 *buckets = &occurring[of_site[sites[row]]];
        guint number = tm_bucket_number(
            G_LIKELY(sizes[row] != TM_NONE) ? sizes[row] : tm_table_size(table, row));
        if (G_LIKELY(*buckets >> number & 1))
            continue;
        *buckets |= (guint64)1 << number;
        tm_vector_push(&part->examples, row);
    }
}

TmClasses *tm_classes_split_by_bucket(const TmClasses *old)
{
    TmClasses *classes = g_new0(TmClasses, 1);
    Job job = {old, MIN(tm_parallel_width(), MAX_PARTS)};
    guint32 n_classes = 0;

    tm_parallel(job.n_parts, survey_part, &job);
    classes->table = old->table;
    tm_vector_resize(&classes->of_site, old->of_site.len);
    memcpy(classes->of_site.data, old->of_site.data, old->of_site.len * sizeof(guint32));
    for (guint32 id = 0; id < tm_classes_count(old); id++) {
        TmBuckets buckets = {.first_class = n_classes};
        for (guint i = 0; i < job.n_parts; i++)
            buckets.occurring |= job.parts[i].occurring.data[id];
        n_classes += __builtin_popcountll(buckets.occurring);
        tm_vector_push(&classes->buckets, buckets);
    }
    tm_vector_resize(&classes->firsts, n_classes);
    for (Part *part = job.parts; part < job.parts + job.n_parts; part++) {
        g_auto(TmIds) ids = {};
        tm_vector_resize(&ids, part->examples.len);
        tm_classes_of_rows(classes, part->examples.data, ids.len, ids.data);
        for (gsize i = 0; i < ids.len; i++)
            classes->firsts.data[ids.data[i]] = part->examples.data[i];
        tm_vector_clear(&part->examples);
        tm_vector_clear(&part->occurring);
    }
    return classes;
}
