/* Opening traces and profiles, and the list of recent traces. */
#include "window-private.h"

#include "dialogs.h"
#include "formats/open.h"
#include "menus.h"
#include "model/presets.h"
#include "symbols/load.h"
#include "tools/tools.h"
#include "widgets.h"

#define PROGRESS_INTERVAL_MS 50
#define PROGRESS_STEPS 1000
#define READING_SHARE 0.9
#define MAX_RECENT 6

struct _TmLoad {
    TmWindow *window; /* NULL once cancelled */
    char *path;
    GCancellable *cancellable;
    char *symbol_path;
    int progress; /* atomic */
    guint timer;

    TmTrace *trace;
    GArray *symbols;
    TmSession *session;
    GError *error;
};

static void show_recent(TmWindow *self);

static void note_reading(double fraction, gpointer data)
{
    g_atomic_int_set(&((TmLoad *)data)->progress, (int)(fraction * READING_SHARE * PROGRESS_STEPS));
}

static void note_naming(double fraction, const char *module, gpointer data)
{
    note_reading(1 + fraction * (1 - READING_SHARE) / READING_SHARE, data);
}

static void run_load(GTask *task, gpointer source, gpointer data, GCancellable *unused)
{
    TmLoad *load = data;
    TmOpenOptions options = {.progress = note_reading, .progress_data = load};
    TmSymbolOptions symbols = {load->symbol_path, .offline = TRUE, note_naming, load};
    g_autoptr(TmTrace) trace = tm_trace_open(load->path, &options, load->cancellable, &load->error);

    if (trace) {
        load->trace = tm_symbols_load(trace, &symbols, &load->symbols, load->cancellable, NULL);
        if (!load->trace)
            load->trace = tm_trace_ref(trace);
        load->session = tm_session_load(load->path);
    }
    g_task_return_boolean(task, TRUE);
}

static gboolean show_progress(gpointer data)
{
    TmLoad *load = data;

    gtk_progress_bar_set_fraction(load->window->progress,
                                  (double)g_atomic_int_get(&load->progress) / PROGRESS_STEPS);
    return G_SOURCE_CONTINUE;
}

static void remember(const char *path)
{
    g_autofree char *uri = g_filename_to_uri(path, NULL, NULL);
    GtkRecentData data = {.mime_type = (char *)"application/octet-stream",
                          .app_name = (char *)"Tidemark",
                          .app_exec = (char *)"tidemark %f"};

    gtk_recent_manager_add_full(gtk_recent_manager_get_default(), uri, &data);
}

static void show_failure(TmWindow *self, const char *message)
{
    g_autofree char *text = g_utf8_make_valid(message, -1);

    g_printerr("tidemark: %s\n", text);
    gtk_label_set_text(self->failure, text);
    gtk_widget_show(GTK_WIDGET(self->failure));
    tm_window_refresh(self);
    if (self->trace)
        tm_show_message(self, "Could Not Open the Trace", text);
}

static void loaded(GObject *source, GAsyncResult *result, gpointer data)
{
    TmLoad *load = data;
    TmWindow *self = load->window;

    if (self) {
        tm_window_cancel_load(self);
        if (load->trace) {
            tm_window_show_trace(self, load->trace, g_steal_pointer(&load->symbols),
                                 g_steal_pointer(&load->session));
            remember(load->path);
            show_recent(self);
        } else {
            show_failure(self, load->error->message);
        }
    }
    g_clear_pointer(&load->trace, tm_trace_unref);
    g_clear_pointer(&load->symbols, g_array_unref);
    g_clear_pointer(&load->session, tm_session_free);
    g_clear_error(&load->error);
    g_object_unref(load->cancellable);
    g_free(load->path);
    g_free(load->symbol_path);
    g_free(load);
}

const char *tm_window_loading_path(TmWindow *self)
{
    return self->load->path;
}

void tm_window_cancel_load(TmWindow *self)
{
    TmLoad *load = g_steal_pointer(&self->load);

    if (!load)
        return;
    g_cancellable_cancel(load->cancellable);
    g_source_remove(load->timer);
    load->window = NULL;
}

void tm_window_open(TmWindow *self, const char *path)
{
    g_autofree char *lower_path = g_ascii_strdown(path, -1);

    if (g_str_has_suffix(lower_path, ".wpaprofile")) {
        tm_window_apply_profile(self, path);
        return;
    }
    TmLoad *load = g_new(TmLoad, 1);
    g_autoptr(GTask) task = g_task_new(NULL, NULL, loaded, load);

    *load = (TmLoad){self, g_canonicalize_filename(path, NULL), g_cancellable_new()};
    load->symbol_path = tm_tools_symbol_path();
    load->timer = g_timeout_add(PROGRESS_INTERVAL_MS, show_progress, load);
    if (self->session)
        tm_session_save(self->session, self);
    tm_window_cancel_load(self);
    self->load = load;
    g_task_set_task_data(task, load, NULL);
    g_task_run_in_thread(task, run_load);
    show_progress(load);
    tm_window_refresh(self);
}

void tm_window_apply_profile(TmWindow *self, const char *path)
{
    g_autoptr(GError) error = NULL;

    if (self->load || !self->trace) {
        g_free(self->pending_profile);
        self->pending_profile = g_strdup(path);
        if (!self->load)
            tm_toast(self, "The profile will lay out the next trace that you open");
        return;
    }
    g_autoptr(TmProfile) profile = tm_profile_load(path, &error);
    if (!profile) {
        tm_show_message(self, "Could Not Apply the Profile", error->message);
        return;
    }
    for (guint i = 0; i < profile->presets->len; i++)
        tm_presets_offer(profile->presets->pdata[i]);
    tm_window_add_tabs(self, profile, NULL, profile->skipped);
    tm_show_list(self, "Parts of the Profile Were Left Out", profile->skipped);
}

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
