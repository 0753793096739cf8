/* A query's graph, and its allocations as bars. */
#include "analysis/explorer/private.h"
#include "analysis/graph/blocks.h"
#include "analysis/graph/legend.h"
#include "base/sort.h"

static void plan_series(TmExplorer *explorer, const TmQuery *query)
{
    TmShares shares = {};

    g_clear_pointer(&explorer->plan, tm_graph_unref);
    explorer->plan = tm_graph_new(query->range, 0);
    tm_legend_build(explorer->pivot, query, &explorer->colours, explorer->plan, &shares);
    tm_plot_update(&explorer->series_plot, explorer->pivot, &shares, explorer->plan->series.len);
    tm_vector_clear(&shares);
}

static void plan_selection(TmExplorer *explorer, const TmQuery *query)
{
    g_auto(TmLines) lines = {};
    g_auto(TmIds) selected = {};
    TmShares shares = {};

    explorer->selected_rows.len = 0;
    if (query->selected.count) {
        tm_lines_in_sight(explorer->pivot, &query->expanded, &lines);
        tm_lines_selected(&lines, &query->selected, &selected);
        tm_lines_singles(explorer->pivot, &lines, &query->selected, &explorer->selected_rows);
    }
    for (gsize i = 0; i < selected.len; i++)
        tm_vector_push(&shares, (TmShare){lines.data[selected.data[i]].group});
    if (shares.len)
        tm_plot_update(&explorer->selection_plot, explorer->pivot, &shares, 1);
    else
        g_clear_pointer(&explorer->selection_plot, tm_plot_free);
    tm_vector_clear(&shares);
}

/* A zoom keeps the plan, which takes long to make among millions of groups. */
static gboolean update_plan(TmExplorer *explorer, const TmQuery *query, GCancellable *cancellable,
                            GError **error)
{
    TmQuery *planned = &explorer->planned;

    if (!tm_explorer_pivot(explorer, query, cancellable, error))
        return FALSE;

    gboolean same_lines = explorer->plan && tm_id_set_equal(&planned->expanded, &query->expanded);
    gboolean same_series = same_lines && tm_id_set_equal(&planned->disabled, &query->disabled);
    gboolean same_selection = same_lines && tm_id_set_equal(&planned->selected, &query->selected);
    if (!same_series)
        plan_series(explorer, query);
    if (!same_selection)
        plan_selection(explorer, query);
    if (!same_series || !same_selection) {
        tm_query_clear(planned);
        tm_query_copy(planned, query);
    }
    return TRUE;
}

static TmBar bar_of(const TmExplorer *explorer, guint32 row, gboolean selected)
{
    const TmTable *table = explorer->pivot->table;
    int series = tm_plot_series_of(explorer->series_plot, row);

    return (TmBar){
        .start = tm_table_alloc_time(table, row),
        .end = tm_table_free_time(table, row),
        .size = tm_table_size(table, row),
        .row = row,
        .colour = series < 0 ? TM_MAX_SERIES : explorer->plan->series.data[series].colour,
        .selected = selected,
    };
}

TmGraph *tm_explorer_graph(TmExplorer *explorer, const TmQuery *query, guint n_pixels,
                           GCancellable *cancellable, GError **error)
{
    if (!update_plan(explorer, query, cancellable, error))
        return NULL;

    g_autoptr(TmGraph) graph = tm_graph_new(query->range, n_pixels);
    TmPixel *pixels[TM_MAX_SERIES + 2];
    tm_graph_follow_plan(graph, explorer->plan);
    for (gsize i = 0; i < graph->series.len; i++)
        pixels[i] = graph->series.data[i].pixels;
    pixels[graph->series.len] = graph->total;
    if (!tm_plot_draw(explorer->series_plot, query->range, n_pixels, pixels, cancellable, error))
        return NULL;
    for (guint i = 0; i < n_pixels; i++)
        graph->peak = MAX(graph->peak, graph->total[i].high);

    for (gsize i = 0; i < explorer->selected_rows.len; i++)
        tm_vector_push(&graph->selected_singles,
                       bar_of(explorer, explorer->selected_rows.data[i], TRUE));
    if (explorer->selection_plot) {
        graph->selection = g_new0(TmPixel, n_pixels);
        if (!tm_plot_draw(explorer->selection_plot, query->range, n_pixels,
                          (TmPixel *[]){graph->selection, NULL}, cancellable, error))
            return NULL;
    }
    return g_steal_pointer(&graph);
}

/* Keeps the `limit` largest rows, in their order, and returns the size that another must exceed. */
static gint64 keep_largest(const TmTable *table, TmIds *rows, guint limit)
{
    g_auto(TmIds) order = {};
    g_auto(TmValues) smallness = {};
    gsize kept = 0;

    if (rows->len <= limit)
        return -1;
    for (gsize i = 0; i < rows->len; i++) {
        tm_vector_push(&order, i);
        tm_vector_push(&smallness, -tm_table_size(table, rows->data[i]));
    }
    tm_sort_ids(&order, smallness.data);
    for (gsize i = limit; i < order.len; i++)
        rows->data[order.data[i]] = TM_NONE;
    for (gsize i = 0; i < rows->len; i++)
        if (rows->data[i] != TM_NONE)
            rows->data[kept++] = rows->data[i];
    rows->len = kept;
    return limit ? -smallness.data[order.data[limit - 1]] : G_MAXINT64;
}

static void find_largest(const TmExplorer *explorer, guint limit, TmIds *rows)
{
    const TmPivot *pivot = explorer->pivot;
    const TmBlocks *blocks = tm_blocks_get(explorer->trace, pivot->view.table);
    gint64 too_small = -1;

    for (gsize block = 0; block < blocks->allocs_before.len; block++) {
        gboolean is_whole = block < blocks->levels[0].len;
        guint32 end =
            MIN(is_whole ? blocks->allocs_before.data[block + 1] : TM_NONE, pivot->span.to.allocs);
        if (is_whole && (blocks->levels[0].data[block].most_free < pivot->span.from.frees ||
                         blocks->levels[0].data[block].most_size <= MIN(too_small, TM_NONE - 1)))
            continue;
        for (guint32 row = blocks->allocs_before.data[block]; row < end; row++)
            if (tm_table_size(pivot->table, row) > too_small &&
                tm_plot_series_of(explorer->series_plot, row) >= 0)
                tm_vector_push(rows, row);
        if (rows->len > (gsize)limit * 2)
            too_small = keep_largest(pivot->table, rows, limit);
    }
    keep_largest(pivot->table, rows, limit);
}

GArray *tm_explorer_bars(TmExplorer *explorer, const TmQuery *query, guint limit,
                         GCancellable *cancellable, GError **error)
{
    if (!update_plan(explorer, query, cancellable, error))
        return NULL;

    GArray *bars = g_array_new(FALSE, FALSE, sizeof(TmBar));
    g_auto(TmIdSet) selected_rows = {};
    g_auto(TmIds) rows = {};

    for (gsize i = 0; i < explorer->selected_rows.len; i++)
        tm_id_set_put(&selected_rows, explorer->selected_rows.data[i], TRUE);
    find_largest(explorer, limit, &rows);
    for (gsize i = 0; i < rows.len; i++) {
        gboolean in_group = explorer->selection_plot &&
                            tm_plot_series_of(explorer->selection_plot, rows.data[i]) >= 0;
        TmBar bar =
            bar_of(explorer, rows.data[i], in_group || tm_id_set_has(&selected_rows, rows.data[i]));
        g_array_append_val(bars, bar);
    }
    return bars;
}
