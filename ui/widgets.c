#include "widgets.h"

/* C++ names run to megabytes, which Pango would lay out in full. */
#define MAX_LABEL_BYTES 2000

static void set_text(GtkLabel *label, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)strnlen(text, MAX_LABEL_BYTES));

    gtk_label_set_text(label, valid);
}

static GtkWidget *fill_label(GtkWidget *label, const char *text, const char *classes)
{
    g_auto(GStrv) names = g_strsplit(classes, " ", -1);

    g_object_set(label, "css-classes", names, "xalign", 0.0, NULL);
    set_text(GTK_LABEL(label), text);
    return label;
}

GtkWidget *tm_line_label_new(const char *text, const char *classes)
{
    return fill_label(g_object_new(GTK_TYPE_LABEL, "ellipsize", PANGO_ELLIPSIZE_END,
                                   "single-line-mode", TRUE, "hexpand", TRUE, NULL),
                      text, classes);
}

static void keep_units_with_numbers(PangoAttrList *attributes, const char *text)
{
    for (const char *space = text; (space = strchr(space, ' ')); space++) {
        if (space == text || !g_ascii_isdigit(space[-1]))
            continue;
        PangoAttribute *unbroken = pango_attr_allow_breaks_new(FALSE);
        unbroken->start_index = space - text - 1;
        unbroken->end_index = space - text + 1 + strcspn(space + 1, " ");
        pango_attr_list_insert(attributes, unbroken);
    }
}

GtkWidget *tm_wrapped_label_new(const char *text, const char *classes)
{
    g_autoptr(PangoAttrList) attributes = pango_attr_list_new();
    GtkLabel *label =
        g_object_new(GTK_TYPE_LABEL, "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR, NULL);

    fill_label(GTK_WIDGET(label), text, classes);
    /* A hyphen would pass for a part of a name or a path. */
    pango_attr_list_insert(attributes, pango_attr_insert_hyphens_new(FALSE));
    keep_units_with_numbers(attributes, gtk_label_get_text(label));
    gtk_label_set_attributes(label, attributes);
    return GTK_WIDGET(label);
}

void tm_label_show_text(GtkLabel *label, const char *text)
{
    set_text(label, text ? text : "");
    gtk_widget_set_visible(GTK_WIDGET(label), text && *text);
}

GtkWidget *tm_text_row_new(const char *title, const char *subtitle)
{
    g_autofree char *title_markup = g_markup_escape_text(title, -1);
    g_autofree char *subtitle_markup = g_markup_escape_text(subtitle, -1);

    return g_object_new(ADW_TYPE_ACTION_ROW, "title", title_markup, "subtitle", subtitle_markup,
                        NULL);
}

GtkWidget *tm_icon_button_new(const char *icon, const char *name)
{
    GtkWidget *button = g_object_new(GTK_TYPE_BUTTON, "icon-name", icon, "tooltip-text", name,
                                     "valign", GTK_ALIGN_CENTER, "has-frame", FALSE, NULL);

    tm_set_accessible_label(button, name);
    return button;
}

void tm_list_box_clear(GtkListBox *list)
{
    for (GtkListBoxRow *row; (row = gtk_list_box_get_row_at_index(list, 0));)
        gtk_list_box_remove(list, GTK_WIDGET(row));
}

void tm_append_counted(GString *out, gint64 count, const char *one, const char *many)
{
    tm_append_count(out, count);
    g_string_append_printf(out, " %s", ABS(count) == 1 ? one : many);
}

void tm_set_accessible_label(gpointer widget, const char *label)
{
    gtk_accessible_update_property(widget, GTK_ACCESSIBLE_PROPERTY_LABEL, label, -1);
}

void tm_listen(gpointer widget, gpointer controller, ...)
{
    va_list arguments;

    va_start(arguments, controller);
    for (const char *signal; (signal = va_arg(arguments, const char *));)
        g_signal_connect_swapped(controller, signal, va_arg(arguments, GCallback), widget);
    va_end(arguments);
    gtk_widget_add_controller(widget, controller);
}

gboolean tm_is_in_open_window(gpointer widget)
{
    GtkRoot *root = gtk_widget_get_root(widget);

    return root && gtk_widget_get_realized(GTK_WIDGET(root));
}
