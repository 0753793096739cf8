#include "panel/panel-private.h"

#include "dialogs.h"
#include "job.h"
#include "model/edits.h"

typedef struct {
    char *path;
    TmStackTags *tags;
} Load;

static void run_load(gpointer data, GCancellable *cancellable, GError **error)
{
    Load *load = data;

    load->tags = tm_stack_tags_load(load->path, error);
}

static void loaded(gpointer panel, gpointer load, const GError *error)
{
    TmAnalysis *analysis = tm_panel_get_analysis(panel);
    TmView view = analysis->query.view;

    if (error) {
        tm_show_message(panel, "Could Not Load the Stack Tags", error->message);
        return;
    }
    view.stack_tags = ((Load *)load)->tags;
    tm_analysis_set_view(analysis, &view);
    if (tm_columns_find(&view.keys, TM_COLUMN_STACK_TAG) < 0)
        tm_analysis_place_column(analysis, TM_COLUMN_STACK_TAG, TRUE, 0);
}

static void free_load(gpointer data)
{
    g_autofree Load *load = data;

    g_free(load->path);
    g_clear_pointer(&load->tags, tm_stack_tags_unref);
}

void tm_panel_load_stack_tags(gpointer panel, const char *path)
{
    static const TmJobType loading = {"stack-tags", run_load, loaded, free_load};

    tm_job_start(panel, &loading, g_memdup2(&(Load){g_strdup(path)}, sizeof(Load)));
}
