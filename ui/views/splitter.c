#include "views/splitter.h"

#include <math.h>

#include "widgets.h"

#define GAP 5

struct _TmSplitter {
    GtkWidget parent;
    GtkWidget *dragged; /* the child below the gap, while it moves */
    double press_y;
};

G_DEFINE_FINAL_TYPE(TmSplitter, tm_splitter, GTK_TYPE_WIDGET)

static double *weight_of(GtkWidget *child)
{
    double *weight = g_object_get_data(G_OBJECT(child), "splitter-weight");

    if (!weight) {
        weight = g_memdup2(&(double){1}, sizeof *weight);
        g_object_set_data_full(G_OBJECT(child), "splitter-weight", weight, g_free);
    }
    return weight;
}

void tm_splitter_set_weight(GtkWidget *child, double weight)
{
    *weight_of(child) = weight;
    gtk_widget_queue_resize(child);
}

double tm_splitter_get_weight(GtkWidget *child)
{
    return *weight_of(child);
}

static GtkWidget *visible_from(GtkWidget *child, GtkWidget *(*step)(GtkWidget *))
{
    while (child && !gtk_widget_get_visible(child))
        child = step(child);
    return child;
}

static GtkWidget *first_child(gpointer self)
{
    return visible_from(gtk_widget_get_first_child(self), gtk_widget_get_next_sibling);
}

static GtkWidget *next_child(GtkWidget *child)
{
    return visible_from(gtk_widget_get_next_sibling(child), gtk_widget_get_next_sibling);
}

static int minimum_of(GtkWidget *child, GtkOrientation orientation)
{
    int minimum;

    gtk_widget_measure(child, orientation, -1, &minimum, NULL, NULL, NULL);
    return minimum;
}

static void measure(GtkWidget *widget, GtkOrientation orientation, int for_size, int *minimum,
                    int *natural, int *minimum_baseline, int *natural_baseline)
{
    *minimum = 0;
    for (GtkWidget *child = first_child(widget); child; child = next_child(child)) {
        int size = minimum_of(child, orientation);
        *minimum = orientation == GTK_ORIENTATION_HORIZONTAL
                       ? MAX(*minimum, size)
                       : *minimum + size + (next_child(child) ? GAP : 0);
    }
    *natural = *minimum;
}

static void size_allocate(GtkWidget *widget, int width, int height, int baseline)
{
    int spare = height - minimum_of(widget, GTK_ORIENTATION_VERTICAL), y = 0;
    double weights = 0;

    for (GtkWidget *child = first_child(widget); child; child = next_child(child))
        weights += *weight_of(child);
    for (GtkWidget *child = first_child(widget); child; child = next_child(child)) {
        int share =
            next_child(child) ? (int)round(spare * *weight_of(child) / MAX(weights, 1e-9)) : spare;
        int child_height = minimum_of(child, GTK_ORIENTATION_VERTICAL) + MAX(share, 0);

        gtk_widget_size_allocate(child, &(GtkAllocation){0, y, width, child_height}, -1);
        y += child_height + GAP;
        spare -= share;
        weights -= *weight_of(child);
    }
}

static int top_of(GtkWidget *child)
{
    GtkAllocation allocation;

    gtk_widget_get_allocation(child, &allocation);
    return allocation.y;
}

static GtkWidget *child_below_gap(TmSplitter *self, double y)
{
    for (GtkWidget *child = first_child(self); child; child = next_child(child))
        if (y >= top_of(child) - GAP && y < top_of(child) && child != first_child(self))
            return child;
    return NULL;
}

static void drag_began(TmSplitter *self, double x, double y, GtkGesture *gesture)
{
    g_set_weak_pointer(&self->dragged, child_below_gap(self, y));
    self->press_y = y;
    gtk_gesture_set_state(gesture,
                          self->dragged ? GTK_EVENT_SEQUENCE_CLAIMED : GTK_EVENT_SEQUENCE_DENIED);
}

static void dragged(TmSplitter *self, double dx, double dy)
{
    GtkWidget *below = self->dragged;
    GtkWidget *above =
        below ? visible_from(gtk_widget_get_prev_sibling(below), gtk_widget_get_prev_sibling)
              : NULL;

    if (!above)
        return;
    int least = top_of(above) + minimum_of(above, GTK_ORIENTATION_VERTICAL);
    int most = top_of(below) + gtk_widget_get_allocated_height(below) -
               minimum_of(below, GTK_ORIENTATION_VERTICAL);
    double share = (self->press_y + dy - least) / MAX(most - least, 1);
    double both = *weight_of(above) + *weight_of(below);

    *weight_of(above) = both * CLAMP(share, 0.001, 0.999);
    *weight_of(below) = both - *weight_of(above);
    gtk_widget_queue_allocate(GTK_WIDGET(self));
}

static void pointer_moved(TmSplitter *self, double x, double y)
{
    gboolean in_gap = child_below_gap(self, y) != NULL;

    if (in_gap != (gtk_widget_get_cursor(GTK_WIDGET(self)) != NULL))
        gtk_widget_set_cursor_from_name(GTK_WIDGET(self), in_gap ? "row-resize" : NULL);
}

GtkWidget *tm_splitter_new(void)
{
    return g_object_new(TM_TYPE_SPLITTER, NULL);
}

static void dispose(GObject *object)
{
    g_clear_weak_pointer(&TM_SPLITTER(object)->dragged);
    for (GtkWidget *child; (child = gtk_widget_get_first_child(GTK_WIDGET(object)));)
        gtk_widget_unparent(child);
    G_OBJECT_CLASS(tm_splitter_parent_class)->dispose(object);
}

static void tm_splitter_class_init(TmSplitterClass *class)
{
    G_OBJECT_CLASS(class)->dispose = dispose;
    GTK_WIDGET_CLASS(class)->measure = measure;
    GTK_WIDGET_CLASS(class)->size_allocate = size_allocate;
    gtk_widget_class_set_css_name(GTK_WIDGET_CLASS(class), "splitter");
}

static void tm_splitter_init(TmSplitter *self)
{
    tm_listen(self, gtk_gesture_drag_new(), "drag-begin", drag_began, "drag-update", dragged, NULL);
    tm_listen(self, gtk_event_controller_motion_new(), "motion", pointer_moved, NULL);
}
