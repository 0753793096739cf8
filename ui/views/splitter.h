/* Any number of widgets one above the other, with gaps between them that can be dragged.
 *
 * Nested GtkPaneds would have to be rebuilt for each change of order, and would lose their sizes.
 */
#pragma once

#include <gtk/gtk.h>

#define TM_TYPE_SPLITTER (tm_splitter_get_type())
G_DECLARE_FINAL_TYPE(TmSplitter, tm_splitter, TM, SPLITTER, GtkWidget)

/* Children come, move and go by gtk_widget_insert_before() and gtk_widget_unparent(). */
GtkWidget *tm_splitter_new(void);

/* A child's share of the height that is left once all have their minimum. At first it is 1. */
void tm_splitter_set_weight(GtkWidget *child, double weight);
double tm_splitter_get_weight(GtkWidget *child);
