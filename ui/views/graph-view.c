#include "views/graph-view.h"

#include <math.h>

#include "menus.h"
#include "model/edits.h"
#include "widgets.h"

#define ZOOM_PER_NOTCH 1.3
#define PAN_PER_NOTCH 0.1
#define PIXELS_PER_NOTCH 25.0
#define DRAG_THRESHOLD 3

struct _TmGraphView {
    GtkWidget parent;
    TmAnalysis *analysis;
    TmTimeline *timeline;
    gboolean with_resident_size;

    /* The chart is kept as pixels, so that the pointer moves over it for free. */
    GskRenderNode *chart;
    TmGraph *drawn_graph;
    TmRange drawn_range;

    gboolean hovered;
    graphene_point_t pointer;
    gboolean dragging;
    gboolean panning;
    TmRange range_at_press;
    double pinch;
};

G_DEFINE_FINAL_TYPE(TmGraphView, tm_graph_view, GTK_TYPE_WIDGET)

static const TmTimes *times_of(TmGraphView *self)
{
    return tm_timeline_get(self->timeline);
}

static double fraction_at(TmGraphView *self, double x)
{
    graphene_rect_t plot = tm_chart_plot_area(GTK_WIDGET(self));

    return (x - plot.origin.x) / plot.size.width;
}

static double x_of(TmGraphView *self, TmTime time)
{
    graphene_rect_t plot = tm_chart_plot_area(GTK_WIDGET(self));
    double fraction = tm_range_fraction(times_of(self)->range, time);

    return round(plot.origin.x + CLAMP(fraction, 0, 1) * plot.size.width);
}

static guint series_of_cursor(TmAnalysis *analysis)
{
    const TmResults *results = &analysis->results;

    if (!results->graph || analysis->picture.chart != TM_CHART_STACKED)
        return 0;
    for (guint32 index = tm_analysis_cursor_index(analysis); index != TM_NONE;
         index = tm_outline_parent(results->outline, index))
        for (guint s = 0; s < results->graph->series.len; s++)
            if (results->graph->series.data[s].id == tm_outline_line(results->outline, index).id)
                return s;
    return 0;
}

TmChartScene tm_graph_view_get_scene(TmGraphView *self)
{
    TmAnalysis *analysis = self->analysis;

    return (TmChartScene){GTK_WIDGET(self),          analysis->trace,
                          &analysis->results,        analysis->picture.chart,
                          times_of(self)->range,     self->with_resident_size,
                          series_of_cursor(analysis)};
}

