#include "job.h"

#include "model/analysis.h"
#include "widgets.h"

#define TICK_INTERVAL_MS 100

typedef struct {
    const TmJobType *type;
    gpointer owner; /* NULL once dropped */
    gpointer data;
    GCancellable *cancellable;
    GError *error;
    guint timer;
} Job;

static void abandon(gpointer data)
{
    Job *job = data;

    job->owner = NULL;
    g_clear_handle_id(&job->timer, g_source_remove);
    g_cancellable_cancel(job->cancellable);
}

static void run(GTask *task, gpointer source, gpointer data, GCancellable *unused)
{
    Job *job = data;

    job->type->run(job->data, job->cancellable, &job->error);
    g_task_return_boolean(task, TRUE);
}

static gboolean tick(gpointer data)
{
    Job *job = data;

    if (tm_is_in_open_window(job->owner))
        job->type->tick(job->owner, job->data);
    return G_SOURCE_CONTINUE;
}

static void finish(GObject *source, GAsyncResult *result, gpointer data)
{
    g_autofree Job *job = data;
    g_autoptr(GObject) owner = job->owner ? g_object_ref(job->owner) : NULL;

    if (owner)
        tm_job_drop(owner, job->type);
    if (owner && tm_is_in_open_window(owner))
        job->type->done(owner, job->data, job->error);
    job->type->free(job->data);
    g_clear_error(&job->error);
    g_object_unref(job->cancellable);
    g_application_release(g_application_get_default());
}

void tm_job_start(gpointer owner, const TmJobType *type, gpointer data)
{
    Job *job = g_new(Job, 1);
    g_autoptr(GTask) task = g_task_new(NULL, NULL, finish, job);

    *job = (Job){type, owner, data, g_cancellable_new()};
    if (type->tick)
        job->timer = g_timeout_add(TICK_INTERVAL_MS, tick, job);
    g_object_set_data_full(owner, type->name, job, abandon);
    /* A closed window lives on for as long as anything refers to it. */
    g_signal_connect_object(gtk_widget_get_root(owner), "unrealize",
                            G_CALLBACK(g_cancellable_cancel), job->cancellable, G_CONNECT_SWAPPED);
    g_application_hold(g_application_get_default());
    g_task_set_task_data(task, job, NULL);
    (type->is_unasked ? tm_run_after_analyses : g_task_run_in_thread)(task, run);
}

gpointer tm_job_get(gpointer owner, const TmJobType *type)
{
    const Job *job = g_object_get_data(owner, type->name);

    return job ? job->data : NULL;
}

void tm_job_interrupt(gpointer owner, const TmJobType *type)
{
    const Job *job = g_object_get_data(owner, type->name);

    if (job)
        g_cancellable_cancel(job->cancellable);
}

void tm_job_drop(gpointer owner, const TmJobType *type)
{
    g_object_set_data(owner, type->name, NULL);
}
