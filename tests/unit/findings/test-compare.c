/* Comparisons of random traces, held against sums taken straight from their blocks. */
#include <math.h>

#include "compare/browse.h"
#include "compare/compare.h"
#include "sketch.h"

#define LIFE 1000
#define CHILD_EXIT 700
#define N_BLOCKS 60

static const char *const stacks[] = {"", "a", "a;b", "a;b;c", "a;c", "b", "b;a;b", "a;b;d"};

typedef struct {
    guint32 process;
    const char *stack;
    gint64 size;
    TmTime from;
    TmTime to;
} Block;

typedef struct {
    Block blocks[N_BLOCKS];
    TmSide side;
} Run;

/* Events get distinct times, so that the peak is a time too. */
static void make_run(Run *run, GRand *random, guint salt)
{
    Sketch *sketch = sketch_new(LIFE * 1000, 1, salt);
    int n_stacks = g_rand_int_range(random, 1, G_N_ELEMENTS(stacks) + 1);

    sketch_process(sketch, "parent", 0, TM_TIME_NEVER);
    sketch_process(sketch, "child", 0, CHILD_EXIT * 1000);
    for (int i = 0; i < N_BLOCKS; i++) {
        Block *block = &run->blocks[i];
        *block = (Block){g_rand_boolean(random), stacks[g_rand_int_range(random, 0, n_stacks)],
                         g_rand_int_range(random, 1, 1000),
                         g_rand_int_range(random, 0, CHILD_EXIT) * 1000 + i + 1};
        block->to = block->from + g_rand_int_range(random, 0, LIFE) * 1000 + 500;
        sketch_block(
            sketch,
            sketch_site(sketch, (SketchSite){TM_TABLE_HEAP, block->process, .stack = block->stack}),
            block->size, block->from, block->to);
    }
    run->side.trace = sketch_finish(sketch);
    run->side.range.from = g_rand_int_range(random, 0, LIFE) * 1000;
    run->side.range.to = run->side.range.from + g_rand_int_range(random, 0, 4) * 250 * 1000;
}

static TmTime end_of(const Block *block, gboolean exit_frees)
{
    if (block->process && block->to > CHILD_EXIT * 1000)
        return exit_frees ? CHILD_EXIT * 1000 : TM_TIME_NEVER;
    return block->to > LIFE * 1000 ? TM_TIME_NEVER : block->to;
}

static gboolean is_live(const Block *block, TmTime time, gboolean exit_frees)
{
    return block->from < time && time <= end_of(block, exit_frees);
}

static gint64 level_at(const Run *run, TmTime time)
{
    gint64 level = 0;

    for (int i = 0; i < N_BLOCKS; i++)
        level += is_live(&run->blocks[i], time, TRUE) ? run->blocks[i].size : 0;
    return level;
}

static TmTime peak_time(const Run *run)
{
    TmRange range = run->side.range;
    TmTime peak = range.from;

    for (int i = 0; i < N_BLOCKS; i++) {
        TmTime time = run->blocks[i].from + 1;
        gint64 above = level_at(run, time) - level_at(run, peak);
        if (time > range.from && time <= range.to && (above > 0 || (!above && time < peak)))
            peak = time;
    }
    return peak;
}

static TmAmount expected(const Run *run, TmMeasure measure, const char *process, const char *stack)
{
    TmRange range = run->side.range;
    TmTime peak = peak_time(run);
    TmAmount amount = {};

    for (const Block *block = run->blocks; block < run->blocks + N_BLOCKS; block++) {
        int times = range.from == range.to || measure == TM_MEASURE_PEAK
                        ? is_live(block, peak, TRUE)
                    : measure == TM_MEASURE_ALLOCATED
                        ? range.from <= block->from && block->from < range.to
                        : is_live(block, range.to, FALSE) - is_live(block, range.from, FALSE);
        if (!stack || (g_str_equal(block->stack, stack) &&
                       g_str_equal(process, block->process ? "child" : "parent"))) {
            amount.count += times;
            amount.bytes += times * block->size;
        }
    }
    return amount;
}

static void assert_amount(TmAmount actual, TmAmount wanted)
{
    g_assert_cmpint(actual.count, ==, wanted.count);
    g_assert_cmpint(actual.bytes, ==, wanted.bytes);
}

