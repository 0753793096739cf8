#include "model/analysis.h"

#include "model/release.h"

#define QUIET_CHECK_MS 40

typedef enum {
    OUTLINE = 1,
    PICTURE = 2,
} Parts;

/* One trip to the worker: a command, or some parts of the results. */
typedef struct {
    TmExplorer *explorer;
    TmTrace *trace;
    TmQuery query;
    TmPicture picture;
    TmCommand *command;
    Parts parts;
    TmResults results;
    GCancellable *cancellable;
    gboolean holds_timeline;
} Job;

struct _TmWork {
    TmExplorer *explorer;
    GQueue commands;
    Job *running;
    Parts stale;
    gboolean slow_picture; /* the next one reads every event, so the outline goes ahead alone */
    gboolean moved;
    gboolean unannounced;
    gboolean closed;
    guint idle;
};

G_DEFINE_FINAL_TYPE(TmAnalysis, tm_analysis, G_TYPE_OBJECT)

static guint updated;
static guint n_jobs_running;

static void start_next(TmAnalysis *self);

static void clear_results(TmResults *results, Parts parts)
{
    g_clear_error(&results->error);
    if (parts & OUTLINE)
        g_clear_pointer(&results->outline, tm_outline_unref);
    if (parts & PICTURE) {
        g_clear_pointer(&results->graph, tm_graph_unref);
        g_clear_pointer(&results->resident_size, tm_graph_unref);
        g_clear_pointer(&results->bars, g_array_unref);
        g_clear_pointer(&results->flame, tm_flame_unref);
    }
}

static void free_command(gpointer data)
{
    TmCommand *command = data;

    tm_filter_unref(command->filters[0]);
    tm_filter_unref(command->filters[1]);
    g_clear_pointer(&command->trace, tm_trace_unref);
    if (command->output)
        g_string_free(command->output, TRUE);
    g_free(command->text);
    g_free(command);
}

static void free_job(Job *job)
{
    g_clear_pointer(&job->command, free_command);
    clear_results(&job->results, OUTLINE | PICTURE);
    tm_query_clear(&job->query);
    tm_trace_unref(job->trace);
    g_object_unref(job->cancellable);
    g_free(job);
}

static void compute_picture(Job *job)
{
    const TmView *view = &job->query.view;
    TmResults *out = &job->results;
    guint n_pixels = job->picture.n_pixels;

    if (job->picture.chart == TM_CHART_FLAME) {
        gboolean by_sort = view->sort == TM_COLUMN_COUNT || view->sort == TM_COLUMN_LEFT_AT_EXIT ||
                           view->sort == TM_COLUMN_IMPACTING_SIZE;
        out->flame_measure = by_sort ? view->sort : TM_COLUMN_SIZE;
        out->flame = tm_explorer_flame(job->explorer, &job->query, out->flame_measure,
                                       job->picture.flame_focus, 1.0 / n_pixels, job->cancellable,
                                       &out->error);
        return;
    }
    out->graph =
        tm_explorer_graph(job->explorer, &job->query, n_pixels, job->cancellable, &out->error);
    if (out->graph && job->picture.chart == TM_CHART_LIFETIMES)
        out->bars = tm_explorer_bars(job->explorer, &job->query, TM_MAX_BARS, job->cancellable,
                                     &out->error);
    else if (view->table == TM_TABLE_COMMIT || view->table == TM_TABLE_HEAP)
        out->resident_size = tm_graph_of_resident_size(job->trace, job->query.range, n_pixels);
}

static void run_job(GTask *task, gpointer source, gpointer data, GCancellable *unused)
{
    Job *job = data;
    GError **error = &job->results.error;

    if (job->command)
        job->command->run(job->command, job->explorer, &job->query, job->cancellable, error);
    if (job->parts & OUTLINE)
        job->results.outline =
            tm_explorer_outline(job->explorer, &job->query, job->cancellable, error);
    if ((job->parts & PICTURE) && job->picture.n_pixels && !*error)
        compute_picture(job);
    g_task_return_boolean(task, TRUE);
}

static void announce(TmAnalysis *self)
{
    self->work->unannounced = tm_timeline_is_held(self->timeline);
    if (!self->work->unannounced)
        g_signal_emit(self, updated, 0);
}

