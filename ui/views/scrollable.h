/* The base of widgets that draw only the part of themselves that a GtkScrolledWindow shows. */
#pragma once

#include <gtk/gtk.h>

#define TM_TYPE_SCROLLABLE (tm_scrollable_get_type())
G_DECLARE_DERIVABLE_TYPE(TmScrollable, tm_scrollable, TM, SCROLLABLE, GtkWidget)

struct _TmScrollableClass {
    GtkWidgetClass parent_class;
};

double tm_scrollable_offset(gpointer self, GtkOrientation orientation);

/* `size` is that of all the content, and `page` of the part that shows. */
void tm_scrollable_configure(gpointer self, GtkOrientation orientation, double offset, double size,
                             double page);

/* Scrolls as little as it takes to show the span. */
void tm_scrollable_reveal(gpointer self, GtkOrientation orientation, double from, double to);
