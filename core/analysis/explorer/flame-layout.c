#include <math.h>

#include "analysis/explorer/private.h"
#include "analysis/pivot/order.h"

typedef struct {
    const TmPivot *pivot;
    TmColumn measure;
    double min_width;
    TmIdSet way_to_focus;
    TmFlame *flame;
    TmLines lines; /* by box */
} Layout;

static void find_way_to_focus(Layout *layout, const TmFlame *previous, const TmIdSet *expanded,
                              TmLineId focus)
{
    g_auto(TmLines) lines = {};

    for (guint32 at = previous ? tm_flame_find(previous, focus) : TM_NONE; at != TM_NONE;
         at = previous->boxes.data[at].parent)
        tm_id_set_put(&layout->way_to_focus, previous->boxes.data[at].id, TRUE);
    if (layout->way_to_focus.count)
        return;
    tm_lines_in_sight(layout->pivot, expanded, &lines);
    for (guint32 at = tm_lines_find(&lines, focus); at && at != TM_NONE; at = lines.data[at].parent)
        tm_id_set_put(&layout->way_to_focus, lines.data[at].id, TRUE);
}

static void add_box(Layout *layout, TmLine line, const TmTotals *totals, double start, double width)
{
    GString *name = g_string_new("");

    tm_pivot_append_name(layout->pivot, &line.group, TM_STYLE_PEOPLE, name);
    tm_vector_push(&layout->flame->boxes,
                   (TmFlameBox){line.id, g_string_free(name, FALSE), line.key, line.parent,
                                line.depth, start, width, tm_totals_value(totals, layout->measure),
                                totals->count});
    tm_vector_push(&layout->lines, line);
    layout->flame->depth = MAX(layout->flame->depth, line.depth + 1);
}

static void add_children(Layout *layout, TmLine line, guint32 parent, TmFlameBox box)
{
    g_auto(TmLines) children = {};
    g_autoptr(GArray) all_totals = g_array_new(FALSE, FALSE, sizeof(TmTotals));
    g_auto(TmIds) order = {};
    g_auto(TmValues) names = {};
    double sum = 0;

    tm_lines_children(layout->pivot, line, parent, &children);
    for (guint32 i = 0; i < children.len; i++) {
        /* A custom heap would be wider than the memory that it lies in allows for. */
        children.data[i].group.with_nested = FALSE;
        TmTotals totals = tm_pivot_totals(layout->pivot, &children.data[i].group);
        if (totals.count && tm_id_set_has(&layout->way_to_focus, children.data[i].id)) {
            add_box(layout, children.data[i], &totals, box.start, box.width);
            return;
        }
        g_array_append_val(all_totals, totals);
        tm_vector_push(&names, children.data[i].group.value);
        sum += fabs((double)tm_totals_value(&totals, layout->measure));
    }

    /* Growth and shrinkage cancel in a parent, so its children may add up to more than it. */
    double scale = sum > 0 ? box.width / MAX(sum, fabs((double)box.value)) : 0;
    const TmTotals *totals = (gconstpointer)all_totals->data;
    for (guint32 i = 0; i < children.len; i++) {
        double width = fabs((double)tm_totals_value(&totals[i], layout->measure)) * scale;
        gboolean is_own_share = children.data[i].group.is_self && children.data[i].tree_depth &&
                                tm_pivot_is_deepest(layout->pivot, &children.data[i].group);
        if (width > 0 && width >= layout->min_width && !is_own_share)
            tm_vector_push(&order, i);
    }
    /* By name, so that boxes keep their places while the range moves. */
    if (order.len)
        tm_order_by(&order, names.data, layout->pivot->cells, children.data[0].key, TRUE, TRUE);
    for (gsize i = 0; i < order.len; i++) {
        double width =
            fabs((double)tm_totals_value(&totals[order.data[i]], layout->measure)) * scale;
        add_box(layout, children.data[order.data[i]], &totals[order.data[i]], box.start, width);
        box.start += width;
    }
}

TmFlame *tm_explorer_flame(TmExplorer *explorer, const TmQuery *query, TmColumn measure,
                           TmLineId focus, double min_width, GCancellable *cancellable,
                           GError **error)
{
    const TmPivot *pivot = tm_explorer_pivot(explorer, query, cancellable, error);
    if (!pivot)
        return NULL;

    TmLine root = tm_lines_root(pivot);
    TmTotals totals = tm_pivot_totals(pivot, &root.group);
    TmFlame *flame = tm_flame_new();
    Layout layout = {pivot,
                     tm_totals_value(&totals, measure) == TM_NO_VALUE ? TM_COLUMN_SIZE : measure,
                     min_width, .flame = flame};

    if (focus)
        find_way_to_focus(&layout, explorer->flame, &query->expanded, focus);
    flame->total = tm_totals_value(&totals, layout.measure);
    add_children(&layout, root, TM_NONE, (TmFlameBox){.width = 1, .value = flame->total});
    for (guint32 i = 0; i < layout.lines.len; i++)
        add_children(&layout, layout.lines.data[i], i, flame->boxes.data[i]);

    tm_id_set_clear(&layout.way_to_focus);
    tm_lines_clear(&layout.lines);
    /* A focus that the range has emptied must be found again when the range moves back. */
    if (!focus || !explorer->flame || tm_flame_find(flame, focus) != TM_NONE) {
        g_clear_pointer(&explorer->flame, tm_flame_unref);
        explorer->flame = tm_flame_ref(flame);
    }
    return flame;
}