static void take_results(TmAnalysis *self, Job *job)
{
    TmResults *from = &job->results, *to = &self->results;

    if (g_error_matches(from->error, G_IO_ERROR, G_IO_ERROR_CANCELLED) ||
        (from->error && g_cancellable_is_cancelled(job->cancellable))) {
        self->work->stale |= job->parts;
    } else if (from->error) {
        clear_results(to, OUTLINE | PICTURE);
        to->error = g_steal_pointer(&from->error);
    } else if (job->command) {
        if (job->command->done)
            job->command->done(job->command, self, &job->query);
    } else {
        if (job->parts & OUTLINE) {
            clear_results(to, OUTLINE);
            to->outline = g_steal_pointer(&from->outline);
        }
        if ((job->parts & PICTURE) && to->outline) {
            clear_results(to, PICTURE);
            to->graph = g_steal_pointer(&from->graph);
            to->resident_size = g_steal_pointer(&from->resident_size);
            to->bars = g_steal_pointer(&from->bars);
            to->flame = g_steal_pointer(&from->flame);
            to->flame_measure = from->flame_measure;
        }
    }
}

static void job_done(GObject *source, GAsyncResult *result, gpointer data)
{
    TmAnalysis *self = TM_ANALYSIS(source);
    Job *job = data;

    self->work->running = NULL;
    n_jobs_running--;
    if (!self->work->closed) {
        take_results(self, job);
        self->work->unannounced = TRUE;
        if (job->holds_timeline)
            tm_timeline_release(self->timeline);
        start_next(self);
        if (!self->work->closed && self->work->unannounced)
            announce(self);
    }
    free_job(job);
}

static void start_job(TmAnalysis *self, TmCommand *command, Parts parts)
{
    TmWork *work = self->work;
    g_autoptr(GTask) task = NULL;
    Job *job = g_new(Job, 1);

    *job = (Job){.explorer = work->explorer,
                 .trace = tm_trace_ref(self->trace),
                 .picture = self->picture,
                 .command = command,
                 .parts = parts,
                 .cancellable = g_cancellable_new(),
                 .holds_timeline = work->moved && !command};
    tm_query_copy(&job->query, &self->query);
    if (job->holds_timeline) {
        tm_timeline_hold(self->timeline);
        work->moved = FALSE;
    }
    work->stale &= ~parts;
    work->running = job;
    n_jobs_running++;
    task = g_task_new(self, NULL, job_done, job);
    g_task_set_task_data(task, job, NULL);
    g_task_run_in_thread(task, run_job);
}

static void start_next(TmAnalysis *self)
{
    TmWork *work = self->work;

    while (!work->running && !work->closed) {
        TmCommand *command = g_queue_peek_head(&work->commands);

        if (command && (command->before_outline || !(work->stale & OUTLINE))) {
            g_queue_pop_head(&work->commands);
            command->line = self->cursor;
            if (command->run) {
                start_job(self, command, 0);
            } else {
                g_signal_emit(self, updated, 0);
                command->done(command, self, &self->query);
                free_command(command);
            }
        } else if (work->stale & OUTLINE) {
            start_job(self, NULL, work->slow_picture || command ? OUTLINE : work->stale);
            work->slow_picture = FALSE;
        } else if (work->stale) {
            start_job(self, NULL, PICTURE);
        } else {
            return;
        }
    }
}

static void start_when_idle(gpointer data)
{
    TmAnalysis *self = data;

    self->work->idle = 0;
    start_next(self);
    if (!self->work->closed)
        announce(self);
}

/* Waits for the caller's other changes, and stops a picture that would only be in the way. */
static void invalidate(TmAnalysis *self, Parts parts, gboolean interrupt)
{
    TmWork *work = self->work;

    if (work->closed)
        return;
    work->stale |= parts;
    if (interrupt && work->running && work->running->parts == PICTURE)
        g_cancellable_cancel(work->running->cancellable);
    if (!work->idle) {
        work->idle = g_idle_add_once(start_when_idle, self);
        g_source_set_priority(g_main_context_find_source_by_id(NULL, work->idle), G_PRIORITY_HIGH);
    }
}

/* A running job is left to finish, so that continuous zooming keeps painting. */
static void follow_range(TmAnalysis *self)
{
    if (tm_table_info(self->query.view.table)->timeless)
        return;
    self->query.range = tm_timeline_get(self->timeline)->range;
    self->work->stale |= OUTLINE | PICTURE;
    self->work->moved = self->work->unannounced = TRUE;
    start_next(self);
}

