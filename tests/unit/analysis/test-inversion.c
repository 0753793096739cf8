/* The order of stacks read outward, against comparing them frame by frame. */
#include "analysis/pivot/inversion.h"
#include "store/trace-builder.h"

/* Few frames and long chains make for stacks that stay alike for many rounds. */
static TmTrace *random_trace(GRand *random)
{
    g_autoptr(TmTraceBuilder) builder = tm_trace_builder_new("test", "test");
    TmStacks *stacks = &builder->trace->stacks;
    gint32 n_frames = 1 << g_rand_int_range(random, 0, 8);
    gint32 one_branch_in = 1 << g_rand_int_range(random, 0, 8);
    guint32 node = TM_NO_STACK;

    for (gint32 left = g_rand_int_range(random, 0, 1 << g_rand_int_range(random, 1, 15)); left;
         left--) {
        if (!g_rand_int_range(random, 0, one_branch_in))
            node = g_rand_int_range(random, 0, (gint32)stacks->nodes.items.len);

        guint64 offset = g_rand_int_range(random, 0, 4) ? 0 : g_rand_int_range(random, 0, n_frames);
        node = tm_stacks_node(stacks, node, tm_stacks_location(stacks, TM_UNKNOWN_MODULE, offset));
    }
    return tm_trace_builder_finish(builder, NULL);
}

static gboolean comes_before(const TmTree *tree, guint32 a, guint32 b)
{
    while (a && tree->label.data[a] == tree->label.data[b]) {
        a = tree->parent.data[a];
        b = tree->parent.data[b];
    }
    return tree->label.data[a] < tree->label.data[b];
}

static void test_random_trees(void)
{
    for (guint32 seed = 0; seed < 100; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(TmTrace) trace = random_trace(random);
        const TmInversion *inversion = tm_inversion_get(trace);
        guint32 n_nodes = tm_tree_n_nodes(inversion->tree);
        g_autofree guint32 *by_rank = g_new0(guint32, n_nodes);

        g_test_message("seed %u", seed);
        for (guint32 node = 0; node < n_nodes; node++) {
            g_assert_cmpuint(inversion->ranks.data[node], <, n_nodes);
            by_rank[inversion->ranks.data[node]] = node;
        }
        for (guint32 rank = 1; rank < n_nodes; rank++)
            g_assert_true(comes_before(inversion->tree, by_rank[rank - 1], by_rank[rank]));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/inversion/random-trees", test_random_trees);
    return g_test_run();
}
