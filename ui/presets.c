#include "presets.h"

#include "file-queue.h"
#include "window.h"

/* One trip to the user's file, which other processes write too. */
typedef struct {
    TmPreset *preset; /* NULL only reads */
    gboolean deletes;
    TmProfile *result;
} Edit;

static TmProfile *saved; /* the file as last seen; may be NULL */
static GPtrArray *offered;

static char *saved_path(void)
{
    return g_build_filename(g_get_user_config_dir(), "tidemark", "presets.wpaProfile", NULL);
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
    return saved && find(saved->presets, table, name) >= 0;
}

static void remove_from(GPtrArray *presets, TmTableKind table, const char *name)
{
    int index = presets ? find(presets, table, name) : -1;

    if (index >= 0)
        g_ptr_array_remove_index(presets, index);
}

static gboolean run_edit(gpointer data, GError **error)
{
    Edit *edit = data;
    g_autofree char *path = saved_path();

    edit->result =
        g_file_test(path, G_FILE_TEST_EXISTS) ? tm_profile_load(path, error) : tm_profile_new();
    if (!edit->result || !edit->preset)
        return edit->result != NULL;
    if (edit->deletes)
        remove_from(edit->result->presets, edit->preset->view.table, edit->preset->name);
    else
        put(edit->result->presets, edit->preset);
    tm_make_folder_of(path);
    return tm_profile_save(edit->result, path, error);
}

static void edited(gpointer owner, gpointer data)
{
    Edit *edit = data;

    g_clear_pointer(&saved, tm_profile_free);
    saved = g_steal_pointer(&edit->result);
    if (edit->preset && !edit->deletes)
        remove_from(offered, edit->preset->view.table, edit->preset->name);
    if (edit->preset && owner)
        tm_toast(owner, "%s the preset “%s”", edit->deletes ? "Deleted" : "Saved",
                 edit->preset->name);
}

static void free_edit(gpointer data)
{
    g_autofree Edit *edit = data;

    g_clear_pointer(&edit->preset, tm_preset_free);
    g_clear_pointer(&edit->result, tm_profile_free);
}

static void start_edit(gpointer owner, Edit edit)
{
    static const TmErrandType editing = {"Could Not Change Your Presets", run_edit, edited,
                                         free_edit};

    tm_file_queue_add(owner, &editing, g_memdup2(&edit, sizeof edit));
}

void tm_presets_reload(void)
{
    start_edit(NULL, (Edit){});
}

void tm_presets_save(gpointer owner, TmPreset *preset)
{
    start_edit(owner, (Edit){preset});
}

void tm_presets_delete(gpointer owner, TmPreset *preset)
{
    start_edit(owner, (Edit){preset, .deletes = TRUE});
}
