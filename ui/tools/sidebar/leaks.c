#include "tools/sidebar/leaks.h"

#include "dialogs.h"
#include "findings/findings.h"
#include "findings/suppressions.h"
#include "job.h"
#include "model/edits.h"

typedef struct {
    TmTrace *trace;
    char *path;
    TmTrace *result;
    GPtrArray *warnings;
} Load;

static const TmPreset *leaks_preset(TmTableKind table)
{
    const GPtrArray *presets = tm_profile_builtin()->presets;

    for (guint i = 0; i < presets->len; i++) {
        const TmPreset *preset = presets->pdata[i];
        if (preset->view.table == table && g_str_equal(preset->name, "Leaks"))
            return preset;
    }
    return NULL;
}

void tm_show_leaks_of(TmWindow *window, TmTableKind table)
{
    const TmPreset *preset = leaks_preset(table);
    g_auto(TmView) view = {};

    if (!preset) {
        tm_toast(window, "This trace has no allocations that could leak");
        return;
    }
    tm_view_copy(&view, &preset->view);
    tm_columns_remove(&view.keys, TM_COLUMN_SUPPRESSED_BY);
    view.columns = (TmColumns){2, {TM_COLUMN_COUNT, TM_COLUMN_SIZE}};
    if (tm_suppressions_any(tm_window_get_trace(window)))
        tm_columns_insert(&view.keys, 0, TM_COLUMN_SUPPRESSED_BY);
    TmAnalysis *analysis = tm_window_show_view(window, "Leaks", &view, (TmRange){});
    /* With suppressions, the heaviest may be one that the user has accepted. */
    if (view.keys.items[0] != TM_COLUMN_SUPPRESSED_BY)
        tm_analysis_descend(analysis, G_MAXUINT);
}

void tm_show_leaks(TmWindow *window)
{
    tm_show_leaks_of(window, tm_main_lifetime_table(tm_window_get_trace(window)));
}

static void run_load(gpointer data, GCancellable *cancellable, GError **error)
{
    Load *load = data;

    load->result = tm_suppressions_load(load->trace, load->path, load->warnings, error);
}

static void loaded(gpointer window, gpointer data, const GError *error)
{
    const Load *load = data;
    const TmTrace *open = tm_window_get_trace(window);

    if (error) {
        tm_show_message(window, "Could Not Load the Suppressions", error->message);
    } else if (open == load->trace) {
        tm_window_rename_trace(window, load->result);
        tm_show_leaks(window);
        tm_show_list(window, "Some Lines Are No Suppressions", load->warnings);
    } else if (open->strings == load->trace->strings) {
        /* The same trace got symbols meanwhile, and they must not be lost. */
        tm_load_suppressions(window, load->path);
    }
}

static void free_load(gpointer data)
{
    g_autofree Load *load = data;

    tm_trace_unref(load->trace);
    g_free(load->path);
    g_clear_pointer(&load->result, tm_trace_unref);
    g_ptr_array_unref(load->warnings);
}

void tm_load_suppressions(TmWindow *window, const char *path)
{
    static const TmJobType loading = {"suppressions", run_load, loaded, free_load};
    Load load = {tm_trace_ref(tm_window_get_trace(window)), g_strdup(path), NULL,
                 g_ptr_array_new_with_free_func(g_free)};

    tm_job_start(window, &loading, g_memdup2(&load, sizeof load));
}
