/* Every pixel of every series against a replay of the events. */
#include <string.h>

#include "model.h"

/* Which rows lie under a line: a byte a row. Custom heaps count from `path`'s length on. */
static void mark_rows(const Model *model, char *const *paths, const gsize *counts_from,
                      const char *path, gsize counted_length, guint8 *marks)
{
    for (guint32 row = 0; row < model->rows.len; row++)
        marks[row] |=
            paths[row] && g_str_has_prefix(paths[row], path) && counts_from[row] <= counted_length;
}

static void check_pixels(const Model *model, const TmGraph *graph, const guint8 *marks,
                         const TmPixel *pixels)
{
    gint64 level = 0;
    gsize next = 0;

    for (guint pixel = 0; pixel <= graph->n_pixels; pixel++) {
        gint64 low = level;
        gint64 high = level;
        TmTime end =
            graph->range.from + (graph->range.to - graph->range.from) * pixel / graph->n_pixels;
        for (; next < model->events.len && model->events.data[next].time < end; next++) {
            const ModelEvent *event = &model->events.data[next];
            level +=
                marks[event->row] * model->rows.data[event->row].size * (event->is_free ? -1 : 1);
            low = MIN(low, level);
            high = MAX(high, level);
        }
        if (!pixel)
            continue;
        g_assert_cmpint(pixels[pixel - 1].low, ==, low);
        g_assert_cmpint(pixels[pixel - 1].high, ==, high);
        g_assert_cmpint(pixels[pixel - 1].last, ==, level);
    }
}

static void check_stacking(const TmGraph *graph)
{
    for (guint pixel = 0; pixel < graph->n_pixels; pixel++) {
        gint64 sum = 0;
        for (gsize i = 0; i < graph->series.len; i++) {
            const TmPixel *own = &graph->series.data[i].pixels[pixel];
            g_assert_true(own->low <= own->at_peak && own->at_peak <= own->high);
            sum += own->at_peak;
        }
        g_assert_cmpint(sum, ==, graph->total[pixel].high);
    }
}

static void check_bars(const Model *model, TmExplorer *explorer, const TmQuery *query,
                       const guint8 *drawn)
{
    g_autoptr(GArray) bars = tm_explorer_bars(explorer, query, 20, NULL, NULL);
    g_autofree guint8 *left = g_memdup2(drawn, model->rows.len);
    gint64 smallest = G_MAXINT64;

    for (guint i = 0; i < bars->len; i++) {
        const TmBar *bar = &g_array_index(bars, TmBar, i);
        g_assert_true(left[bar->row]);
        g_assert_cmpint(bar->end, ==, model->rows.data[bar->row].end);
        left[bar->row] = FALSE;
        smallest = MIN(smallest, bar->size);
    }
    for (guint32 row = 0; row < model->rows.len; row++)
        g_assert_true(!left[row] || (bars->len == 20 && model->rows.data[row].size <= smallest));
}

