/* The list of recent traces, on the welcome page and under the Open button. */
#include "window-private.h"

#include "menus.h"
#include "widgets.h"

#define MAX_RECENT 6

static int newest_first(gconstpointer a, gconstpointer b)
{
    GtkRecentInfo *first = (GtkRecentInfo *)a, *second = (GtkRecentInfo *)b;
    gint64 newer = g_date_time_to_unix(gtk_recent_info_get_modified(second)) -
                   g_date_time_to_unix(gtk_recent_info_get_modified(first));

    return newer ? (int)CLAMP(newer, -1, 1)
                 : strcmp(gtk_recent_info_get_uri(first), gtk_recent_info_get_uri(second));
}

static void add_recent(TmWindow *self, GMenu *menu, const char *uri)
{
    g_autofree char *path = g_filename_from_uri(uri, NULL, NULL);

    if (!path)
        return;
    g_autofree char *name = g_filename_display_basename(path);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *folder_name = g_filename_display_name(folder);
    GtkWidget *row = tm_text_row_new(name, folder_name);

    g_object_set(row, "activatable", TRUE, "title-lines", 1, "subtitle-lines", 1, "action-target",
                 g_variant_new_string(uri), "action-name", "win.open-recent", NULL);
    gtk_list_box_append(self->recent, row);
    tm_menu_add(menu, name, "win.open-recent", uri);
}

static void show_recent(TmWindow *self)
{
    g_autolist(GtkRecentInfo) items =
        g_list_sort(gtk_recent_manager_get_items(gtk_recent_manager_get_default()), newest_first);
    g_autoptr(GMenu) menu = g_menu_new();
    const char *uris[MAX_RECENT + 1] = {NULL};
    int n_items = 0;

    for (GList *item = items; item && n_items < MAX_RECENT; item = item->next)
        if (gtk_recent_info_has_application(item->data, "Tidemark") &&
            gtk_recent_info_exists(item->data))
            uris[n_items++] = gtk_recent_info_get_uri(item->data);
    /* Any program's files change the list, and a new menu would close an open one. */
    if (self->recent_uris && g_strv_equal(uris, (const char *const *)self->recent_uris))
        return;
    g_strfreev(self->recent_uris);
    self->recent_uris = g_strdupv((char **)uris);
    tm_list_box_clear(self->recent);
    for (int i = 0; i < n_items; i++)
        add_recent(self, menu, uris[i]);
    gtk_widget_set_visible(GTK_WIDGET(self->recent), n_items > 0);
    adw_split_button_set_menu_model(self->open_button, n_items ? G_MENU_MODEL(menu) : NULL);
}

void tm_window_follow_recent(TmWindow *self)
{
    g_signal_connect_object(gtk_recent_manager_get_default(), "changed", G_CALLBACK(show_recent),
                            self, G_CONNECT_SWAPPED);
    show_recent(self);
}

void tm_window_add_recent(TmWindow *self, const char *path)
{
    g_autofree char *uri = g_filename_to_uri(path, NULL, NULL);
    GtkRecentData data = {.mime_type = (char *)"application/octet-stream",
                          .app_name = (char *)"Tidemark",
                          .app_exec = (char *)"tidemark %f"};

    gtk_recent_manager_add_full(gtk_recent_manager_get_default(), uri, &data);
    show_recent(self);
}
