/* Small dialogs and menus that several widgets need. */
#pragma once

#include <adwaita.h>

/* Gets a path or a name. It is not called if the user cancels, or `owner` has left its window. */
typedef void (*TmAnswerFunc)(gpointer owner, const char *answer);

/* `owner` is a widget. With a `save_name` the dialog saves; without, it opens. */
void tm_ask_for_file(gpointer owner, const char *title, const char *save_name, TmAnswerFunc func);
void tm_ask_for_folder(gpointer owner, const char *title, TmAnswerFunc func);
void tm_ask_for_name(gpointer owner, const char *title, const char *verb, const char *name,
                     TmAnswerFunc func);

/* Both texts are plain. */
void tm_show_message(gpointer owner, const char *heading, const char *body);

/* A menu of resources/menus.ui. */
GMenuModel *tm_menu(const char *id);

/* `label` is plain text; `target` is a string, or NULL. */
void tm_menu_add(GMenu *menu, const char *label, const char *action, const char *target);
void tm_popup_menu(gpointer widget, GMenuModel *menu, double x, double y);

/* Names a widget for screen readers. */
void tm_set_accessible_label(gpointer widget, const char *label);

/* Whether the key is one that opens a context menu. */
gboolean tm_is_menu_key(guint key, GdkModifierType modifiers);

/* Gives `widget` the event controller. Pairs of a signal's name and a handler follow, and then
 * NULL; handlers get the widget first and the controller last. */
void tm_listen(gpointer widget, gpointer controller, ...) G_GNUC_NULL_TERMINATED;
