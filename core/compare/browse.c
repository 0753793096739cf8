#include "compare/browse.h"

#include "base/sort.h"

typedef struct {
    const TmCompared *nodes;
    TmComparisonOrder order;
} Sorting;

static gint64 rank_of(const TmCompared *node, TmFigure figure)
{
    gint64 value = tm_figure_value(node, figure);

    return tm_figure_is_difference(figure) ? ABS(value) : value;
}

/* The line that shows last comes first. Equals keep the order of their nodes. */
static int compare_pending(gconstpointer a, gconstpointer b, gpointer data)
{
    const Sorting *sorting = data;
    const TmCompared *left = &sorting->nodes[*(const guint32 *)a],
                     *right = &sorting->nodes[*(const guint32 *)b];
    TmFigure figure = sorting->order.figure;
    int sign = figure == TM_N_FIGURES ? g_ascii_strcasecmp(right->name, left->name)
                                      : TM_COMPARE(rank_of(left, figure), rank_of(right, figure));

    return sorting->order.reverse ? -sign : sign;
}

static void push_children(Sorting *sorting, const TmCompared *node, TmIds *pending)
{
    for (guint32 i = node->n_children; i-- > 0;)
        tm_vector_push(pending, node->first_child + i);
    if (node->n_children > 1)
        g_qsort_with_data(pending->data + pending->len - node->n_children, (int)node->n_children,
                          sizeof *pending->data, compare_pending, sorting);
}

void tm_comparison_flatten(const TmComparison *comparison, const TmIdSet *expanded,
                           TmComparisonOrder order, TmIds *nodes)
{
    Sorting sorting = {comparison->nodes.data, order};
    g_auto(TmIds) pending = {};

    for (push_children(&sorting, sorting.nodes, &pending); pending.len;) {
        guint32 node = pending.data[--pending.len];
        tm_vector_push(nodes, node);
        if (!expanded || tm_id_set_has(expanded, sorting.nodes[node].id))
            push_children(&sorting, &sorting.nodes[node], &pending);
    }
}

guint32 tm_comparison_find(const TmComparison *comparison, TmLineId id)
{
    guint32 node = id ? comparison->nodes.len - 1 : 0;

    while (node && comparison->nodes.data[node].id != id)
        node--;
    return node;
}

guint32 tm_comparison_main_culprit(const TmComparison *comparison)
{
    const TmCompared *nodes = comparison->nodes.data;
    gint64 largest = 0;
    guint32 node = 0;

    for (; nodes[node].n_children; node = nodes[node].first_child) {
        gint64 change = ABS(tm_compared_difference(&nodes[nodes[node].first_child]).bytes);
        if (node && change <= largest / 2)
            break;
        largest = MAX(largest, change);
    }
    return node;
}

guint32 tm_comparison_descend(const TmComparison *comparison, guint32 node, TmIdSet *expanded)
{
    const TmCompared *nodes = comparison->nodes.data;

    for (; nodes[node].n_children; node = nodes[node].first_child)
        if (node)
            tm_id_set_put(expanded, nodes[node].id, TRUE);
    return node;
}

/* Children come after their parent, so one pass from the end sums them. */
static double *weigh_nodes(const TmComparison *comparison)
{
    double *weights = g_new0(double, comparison->nodes.len);

    for (gsize i = comparison->nodes.len; i-- > 1;) {
        const TmCompared *node = &comparison->nodes.data[i];
        if (!node->n_children)
            weights[i] = (double)MAX(ABS(node->baseline.bytes), ABS(node->value.bytes));
        weights[node->parent] += weights[i];
    }
    return weights;
}

typedef struct {
    const TmComparison *comparison;
    TmFlame *flame;
    TmIds node_of_box;
} Layout;

static void add_box(Layout *layout, guint32 index, guint32 parent_box, double start, double width)
{
    const TmCompared *node = &layout->comparison->nodes.data[index];
    TmFlameBox box = {
        .id = node->id,
        .name = g_strdup(node->name),
        .key = node->key,
        .parent = parent_box,
        .depth = node->depth,
        .start = start,
        .width = width,
        .value = node->value.bytes,
        .count = node->value.count,
        .change = tm_compared_difference(node).bytes,
    };

    tm_vector_push(&layout->flame->boxes, box);
    tm_vector_push(&layout->node_of_box, index);
    layout->flame->depth = MAX(layout->flame->depth, node->depth + 1);
}

static void add_child_boxes(Layout *layout, guint32 index, guint32 box, const double *weights,
                            double scale, double min_width)
{
    const TmCompared *node = &layout->comparison->nodes.data[index];
    double start = box == TM_NONE ? 0 : layout->flame->boxes.data[box].start;

    for (guint32 child = node->first_child; child < node->first_child + node->n_children; child++) {
        const TmCompared *candidate = &layout->comparison->nodes.data[child];
        double width = weights[child] * scale;
        gboolean is_gap =
            candidate->is_self && !candidate->n_children && node->key == candidate->key;
        if (width > 0 && width >= min_width && !is_gap)
            add_box(layout, child, box, start, width);
        start += width;
    }
}

TmFlame *tm_comparison_flame(const TmComparison *comparison, TmLineId focus, double min_width)
{
    const TmCompared *nodes = comparison->nodes.data;
    g_autofree double *weights = weigh_nodes(comparison);
    Layout layout = {comparison, tm_flame_new()};
    g_auto(TmIds) above = {};
    guint32 top = tm_comparison_find(comparison, focus);

    for (guint32 node = top; node; node = nodes[node].parent)
        tm_vector_push(&above, node);
    for (guint32 box = 0; box < above.len; box++)
        add_box(&layout, above.data[above.len - 1 - box], box ? box - 1 : TM_NONE, 0, 1);

    double scale = weights[top] > 0 ? 1 / weights[top] : 0;
    add_child_boxes(&layout, top, top ? above.len - 1 : TM_NONE, weights, scale, min_width);
    for (guint32 box = above.len; box < layout.node_of_box.len; box++)
        add_child_boxes(&layout, layout.node_of_box.data[box], box, weights, scale, min_width);
    layout.flame->total = nodes->value.bytes;
    tm_vector_clear(&layout.node_of_box);
    return layout.flame;
}
