#include "analysis/graph/legend.h"

#include "analysis/pivot/lines.h"
#include "analysis/pivot/private.h"
#include "base/sort.h"

/* Lighter groups are drawn as part of "Other", but not listed. */
#define MAX_LISTED_CHILDREN 200

/* A group whose children are not drawn apart. */
typedef struct {
    TmLine line;
    guint32 legend_line; /* TM_NONE if it is not listed */
    double weight;
} Leaf;

typedef struct {
    TmPivot *pivot;
    const TmQuery *query;
    TmGraph *graph;
    TM_VECTOR(Leaf) leaves;
} Legend;

/* Orders as the weight does, heaviest first: the bits of a positive double sort like it. */
static gint64 lightness(double weight)
{
    union {
        double weight;
        gint64 bits;
    } both = {MAX(weight, 0)};

    return -both.bits;
}

static gboolean is_custom_heap(const TmPivot *pivot, const TmLine *line)
{
    guint32 slot = line->group.first;

    while (line->key == TM_COLUMN_HANDLE && slot < line->group.last &&
           tm_pivot_slot_lane(pivot, slot).nested)
        slot++;
    return slot == line->group.last;
}

/* Stacks stay one series, so that colours hold still while one drills, unless they come first. */
static gboolean opens_in_legend(const TmPivot *pivot, const TmLine *line)
{
    const TmColumns *keys = &pivot->view.keys;
    guint next = line->group.level + 1;

    if (tm_pivot_is_deepest(pivot, &line->group) || line->depth + 1 >= TM_N_COLUMNS)
        return FALSE;
    return next == 0 || tm_pivot_group_is_frame(pivot, &line->group) ||
           keys->items[next] != pivot->key_tree.column;
}

/* Neighbours among the children that are not listed become one leaf. */
static void add_unlisted(Legend *legend, const TmLines *children, const TmIds *order)
{
    enum {
        EMPTY,
        UNLISTED,
        LISTED
    };
    g_auto(TmBytes) states = {};
    gboolean goes_on = FALSE;

    tm_vector_resize(&states, children->len);
    for (gsize i = 0; i < order->len; i++)
        states.data[order->data[i]] = i < MAX_LISTED_CHILDREN ? LISTED : UNLISTED;
    for (gsize i = 0; i < children->len; i++) {
        const TmLine *child = &children->data[i];
        if (states.data[i] == EMPTY)
            continue;

        gboolean is_drawn =
            states.data[i] == UNLISTED && !tm_id_set_has(&legend->query->disabled, child->id);
        if (is_drawn && goes_on)
            legend->leaves.data[legend->leaves.len - 1].line.group.last = child->group.last;
        else if (is_drawn)
            tm_vector_push(&legend->leaves, (Leaf){*child, TM_NONE});
        goes_on = is_drawn;
    }
}

static void add_line(Legend *legend, TmLine line, double weight, gboolean enabled);

static void add_children(Legend *legend, TmLine line, double weight, gboolean enabled)
{
    g_auto(TmLines) children = {};
    g_auto(TmIds) order = {};
    g_auto(TmValues) ranks = {};

    tm_lines_children(legend->pivot, line, TM_NONE, &children);

    gboolean by_kind = children.len && tm_column_info(children.data[0].key)->depends == TM_BY_KIND;
    gboolean shares_weight = by_kind || children.len == 1;
    for (guint32 i = 0; i < children.len; i++) {
        const TmLine *child = &children.data[i];
        TmWeight own = shares_weight ? (TmWeight){0, 1} : tm_weigh(legend->pivot, &child->group);
        if (own.n_with_rows && !is_custom_heap(legend->pivot, child))
            tm_vector_push(&order, i);
        /* Stacked in this order, what stays lies below what comes and goes. */
        tm_vector_push(&ranks, shares_weight ? -child->group.kinds : lightness(own.area));
    }
    tm_sort_ids(&order, ranks.data);
    for (guint32 i = 0; i < MIN(order.len, MAX_LISTED_CHILDREN); i++) {
        TmLine child = children.data[order.data[i]];
        add_line(legend, child, shares_weight ? weight : tm_weigh(legend->pivot, &child.group).area,
                 enabled);
    }
    if (enabled && order.len > MAX_LISTED_CHILDREN)
        add_unlisted(legend, &children, &order);
}