static void check_deepest(const TmComparison *comparison, guint32 index, const Run runs[2],
                          TmMeasure measure)
{
    const TmCompared *nodes = comparison->nodes.data;
    g_autoptr(GString) stack = g_string_new("");
    const char *process = "";

    for (guint32 node = index; node; node = nodes[node].parent) {
        if (nodes[node].key == TM_COLUMN_PROCESS_NAME)
            process = nodes[node].text;
        else if (!nodes[node].is_self)
            g_string_prepend(g_string_prepend(stack, stack->len ? ";" : ""),
                             nodes[node].text + sizeof "app");
    }
    assert_amount(nodes[index].baseline, expected(&runs[0], measure, process, stack->str));
    assert_amount(nodes[index].value, expected(&runs[1], measure, process, stack->str));
}

static void check_tree(const TmComparison *comparison, const Run runs[2], TmMeasure measure)
{
    const TmCompared *nodes = comparison->nodes.data;
    g_auto(TmIdSet) ids = {};

    assert_amount(nodes->baseline, expected(&runs[0], measure, NULL, NULL));
    assert_amount(nodes->value, expected(&runs[1], measure, NULL, NULL));
    for (guint32 i = 0; i < comparison->nodes.len; i++) {
        const TmCompared *children = nodes + nodes[i].first_child;
        gint64 sum = 0;
        g_assert_cmpuint(tm_int_map_put(&ids, nodes[i].id, i), ==, TM_NONE);
        for (guint32 j = 0; j < nodes[i].n_children; j++) {
            sum += children[j].value.bytes + children[j].baseline.bytes;
            g_assert_cmpint(ABS(tm_compared_difference(&children[j]).bytes), <=,
                            ABS(tm_compared_difference(&children[j ? j - 1 : 0]).bytes));
        }
        if (nodes[i].n_children)
            g_assert_cmpint(sum, ==, nodes[i].value.bytes + nodes[i].baseline.bytes);
        else if (i)
            check_deepest(comparison, i, runs, measure);
    }
}

static void check_browsing(const TmComparison *comparison)
{
    const TmCompared *nodes = comparison->nodes.data;
    g_auto(TmIdSet) expanded = {};
    TmComparisonOrder by_change = {TM_FIGURE_SIZE_DIFFERENCE};
    g_auto(TmIds) all = {};
    g_auto(TmIds) lines = {};
    guint32 deepest = tm_comparison_descend(comparison, 0, &expanded);

    tm_comparison_flatten(comparison, NULL, by_change, &all);
    g_assert_cmpuint(all.len, ==, comparison->nodes.len - 1);
    tm_comparison_flatten(comparison, &expanded, by_change, &lines);
    g_assert_true(!deepest || lines.data[nodes[deepest].depth] == deepest);

    for (int focused = 0; focused < 2 && deepest; focused++) {
        g_autoptr(TmFlame) flame =
            tm_comparison_flame(comparison, focused ? nodes[nodes[deepest].parent].id : 0, 0);
        double top_width = 0;
        for (const TmFlameBox *box = flame->boxes.data; box < flame->boxes.data + flame->boxes.len;
             box++) {
            const TmFlameBox *parent =
                box->depth ? &flame->boxes.data[box->parent] : &(TmFlameBox){.width = 1};
            const TmCompared *node = nodes;
            while (node->id != box->id)
                node++;
            g_assert_cmpint(box->change, ==, node->value.bytes - node->baseline.bytes);
            g_assert_cmpfloat(box->start, >=, parent->start);
            g_assert_cmpfloat(box->start + box->width, <=, parent->start + parent->width + 1e-9);
            top_width += box->depth ? 0 : box->width;
        }
        g_assert_true(!flame->boxes.len || fabs(top_width - 1) < 1e-9);
    }
}

static void test_against_blocks(void)
{
    for (guint32 seed = 0; seed < 240; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_auto(TmView) view = {};
        TmMeasure measure = seed % 3;
        Run runs[2];

        make_run(&runs[0], random, 0);
        make_run(&runs[1], random, 7);
        tm_view_init(&view, TM_TABLE_HEAP);
        view.keys = seed % 2 ? tm_comparison_default_keys(view.table, runs[0].side.trace,
                                                          runs[1].side.trace)
                             : (TmColumns){2, {TM_COLUMN_STACK, TM_COLUMN_PROCESS_NAME}};

        g_autoptr(TmComparison) comparison =
            tm_comparison_new(runs[0].side, runs[1].side, &view, measure, NULL, NULL);
        check_tree(comparison, runs, measure);
        check_browsing(comparison);
        tm_trace_unref(runs[0].side.trace);
        tm_trace_unref(runs[1].side.trace);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/compare/against-blocks", test_against_blocks);
    return g_test_run();
}
