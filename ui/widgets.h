/* Small pieces that widgets are built from. */
#pragma once

#include <adwaita.h>

#include "base/units.h"

#define TM_RESOURCES "/io/github/tidemark/Tidemark"
#define TM_TOOLS_RESOURCES TM_RESOURCES "/tools"

/* For a class_init with `widget_class` in scope. */
#define TM_BIND(Type, child) gtk_widget_class_bind_template_child(widget_class, Type, child)
#define TM_BIND_CALLBACK(name) gtk_widget_class_bind_template_callback(widget_class, name)

/* Plain text from the left. `classes` are style classes with spaces between. */
GtkWidget *tm_line_label_new(const char *text, const char *classes);
GtkWidget *tm_wrapped_label_new(const char *text, const char *classes);

/* Shows the label with the text, or hides it if that is NULL or empty. */
void tm_label_show_text(GtkLabel *label, const char *text);

/* A row of plain text for a boxed list. */
GtkWidget *tm_text_row_new(const char *title, const char *subtitle);

/* A flat one; `name` is its tooltip and its name for screen readers. */
GtkWidget *tm_icon_button_new(const char *icon, const char *name);

void tm_list_box_clear(GtkListBox *list);

/* "1 block", "1,024 blocks" */
void tm_append_counted(GString *out, gint64 count, const char *one, const char *many);

/* Names a widget for screen readers. */
void tm_set_accessible_label(gpointer widget, const char *label);

/* Gives `widget` the event controller. Pairs of a signal's name and a handler follow, and then
 * NULL; handlers get the widget first and the controller last. */
void tm_listen(gpointer widget, gpointer controller, ...) G_GNUC_NULL_TERMINATED;

gboolean tm_is_in_open_window(gpointer widget);