static char *line_name(const TmPivot *pivot, const TmLine *line)
{
    GString *name = g_string_new(line->key ? "" : "Total");

    tm_pivot_append_name(pivot, &line->group, TM_STYLE_PEOPLE, name);
    return g_string_free(name, FALSE);
}

static void add_line(Legend *legend, TmLine line, double weight, gboolean enabled)
{
    gboolean expandable = opens_in_legend(legend->pivot, &line);
    gboolean expanded = expandable && tm_id_set_has(&legend->query->expanded, line.id);

    enabled &= !tm_id_set_has(&legend->query->disabled, line.id);
    tm_vector_push(&legend->graph->legend,
                   (TmLegendLine){line.id, line_name(legend->pivot, &line),
                                  line.key ? line.depth : 0, expandable, expanded, enabled, -1});
    if (expanded)
        add_children(legend, line, weight, enabled);
    else if (enabled)
        tm_vector_push(&legend->leaves, (Leaf){line, legend->graph->legend.len - 1, weight});
}

/* The first series of each impacting type gets the same colour in every graph. */
static guint preferred_colour(const TmLine *line)
{
    if (tm_column_info(line->key)->depends != TM_BY_KIND ||
        line->group.kinds & (1 << TM_AIFO | 1 << TM_AOFI))
        return 0;
    return line->group.kinds & 1 << TM_AIFI ? 1 : 2;
}

static void choose_colours(TmGraph *graph, const guint *preferred, TmIntMap *colours)
{
    guint taken = 0;

    for (gsize i = 0; i < graph->series.len; i++) {
        TmSeries *series = &graph->series.data[i];
        series->colour = tm_int_map_get(colours, series->id);
        taken |= series->colour == TM_NONE ? 0 : 1U << series->colour;
    }
    tm_int_map_clear(colours);
    for (gsize i = 0; i < graph->series.len; i++) {
        TmSeries *series = &graph->series.data[i];
        if (series->colour == TM_NONE)
            series->colour =
                taken >> preferred[i] & 1 ? (guint)__builtin_ctz(~taken) : preferred[i];
        taken |= 1U << series->colour;
        tm_int_map_put(colours, series->id, series->colour);
    }
}

/* Marks the heaviest listed leaves. */
static void choose_leaves(const Legend *legend, TmBytes *chosen)
{
    g_auto(TmIds) order = {};
    g_auto(TmValues) ranks = {};

    tm_vector_resize(chosen, legend->leaves.len);
    for (guint32 i = 0; i < legend->leaves.len; i++) {
        tm_vector_push(&ranks, lightness(legend->leaves.data[i].weight));
        if (legend->leaves.data[i].legend_line != TM_NONE)
            tm_vector_push(&order, i);
    }
    tm_sort_ids(&order, ranks.data);
    for (gsize i = 0; i < MIN(order.len, TM_MAX_SERIES); i++)
        chosen->data[order.data[i]] = TRUE;
}

void tm_legend_build(TmPivot *pivot, const TmQuery *query, TmIntMap *colours, TmGraph *graph,
                     TmShares *shares)
{
    Legend legend = {pivot, query, graph};
    g_auto(TmBytes) chosen = {};
    guint preferred[TM_MAX_SERIES] = {};

    if (pivot->view.keys.len)
        add_children(&legend, tm_lines_root(pivot), 0, TRUE);
    else
        add_line(&legend, tm_lines_root(pivot), 0, TRUE);
    choose_leaves(&legend, &chosen);

    for (gsize i = 0; i < legend.leaves.len; i++) {
        Leaf *leaf = &legend.leaves.data[i];
        guint series = chosen.data[i] ? graph->series.len : TM_MAX_SERIES;
        leaf->line.group.with_nested = FALSE;
        tm_vector_push(shares, (TmShare){leaf->line.group, series});
        if (leaf->legend_line != TM_NONE)
            graph->legend.data[leaf->legend_line].series = (int)series;
        if (chosen.data[i]) {
            preferred[series] = preferred_colour(&leaf->line);
            tm_vector_push(&graph->series,
                           (TmSeries){leaf->line.id, line_name(pivot, &leaf->line)});
        }
    }
    choose_colours(graph, preferred, colours);

    if (legend.leaves.len > graph->series.len) {
        for (gsize i = 0; i < shares->len; i++)
            shares->data[i].series = MIN(shares->data[i].series, graph->series.len);
        tm_vector_push(&graph->series, (TmSeries){0, g_strdup("Other"), TM_MAX_SERIES});
    }
    tm_vector_clear(&legend.leaves);
}
