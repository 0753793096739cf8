#include "analysis/pivot/classes.h"

#include "analysis/calls.h"
#include "base/parallel.h"

/* By a counting sort, which leaves each pair's new number in its first. */
static void number_by_node(TmClasses *classes, TmPairs *pairs, guint32 n_nodes)
{
    g_auto(TmIds) places = {};

    tm_vector_resize(&classes->nodes, pairs->items.len);
    tm_vector_resize(&classes->origins, pairs->items.len);
    tm_vector_resize(&places, (gsize)n_nodes + 1);
    for (gsize i = 0; i < pairs->items.len; i++)
        places.data[pairs->items.data[i].first + 1]++;
    for (guint32 node = 0; node < n_nodes; node++)
        places.data[node + 1] += places.data[node];
    for (TmPair *pair = pairs->items.data; pair < pairs->items.data + pairs->items.len; pair++) {
        guint32 id = places.data[pair->first]++;
        classes->nodes.data[id] = pair->first;
        classes->origins.data[id] = pair->second;
        pair->first = id;
    }
}

static gpointer build(TmTrace *trace, guint kind)
{
    const TmCalls *calls = tm_calls_get(trace);
    const TmTable *table = trace->tables[kind];
    TmClasses *classes = g_new0(TmClasses, 1);
    g_auto(TmPairs) pairs = {};

    classes->table = table;
    tm_vector_resize(&classes->of_site, tm_table_n_sites(table));
    for (guint32 site = 0; site < tm_table_n_sites(table); site++)
        classes->of_site.data[site] = tm_pairs_intern(&pairs, calls->node_of_site[kind].data[site],
                                                      table->sites.items.data[site].second);
    tm_pairs_seal(&pairs);
    number_by_node(classes, &pairs, tm_tree_n_nodes(calls->tree));
    tm_vector_resize(&classes->firsts, pairs.items.len);
    for (guint32 site = tm_table_n_sites(table); site-- > 0;) {
        classes->of_site.data[site] = pairs.items.data[classes->of_site.data[site]].first;
        classes->firsts.data[classes->of_site.data[site]] = site;
    }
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
    TmClasses *split = g_new0(TmClasses, 1);
    g_auto(TmPairs) pairs = {};

    split->table = classes->table;
    tm_vector_resize(&split->of_site, classes->of_site.len);
    for (guint32 site = 0; site < classes->of_site.len; site++) {
        split->of_site.data[site] =
            tm_pairs_intern(&pairs, classes->of_site.data[site], value(site, data));
        if (pairs.items.len > tm_classes_count(split))
            tm_classes_add(split, site, classes, classes->of_site.data[site]);
    }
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
    if (!of_site) {
        const guint32 *of_row = classes->of_row.data;
        const guint32 *places = classes->place_of_word.data;
        for (gsize i = 0; i < n_rows; i++)
            ids[i] = of_row[places[rows[i] / 64] + rows[i] % 64];
        return;
    }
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
    tm_vector_clear(&classes->place_of_word);
    tm_vector_clear(&classes->sites);
    tm_vector_clear(&classes->firsts);
    tm_vector_clear(&classes->nodes);
    tm_vector_clear(&classes->origins);
    g_free(classes);
}
