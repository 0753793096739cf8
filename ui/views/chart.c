#include "views/chart.h"

#include <math.h>

#define TIME_TICK_SPACING 100
#define BYTE_TICK_SPACING 28
#define THICKEST_BAR 14
/* A resident size further above the graph than this would flatten it, and is only named. */
#define RESIDENT_HEADROOM 1.5

typedef struct {
    const TmChartScene *scene;
    cairo_t *cr;
    TmPalette palette;
    double left, top, width, height;
    double dot; /* a device pixel */
    double most_bytes;
} Plot;

/* A shape with one vertical span for each pixel column of a graph. */
typedef struct {
    double top;
    double bottom;
} Span;

graphene_rect_t tm_chart_plot_area(GtkWidget *widget)
{
    return GRAPHENE_RECT_INIT(
        TM_CHART_LEFT, TM_CHART_TOP,
        MAX(gtk_widget_get_width(widget) - TM_CHART_LEFT - TM_CHART_RIGHT, 1),
        MAX(gtk_widget_get_height(widget) - TM_CHART_TOP - TM_CHART_BOTTOM, 1));
}

static Plot new_plot(const TmChartScene *scene, cairo_t *cr)
{
    graphene_rect_t area = tm_chart_plot_area(scene->widget);

    return (Plot){scene,
                  cr,
                  tm_palette_of(scene->widget),
                  area.origin.x,
                  area.origin.y,
                  area.size.width,
                  area.size.height,
                  1.0 / gtk_widget_get_scale_factor(scene->widget)};
}

/* Boxes on whole pixels are crisp, and many times faster to fill than a stroked path. */
static double snap(const Plot *plot, double position)
{
    return round(position / plot->dot) * plot->dot;
}

static double x_at(const Plot *plot, double fraction)
{
    return snap(plot, plot->left + CLAMP(fraction, 0, 1) * plot->width);
}

static double x_of(const Plot *plot, TmTime time)
{
    return x_at(plot, tm_range_fraction(plot->scene->range, time));
}

static double y_of(const Plot *plot, gint64 bytes)
{
    return snap(plot, plot->top + plot->height * (1 - MIN((double)bytes / plot->most_bytes, 1)));
}

static void fill(const Plot *plot, GdkRGBA colour, double alpha)
{
    colour = tm_fade(colour, alpha);
    gdk_cairo_set_source_rgba(plot->cr, &colour);
    cairo_fill(plot->cr);
}

/* The anchors are the fractions of the text's size that lie left of `x` and above `y`. */
static double show_text(const Plot *plot, const char *text, double x, double y, double x_anchor,
                        double y_anchor)
{
    PangoLayout *layout = tm_text(plot->scene->widget, text, TM_TEXT_PLAIN, 300);
    GdkRGBA colour = tm_fade(plot->palette.text, 0.7);
    int width = tm_layout_width(layout);

    x = MIN(x - width * x_anchor, gtk_widget_get_width(plot->scene->widget) - width - 2);
    gdk_cairo_set_source_rgba(plot->cr, &colour);
    cairo_move_to(plot->cr, round(x), round(y - tm_layout_height(layout) * y_anchor));
    pango_cairo_show_layout(plot->cr, layout);
    cairo_new_path(plot->cr);
    return width;
}

