#include "menus.h"

#include "widgets.h"

GMenuModel *tm_menu(const char *id)
{
    static GtkBuilder *menus;

    if (!menus)
        menus = gtk_builder_new_from_resource(TM_RESOURCES "/menus.ui");
    return G_MENU_MODEL(gtk_builder_get_object(menus, id));
}

void tm_menu_add(GMenu *menu, const char *label, const char *action, const char *target)
{
    g_autoptr(GString) text = g_string_new(label);

    g_string_replace(text, "_", "__", 0);
    g_autoptr(GMenuItem) item = g_menu_item_new(text->str, NULL);
    g_menu_item_set_action_and_target_value(item, action,
                                            target ? g_variant_new_string(target) : NULL);
    g_menu_append_item(menu, item);
}

/* A widget keeps a popover for each menu. GTK 4.8 crashes if one goes away while the pointer is
 * still on it, and leaks its submenus if it is given another menu. */
static GtkWidget *popover_of(gpointer widget, GtkWidget *holder, GMenuModel *menu)
{
    GPtrArray *popovers = g_object_get_data(widget, "popovers");

    if (!popovers)
        g_object_set_data_full(widget, "popovers", popovers = g_ptr_array_new(),
                               (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < popovers->len; i++)
        if (gtk_popover_menu_get_menu_model(popovers->pdata[i]) == menu)
            return popovers->pdata[i];

    GtkWidget *popover = gtk_popover_menu_new_from_model(menu);
    gtk_widget_set_parent(popover, holder);
    gtk_widget_set_halign(popover, GTK_ALIGN_START);
    gtk_popover_set_has_arrow(GTK_POPOVER(popover), FALSE);
    g_signal_connect_object(popover, "closed", G_CALLBACK(gtk_widget_grab_focus), widget,
                            G_CONNECT_SWAPPED);
    g_ptr_array_add(popovers, popover);
    return popover;
}

void tm_popup_menu(gpointer widget, GMenuModel *menu, double x, double y)
{
    /* A box looks after any popover that it holds. */
    GtkWidget *holder = gtk_widget_get_ancestor(widget, GTK_TYPE_BOX);
    GtkWidget *popover = popover_of(widget, holder, menu);

    gtk_widget_translate_coordinates(widget, holder, x, y, &x, &y);
    gtk_popover_set_pointing_to(GTK_POPOVER(popover), &(GdkRectangle){(int)x, (int)y, 1, 1});
    gtk_popover_popup(GTK_POPOVER(popover));
}

gboolean tm_is_menu_key(guint key, GdkModifierType modifiers)
{
    return key == GDK_KEY_Menu || (key == GDK_KEY_F10 && (modifiers & GDK_SHIFT_MASK));
}
