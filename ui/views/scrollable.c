#include "views/scrollable.h"

#include <math.h>

#include "views/paint.h"

typedef struct {
    GtkAdjustment *adjustments[2]; /* by orientation */
} TmScrollablePrivate;

enum {
    PROP_HADJUSTMENT = 1,
    PROP_VADJUSTMENT,
    PROP_HSCROLL_POLICY,
    PROP_VSCROLL_POLICY,
};

G_DEFINE_ABSTRACT_TYPE_WITH_CODE(TmScrollable, tm_scrollable, GTK_TYPE_WIDGET,
                                 G_ADD_PRIVATE(TmScrollable)
                                     G_IMPLEMENT_INTERFACE(GTK_TYPE_SCROLLABLE, NULL))

static GtkAdjustment **adjustment_of(gpointer self, GtkOrientation orientation)
{
    TmScrollablePrivate *private = tm_scrollable_get_instance_private(self);

    return &private->adjustments[orientation];
}

double tm_scrollable_offset(gpointer self, GtkOrientation orientation)
{
    GtkAdjustment *adjustment = *adjustment_of(self, orientation);

    return adjustment ? round(gtk_adjustment_get_value(adjustment)) : 0;
}

void tm_scrollable_configure(gpointer self, GtkOrientation orientation, double offset, double size,
                             double page)
{
    GtkAdjustment *adjustment = *adjustment_of(self, orientation);

    page = MAX(page, 1);
    if (adjustment)
        gtk_adjustment_configure(adjustment, offset, 0, MAX(size, page), page / 10, page, page);
}

void tm_scrollable_reveal(gpointer self, GtkOrientation orientation, double from, double to)
{
    GtkAdjustment *adjustment = *adjustment_of(self, orientation);

    if (adjustment)
        gtk_adjustment_clamp_page(adjustment, from, to);
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    if (id > PROP_VADJUSTMENT)
        return;
    GtkAdjustment **slot = adjustment_of(object, id - PROP_HADJUSTMENT);
    if (*slot)
        g_signal_handlers_disconnect_by_data(*slot, object);
    g_set_object(slot, g_value_get_object(value));
    if (*slot)
        g_signal_connect_object(*slot, "value-changed", G_CALLBACK(gtk_widget_queue_draw), object,
                                G_CONNECT_SWAPPED);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    if (id > PROP_VADJUSTMENT)
        g_value_set_enum(value, GTK_SCROLL_MINIMUM);
    else
        g_value_set_object(value, *adjustment_of(object, id - PROP_HADJUSTMENT));
}

static void css_changed(GtkWidget *widget, GtkCssStyleChange *change)
{
    GTK_WIDGET_CLASS(tm_scrollable_parent_class)->css_changed(widget, change);
    tm_text_forget(widget);
    gtk_widget_queue_draw(widget);
}

static void finalize(GObject *object)
{
    g_clear_object(adjustment_of(object, GTK_ORIENTATION_HORIZONTAL));
    g_clear_object(adjustment_of(object, GTK_ORIENTATION_VERTICAL));
    G_OBJECT_CLASS(tm_scrollable_parent_class)->finalize(object);
}

static void tm_scrollable_class_init(TmScrollableClass *class)
{
    GObjectClass *object_class = G_OBJECT_CLASS(class);

    GTK_WIDGET_CLASS(class)->css_changed = css_changed;
    object_class->set_property = set_property;
    object_class->get_property = get_property;
    object_class->finalize = finalize;
    g_object_class_override_property(object_class, PROP_HADJUSTMENT, "hadjustment");
    g_object_class_override_property(object_class, PROP_VADJUSTMENT, "vadjustment");
    g_object_class_override_property(object_class, PROP_HSCROLL_POLICY, "hscroll-policy");
    g_object_class_override_property(object_class, PROP_VSCROLL_POLICY, "vscroll-policy");
}

static void tm_scrollable_init(TmScrollable *self)
{
    gtk_widget_set_overflow(GTK_WIDGET(self), GTK_OVERFLOW_HIDDEN);
    gtk_widget_set_focusable(GTK_WIDGET(self), TRUE);
}
