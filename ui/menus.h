#pragma once

#include <gtk/gtk.h>

/* A menu of resources/menus.ui. */
GMenuModel *tm_menu(const char *id);

/* `label` is plain text; `target` is a string, or NULL. */
void tm_menu_add(GMenu *menu, const char *label, const char *action, const char *target);

/* The widget keeps the menu, so change one rather than make another each time. */
void tm_popup_menu(gpointer widget, GMenuModel *menu, double x, double y);

/* Whether the key is one that opens a context menu. */
gboolean tm_is_menu_key(guint key, GdkModifierType modifiers);
