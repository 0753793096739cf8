#include "analysis/pivot/inversion.h"

#include <string.h>

#include "base/parallel.h"
#include "base/sort.h"

#define N_TASKS 64

/* Prefix doubling, as for a suffix array: each round tells nodes apart by twice as many frames. It
 * works only on the *ties*, the runs of nodes that are still alike. */
typedef struct {
    gsize n_nodes;
    guint32 *ranks;  /* by node: where its tie begins */
    TmIds ancestors; /* by node: the first frame not yet looked at; empty in the first round */

    /* In the order so far. */
    TmValues items; /* a node, and above it what this round sorts it by */
    TmBytes begins_tie;
    gsize parts[N_TASKS + 1];
    gboolean any_ties;
} Ranking;

/* Moves `first` to the next tie of several nodes before `limit`, and returns its end. */
static inline gsize next_tie(const Ranking *job, gsize *first, gsize limit)
{
    const guint8 *begins = job->begins_tie.data;
    const guint8 *second = memchr(&begins[*first], FALSE, limit - *first);

    *first = second ? (gsize)(second - begins) - 1 : limit;
    return second ? (gsize)((const guint8 *)memchr(second, TRUE, limit + 1 - (second - begins)) -
                            begins)
                  : limit;
}

static void sort_ties(guint task, gpointer data)
{
    const Ranking *job = data;
    const guint8 *begins = job->begins_tie.data;
    guint64 *items = (guint64 *)job->items.data;
    gsize first = job->parts[task];
    gsize limit = job->parts[task + 1];
    g_auto(TmValues) spare = {};

    /* Two loops that never wait, so that their cache misses overlap. One that is not tied reads
     * node 0. */
    for (gsize i = first; job->ancestors.len && i < limit; i++) {
        guint32 node = items[i];
        items[i] = (guint64)job->ancestors.data[node * !(begins[i] & begins[i + 1])] << 32 | node;
    }
    for (gsize i = first; job->ancestors.len && i < limit; i++)
        items[i] = (guint64)job->ranks[items[i] >> 32] << 32 | (guint32)items[i];
    for (gsize end; (end = next_tie(job, &first, limit)) > first; first = end)
        tm_sort_by_high_half(&items[first], end - first, &spare);
}

static void break_ties(guint task, gpointer data)
{
    Ranking *job = data;
    const guint64 *items = (const guint64 *)job->items.data;
    gsize first = job->parts[task];
    gboolean any = FALSE;

    for (gsize end; (end = next_tie(job, &first, job->parts[task + 1])) > first; first = end) {
        for (gsize i = first + 1, rank = first; i < end; i++) {
            gboolean differs = items[i] >> 32 != items[i - 1] >> 32;
            rank = differs ? i : rank;
            job->ranks[(guint32)items[i]] = rank;
            job->begins_tie.data[i] = differs;
            any |= !differs;
        }
    }
    if (any)
        g_atomic_int_set(&job->any_ties, TRUE);
}

static void refine(Ranking *job)
{
    for (guint task = 1; task <= N_TASKS; task++) {
        gsize at = MAX(job->parts[task - 1], tm_share(job->n_nodes, task, N_TASKS));
        job->parts[task] =
            (const guint8 *)memchr(&job->begins_tie.data[at], TRUE, job->n_nodes + 1 - at) -
            job->begins_tie.data;
    }
    job->any_ties = FALSE;
    tm_parallel(N_TASKS, sort_ties, job);
    tm_parallel(N_TASKS, break_ties, job);
}

static void rank_paths(const TmTree *tree, TmIds *ranks)
{
    gsize n_nodes = tm_tree_n_nodes(tree);

    tm_vector_resize(ranks, n_nodes);

    Ranking job = {n_nodes, ranks->data};
    tm_vector_resize(&job.items, n_nodes);
    tm_vector_resize(&job.begins_tie, n_nodes + 1);
    job.begins_tie.data[0] = job.begins_tie.data[n_nodes] = TRUE;
    for (gsize node = 0; node < n_nodes; node++)
        job.items.data[node] = (gint64)((guint64)tree->label.data[node] << 32 | node);
    refine(&job);

    tm_vector_resize(&job.ancestors, n_nodes);
    memcpy(job.ancestors.data, tree->parent.data, n_nodes * sizeof(guint32));
    while (job.any_ties) {
        refine(&job);
        for (gsize node = n_nodes; job.any_ties && node-- > 0;)
            job.ancestors.data[node] = job.ancestors.data[job.ancestors.data[node]];
    }
    tm_vector_clear(&job.ancestors);
    tm_vector_clear(&job.items);
    tm_vector_clear(&job.begins_tie);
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
