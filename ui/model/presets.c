#include "model/presets.h"

static GPtrArray *offered;

static char *saved_path(void)
{
    return g_build_filename(g_get_user_config_dir(), "tidemark", "presets.wpaProfile", NULL);
}

static TmProfile *load_saved(GError **error)
{
    g_autofree char *path = saved_path();

    return g_file_test(path, G_FILE_TEST_EXISTS) ? tm_profile_load(path, error) : tm_profile_new();
}

static int find(const GPtrArray *presets, TmTableKind table, const char *name)
{
    for (guint i = 0; i < presets->len; i++) {
        const TmPreset *preset = presets->pdata[i];
        if (preset->view.table == table && g_strcmp0(preset->name, name) == 0)
            return (int)i;
    }
    return -1;
}

/* A preset replaces an earlier one of its name. */
static void put(GPtrArray *presets, const TmPreset *preset)
{
    int index = find(presets, preset->view.table, preset->name);

    if (index >= 0)
        g_ptr_array_remove_index(presets, index);
    g_ptr_array_insert(presets, index, tm_preset_copy(preset));
}

static void put_all(GPtrArray *presets, const GPtrArray *more, TmTableKind table)
{
    for (guint i = 0; more && i < more->len; i++)
        if (((const TmPreset *)more->pdata[i])->view.table == table)
            put(presets, more->pdata[i]);
}

static void fit(TmPreset *preset, const TmTrace *trace)
{
    TmView *view = &preset->view;

    /* Single rows show their times beside their names, which leaves the stacks more room. */
    if (view->keys.len && view->sort != TM_COLUMN_ALLOC_TIME) {
        tm_columns_remove(&view->columns, TM_COLUMN_ALLOC_TIME);
        tm_columns_remove(&view->columns, TM_COLUMN_FREE_TIME);
    }
    tm_view_add_left_at_exit(view, trace);
}

static GPtrArray *list_builtin(const TmTrace *trace, TmTableKind table)
{
    GPtrArray *presets = g_ptr_array_new_with_free_func((GDestroyNotify)tm_preset_free);

    put_all(presets, tm_profile_builtin()->presets, table);
    for (guint i = 0; i < presets->len; i++)
        fit(presets->pdata[i], trace);
    return presets;
}

GPtrArray *tm_presets_list(const TmTrace *trace, TmTableKind table)
{
    GPtrArray *presets = list_builtin(trace, table);
    g_autoptr(TmProfile) saved = load_saved(NULL);

    put_all(presets, saved ? saved->presets : NULL, table);
    put_all(presets, offered, table);
    return presets;
}

TmPreset *tm_presets_default(const TmTrace *trace, TmTableKind table)
{
    g_autoptr(GPtrArray) presets = tm_presets_list(trace, table);

    return g_ptr_array_steal_index(presets, 0);
}

void tm_presets_offer(const TmPreset *preset)
{
    if (!offered)
        offered = g_ptr_array_new_with_free_func((GDestroyNotify)tm_preset_free);
    put(offered, preset);
}

gboolean tm_presets_is_saved(TmTableKind table, const char *name)
{
    g_autoptr(TmProfile) saved = load_saved(NULL);

    return saved && find(saved->presets, table, name) >= 0;
}

static gboolean store(const TmProfile *saved, GError **error)
{
    g_autofree char *path = saved_path();
    g_autofree char *folder = g_path_get_dirname(path);

    g_mkdir_with_parents(folder, 0700);
    return tm_profile_save(saved, path, error);
}

static void remove_from(GPtrArray *presets, TmTableKind table, const char *name)
{
    int index = presets ? find(presets, table, name) : -1;

    if (index >= 0)
        g_ptr_array_remove_index(presets, index);
}

gboolean tm_presets_save(const TmPreset *preset, GError **error)
{
    g_autoptr(TmProfile) saved = load_saved(error);

    if (!saved)
        return FALSE;
    remove_from(offered, preset->view.table, preset->name);
    put(saved->presets, preset);
    return store(saved, error);
}

gboolean tm_presets_delete(TmTableKind table, const char *name, GError **error)
{
    g_autoptr(TmProfile) saved = load_saved(error);

    if (!saved)
        return FALSE;
    remove_from(saved->presets, table, name);
    return store(saved, error);
}
