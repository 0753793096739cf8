#include "views/overview.h"

#include <math.h>

#include "views/chart.h"
#include "widgets.h"

#define N_PIXELS 1024
#define EDGE_REACH 5

typedef enum {
    GRIP_OUTSIDE,
    GRIP_INSIDE,
    GRIP_FROM,
    GRIP_TO,
} Grip;

struct _TmOverview {
    GtkWidget parent;
    TmTrace *trace;
    TmTableKind table;
    const TmGraph *graph; /* owned by the trace */
    GskRenderNode *silhouette;
    GtkLabel *peak;
    TmTimeline *timeline;
    Grip grip;
    TmRange range_at_press;
    double press_x;
};

G_DEFINE_FINAL_TYPE(TmOverview, tm_overview, GTK_TYPE_WIDGET)

static gpointer build_total(TmTrace *trace, guint table)
{
    g_autoptr(TmExplorer) explorer = tm_explorer_new(trace);
    g_auto(TmQuery) query = {.range = tm_trace_range(trace)};

    tm_view_init(&query.view, table);
    query.view.keys.len = 0;
    return tm_explorer_graph(explorer, &query, N_PIXELS, NULL, NULL);
}

static const TmDerivation total_graph = {build_total, (GDestroyNotify)tm_graph_unref};

typedef struct {
    TmTrace *trace;
    TmTableKind table;
    const TmGraph *graph;
} Load;

static void load(GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
    Load *request = data;

    request->graph = tm_trace_derive(request->trace, &total_graph, request->table);
    g_task_return_boolean(task, TRUE);
}