static void follow_timeline(TmAnalysis *self)
{
    if (self->work->unannounced)
        announce(self);
}

void tm_analysis_set_view(TmAnalysis *self, const TmView *view)
{
    Job *running = self->work->running;
    TmView copy = {};

    if (running && !running->command && !tm_view_groups_like(view, &running->query.view))
        g_cancellable_cancel(running->cancellable);
    tm_view_copy(&copy, view);
    tm_view_clear(&self->query.view);
    self->query.view = copy;
    tm_analysis_lines_changed(self);
}

void tm_analysis_set_picture(TmAnalysis *self, TmPicture picture)
{
    self->picture = picture;
    invalidate(self, PICTURE, FALSE);
}

void tm_analysis_lines_changed(TmAnalysis *self)
{
    self->work->slow_picture = TRUE;
    invalidate(self, OUTLINE | PICTURE, TRUE);
}

void tm_analysis_series_changed(TmAnalysis *self)
{
    invalidate(self, PICTURE, TRUE);
}

void tm_analysis_enqueue(TmAnalysis *self, TmCommand command)
{
    g_queue_push_tail(&self->work->commands, g_memdup2(&command, sizeof command));
    invalidate(self, 0, TRUE);
}

gboolean tm_analysis_is_busy(TmAnalysis *self)
{
    return self->work->running || self->work->idle || self->work->unannounced;
}

typedef struct {
    GTask *task;
    GTaskThreadFunc func;
} Waiting;

static gboolean start_if_quiet(gpointer data)
{
    Waiting *waiting = data;

    if (n_jobs_running)
        return G_SOURCE_CONTINUE;
    g_task_run_in_thread(waiting->task, waiting->func);
    g_object_unref(waiting->task);
    return G_SOURCE_REMOVE;
}

void tm_run_after_analyses(GTask *task, GTaskThreadFunc func)
{
    Waiting waiting = {g_object_ref(task), func};

    g_timeout_add_full(G_PRIORITY_DEFAULT_IDLE, QUIET_CHECK_MS, start_if_quiet,
                       g_memdup2(&waiting, sizeof waiting), g_free);
}

TmAnalysis *tm_analysis_new(TmTrace *trace, TmTimeline *timeline, const TmView *view)
{
    TmAnalysis *self = g_object_new(TM_TYPE_ANALYSIS, NULL);

    self->trace = tm_trace_ref(trace);
    self->timeline = g_object_ref(timeline);
    self->work->explorer = tm_explorer_new(trace);
    self->query.range = tm_table_info(view->table)->timeless ? tm_trace_range(trace)
                                                             : tm_timeline_get(timeline)->range;
    g_signal_connect_swapped(timeline, "range-changed", G_CALLBACK(follow_range), self);
    g_signal_connect_swapped(timeline, "changed", G_CALLBACK(follow_timeline), self);
    tm_analysis_set_view(self, view);
    return self;
}

void tm_analysis_close(TmAnalysis *self)
{
    TmWork *work = self->work;

    if (work->closed)
        return;
    work->closed = TRUE;
    g_clear_handle_id(&work->idle, g_source_remove);
    g_signal_handlers_disconnect_by_data(self->timeline, self);
    if (work->running) {
        g_cancellable_cancel(work->running->cancellable);
        if (work->running->holds_timeline)
            tm_timeline_release(self->timeline);
    }
}

static void finalize(GObject *object)
{
    TmAnalysis *self = TM_ANALYSIS(object);

    g_queue_clear_full(&self->work->commands, free_command);
    clear_results(&self->results, OUTLINE | PICTURE);
    tm_query_clear(&self->query);
    tm_release_later(self->work->explorer, (GDestroyNotify)tm_explorer_free);
    tm_release_later(self->trace, (GDestroyNotify)tm_trace_unref);
    g_object_unref(self->timeline);
    g_free(self->work);
    G_OBJECT_CLASS(tm_analysis_parent_class)->finalize(object);
}

static void tm_analysis_class_init(TmAnalysisClass *class)
{
    G_OBJECT_CLASS(class)->finalize = finalize;
    updated = g_signal_new("updated", TM_TYPE_ANALYSIS, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                           G_TYPE_NONE, 0);
}

static void tm_analysis_init(TmAnalysis *self)
{
    self->work = g_new0(TmWork, 1);
}
