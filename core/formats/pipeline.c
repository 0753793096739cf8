#include "formats/pipeline.h"

typedef struct {
    const TmPipeline *pipeline;
    gpointer data;
    GAsyncQueue *empty; /* a token for each such buffer; they are used in a ring */
    GAsyncQueue *full;  /* a TmFilled + 1 for each */
    gboolean stop;
} Run;

static gpointer fill_buffers(gpointer data)
{
    Run *run = data;
    TmFilled filled = TM_FILLED;

    for (gsize i = 0; filled == TM_FILLED; i++) {
        g_async_queue_pop(run->empty);
        if (g_atomic_int_get(&run->stop))
            break;
        filled = run->pipeline->fill(i % run->pipeline->n_buffers, run->data);
        g_async_queue_push(run->full, GINT_TO_POINTER(filled + 1));
    }
    return NULL;
}

void tm_pipeline_run(const TmPipeline *pipeline, gpointer data)
{
    g_autoptr(GAsyncQueue) empty = g_async_queue_new();
    g_autoptr(GAsyncQueue) full = g_async_queue_new();
    Run run = {pipeline, data, empty, full};
    gboolean more = TRUE;

    for (guint i = 0; i < pipeline->n_buffers; i++)
        g_async_queue_push(empty, &run);

    GThread *thread = g_thread_new("tm-read-ahead", fill_buffers, &run);
    for (gsize i = 0; more; i++) {
        TmFilled filled = GPOINTER_TO_INT(g_async_queue_pop(full)) - 1;
        more = filled != TM_FILLED_NOTHING && pipeline->take(i % pipeline->n_buffers, data) &&
               filled == TM_FILLED;
        g_atomic_int_set(&run.stop, !more);
        g_async_queue_push(empty, &run);
    }
    g_thread_join(thread);
}
