#include "analysis/pivot/inversion.h"

#include "base/sort.h"

/* Replaces ranks by those of (rank, the ancestor's rank), and returns how many differ. */
static gsize double_ranks(TmIds *ranks, gsize n_ranks, const TmIds *ancestors, TmIds *order)
{
    g_auto(TmValues) pairs = {};
    gsize n_distinct = 0;

    tm_vector_resize(&pairs, ranks->len);
    for (gsize node = 0; node < ranks->len; node++)
        pairs.data[node] =
            (gint64)(ranks->data[node] * n_ranks + ranks->data[ancestors->data[node]]);
    tm_sort_ids(order, pairs.data);
    for (gsize i = 0; i < order->len; i++) {
        n_distinct += !i || pairs.data[order->data[i]] != pairs.data[order->data[i - 1]];
        ranks->data[order->data[i]] = n_distinct - 1;
    }
    return n_distinct;
}

/* Prefix doubling, as for a suffix array: each round ranks twice as many frames. */
static void rank_paths(const TmTree *tree, TmIds *ranks)
{
    gsize n_nodes = tm_tree_n_nodes(tree);
    gsize n_ranks = tm_strings_count(tree->labels);
    g_auto(TmIds) ancestors = {};
    g_auto(TmIds) order = {};

    tm_vector_resize(ranks, n_nodes);
    tm_vector_resize(&ancestors, n_nodes);
    tm_vector_resize(&order, n_nodes);
    for (gsize node = 0; node < n_nodes; node++) {
        ranks->data[node] = tree->label.data[node];
        ancestors.data[node] = tree->parent.data[node];
        order.data[node] = node;
    }
    while ((n_ranks = double_ranks(ranks, n_ranks, &ancestors, &order)) < n_nodes)
        for (gsize node = n_nodes; node-- > 0;)
            ancestors.data[node] = ancestors.data[ancestors.data[node]];
}

static gpointer build(TmTrace *trace, guint unused)
{
    TmInversion *inversion = g_new0(TmInversion, 1);
    const TmTree *tree = inversion->tree = tm_calls_get(trace)->tree;

    rank_paths(tree, &inversion->ranks);
    tm_vector_resize(&inversion->depths, tm_tree_n_nodes(tree));
    tm_vector_resize(&inversion->leaps, tm_tree_n_nodes(tree));

    /* Two leaps of equal length in a row merge into one, as skew binary digits do. */
    guint32 *depths = inversion->depths.data;
    guint32 *leaps = inversion->leaps.data;
    for (guint32 node = 1; node < tm_tree_n_nodes(tree); node++) {
        guint32 parent = tree->parent.data[node];
        guint32 middle = leaps[parent];
        depths[node] = depths[parent] + 1;
        leaps[node] = depths[parent] - depths[middle] == depths[middle] - depths[leaps[middle]]
                          ? leaps[middle]
                          : parent;
    }
    return inversion;
}

static void free_inversion(gpointer data)
{
    TmInversion *inversion = data;

    tm_vector_clear(&inversion->ranks);
    tm_vector_clear(&inversion->depths);
    tm_vector_clear(&inversion->leaps);
    g_free(inversion);
}

const TmInversion *tm_inversion_get(TmTrace *trace)
{
    static const TmDerivation derivation = {build, free_inversion, .uses_names = TRUE};

    return tm_trace_derive(trace, &derivation, 0);
}

guint32 tm_inversion_label(const TmInversion *inversion, guint32 node, guint32 n_frames)
{
    const guint32 *depths = inversion->depths.data;
    guint32 depth = depths[node] - MIN(n_frames, depths[node]);

    while (depths[node] > depth) {
        guint32 leap = inversion->leaps.data[node];
        node = depths[leap] >= depth ? leap : inversion->tree->parent.data[node];
    }
    return inversion->tree->label.data[node];
}