/* The least of 1, 2, 5, 10, 20… that is at least `least`. */
static double round_step(double least)
{
    double power = pow(10, floor(log10(MAX(least, 1))));

    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static void paint_time_axis(const Plot *plot)
{
    TmRange range = plot->scene->range;
    double ticks = MAX(plot->width / TIME_TICK_SPACING, 1);
    TmTime step = (TmTime)round_step((double)tm_range_width(range) / ticks);
    g_autoptr(GString) text = g_string_new(NULL);

    for (TmTime time = (range.from + step - 1) / step * step; time < range.to; time += step) {
        double x = x_of(plot, time);

        cairo_rectangle(plot->cr, x, plot->top, plot->dot, plot->height + 3);
        fill(plot, plot->palette.text, 0.07);
        tm_append_time(g_string_truncate(text, 0), time);
        show_text(plot, text->str, x, plot->top + plot->height + 3, 0.5, 0);
    }
    cairo_rectangle(plot->cr, plot->left, plot->top + plot->height, plot->width, 1);
    fill(plot, plot->palette.text, 0.3);
}

static void paint_byte_axis(const Plot *plot)
{
    double least = plot->most_bytes / MAX(plot->height / BYTE_TICK_SPACING, 2.5);
    double unit = pow(1024, floor(log2(MAX(least, 1)) / 10));
    double units = round_step(least / unit);
    /* Whole numbers of the next unit follow 512, but not 500. */
    double step = unit * (units >= 1000 ? 1024 : units >= 500 ? 512 : units >= 200 ? 256 : units);
    g_autoptr(GString) text = g_string_new(NULL);

    for (int i = 0; i * step <= MIN(plot->most_bytes, 0x1p62); i++) {
        double y = y_of(plot, (gint64)(i * step));

        cairo_rectangle(plot->cr, plot->left, y, plot->width, plot->dot);
        fill(plot, plot->palette.text, 0.07);
        tm_append_bytes(g_string_truncate(text, 0), (gint64)(i * step));
        show_text(plot, text->str, plot->left - 7, y, 1, 0.5);
    }
}

static void fill_spans(const Plot *plot, const TmGraph *graph, const Span *spans, GdkRGBA colour,
                       double alpha)
{
    double start = tm_range_fraction(plot->scene->range, graph->range.from);
    double pitch =
        (tm_range_fraction(plot->scene->range, graph->range.to) - start) / graph->n_pixels;

    for (guint first = 0, end; first < graph->n_pixels; first = end) {
        Span span = spans[first];

        for (end = first + 1; end < graph->n_pixels; end++)
            if (spans[end].top != span.top || spans[end].bottom != span.bottom)
                break;
        double x = x_at(plot, start + first * pitch), width = x_at(plot, start + end * pitch) - x;
        if (width > 0 && span.bottom > span.top)
            cairo_rectangle(plot->cr, x, span.top, width, span.bottom - span.top);
    }
    fill(plot, colour, alpha);
}

/* The line covers all that a pixel column saw, from its lowest value to its highest. */
static void paint_line(const Plot *plot, const TmGraph *graph, const TmPixel *pixels,
                       GdkRGBA colour, double area_alpha, double thickness)
{
    g_autofree Span *spans = g_new(Span, graph->n_pixels);

    for (guint i = 0; i < graph->n_pixels; i++)
        spans[i] = (Span){y_of(plot, pixels[i].high), y_of(plot, 0)};
    if (area_alpha > 0)
        fill_spans(plot, graph, spans, colour, area_alpha);
    for (guint i = 0; i < graph->n_pixels; i++) {
        gint64 before = pixels[i ? i - 1 : 0].last;
        gint64 high = MAX(pixels[i].high, before), low = MIN(pixels[i].low, before);
        spans[i] = high ? (Span){y_of(plot, high) - thickness + 1, y_of(plot, low) + 1} : (Span){};
    }
    fill_spans(plot, graph, spans, colour, 1);
}

static void paint_stacked(const Plot *plot, const TmGraph *graph, double strength)
{
    g_autofree gint64 *sums = g_new0(gint64, graph->n_pixels);
    g_autofree Span *areas = g_new(Span, graph->n_pixels);
    g_autofree Span *edges = g_new(Span, graph->n_pixels);

    for (gsize s = 0; s < graph->series.len; s++) {
        const TmSeries *series = &graph->series.data[s];
        GdkRGBA colour = plot->palette.series[series->colour];

        for (guint i = 0; i < graph->n_pixels; i++) {
            double bottom = y_of(plot, sums[i]);
            sums[i] += series->pixels[i].at_peak;
            areas[i] = (Span){y_of(plot, sums[i]), bottom};
        }
        /* The edge runs down the sides too, so that a spike of one pixel is in full colour. */
        for (guint i = 0; i < graph->n_pixels; i++) {
            double beside =
                MAX(areas[i ? i - 1 : 0].top, areas[MIN(i + 1, graph->n_pixels - 1)].top);
            edges[i] = (Span){areas[i].top, MIN(MAX(beside, areas[i].top + 1), areas[i].bottom)};
        }
        fill_spans(plot, graph, areas, colour, 0.55 * strength);
        fill_spans(plot, graph, edges, colour, strength);
    }
}

static gint64 highest(const TmGraph *graph, const TmPixel *pixels)
{
    gint64 most = 0;

    for (guint i = 0; pixels && i < graph->n_pixels; i++)
        most = MAX(most, pixels[i].high);
    return most;
}

static void add_bar(const Plot *plot, const TmBar *bar, double y, double height)
{
    if (bar->end < plot->scene->range.from || bar->start >= plot->scene->range.to)
        return;
    double x = x_of(plot, bar->start);
    cairo_rectangle(plot->cr, x, y, MAX(x_of(plot, bar->end) - x, 1), height);
}

static void paint_selection(const Plot *plot, const TmGraph *graph)
{
    gsize n_singles = MIN(graph->selected_singles.len, TM_MAX_BARS);
    g_autofree Span *spans = g_new0(Span, graph->n_pixels);

    for (gsize i = 0; i < n_singles; i++)
        add_bar(plot, &graph->selected_singles.data[i], plot->top, plot->height);
    fill(plot, plot->palette.selection, 0.15);
    for (guint i = 0; i < graph->n_pixels; i++) {
        TmTime from = tm_pixel_time(graph->range, i, graph->n_pixels);
        TmTime to = tm_pixel_time(graph->range, i + 1, graph->n_pixels);
        gint64 bytes = graph->selection ? graph->selection[i].high : 0, base = 0;

        for (const TmBar *bar = graph->selected_singles.data;
             bar && bar < graph->selected_singles.data + n_singles; bar++)
            bytes += bar->start < to && bar->end >= from ? bar->size : 0;
        for (guint s = 0; s < plot->scene->series_below_selection; s++)
            base += graph->series.data[s].pixels[i].at_peak;
        /* It stays under the total, whose peak in this column may come at another moment. */
        base = MAX(MIN(base, graph->total[i].high - bytes), 0);
        if (bytes)
            spans[i] =
                (Span){MIN(y_of(plot, base + bytes), y_of(plot, base) - 2), y_of(plot, base)};
    }
    fill_spans(plot, graph, spans, plot->palette.selection, 0.85);
}

static void paint_outstanding(Plot *plot, const TmGraph *graph)
{
    const TmChartScene *scene = plot->scene;
    const TmGraph *resident = scene->with_resident_size ? scene->results->resident_size : NULL;
    gint64 most = highest(graph, graph->selection);
    double strength = graph->selection || graph->selected_singles.len ? 0.55 : 1;

    if (scene->style == TM_CHART_STACKED)
        most = MAX(most, highest(graph, graph->total));
    for (gsize s = 0; s < graph->series.len; s++)
        most = MAX(most, highest(graph, graph->series.data[s].pixels));
    gint64 most_resident = resident ? highest(resident, resident->total) : 0;
    gboolean resident_fits = (double)most_resident <= RESIDENT_HEADROOM * (double)most;
    plot->most_bytes = 1.06 * (double)MAX(MAX(most, resident_fits ? most_resident : 0), 1);

    paint_byte_axis(plot);
    if (scene->style == TM_CHART_STACKED)
        paint_stacked(plot, graph, strength);
    for (gsize s = graph->series.len; scene->style == TM_CHART_LINES && s-- > 0;) {
        const TmSeries *series = &graph->series.data[s];
        paint_line(plot, graph, series->pixels,
                   tm_fade(plot->palette.series[series->colour], strength), 0.12, 2);
    }
    if (strength < 1)
        paint_selection(plot, graph);
    if (resident && resident_fits) {
        paint_line(plot, resident, resident->total, tm_fade(plot->palette.text, 0.5), 0, 1);
    } else if (resident) {
        g_autoptr(GString) text = g_string_new("↑ Resident size, up to ");
        tm_append_bytes(text, most_resident);
        PangoLayout *note = tm_text(scene->widget, text->str, TM_TEXT_PLAIN, 300);
        double right = plot->left + plot->width;
        cairo_rectangle(plot->cr, right + 1, 0, -tm_layout_width(note) - 8,
                        tm_layout_height(note) + 1);
        fill(plot, plot->palette.background, 0.85);
        show_text(plot, text->str, right - 3, 0, 1, 0);
    }
}

static double bar_pitch(const Plot *plot, const GArray *bars)
{
    return MIN(plot->height / MAX(bars->len, 1), THICKEST_BAR);
}

static void paint_lifetimes(const Plot *plot, const GArray *bars)
{
    double pitch = bar_pitch(plot, bars);
    g_autoptr(GString) text = g_string_new(NULL);

    for (int selected = 0; selected <= 1; selected++) {
        for (guint i = 0; i < bars->len; i++) {
            const TmBar *bar = &g_array_index(bars, TmBar, i);

            if (!bar->selected != !selected)
                continue;
            add_bar(plot, bar, snap(plot, plot->top + i * pitch),
                    MAX(snap(plot, pitch * 0.75), plot->dot));
            fill(plot, selected ? plot->palette.selection : plot->palette.series[bar->colour], 1);
        }
    }
    tm_append_count(text, bars->len);
    show_text(plot, text->str, plot->left - 7, plot->top + plot->height / 2, 1, 1);
    show_text(plot, bars->len == TM_MAX_BARS ? "largest" : "in all", plot->left - 7,
              plot->top + plot->height / 2, 1, 0);
}

const TmBar *tm_chart_bar_at(const TmChartScene *scene, double y)
{
    Plot plot = new_plot(scene, NULL);
    const GArray *bars = scene->results->bars;
    double index = bars ? (y - plot.top) / bar_pitch(&plot, bars) : -1;

    return bars && index >= 0 && index < bars->len ? &g_array_index(bars, TmBar, (guint)index)
                                                   : NULL;
}

static void paint_marks(const Plot *plot)
{
    const TmTrace *trace = plot->scene->trace;
    double last_line = -1, labelled_to = 0;

    for (gsize i = 0; i < trace->marks.len; i++) {
        const TmMark *mark = &trace->marks.data[i];
        double x = x_of(plot, mark->time);

        if (mark->time < plot->scene->range.from || mark->time >= plot->scene->range.to ||
            x < last_line + 3)
            continue;
        for (int y = 0; y < plot->height; y += 6)
            cairo_rectangle(plot->cr, x, plot->top + y, 1, 3);
        fill(plot, plot->palette.text, 0.45);
        if (x >= labelled_to)
            labelled_to =
                x + 12 +
                show_text(plot, tm_trace_text(trace, mark->name), x + 4, plot->top, 0, 0.2);
        last_line = x;
    }
}

void tm_chart_paint(const TmChartScene *scene, cairo_t *cr)
{
    Plot plot = new_plot(scene, cr);

    paint_time_axis(&plot);
    if (scene->style == TM_CHART_LIFETIMES && scene->results->bars)
        paint_lifetimes(&plot, scene->results->bars);
    else if (scene->style != TM_CHART_LIFETIMES && scene->results->graph)
        paint_outstanding(&plot, scene->results->graph);
    paint_marks(&plot);
}

void tm_chart_paint_key(const TmChartScene *scene, cairo_t *cr, double y)
{
    Plot plot = new_plot(scene, cr);
    const TmGraph *graph = scene->results->graph;
    double x = plot.left;

    for (gsize s = 0; graph && s < graph->series.len; s++) {
        cairo_rectangle(cr, x, y - 5, 10, 10);
        fill(&plot, plot.palette.series[graph->series.data[s].colour], 1);
        x += 30 + show_text(&plot, graph->series.data[s].name, x + 15, y, 0, 0.5);
    }
}

void tm_chart_paint_silhouette(cairo_t *cr, const TmGraph *graph, int width, int height)
{
    double most = (double)MAX(highest(graph, graph->total), 1);

    for (int x = 0; x < width; x++) {
        guint first = x * graph->n_pixels / width, end = (x + 1) * graph->n_pixels / width;
        gint64 high = graph->total[first].high;

        for (guint i = first; i < end; i++)
            high = MAX(high, graph->total[i].high);
        double tall = ceil((double)high / most * (height - 3));
        cairo_rectangle(cr, x, height - tall, 1, tall);
    }
    cairo_fill(cr);
}
