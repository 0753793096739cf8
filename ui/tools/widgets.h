/* Small pieces that the tools build their widgets from. */
#pragma once

#include "application.h"
#include "window.h"

#define TM_TOOLS_RESOURCES TM_RESOURCES "/tools"

/* For a class_init with `widget_class` in scope. */
#define TM_BIND(Type, child) gtk_widget_class_bind_template_child(widget_class, Type, child)
#define TM_BIND_CALLBACK(name) gtk_widget_class_bind_template_callback(widget_class, name)

static inline TmWindow *tm_window_of(gpointer widget)
{
    return TM_WINDOW(gtk_widget_get_root(widget));
}

/* Plain text from the left. `classes` are style classes with spaces between. */
GtkWidget *tm_line_label_new(const char *text, const char *classes);
GtkWidget *tm_wrapped_label_new(const char *text, const char *classes);

/* Shows the label with the text, or hides it if that is NULL or empty. */
void tm_label_show_text(GtkLabel *label, const char *text);

/* A flat one; `name` is its tooltip and its name for screen readers. */
GtkWidget *tm_icon_button_new(const char *icon, const char *name);

void tm_list_box_clear(GtkListBox *list);

/* "1 block", "1,024 blocks" */
void tm_append_counted(GString *out, gint64 count, const char *one, const char *many);