static void forget_silhouette(TmOverview *self)
{
    g_clear_pointer(&self->silhouette, gsk_render_node_unref);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

/* The task has no source object, which it might let go of on the worker. */
static void loaded(GObject *source, GAsyncResult *result, gpointer data)
{
    g_autoptr(TmOverview) self = data;
    g_autofree Load *request = g_task_get_task_data(G_TASK(result));
    g_autoptr(TmTrace) trace = request->trace;

    if (trace != self->trace || request->table != self->table)
        return;
    self->graph = request->graph;
    forget_silhouette(self);
    if (self->peak && self->graph && self->table != TM_TABLE_HARD_FAULTS) {
        g_autoptr(GString) text = g_string_new("Peak ");
        tm_append_bytes(text, self->graph->peak);
        gtk_label_set_text(self->peak, text->str);
    }
}

void tm_overview_set_table(TmOverview *self, TmTrace *trace, TmTableKind table)
{
    if (trace == self->trace && table == self->table)
        return;
    g_autoptr(GTask) task = g_task_new(NULL, NULL, loaded, g_object_ref(self));
    Load request = {tm_trace_ref(trace), table};

    g_clear_pointer(&self->trace, tm_trace_unref);
    self->trace = tm_trace_ref(trace);
    self->table = table;
    self->graph = NULL;
    g_task_set_task_data(task, g_memdup2(&request, sizeof request), NULL);
    tm_run_after_analyses(task, load);
}

static double x_of(TmOverview *self, TmTime time)
{
    return round(tm_range_fraction(tm_timeline_get(self->timeline)->whole, time) *
                 gtk_widget_get_width(GTK_WIDGET(self)));
}

static void snapshot_overview(GtkWidget *widget, GtkSnapshot *snapshot)
{
    TmOverview *self = TM_OVERVIEW(widget);
    TmPalette palette = tm_palette_of(self);
    int width = gtk_widget_get_width(widget), height = gtk_widget_get_height(widget);

    if (self->graph && !self->silhouette) {
        self->silhouette = gsk_cairo_node_new(&GRAPHENE_RECT_INIT(0, 0, width, height));
        cairo_t *cr = gsk_cairo_node_get_draw_context(self->silhouette);
        gdk_cairo_set_source_rgba(cr, &palette.text);
        tm_chart_paint_silhouette(cr, self->graph, width, height);
        cairo_destroy(cr);
    }
    if (self->silhouette)
        gtk_snapshot_append_node(snapshot, self->silhouette);

    const TmTimes *times = self->timeline ? tm_timeline_get(self->timeline) : NULL;
    if (!times || (tm_range_equal(times->range, times->whole) && !gtk_widget_get_focusable(widget)))
        return;
    double left = MIN(x_of(self, times->range.from), width - 3),
           right = MAX(x_of(self, times->range.to), left + 3);
    tm_paint_box(snapshot, tm_fade(palette.background, 0.6), 0, 0, left, height);
    tm_paint_box(snapshot, tm_fade(palette.background, 0.6), right, 0, width - right, height);
    tm_paint_frame(snapshot, palette.selection, GRAPHENE_RECT_INIT(left, 0, right - left, height),
                   4, 1);
    if (gtk_widget_get_focusable(widget)) {
        tm_paint_rounded(snapshot, palette.selection, left, height / 4.0, 3, height / 2.0, 1.5);
        tm_paint_rounded(snapshot, palette.selection, right - 3, height / 4.0, 3, height / 2.0,
                         1.5);
    }
}

static Grip grip_at(TmOverview *self, double x)
{
    const TmTimes *times = tm_timeline_get(self->timeline);
    double left = x_of(self, times->range.from), right = x_of(self, times->range.to);
    double reach = right - left > 3 * EDGE_REACH ? EDGE_REACH : 0;

    if (x < left - EDGE_REACH || x > right + EDGE_REACH)
        return GRIP_OUTSIDE;
    return !reach              ? GRIP_INSIDE
           : x < left + reach  ? GRIP_FROM
           : x > right - reach ? GRIP_TO
                               : GRIP_INSIDE;
}

static TmTime time_at(TmOverview *self, double x)
{
    return tm_range_time_at(tm_timeline_get(self->timeline)->whole,
                            x / gtk_widget_get_width(GTK_WIDGET(self)));
}

static void drag_began(TmOverview *self, double x, double y)
{
    TmTime width = tm_range_width(tm_timeline_get(self->timeline)->range);
    TmTime from = time_at(self, x) - width / 2;

    self->grip = grip_at(self, x);
    self->press_x = x;
    if (self->grip == GRIP_OUTSIDE)
        tm_timeline_glide(self->timeline, (TmRange){from, from + width});
    self->range_at_press = tm_timeline_get(self->timeline)->range;
}

static void dragged(TmOverview *self, double dx, double dy)
{
    TmRange range = self->range_at_press;
    TmTime time = time_at(self, self->press_x + dx), shift = time - time_at(self, self->press_x);

    if (self->grip == GRIP_FROM)
        range.from = MIN(time, range.to - 1);
    else if (self->grip == GRIP_TO)
        range.to = MAX(time, range.from + 1);
    else
        range = (TmRange){range.from + shift, range.to + shift};
    tm_timeline_glide(self->timeline, range);
}

static void pointer_moved(TmOverview *self, double x, double y)
{
    static const char *const cursors[] = {"pointer", "grab", "col-resize", "col-resize"};

    gtk_widget_set_cursor_from_name(GTK_WIDGET(self), cursors[grip_at(self, x)]);
}

static gboolean key_pressed(TmOverview *self, guint key)
{
    if (key != GDK_KEY_Left && key != GDK_KEY_Right)
        return GDK_EVENT_PROPAGATE;
    tm_timeline_pan(self->timeline, key == GDK_KEY_Left ? -0.25 : 0.25);
    return GDK_EVENT_STOP;
}

void tm_overview_make_draggable(TmOverview *self)
{
    gtk_widget_set_focusable(GTK_WIDGET(self), TRUE);
    tm_listen(self, gtk_gesture_drag_new(), "drag-begin", drag_began, "drag-update", dragged, NULL);
    tm_listen(self, gtk_event_controller_motion_new(), "motion", pointer_moved, NULL);
    tm_listen(self, gtk_event_controller_key_new(), "key-pressed", key_pressed, NULL);
}

void tm_overview_set_timeline(TmOverview *self, TmTimeline *timeline)
{
    if (self->timeline)
        g_signal_handlers_disconnect_by_data(self->timeline, self);
    g_set_object(&self->timeline, timeline);
    if (timeline)
        g_signal_connect_object(timeline, "changed", G_CALLBACK(gtk_widget_queue_draw), self,
                                G_CONNECT_SWAPPED);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

GtkWidget *tm_overview_new(GtkLabel *peak)
{
    TmOverview *self = g_object_new(TM_TYPE_OVERVIEW, NULL);

    self->peak = peak ? g_object_ref(peak) : NULL;
    return GTK_WIDGET(self);
}

static void size_allocate(GtkWidget *widget, int width, int height, int baseline)
{
    forget_silhouette(TM_OVERVIEW(widget));
}

static void css_changed(GtkWidget *widget, GtkCssStyleChange *change)
{
    GTK_WIDGET_CLASS(tm_overview_parent_class)->css_changed(widget, change);
    forget_silhouette(TM_OVERVIEW(widget));
}

static void finalize(GObject *object)
{
    TmOverview *self = TM_OVERVIEW(object);

    g_clear_pointer(&self->silhouette, gsk_render_node_unref);
    g_clear_pointer(&self->trace, tm_trace_unref);
    g_clear_object(&self->timeline);
    g_clear_object(&self->peak);
    G_OBJECT_CLASS(tm_overview_parent_class)->finalize(object);
}

static void tm_overview_class_init(TmOverviewClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->finalize = finalize;
    widget_class->snapshot = snapshot_overview;
    widget_class->size_allocate = size_allocate;
    widget_class->css_changed = css_changed;
    gtk_widget_class_set_css_name(widget_class, "overview");
    gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_IMG);
}

static void tm_overview_init(TmOverview *self)
{
    gtk_widget_set_overflow(GTK_WIDGET(self), GTK_OVERFLOW_HIDDEN);
}
