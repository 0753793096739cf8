/* Tabs as profiles: those of the user's files, and the session's. */
#include "window-private.h"

#include "dialogs.h"
#include "file-queue.h"
#include "job.h"
#include "presets.h"

typedef struct {
    char *path;
    TmProfile *profile;
} ProfileFile;

static ProfileFile *new_file(const char *path, TmProfile *profile)
{
    return g_memdup2(&(ProfileFile){g_strdup(path), profile}, sizeof(ProfileFile));
}

static void free_file(gpointer data)
{
    g_autofree ProfileFile *file = data;

    g_free(file->path);
    g_clear_pointer(&file->profile, tm_profile_free);
}

static void save_tab(TmTab *tab, TmProfileTab *saved, GKeyFile *places, guint number)
{
    const GPtrArray *panels = tm_tab_get_panels(tab);
    TmRange range = tm_timeline_get(tm_tab_get_timeline(tab))->range;
    g_autofree char *tab_group = g_strdup_printf("tab %u", number);

    g_key_file_set_int64(places, tab_group, "from", range.from);
    g_key_file_set_int64(places, tab_group, "to", range.to);
    for (guint i = 0; i < panels->len; i++) {
        g_autofree char *group = g_strdup_printf("panel %u.%u", number, i);

        g_ptr_array_add(saved->graphs, tm_panel_to_preset(panels->pdata[i]));
        tm_panel_save_place(panels->pdata[i], places, group);
    }
}

static TmProfile *save_tabs(TmWindow *window, GKeyFile *places)
{
    TmProfile *profile = tm_profile_new();

    for (int i = 0; i < adw_tab_view_get_n_pages(window->tabs); i++) {
        AdwTabPage *page = adw_tab_view_get_nth_page(window->tabs, i);
        GtkWidget *tab = adw_tab_page_get_child(page);
        guint number = profile->tabs->len;

        if (!TM_IS_TAB(tab))
            continue;
        if (TM_TAB(tab) == window->tab)
            g_key_file_set_uint64(places, "trace", "tab", number);
        save_tab(TM_TAB(tab), tm_profile_add_tab(profile, adw_tab_page_get_title(page)), places,
                 number);
    }
    return profile;
}

void tm_window_save_session(TmWindow *self)
{
    if (!self->session)
        return;
    GKeyFile *places = g_key_file_new();
    tm_session_save(self->session, save_tabs(self, places), places);
}

static gboolean write_profile(gpointer data, GError **error)
{
    const ProfileFile *file = data;

    return tm_profile_save(file->profile, file->path, error);
}

static void profile_written(gpointer window, gpointer file)
{
    if (window)
        tm_toast(window, "Saved the profile");
}

void tm_window_save_profile(TmWindow *self, const char *path)
{
    static const TmErrandType saving = {"Could Not Save the Profile", write_profile,
                                        profile_written, free_file};
    g_autoptr(GKeyFile) places = g_key_file_new();

    tm_file_queue_add(self, &saving, new_file(path, save_tabs(self, places)));
}

static TmTab *new_tab(TmTrace *trace, const TmProfileTab *saved, GKeyFile *places, guint number,
                      GPtrArray *missing)
{
    TmTab *tab = tm_tab_new(trace);
    g_autofree char *tab_group = g_strdup_printf("tab %u", number);

    if (places && g_key_file_has_group(places, tab_group))
        tm_timeline_jump(tm_tab_get_timeline(tab),
                         (TmRange){g_key_file_get_int64(places, tab_group, "from", NULL),
                                   g_key_file_get_int64(places, tab_group, "to", NULL)});
    for (guint i = 0; i < saved->graphs->len; i++) {
        const TmPreset *preset = saved->graphs->pdata[i];
        g_autofree char *group = g_strdup_printf("panel %u.%u", number, i);

        if (trace->tables[preset->view.table] && places)
            tm_panel_restore_place(tm_tab_add_closed_panel(tab, preset), places, group);
        else if (trace->tables[preset->view.table])
            tm_tab_add_panel(tab, preset);
        else if (missing)
            g_ptr_array_add(missing, g_strdup_printf("%s: this trace has no such events",
                                                     tm_table_info(preset->view.table)->title));
    }
    return tab;
}

/* `places` may be NULL. Graphs whose table the trace lacks are named in `missing`, or NULL. */
static void add_tabs(TmWindow *window, const TmProfile *profile, GKeyFile *places,
                     GPtrArray *missing)
{
    guint64 current = places ? g_key_file_get_uint64(places, "trace", "tab", NULL) : 0;
    AdwTabPage *selected = NULL;

    for (guint i = 0; i < profile->tabs->len; i++) {
        const TmProfileTab *saved = profile->tabs->pdata[i];
        g_autoptr(TmTab) tab = g_object_ref_sink(new_tab(window->trace, saved, places, i, missing));

        if (!tm_tab_get_panels(tab)->len)
            continue;
        AdwTabPage *page = tm_window_add_tab(window, tab, saved->title);
        if (!selected || i == current)
            selected = page;
    }
    if (selected)
        adw_tab_view_set_selected_page(window->tabs, selected);
}

static void read_profile(gpointer data, GCancellable *cancellable, GError **error)
{
    ProfileFile *file = data;

    file->profile = tm_profile_load(file->path, error);
}

static void profile_read(gpointer window, gpointer file, const GError *error)
{
    TmWindow *self = window;
    const TmProfile *profile = ((ProfileFile *)file)->profile;

    if (profile) {
        for (guint i = 0; i < profile->presets->len; i++)
            tm_presets_offer(profile->presets->pdata[i]);
        add_tabs(self, profile, NULL, profile->skipped);
    }
    if (!self->tab)
        tm_window_add_default_tab(self);
    if (profile)
        tm_show_list(self, "Parts of the Profile Were Left Out", profile->skipped);
    else
        tm_show_message(self, "Could Not Apply the Profile", error->message);
}

static const TmJobType reading = {"profile", read_profile, profile_read, free_file};

void tm_window_apply_profile(TmWindow *self, const char *path)
{
    if (self->trace && !self->load) {
        tm_job_start(self, &reading, new_file(path, NULL));
        return;
    }
    g_free(self->pending_profile);
    self->pending_profile = g_strdup(path);
    if (!self->load)
        tm_toast(self, "The profile will lay out the next trace that you open");
}

void tm_window_add_first_tabs(TmWindow *self)
{
    g_autofree char *profile = g_steal_pointer(&self->pending_profile);

    tm_job_drop(self, &reading);
    if (profile) {
        tm_window_apply_profile(self, profile);
        return;
    }
    if (self->session->profile)
        add_tabs(self, self->session->profile, self->session->places, NULL);
    if (!self->tab)
        tm_window_add_default_tab(self);
}
