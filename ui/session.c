#include "session.h"

#include <glib/gstdio.h>

#include "model/edits.h"
#include "window-private.h"

/* More lines than anyone picks by hand are not worth keeping. */
#define MAX_SAVED_IDS 10000

TmSession *tm_session_load(const char *trace_path)
{
    TmSession *session = g_new0(TmSession, 1);
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA1, trace_path, -1);
    GStatBuf status = {0};

    session->stem = g_build_filename(g_get_user_state_dir(), "tidemark", name, NULL);
    session->places = g_key_file_new();
    g_stat(trace_path, &status);

    g_autofree char *places_path = g_strconcat(session->stem, ".ini", NULL);
    g_autofree char *profile_path = g_strconcat(session->stem, ".wpaProfile", NULL);
    g_key_file_load_from_file(session->places, places_path, G_KEY_FILE_NONE, NULL);
    g_autofree char *old_version = g_key_file_get_string(session->places, "trace", "version", NULL);
    session->version = g_strdup_printf("%ld %ld.%ld", status.st_size, status.st_mtim.tv_sec,
                                       status.st_mtim.tv_nsec);
    if (g_strcmp0(old_version, session->version) == 0)
        session->profile = tm_profile_load(profile_path, NULL);
    return session;
}

void tm_session_free(TmSession *session)
{
    g_clear_pointer(&session->profile, tm_profile_free);
    g_key_file_unref(session->places);
    g_free(session->stem);
    g_free(session->version);
    g_free(session);
}

static void save_ids(GKeyFile *places, const char *group, const char *key, const TmIdSet *set)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(TmValues) ids = {0};

    if (set->count <= MAX_SAVED_IDS)
        tm_id_set_list(set, &ids);
    for (gsize i = 0; i < ids.len; i++)
        g_string_append_printf(text, "%" G_GINT64_MODIFIER "x;", ids.data[i]);
    g_key_file_set_value(places, group, key, text->str);
}

static void load_ids(GKeyFile *places, const char *group, const char *key, TmIdSet *set)
{
    g_auto(GStrv) ids = g_key_file_get_string_list(places, group, key, NULL, NULL);

    tm_id_set_clear(set);
    for (char **id = ids; id && *id; id++)
        tm_id_set_put(set, g_ascii_strtoull(*id, NULL, 16), TRUE);
}

static void save_tab(TmTab *tab, TmProfileTab *saved, GKeyFile *places, guint number)
{
    const GPtrArray *panels = tm_tab_get_panels(tab);
    TmRange range = tm_timeline_get(tm_tab_get_timeline(tab))->range;
    g_autofree char *tab_group = g_strdup_printf("tab %u", number);

    g_key_file_set_int64(places, tab_group, "from", range.from);
    g_key_file_set_int64(places, tab_group, "to", range.to);
    for (guint i = 0; i < panels->len; i++) {
        const TmAnalysis *analysis = tm_panel_get_analysis(panels->pdata[i]);
        g_autofree char *group = g_strdup_printf("panel %u.%u", number, i);

        g_ptr_array_add(saved->graphs, tm_panel_to_preset(panels->pdata[i]));
        g_key_file_set_uint64(places, group, "cursor", analysis->cursor);
        save_ids(places, group, "expanded", &analysis->query.expanded);
        save_ids(places, group, "selected", &analysis->query.selected);
        save_ids(places, group, "disabled", &analysis->query.disabled);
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

TmProfile *tm_window_to_profile(TmWindow *window)
{
    g_autoptr(GKeyFile) places = g_key_file_new();

    return save_tabs(window, places);
}

void tm_session_save(const TmSession *session, TmWindow *window)
{
    g_autoptr(GKeyFile) places = g_key_file_new();
    g_autoptr(TmProfile) profile = save_tabs(window, places);
    g_autofree char *folder = g_path_get_dirname(session->stem);
    g_autofree char *places_path = g_strconcat(session->stem, ".ini", NULL);
    g_autofree char *profile_path = g_strconcat(session->stem, ".wpaProfile", NULL);
    g_autoptr(GError) error = NULL;

    g_mkdir_with_parents(folder, 0700);
    g_key_file_set_string(places, "trace", "version", session->version);
    if (!tm_profile_save(profile, profile_path, &error) ||
        !g_key_file_save_to_file(places, places_path, &error))
        g_message("The trace will not reopen as it was left: %s", error->message);
}

static void restore_panel(TmTab *tab, const TmPreset *preset, GKeyFile *places, const char *group)
{
    TmAnalysis *analysis = tm_panel_get_analysis(tm_tab_add_closed_panel(tab, preset));

    tm_analysis_select(analysis, g_key_file_get_uint64(places, group, "cursor", NULL));
    load_ids(places, group, "expanded", &analysis->query.expanded);
    load_ids(places, group, "selected", &analysis->query.selected);
    load_ids(places, group, "disabled", &analysis->query.disabled);
    tm_analysis_lines_changed(analysis);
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
            restore_panel(tab, preset, places, group);
        else if (trace->tables[preset->view.table])
            tm_tab_add_panel(tab, preset);
        else if (missing)
            g_ptr_array_add(missing, g_strdup_printf("%s: this trace has no such events",
                                                     tm_table_info(preset->view.table)->title));
    }
    return tab;
}

guint tm_window_add_tabs(TmWindow *window, const TmProfile *profile, GKeyFile *places,
                         GPtrArray *missing)
{
    guint64 current = places ? g_key_file_get_uint64(places, "trace", "tab", NULL) : 0;
    AdwTabPage *selected = NULL;
    guint n_added = 0;

    for (guint i = 0; i < profile->tabs->len; i++) {
        const TmProfileTab *saved = profile->tabs->pdata[i];
        g_autoptr(TmTab) tab = g_object_ref_sink(new_tab(window->trace, saved, places, i, missing));

        if (!tm_tab_get_panels(tab)->len)
            continue;
        AdwTabPage *page = tm_window_add_tab(window, tab, saved->title);
        if (!selected || i == current)
            selected = page;
        n_added++;
    }
    if (selected)
        adw_tab_view_set_selected_page(window->tabs, selected);
    return n_added;
}