static void forget_chart(TmGraphView *self)
{
    g_clear_pointer(&self->chart, gsk_render_node_unref);
    g_clear_pointer(&self->drawn_graph, tm_graph_unref);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void follow_changes(TmGraphView *self)
{
    if (self->drawn_graph != self->analysis->results.graph ||
        !tm_range_equal(self->drawn_range, times_of(self)->range))
        forget_chart(self);
}

/* A texture would do, but GTK's software renderer converts it again for each frame. */
static void draw_chart(TmGraphView *self, const graphene_rect_t *bounds, const TmPalette *palette)
{
    int scale = gtk_widget_get_scale_factor(GTK_WIDGET(self));
    cairo_surface_t *pixels = cairo_image_surface_create(
        CAIRO_FORMAT_RGB24, (int)bounds->size.width * scale, (int)bounds->size.height * scale);
    TmChartScene scene = tm_graph_view_get_scene(self);

    cairo_surface_set_device_scale(pixels, scale, scale);
    cairo_t *cr = cairo_create(pixels);
    gdk_cairo_set_source_rgba(cr, &palette->background);
    cairo_paint(cr);
    tm_chart_paint(&scene, cr);
    cairo_destroy(cr);

    self->chart = gsk_cairo_node_new(bounds);
    cr = gsk_cairo_node_get_draw_context(self->chart);
    cairo_set_source_surface(cr, pixels, 0, 0);
    cairo_paint(cr);
    cairo_destroy(cr);
    cairo_surface_destroy(pixels);
    self->drawn_graph = scene.results->graph ? tm_graph_ref(scene.results->graph) : NULL;
    self->drawn_range = scene.range;
}

static void add_reading(GString *out, const GdkRGBA *colour, const char *name, gint64 bytes)
{
    g_autofree char *short_name = g_utf8_substring(name, 0, MIN(g_utf8_strlen(name, -1), 48));
    g_autofree char *escaped = g_markup_escape_text(short_name, -1);

    g_string_append_c(out, '\n');
    if (colour)
        g_string_append_printf(out, "<span color='#%02x%02x%02x'>●</span> ",
                               (int)(colour->red * 255), (int)(colour->green * 255),
                               (int)(colour->blue * 255));
    g_string_append_printf(out, "%s  <b>", escaped);
    tm_append_bytes(out, bytes);
    g_string_append(out, "</b>");
}

static void add_readings(TmGraphView *self, GString *out, TmTime time)
{
    const TmResults *results = &self->analysis->results;
    const TmGraph *graph = results->graph;
    TmPalette palette = tm_palette_of(self);
    double fraction = tm_range_fraction(graph->range, time);

    if (fraction < 0 || fraction >= 1)
        return;
    guint pixel = (guint)(fraction * graph->n_pixels);
    gboolean stacked = self->analysis->picture.chart == TM_CHART_STACKED;
    int line_height = tm_layout_height(tm_text(self, "X", TM_TEXT_PLAIN, 100));
    int room = gtk_widget_get_height(GTK_WIDGET(self)) / line_height - 2;
    gint64 bytes[TM_MAX_SERIES + 1] = {};

    for (gsize s = 0; s < graph->series.len; s++)
        bytes[s] = stacked ? graph->series.data[s].pixels[pixel].at_peak
                           : graph->series.data[s].pixels[pixel].high;
    /* Largest first, as many as fit. */
    for (int line = 0; line < room; line++) {
        gsize most = 0;

        for (gsize s = 0; s < graph->series.len; s++)
            most = bytes[s] > bytes[most] ? s : most;
        if (bytes[most] <= 0)
            break;
        add_reading(out, &palette.series[graph->series.data[most].colour],
                    graph->series.data[most].name, bytes[most]);
        bytes[most] = 0;
    }
    if (graph->selection)
        add_reading(out, &palette.selection, "Selected", graph->selection[pixel].high);
    add_reading(out, NULL, "Total", graph->total[pixel].high);
    if (results->resident_size && self->with_resident_size)
        add_reading(out, NULL, "Resident size", results->resident_size->total[pixel].high);
}

char *tm_graph_view_readout(TmGraphView *self)
{
    const TmTimes *times = times_of(self);
    TmChartScene scene = tm_graph_view_get_scene(self);
    double fraction = fraction_at(self, self->pointer.x);

    if (!self->hovered || self->dragging || fraction < 0 || fraction >= 1 || !scene.results->graph)
        return NULL;
    GString *out = g_string_new(NULL);
    const TmBar *bar = tm_chart_bar_at(&scene, self->pointer.y);
    if (bar) {
        tm_append_time(out, MAX(bar->start, 0));
        g_string_append(out, bar->end == TM_TIME_NEVER ? ", never freed" : " to ");
        if (bar->end != TM_TIME_NEVER)
            tm_append_time(out, bar->end);
        add_reading(out, NULL, "Size", bar->size);
    } else {
        TmTime time = tm_range_time_at(times->range, fraction);
        tm_append_time(out, time);
        add_readings(self, out, time);
    }
    return g_string_free(out, FALSE);
}

static void paint_readout(TmGraphView *self, GtkSnapshot *snapshot, const TmPalette *palette)
{
    GtkWidget *widget = GTK_WIDGET(self);
    g_autofree char *markup = tm_graph_view_readout(self);

    if (!markup)
        return;
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(widget, NULL);
    pango_layout_set_markup(layout, markup, -1);
    double width = tm_layout_width(layout) + 16, height = tm_layout_height(layout) + 10;
    double x = roundf(self->pointer.x) + 14;
    double y = MIN(TM_CHART_TOP, gtk_widget_get_height(widget) - height);
    if (x + width > gtk_widget_get_width(widget))
        x -= width + 28;
    tm_paint_rounded(snapshot, tm_fade(palette->card, 0.95), x, y, width, height, 7);
    tm_paint_frame(snapshot, tm_fade(palette->text, 0.2), GRAPHENE_RECT_INIT(x, y, width, height),
                   7, 1);
    tm_paint_layout(snapshot, layout, palette->text, x + 8, y + 5);
}

static void paint_band(TmGraphView *self, GtkSnapshot *snapshot, TmRange band, GdkRGBA colour,
                       const TmPalette *palette)
{
    graphene_rect_t plot = tm_chart_plot_area(GTK_WIDGET(self));
    TmRange range = times_of(self)->range;

    if (tm_range_is_empty(band) || band.to <= range.from || band.from >= range.to)
        return;
    double left = x_of(self, band.from), width = x_of(self, band.to) - left;
    tm_paint_box(snapshot, tm_fade(colour, 0.16), left, plot.origin.y, width, plot.size.height);
    tm_paint_box(snapshot, colour, left, plot.origin.y, 1, plot.size.height);
    tm_paint_box(snapshot, colour, left + width, plot.origin.y, 1, plot.size.height);

    g_autoptr(GString) text = g_string_new(NULL);
    tm_append_duration(text, tm_range_width(band));
    PangoLayout *layout = tm_text(self, text->str, TM_TEXT_BOLD, 200);
    double x = round(left + (width - tm_layout_width(layout)) / 2);
    double y = plot.origin.y + plot.size.height + 2;
    tm_paint_rounded(snapshot, palette->background, x - 8, y, tm_layout_width(layout) + 16,
                     tm_layout_height(layout) + 2, 4);
    tm_paint_layout(snapshot, layout, colour, x, y + 1);
}

static void snapshot_graph(GtkWidget *widget, GtkSnapshot *snapshot)
{
    TmGraphView *self = TM_GRAPH_VIEW(widget);
    const TmTimes *times = times_of(self);
    TmPalette palette = tm_palette_of(self);
    graphene_rect_t plot = tm_chart_plot_area(widget);
    graphene_rect_t all =
        GRAPHENE_RECT_INIT(0, 0, gtk_widget_get_width(widget), gtk_widget_get_height(widget));

    if (all.size.width < 1 || all.size.height < 1)
        return;
    if (!self->chart)
        draw_chart(self, &all, &palette);
    gtk_snapshot_append_node(snapshot, self->chart);
    paint_band(self, snapshot, times->highlight, palette.gold, &palette);
    paint_band(self, snapshot, times->selection, palette.selection, &palette);
    if (times->cursor >= times->range.from && times->cursor < times->range.to)
        tm_paint_box(snapshot, tm_fade(palette.text, 0.5), x_of(self, times->cursor), plot.origin.y,
                     1, plot.size.height);
    paint_readout(self, snapshot, &palette);
}

static void pointer_moved(TmGraphView *self, double x, double y)
{
    double fraction = fraction_at(self, x);

    self->hovered = TRUE;
    self->pointer = GRAPHENE_POINT_INIT(x, y);
    tm_timeline_set_cursor(self->timeline, fraction < 0
                                               ? TM_NO_CURSOR
                                               : tm_range_time_at(times_of(self)->range, fraction));
}

static void pointer_left(TmGraphView *self)
{
    self->hovered = FALSE;
    tm_timeline_set_cursor(self->timeline, TM_NO_CURSOR);
}

static void drag_began(TmGraphView *self, double x, double y, GtkGestureSingle *gesture)
{
    GdkModifierType modifiers =
        gtk_event_controller_get_current_event_state(GTK_EVENT_CONTROLLER(gesture));
    guint button = gtk_gesture_single_get_current_button(gesture);

    gtk_widget_grab_focus(GTK_WIDGET(self));
    self->panning = button == GDK_BUTTON_MIDDLE || (modifiers & GDK_SHIFT_MASK);
    self->range_at_press = times_of(self)->range;
    if (button == GDK_BUTTON_SECONDARY) {
        gtk_gesture_set_state(GTK_GESTURE(gesture), GTK_EVENT_SEQUENCE_DENIED);
        tm_popup_menu(self, tm_menu("graph"), x, y);
    }
}

static void dragged(TmGraphView *self, double dx, double dy, GtkGestureDrag *gesture)
{
    TmRange range = self->range_at_press;
    double x;

    self->dragging |= fabs(dx) >= DRAG_THRESHOLD;
    if (!self->dragging || !gtk_gesture_drag_get_start_point(gesture, &x, NULL))
        return;
    double first = fraction_at(self, x), last = fraction_at(self, x + dx);
    if (self->panning) {
        TmTime shift = (TmTime)((first - last) * (double)tm_range_width(range));
        tm_timeline_glide(self->timeline, (TmRange){range.from + shift, range.to + shift});
    } else {
        tm_timeline_select(self->timeline, (TmRange){tm_range_time_at(range, MIN(first, last)),
                                                     tm_range_time_at(range, MAX(first, last))});
    }
}

static void drag_ended(TmGraphView *self)
{
    self->dragging = FALSE;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

/* A click outside the selection clears it, and a double click inside zooms to it. */
static void clicked(TmGraphView *self, int n_presses, double x, double y)
{
    const TmTimes *times = times_of(self);
    TmTime time = tm_range_time_at(times->range, fraction_at(self, x));

    if (time < times->selection.from || time >= times->selection.to)
        tm_timeline_select(self->timeline, (TmRange){});
    else if (n_presses == 2)
        gtk_widget_activate_action(GTK_WIDGET(self), "tab.zoom-to-selection", NULL);
}

static gboolean scrolled(TmGraphView *self, double dx, double dy, GtkEventControllerScroll *scroll)
{
    GdkModifierType modifiers =
        gtk_event_controller_get_current_event_state(GTK_EVENT_CONTROLLER(scroll));
    gboolean by_wheel = gtk_event_controller_scroll_get_unit(scroll) == GDK_SCROLL_UNIT_WHEEL;
    double notch = by_wheel ? 1 : PIXELS_PER_NOTCH;
    double anchor = fraction_at(self, self->pointer.x);

    if (modifiers & GDK_CONTROL_MASK)
        tm_timeline_zoom(self->timeline, pow(ZOOM_PER_NOTCH, dy / notch), CLAMP(anchor, 0, 1));
    else if ((modifiers & GDK_SHIFT_MASK) || fabs(dx) > fabs(dy))
        tm_timeline_pan(self->timeline, (dx + dy) / notch * PAN_PER_NOTCH);
    else
        return GDK_EVENT_PROPAGATE;
    pointer_moved(self, self->pointer.x, self->pointer.y);
    return GDK_EVENT_STOP;
}

static void pinch_began(TmGraphView *self)
{
    self->pinch = 1;
}

static void pinched(TmGraphView *self, double scale)
{
    double anchor = fraction_at(self, self->pointer.x);

    tm_timeline_zoom(self->timeline, self->pinch / scale, CLAMP(anchor, 0, 1));
    self->pinch = scale;
}

static gboolean key_pressed(TmGraphView *self, guint key, guint code, GdkModifierType modifiers)
{
    if (tm_is_menu_key(key, modifiers))
        tm_popup_menu(self, tm_menu("graph"), TM_CHART_LEFT, TM_CHART_TOP);
    else if (key == GDK_KEY_Left || key == GDK_KEY_Right)
        tm_timeline_pan(self->timeline, key == GDK_KEY_Left ? -PAN_PER_NOTCH : PAN_PER_NOTCH);
    else if (key == GDK_KEY_Return || key == GDK_KEY_KP_Enter)
        gtk_widget_activate_action(GTK_WIDGET(self), "tab.zoom-to-selection", NULL);
    else if (key == GDK_KEY_Escape)
        tm_timeline_select(self->timeline, (TmRange){});
    else
        return GDK_EVENT_PROPAGATE;
    return GDK_EVENT_STOP;
}

static void size_allocate(GtkWidget *widget, int width, int height, int baseline)
{
    TmGraphView *self = TM_GRAPH_VIEW(widget);
    TmPicture picture = self->analysis->picture;
    int scale = gtk_widget_get_scale_factor(widget);

    picture.n_pixels = (guint)tm_chart_plot_area(widget).size.width * scale;
    if (picture.n_pixels != self->analysis->picture.n_pixels && picture.chart != TM_CHART_FLAME)
        tm_analysis_set_picture(self->analysis, picture);
    forget_chart(self);
}

static void css_changed(GtkWidget *widget, GtkCssStyleChange *change)
{
    GTK_WIDGET_CLASS(tm_graph_view_parent_class)->css_changed(widget, change);
    tm_text_forget(widget);
    forget_chart(TM_GRAPH_VIEW(widget));
}

void tm_graph_view_show_resident_size(TmGraphView *self, gboolean shown)
{
    self->with_resident_size = shown;
    forget_chart(self);
}

GtkWidget *tm_graph_view_new(TmAnalysis *analysis)
{
    TmGraphView *self = g_object_new(TM_TYPE_GRAPH_VIEW, "focusable", TRUE, "hexpand", TRUE, NULL);

    self->analysis = g_object_ref(analysis);
    self->timeline = analysis->timeline;
    g_signal_connect_object(analysis, "updated", G_CALLBACK(follow_changes), self,
                            G_CONNECT_SWAPPED);
    g_object_connect(self->timeline, "swapped-object-signal::changed", follow_changes, self,
                     "swapped-object-signal::changed", gtk_widget_queue_draw, self,
                     "swapped-object-signal::cursor-changed", gtk_widget_queue_draw, self, NULL);
    return GTK_WIDGET(self);
}

static void finalize(GObject *object)
{
    TmGraphView *self = TM_GRAPH_VIEW(object);

    g_clear_pointer(&self->chart, gsk_render_node_unref);
    g_clear_pointer(&self->drawn_graph, tm_graph_unref);
    g_object_unref(self->analysis);
    G_OBJECT_CLASS(tm_graph_view_parent_class)->finalize(object);
}

static void tm_graph_view_class_init(TmGraphViewClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->finalize = finalize;
    widget_class->snapshot = snapshot_graph;
    widget_class->size_allocate = size_allocate;
    widget_class->css_changed = css_changed;
    gtk_widget_class_set_css_name(widget_class, "graph");
    gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_IMG);
}

static void tm_graph_view_init(TmGraphView *self)
{
    GtkGesture *drag = gtk_gesture_drag_new();

    self->with_resident_size = TRUE;
    gtk_gesture_single_set_button(GTK_GESTURE_SINGLE(drag), 0);
    tm_listen(self, drag, "drag-begin", drag_began, "drag-update", dragged, "drag-end", drag_ended,
              NULL);
    tm_listen(self, gtk_gesture_click_new(), "pressed", clicked, NULL);
    tm_listen(self, gtk_gesture_zoom_new(), "begin", pinch_began, "scale-changed", pinched, NULL);
    tm_listen(self, gtk_event_controller_motion_new(), "enter", pointer_moved, "motion",
              pointer_moved, "leave", pointer_left, NULL);
    tm_listen(self, gtk_event_controller_scroll_new(GTK_EVENT_CONTROLLER_SCROLL_BOTH_AXES),
              "scroll", scrolled, NULL);
    tm_listen(self, gtk_event_controller_key_new(), "key-pressed", key_pressed, NULL);
    gtk_widget_set_cursor_from_name(GTK_WIDGET(self), "crosshair");
}
