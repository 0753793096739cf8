#include "analysis/pivot/classes.h"

#include "analysis/calls.h"

static inline TmClasses *number_sites(const guint32 *sites, const TmIds *groups, TmSiteFunc value,
                                      gconstpointer data)
{
    TmClasses *classes = g_new0(TmClasses, 1);
    g_auto(TmPairs) pairs = {};

    classes->sites = sites;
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

static gpointer build(TmTrace *trace, guint kind)
{
    const TmTable *table = trace->tables[kind];

    return number_sites(table->site.data, &tm_calls_get(trace)->node_of_site[kind], origin_of,
                        table);
}

const TmClasses *tm_classes_get(TmTrace *trace, TmTableKind table)
{
    static const TmDerivation derivation = {build, (GDestroyNotify)tm_classes_free,
                                            .uses_names = TRUE};

    return tm_trace_derive(trace, &derivation, table);
}

TmClasses *tm_classes_split(const TmClasses *classes, TmSiteFunc value, gconstpointer data)
{
    TmClasses *split = number_sites(classes->sites, &classes->of_site, value, data);

    if (tm_classes_count(split) == tm_classes_count(classes))
        g_clear_pointer(&split, tm_classes_free);
    return split;
}

void tm_classes_free(TmClasses *classes)
{
    tm_vector_clear(&classes->of_site);
    tm_vector_clear(&classes->of_row);
    tm_vector_clear(&classes->firsts);
    g_free(classes);
}
