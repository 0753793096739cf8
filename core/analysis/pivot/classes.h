/* A *class* is rows that a pivot need not tell apart. Totals and order are worked out by class.
 *
 * Most views need only a row's origin and its stack by name, and so share one set of classes, which
 * is often several times smaller than that of the sites. Other views split those further. */
#pragma once

#include "analysis/cells.h"

/* Those that one class was split into, one for each size bucket that occurs in it. */
typedef struct __attribute__((packed, aligned(4))) {
    guint64 occurring;
    guint32 first_class;
} TmBuckets;

typedef struct {
    const TmTable *table;
    TmIds of_site;
    /* Where rows of one site can differ, one of these two is set. */
    TM_VECTOR(TmBuckets) buckets; /* by what `of_site` gives */
    /* Instead of `of_site`. It has only those runs of 64 rows of which the pivot's mask keeps any,
     * at `place_of_word`; the other rows get some class that is not theirs. */
    TmIds of_row;
    TmIds place_of_word;

    /* By class. */
    TmIds firsts; /* one of its sites, or with `of_row` one of its rows */
    TmIds sites;  /* with `of_row`: those rows' */
    TmBytes bucket_numbers;
    /* What nearly every view asks of every class, so that it need not go through the sites.
     * Empty with `of_row`. */
    TmIds nodes; /* of the call tree */
    TmIds origins;
} TmClasses;

/* The shared ones, in the order of the call tree: built on first use, and owned by the trace. */
const TmClasses *tm_classes_get(TmTrace *trace, TmTableKind table);

typedef guint32 (*TmSiteFunc)(guint32 site, gconstpointer data);

/* Splits classes whose sites have different values. NULL if none has. */
TmClasses *tm_classes_split(const TmClasses *classes, TmSiteFunc value, gconstpointer data);
/* Adds a class that lies within one of `old`. */
static inline void tm_classes_add(TmClasses *classes, guint32 first, const TmClasses *old,
                                  guint32 old_class)
{
    tm_vector_push(&classes->firsts, first);
    tm_vector_push(&classes->nodes, old->nodes.data[old_class]);
    tm_vector_push(&classes->origins, old->origins.data[old_class]);
}

TmClasses *tm_classes_split_by_bucket(const TmClasses *old);
void tm_classes_free(TmClasses *classes);

static inline guint32 tm_classes_count(const TmClasses *classes)
{
    return classes->firsts.len;
}

static inline guint32 tm_class_by_bucket(TmBuckets buckets, guint number)
{
    return buckets.first_class + __builtin_popcountll(buckets.occurring & ~(G_MAXUINT64 << number));
}

static inline guint32 tm_class_of_row(const TmClasses *classes, guint32 row)
{
    if (classes->of_row.data)
        return classes->of_row.data[classes->place_of_word.data[row / 64] + row % 64];

    guint32 id = classes->of_site.data[classes->table->site.data[row]];
    return classes->buckets.data
               ? tm_class_by_bucket(classes->buckets.data[id],
                                    tm_bucket_number(tm_table_size(classes->table, row)))
               : id;
}

void tm_classes_of_rows(const TmClasses *classes, const guint32 *rows, guint n_rows, guint32 *ids);

static inline TmSubject tm_class_subject(const TmClasses *classes, guint32 class_id)
{
    guint32 first = classes->firsts.data[class_id];

    if (classes->of_row.data)
        return (TmSubject){classes->sites.data[class_id], first};
    return (TmSubject){first, TM_NONE,
                       .bucket =
                           classes->buckets.data ? classes->bucket_numbers.data[class_id] : 0};
}
