#include "analysis/pivot/classes.h"

#include "analysis/calls.h"
#include "base/parallel.h"

static inline TmClasses *number_sites(const TmTable *table, const TmIds *groups, TmSiteFunc value,
                                      gconstpointer data)
{
    TmClasses *classes = g_new0(TmClasses, 1);
    g_auto(TmPairs) pairs = {};

    classes->table = table;
    tm_vector_resize(&classes->of_site, groups->len);
    for (guint32 site = 0; site < groups->len; site++) {
        classes->of_site.data[site] =
            tm_pairs_intern(&pairs, groups->data[site], value(site, data));
        if (pairs.items.len > classes->firsts.len)
            tm_vector_push(&classes->firsts, site);
    }
    return classes;
}

static guint32 origin_of(guint32 site, gconstpointer table)
{
    return ((const TmTable *)table)->sites.items.data[site].second;
}

/* A counting sort. Most views then find their classes in order already. */
static void order_by_node(TmClasses *classes, const guint32 *node_of_site, guint32 n_nodes)
{
    g_auto(TmIds) firsts = classes->firsts;
    g_auto(TmIds) places = {};

    classes->firsts = (TmIds){};
    tm_vector_resize(&classes->firsts, firsts.len);
    tm_vector_resize(&places, (gsize)n_nodes + 1);
    for (gsize i = 0; i < firsts.len; i++)
        places.data[node_of_site[firsts.data[i]] + 1]++;
    for (guint32 node = 0; node < n_nodes; node++)
        places.data[node + 1] += places.data[node];
    /* `firsts` is left with each class's new number. */
    for (gsize i = 0; i < firsts.len; i++) {
        guint32 site = firsts.data[i];
        firsts.data[i] = places.data[node_of_site[site]]++;
        classes->firsts.data[firsts.data[i]] = site;
    }
    for (gsize site = 0; site < classes->of_site.len; site++)
        classes->of_site.data[site] = firsts.data[classes->of_site.data[site]];
}

static gpointer build(TmTrace *trace, guint kind)
{
    const TmTable *table = trace->tables[kind];
    const TmCalls *calls = tm_calls_get(trace);
    TmClasses *classes = number_sites(table, &calls->node_of_site[kind], origin_of, table);

    order_by_node(classes, calls->node_of_site[kind].data, tm_tree_n_nodes(calls->tree));
    return classes;
}

const TmClasses *tm_classes_get(TmTrace *trace, TmTableKind table)
{
    static const TmDerivation derivation = {build, (GDestroyNotify)tm_classes_free,
                                            .uses_names = TRUE};

    return tm_trace_derive(trace, &derivation, table);
}

TmClasses *tm_classes_split(const TmClasses *classes, TmSiteFunc value, gconstpointer data)
{
    TmClasses *split = number_sites(classes->table, &classes->of_site, value, data);

    if (tm_classes_count(split) == tm_classes_count(classes))
        g_clear_pointer(&split, tm_classes_free);
    return split;
}

TM_VECTORIZED void tm_classes_of_rows(const TmClasses *classes, const guint32 *rows, guint n_rows,
                                      guint32 *restrict ids)
{
    const TmTable *table = classes->table;
    const guint32 *sites = table->site.data;
    const guint32 *sizes = table->size.data;
    const guint32 *of_site = classes->of_site.data;
    const TmBuckets *buckets = classes->buckets.data;

    /* Callers read the sizes next. */
    for (gsize i = 0; i < n_rows; i += 8)
        __builtin_prefetch(&sizes[rows[i]]);
    for (gsize i = 0; !of_site && i < n_rows; i++)
        ids[i] = classes->of_row.data[rows[i]];
    if (!of_site)
        return;
#pragma GCC unroll 4
    for (gsize i = 0; i < n_rows; i++)
        ids[i] = of_site[sites[rows[i]]];
    for (gsize i = 0; buckets && i < n_rows; i++)
        ids[i] =
            tm_class_by_bucket(buckets[ids[i]], tm_bucket_number(tm_table_size(table, rows[i])));
}

void tm_classes_free(TmClasses *classes)
{
    tm_vector_clear(&classes->of_site);
    tm_vector_clear(&classes->buckets);
    tm_vector_clear(&classes->bucket_numbers);
    tm_vector_clear(&classes->of_row);
    tm_vector_clear(&classes->firsts);
    g_free(classes);
}