static void check_graph(const Model *model, TmExplorer *explorer, const TmQuery *query,
                        const TmOutline *outline)
{
    gsize n_rows = model->rows.len;
    g_autoptr(TmGraph) graph = tm_explorer_graph(
        explorer, query, 1 + model_below(model, model_below(model, 2) ? 4 : 200), NULL, NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree gsize *counts_from = g_new0(gsize, n_rows);
    g_autofree guint8 *drawn = g_malloc0(n_rows);
    g_autofree guint8 *selected = g_malloc0(n_rows);
    g_autofree guint8 *hidden = g_malloc0(n_rows);

    for (guint32 row = 0; row < n_rows; row++)
        g_ptr_array_add(paths, model_path(model, row, query, &counts_from[row]));
    for (guint32 i = 0; i < tm_outline_length(outline); i++) {
        g_autofree char *path = model_line_path(outline, i);
        if (tm_id_set_has(&query->selected, tm_outline_line(outline, i).id))
            mark_rows(model, (char **)paths->pdata, counts_from, path, strlen(path), selected);
        if (tm_id_set_has(&query->disabled, tm_outline_line(outline, i).id))
            mark_rows(model, (char **)paths->pdata, counts_from, path, 0, hidden);
    }
    mark_rows(model, (char **)paths->pdata, counts_from, "", 0, drawn);
    for (guint32 row = 0; row < n_rows; row++)
        drawn[row] &= !hidden[row];

    check_pixels(model, graph, drawn, graph->total);
    check_stacking(graph);
    check_bars(model, explorer, query, drawn);
    if (memchr(selected, TRUE, n_rows))
        check_pixels(model, graph, selected, graph->selection);
    for (gsize i = 0; i < graph->series.len && graph->series.data[i].id; i++) {
        guint32 line = tm_outline_find(outline, graph->series.data[i].id);
        g_autofree char *path = model_line_path(outline, line);
        g_autofree guint8 *own = g_malloc0(n_rows);
        if (line != TM_NONE)
            mark_rows(model, (char **)paths->pdata, counts_from, path, 0, own);
        check_pixels(model, graph, own, graph->series.data[i].pixels);
    }
}

/* Mostly among the first lines, which are the legend's. */
static void select_a_line(const Model *model, const TmOutline *outline, TmIdSet *set)
{
    guint32 length = tm_outline_length(outline);
    guint32 index = model_below(model, MAX(model_below(model, 3) ? MIN(length, 12) : length, 1));

    tm_id_set_clear(set);
    if (length)
        tm_id_set_put(set, tm_outline_line(outline, index).id, TRUE);
}

static void disable_a_top_line(const Model *model, const TmOutline *outline, TmIdSet *disabled)
{
    guint32 index = model_below(model, tm_outline_length(outline));

    while (tm_outline_line(outline, index).parent != TM_NONE)
        index = tm_outline_line(outline, index).parent;
    tm_id_set_clear(disabled);
    tm_id_set_put(disabled, tm_outline_line(outline, index).id, TRUE);
}

/* Through changes of range, filter, selection and what is drawn. */
static void check_graphs(const Model *model, TmQuery *query, guint n_steps)
{
    g_autoptr(TmExplorer) explorer = tm_explorer_new(model->trace);

    tm_columns_remove(&query->view.columns, TM_COLUMN_PEAK);
    for (guint i = 0; i < n_steps; i++) {
        g_autoptr(TmOutline) outline = model_open_all(model, explorer, query);
        check_graph(model, explorer, query, outline);
        if (!i || !model_below(model, 4))
            select_a_line(model, outline, &query->selected);
        if (tm_outline_length(outline) && !model_below(model, 4))
            disable_a_top_line(model, outline, &query->disabled);
        if (model_below(model, 4))
            query->range = model_next_range(model, query->range);
        if (i >= n_steps / 2)
            model_refilter(model, &query->view);
    }
}

static void check_random_graphs(guint32 seed, guint n_events)
{
    g_autoptr(Model) model = model_new(seed, n_events);
    g_auto(TmQuery) query = {.range = tm_trace_range(model->trace)};

    model_random_view(model, &query.view);
    check_graphs(model, &query, 7);
}

static void test_keys_by_rows(void)
{
    for (guint32 seed = 1500; seed < 1510; seed++) {
        g_autoptr(Model) model = model_new(seed, 40000);
        TmTime middle = model->trace->duration / 2;
        g_auto(TmQuery) query = {.range = {middle, middle + middle / 8}};

        model_view_by_rows(model, &query.view);
        check_graphs(model, &query, 4);
    }
}

static void test_small_traces(void)
{
    for (guint32 seed = 0; seed < 150; seed++)
        check_random_graphs(seed, 1 + seed * 20);
}

static void test_traces_with_pyramids(void)
{
    for (guint32 seed = 1000; seed < 1020; seed++)
        check_random_graphs(seed, 40000);
}

/* Series that do not depend on the range let a wide pixel use the largest blocks. */
static void test_largest_blocks(void)
{
    for (guint32 seed = 2000; seed < 2004; seed++) {
        g_autoptr(Model) model = model_new(seed, 400000);
        g_autoptr(TmExplorer) explorer = tm_explorer_new(model->trace);
        TmQuery query = {{TM_TABLE_HEAP, {1, {TM_COLUMN_PROCESS}}}, tm_trace_range(model->trace)};
        g_autoptr(TmGraph) graph = tm_explorer_graph(explorer, &query, 2, NULL, NULL);
        g_autofree guint8 *own = g_malloc(model->rows.len);

        check_stacking(graph);
        for (gsize i = 0; i < graph->series.len && graph->series.data[i].id; i++) {
            guint pid = g_ascii_strtoull(strchr(graph->series.data[i].name, '(') + 1, NULL, 10);
            for (guint32 row = 0; row < model->rows.len; row++)
                own[row] =
                    model->rows.data[row].process + 100 == pid && model->rows.data[row].heap != 2;
            check_pixels(model, graph, own, graph->series.data[i].pixels);
        }
    }
}

static void test_legend_leaves_out_what_a_filter_empties(void)
{
    guint n_left_out = 0;

    for (guint32 seed = 3000; seed < 3020; seed++) {
        g_autoptr(Model) model = model_new(seed, 100);
        g_autoptr(TmExplorer) explorer = tm_explorer_new(model->trace);
        g_auto(TmQuery) query = {{TM_TABLE_HEAP, {1, {TM_COLUMN_PROCESS}}},
                                 tm_trace_range(model->trace)};
        guint all = 0;
        guint kept = 0;

        for (const ModelRow *row = model->rows.data; row < model->rows.data + model->rows.len;
             row++) {
            all |= (guint)(row->heap != 2) << row->process;
            kept |= (guint)(row->heap != 2 && row->size == 0) << row->process;
        }
        query.view.filter = tm_filter_term(TM_COLUMN_SIZE, TM_EQUAL, "0", TM_CASE_EXACT, NULL);

        g_autoptr(TmGraph) graph = tm_explorer_graph(explorer, &query, 2, NULL, NULL);
        /* An only process is listed without being weighed. */
        g_assert_cmpuint(graph->legend.len, ==, __builtin_popcount(all & (all - 1) ? kept : all));
        n_left_out += __builtin_popcount(all) - graph->legend.len;
    }
    g_assert_cmpuint(n_left_out, >, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/graph/keys-by-rows", test_keys_by_rows);
    g_test_add_func("/graph/small-traces", test_small_traces);
    g_test_add_func("/graph/traces-with-pyramids", test_traces_with_pyramids);
    g_test_add_func("/graph/largest-blocks", test_largest_blocks);
    g_test_add_func("/graph/legend-leaves-out-what-a-filter-empties",
                    test_legend_leaves_out_what_a_filter_empties);
    return g_test_run();
}
