/* Classes split by size bucket. A row's is worked out from its size, with no column for it. */
#include <string.h>

#include "analysis/pivot/classes.h"
#include "base/parallel.h"

#define MAX_PARTS 4

typedef struct {
    const TmClasses *old;
    guint n_parts;
    TM_VECTOR(guint64) occurring[MAX_PARTS]; /* by old class */
} Job;

TM_VECTORIZED static void survey_part(guint part, gpointer data)
{
    Job *job = data;
    const TmTable *table = job->old->table;
    const guint32 *sites = table->site.data;
    const guint32 *of_site = job->old->of_site.data;
    gsize end = tm_share(tm_table_n_rows(table), part + 1, job->n_parts);

    tm_vector_resize(&job->occurring[part], tm_classes_count(job->old));

    guint64 *restrict occurring = job->occurring[part].data;
    for (gsize row = tm_share(tm_table_n_rows(table), part, job->n_parts); row < end; row++) {
        gint64 size = tm_table_size(table, row);
        occurring[of_site[sites[row]]] |= (guint64)1 << tm_bucket_number(size);
    }
}

TmClasses *tm_classes_split_by_bucket(const TmClasses *old)
{
    TmClasses *classes = g_new0(TmClasses, 1);
    Job job = {old, MIN(tm_parallel_width(), MAX_PARTS)};

    tm_parallel(job.n_parts, survey_part, &job);
    classes->table = old->table;
    tm_vector_resize(&classes->of_site, old->of_site.len);
    memcpy(classes->of_site.data, old->of_site.data, old->of_site.len * sizeof(guint32));
    tm_vector_resize(&classes->buckets, tm_classes_count(old));
    for (guint32 id = 0; id < tm_classes_count(old); id++) {
        guint64 occurring = 0;
        for (guint part = 0; part < job.n_parts; part++)
            occurring |= job.occurring[part].data[id];
        classes->buckets.data[id] = (TmBuckets){occurring, tm_classes_count(classes)};
        for (; occurring; occurring &= occurring - 1) {
            tm_classes_add(classes, old->firsts.data[id], old, id);
            tm_vector_push(&classes->bucket_numbers, __builtin_ctzll(occurring));
        }
    }
    for (guint part = 0; part < job.n_parts; part++)
        tm_vector_clear(&job.occurring[part]);
    return classes;
}
