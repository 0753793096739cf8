#include "analysis/graph.h"

TmGraph *tm_graph_new(TmRange range, guint n_pixels)
{
    TmGraph *graph = g_atomic_rc_box_new0(TmGraph);

    graph->range = range;
    graph->n_pixels = n_pixels;
    graph->total = g_new0(TmPixel, n_pixels);
    return graph;
}

void tm_graph_follow_plan(TmGraph *graph, const TmGraph *plan)
{
    for (gsize i = 0; i < plan->series.len; i++) {
        TmSeries series = plan->series.data[i];
        series.name = g_strdup(series.name);
        series.pixels = g_new0(TmPixel, graph->n_pixels);
        tm_vector_push(&graph->series, series);
    }
    for (gsize i = 0; i < plan->legend.len; i++) {
        TmLegendLine line = plan->legend.data[i];
        line.name = g_strdup(line.name);
        tm_vector_push(&graph->legend, line);
    }
}

static void clear_graph(gpointer data)
{
    TmGraph *graph = data;

    for (gsize i = 0; i < graph->series.len; i++) {
        g_free(graph->series.data[i].name);
        g_free(graph->series.data[i].pixels);
    }
    for (gsize i = 0; i < graph->legend.len; i++)
        g_free(graph->legend.data[i].name);
    tm_vector_clear(&graph->series);
    tm_vector_clear(&graph->legend);
    tm_vector_clear(&graph->selected_singles);
    g_free(graph->selection);
    g_free(graph->total);
}

TmGraph *tm_graph_ref(TmGraph *graph)
{
    return g_atomic_rc_box_acquire(graph);
}

void tm_graph_unref(TmGraph *graph)
{
    g_atomic_rc_box_release_full(graph, clear_graph);
}

/* The total over all processes, at each moment that it may have changed. */
typedef struct {
    TmPacked times;
    TmValues totals;
} ResidentSteps;

static gpointer build_resident_steps(TmTrace *trace, guint unused)
{
    ResidentSteps *steps = g_new0(ResidentSteps, 1);
    g_auto(TmValues) of_process = {};
    gint64 total = 0;

    tm_vector_resize(&of_process, trace->processes.len);
    for (gsize i = 0; i < trace->resident_samples.len; i++) {
        const TmResidentSample *sample = &trace->resident_samples.data[i];
        gint64 bytes = CLAMP(sample->bytes, 0, G_MAXINT64 / (gint64)of_process.len);
        total += bytes - of_process.data[sample->process];
        of_process.data[sample->process] = bytes;
        tm_packed_push(&steps->times, sample->time);
        tm_vector_push(&steps->totals, total);
    }
    return steps;
}

static void free_resident_steps(gpointer data)
{
    ResidentSteps *steps = data;

    tm_packed_clear(&steps->times);
    tm_vector_clear(&steps->totals);
    g_free(steps);
}

TmGraph *tm_graph_of_resident_size(TmTrace *trace, TmRange range, guint n_pixels)
{
    static const TmDerivation derivation = {build_resident_steps, free_resident_steps};

    if (!trace->resident_samples.len)
        return NULL;

    const ResidentSteps *steps = tm_trace_derive(trace, &derivation, 0);
    TmGraph *graph = tm_graph_new(range, n_pixels);
    g_autofree TmTime *times = g_new(TmTime, n_pixels + 1);
    g_autofree guint32 *starts = g_new(guint32, n_pixels + 1);

    for (guint i = 0; i <= n_pixels; i++)
        times[i] = tm_pixel_time(range, i, MAX(n_pixels, 1));
    tm_packed_count_below(&steps->times, times, n_pixels + 1, starts);
    for (guint i = 0; i < n_pixels; i++) {
        gint64 level = starts[i] ? steps->totals.data[starts[i] - 1] : 0;
        TmPixel pixel = {level, level, level, level};
        for (guint32 next = starts[i]; next < starts[i + 1]; next++) {
            pixel.last = steps->totals.data[next];
            pixel.low = MIN(pixel.low, pixel.last);
            pixel.high = pixel.at_peak = MAX(pixel.high, pixel.last);
        }
        graph->total[i] = pixel;
        graph->peak = MAX(graph->peak, pixel.high);
    }
    return graph;
}
