#include "findings/blame.h"

#include <stdlib.h>
#include <string.h>

#include "base/int-map.h"
#include "base/sort.h"
#include "findings/wrappers.h"

/* Blame looks at this many stacks, spread evenly by weight, however many there are. */
#define MAX_WITNESSES 192

typedef enum {
    UNSEEN,
    ORDINARY,
    WRAPPER,
    ENTRY
} Role;

typedef struct {
    guint32 callers[TM_MANY_CALLERS];
    Role role;

    /* During one tm_blame(). */
    guint32 last_witness; /* its index + 1 */
    double share;
    double height; /* above the innermost frame, weighted like `share` */
} Frame;

typedef struct {
    guint32 node;
    guint32 at; /* a node on the way there from the root, or TM_NONE once it is dismissed */
    double share;
} Witness;

typedef TM_VECTOR(Witness) Witnesses;

struct _TmBlame {
    const TmCalls *calls;
    const TmTree *tree;
    Frame *frames;
    GHashTable *nodes_of_frame; /* of GArray, filled as needed */
    TM_VECTOR(TmPair) covered;  /* runs of nodes, ascending */
};

TmBlame *tm_blame_new(const TmCalls *calls)
{
    TmBlame *blame = g_new0(TmBlame, 1);
    const TmTree *tree = calls->tree;

    *blame = (TmBlame){calls, tree, g_new0(Frame, calls->frames.len),
                       g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
    for (guint32 node = 1; node < tm_tree_n_nodes(tree); node++) {
        guint32 frame = tree->label.data[node];
        guint32 *callers = blame->frames[frame].callers;
        if (callers[TM_MANY_CALLERS - 1])
            continue;

        guint32 caller = tree->label.data[tree->parent.data[node]];
        while (*callers && *callers != caller)
            callers++;
        if (caller != frame)
            *callers = caller;
    }
    return blame;
}

void tm_blame_free(TmBlame *blame)
{
    g_free(blame->frames);
    g_hash_table_unref(blame->nodes_of_frame);
    tm_vector_clear(&blame->covered);
    g_free(blame);
}

static Role role_of(TmBlame *blame, guint32 frame)
{
    if (blame->frames[frame].role == UNSEEN) {
        const TmFrame *parts = &blame->calls->frames.data[frame];
        const char *module = tm_strings_get(blame->calls->parts, parts->module);
        const char *function = tm_strings_get(blame->calls->parts, parts->function);
        blame->frames[frame].role = tm_frame_is_wrapper(module, function) ? WRAPPER
                                    : tm_frame_is_entry(function)         ? ENTRY
                                                                          : ORDINARY;
    }
    return blame->frames[frame].role;
}

guint32 tm_blame_skip_wrappers(TmBlame *blame, guint32 node)
{
    while (node && role_of(blame, blame->tree->label.data[node]) == WRAPPER)
        node = blame->tree->parent.data[node];
    return node;
}

guint tm_blame_n_callers(const TmBlame *blame, guint32 frame)
{
    guint n = 0;

    while (n < TM_MANY_CALLERS && blame->frames[frame].callers[n])
        n++;
    return n;
}

void tm_blame_pin(TmBlame *blame, guint32 frame)
{
    blame->frames[frame] = (Frame){.role = ORDINARY};
}

/* Whether `frame`, which is `climb` frames above the allocating one, serves several callers, so
 * that `caller` would be the better one to name. */
static gboolean is_shared(TmBlame *blame, guint32 frame, guint32 caller, guint climb)
{
    return climb < TM_MAX_CLIMB && caller && caller != frame &&
           role_of(blame, caller) == ORDINARY && tm_blame_n_callers(blame, frame) >= 2 + climb;
}

/* Returns what the weights come to, as a share of the positive ones. */
static double choose_witnesses(TmWeights *weights, Witnesses *witnesses)
{
    g_auto(TmIntMap) first_of_node = {};
    gsize n_positive = 0;
    double total = 0;
    double net = 0;
    double passed = 0.5;

    for (guint32 i = 0; i < weights->len; i++) {
        TmWeight *weight = &weights->data[i];
        guint32 first = tm_int_map_get(&first_of_node, weight->node);
        if (first == TM_NONE) {
            tm_int_map_put(&first_of_node, weight->node, i);
        } else {
            weights->data[first].bytes += weight->bytes;
            weight->bytes = 0;
        }
    }
    for (gsize i = 0; i < weights->len; i++) {
        n_positive += weights->data[i].bytes > 0;
        net += (double)weights->data[i].bytes;
        total += (double)MAX(weights->data[i].bytes, 0);
    }
    for (gsize i = 0; i < weights->len; i++) {
        if (weights->data[i].bytes <= 0)
            continue;

        double share = (double)weights->data[i].bytes / total;
        if (n_positive > MAX_WITNESSES) {
            passed += share * MAX_WITNESSES;
            share = (double)(int)passed / MAX_WITNESSES;
            passed -= (int)passed;
        }
        if (share > 0)
            tm_vector_push(witnesses, (Witness){weights->data[i].node, TM_NONE, share});
    }
    return total > 0 ? net / total : 1;
}

/* The frame nearest to the allocations that enough of them pass through, or 0. */
static guint32 deepest_common_frame(TmBlame *blame, const Witnesses *witnesses, double share)
{
    g_auto(TmIds) seen = {};
    guint32 best = 0;
    double best_height = G_MAXDOUBLE;

    for (guint32 i = 0; i < witnesses->len; i++) {
        const Witness *witness = &witnesses->data[i];
        guint32 height = 0;
        for (guint32 node = witness->node; node; node = blame->tree->parent.data[node], height++) {
            Frame *frame = &blame->frames[blame->tree->label.data[node]];
            if (!frame->last_witness)
                tm_vector_push(&seen, blame->tree->label.data[node]);
            if (frame->last_witness != i + 1) {
                frame->last_witness = i + 1;
                frame->share += witness->share;
                frame->height += witness->share * height;
            }
        }
    }
    for (gsize i = 0; i < seen.len; i++) {
        Frame *frame = &blame->frames[seen.data[i]];
        if (frame->share >= share && frame->height / frame->share < best_height &&
            role_of(blame, seen.data[i]) != WRAPPER) {
            best = seen.data[i];
            best_height = frame->height / frame->share;
        }
        frame->last_witness = 0;
        frame->share = frame->height = 0;
    }
    return best;
}

/* Where a witness would go next; TM_NONE if its stack ends. */
typedef guint32 (*Move)(TmBlame *blame, const Witness *witness);

static guint32 to_caller(TmBlame *blame, const Witness *witness)
{
    return tm_blame_skip_wrappers(blame, blame->tree->parent.data[witness->at]);
}

static guint32 to_callee(TmBlame *blame, const Witness *witness)
{
    guint32 node = witness->node;

    if (node == witness->at)
        return TM_NONE;
    while (blame->tree->parent.data[node] != witness->at)
        node = blame->tree->parent.data[node];
    return node;
}

static guint32 frame_after(TmBlame *blame, const Witness *witness, Move move)
{
    guint32 node = move(blame, witness);

    return node == TM_NONE ? TM_NONE : blame->tree->label.data[node];
}

/* The frame that most witnesses would move to; returns the share of them that agree. */
static double vote(TmBlame *blame, const Witnesses *witnesses, Move move, guint32 *frame)
{
    double lead = 0;
    double agreeing = 0;
    double total = 0;

    /* A weighted majority vote: the first round finds the only possible winner. */
    for (guint round = 0; round < 2; round++) {
        for (const Witness *witness = witnesses->data; witness < witnesses->data + witnesses->len;
             witness++) {
            if (witness->at == TM_NONE)
                continue;

            guint32 choice = frame_after(blame, witness, move);
            if (round == 1) {
                total += witness->share;
                agreeing += choice == *frame ? witness->share : 0;
            } else if ((lead += choice == *frame ? witness->share : -witness->share) < 0) {
                *frame = choice;
                lead = -lead;
            }
        }
    }
    return total > 0 ? agreeing / total : 0;
}

/* Those that do not come to `frame` are dismissed. */
static void follow(TmBlame *blame, Witnesses *witnesses, Move move, guint32 frame)
{
    for (gsize i = 0; i < witnesses->len; i++) {
        Witness *witness = &witnesses->data[i];
        if (witness->at != TM_NONE)
            witness->at =
                frame_after(blame, witness, move) == frame ? move(blame, witness) : TM_NONE;
    }
}

/* Puts each witness at its innermost call of `frame`; returns the share that allocate there. */
static double gather_at(TmBlame *blame, Witnesses *witnesses, guint32 frame)
{
    double allocating = 0;

    for (gsize i = 0; i < witnesses->len; i++) {
        Witness *witness = &witnesses->data[i];
        guint32 node = witness->node;
        while (node && blame->tree->label.data[node] != frame)
            node = blame->tree->parent.data[node];
        witness->at = node ? node : TM_NONE;
        if (node && node == tm_blame_skip_wrappers(blame, witness->node))
            allocating += witness->share;
    }
    return allocating;
}

static TmCause question(TmBlame *blame, Witnesses *witnesses, double share)
{
    guint32 frame = deepest_common_frame(blame, witnesses, share);
    guint32 shared = 0;
    guint32 next = 0;

    if (!frame)
        return (TmCause){};

    gboolean is_focused = gather_at(blame, witnesses, frame) >= share;
    for (guint climb = 0; is_focused && vote(blame, witnesses, to_caller, &next) >= 0.9 &&
                          is_shared(blame, frame, next, climb);
         climb++) {
        follow(blame, witnesses, to_caller, next);
        shared = frame;
        frame = next;
    }

    /* All the noise lies under main, so there a majority has to do. */
    double agreement = role_of(blame, frame) == ENTRY ? TM_EXPLAINS : 0.999;
    TmCause cause = {{frame}, 1, .is_focused = is_focused};
    while (!cause.ends && cause.n_frames < TM_MAX_CAUSE_FRAMES &&
           vote(blame, witnesses, to_callee, &next) >= agreement) {
        follow(blame, witnesses, to_callee, next);
        cause.ends = next == TM_NONE;
        cause.shared = next == shared ? cause.n_frames : cause.shared;
        if (!cause.ends)
            cause.frames[cause.n_frames++] = next;
    }
    return cause;
}

TmCause tm_blame(TmBlame *blame, TmWeights *weights, double share)
{
    Witnesses witnesses = {};
    double net = choose_witnesses(weights, &witnesses);

    /* Noise adds as much as it takes away, and need not be explained. */
    TmCause cause = question(blame, &witnesses, share * MAX(net, 0.7));
    tm_vector_clear(weights);
    tm_vector_clear(&witnesses);
    return cause;
}

static const GArray *nodes_of_frame(TmBlame *blame, guint32 frame)
{
    GArray *nodes = g_hash_table_lookup(blame->nodes_of_frame, GUINT_TO_POINTER(frame));
    const guint32 *labels = blame->tree->label.data;

    if (!nodes) {
        nodes = g_array_new(FALSE, FALSE, sizeof(guint32));
        for (guint32 node = 0, n_nodes = tm_tree_n_nodes(blame->tree); node < n_nodes; node++)
            if (G_UNLIKELY(labels[node] == frame))
                g_array_append_val(nodes, node);
        g_hash_table_insert(blame->nodes_of_frame, GUINT_TO_POINTER(frame), nodes);
    }
    return nodes;
}

static guint32 child_named(const TmTree *tree, guint32 node, guint32 frame)
{
    for (guint32 child = node + 1; child < tree->end.data[node]; child = tree->end.data[child])
        if (tree->label.data[child] == frame)
            return child;
    return TM_NONE;
}

static int compare_runs(const void *a, const void *b)
{
    return TM_COMPARE(((const TmPair *)a)->first, ((const TmPair *)b)->first);
}

void tm_blame_select(TmBlame *blame, const TmCause *cause)
{
    const GArray *starts = nodes_of_frame(blame, tm_cause_frame(cause));
    gsize n_outermost = 0;

    blame->covered.len = 0;
    for (guint i = 0; i < starts->len; i++) {
        guint32 node = g_array_index(starts, guint32, i);
        for (guint depth = 1; depth < cause->n_frames && node != TM_NONE; depth++)
            node = child_named(blame->tree, node, cause->frames[depth]);
        if (node != TM_NONE)
            tm_vector_push(&blame->covered,
                           (TmPair){node, cause->ends ? node + 1 : blame->tree->end.data[node]});
    }

    /* In a recursion, runs lie inside each other. */
    TmPair *runs = blame->covered.data;
    if (blame->covered.len > 1 && cause->n_frames > 1)
        qsort(runs, blame->covered.len, sizeof *runs, compare_runs);
    for (gsize i = 0; i < blame->covered.len; i++)
        if (!n_outermost || runs[i].first >= runs[n_outermost - 1].second)
            runs[n_outermost++] = runs[i];
    blame->covered.len = n_outermost;
}

gboolean tm_blame_covers(const TmBlame *blame, guint32 node)
{
    const TmPair *run = blame->covered.data;

    for (gsize n = blame->covered.len; n > 1; n -= n / 2)
        run += run[n / 2].first <= node ? n / 2 : 0;
    return blame->covered.len && run->first <= node && node < run->second;
}

guint32 tm_blame_allocating_frame(TmBlame *blame, const TmCause *cause)
{
    for (guint i = cause->n_frames; i-- > 0;)
        if (role_of(blame, cause->frames[i]) != WRAPPER)
            return cause->frames[i];
    return 0;
}

void tm_cause_widen(TmCause *cause, const TmCause *other)
{
    guint n = 0;

    while (n < cause->n_frames && n < other->n_frames && cause->frames[n] == other->frames[n])
        n++;
    cause->ends = cause->ends && other->ends && n == cause->n_frames && n == other->n_frames;
    cause->n_frames = n;
    cause->shared = cause->shared < n ? cause->shared : 0;
}

void tm_cause_descend(TmCause *cause)
{
    cause->n_frames -= cause->shared;
    memmove(cause->frames, cause->frames + cause->shared, cause->n_frames * sizeof *cause->frames);
    cause->shared = 0;
}

TmFilter *tm_cause_filter(const TmCause *cause, const TmCalls *calls)
{
    g_autoptr(GString) run = g_string_new("");

    if (!cause->n_frames)
        return NULL;
    for (guint i = 0; i < cause->n_frames; i++)
        g_string_append_printf(run, "%s;", tm_strings_get(calls->labels, cause->frames[i]));
    return tm_filter_term(TM_COLUMN_STACK, cause->ends ? TM_ENDS_WITH : TM_CONTAINS, run->str,
                          TM_CASE_EXACT, NULL);
}
