#include "formats/lines.h"

#include <string.h>

#define READ_SIZE (256 << 10)
#define N_RUNS 8

typedef struct {
    TmBytes bytes;
    gboolean is_last;
} Run;

typedef struct {
    TmSource *source;
    GAsyncQueue *empty;
    GAsyncQueue *full;
    TmBytes unfinished; /* the start of a line that the next read completes */
    gboolean stop;
    GError *error;
} Pipeline;

/* Leaves whole lines in `run`, and returns whether more may follow. */
static gboolean fill(Pipeline *pipeline, TmBytes *run)
{
    TmBytes *unfinished = &pipeline->unfinished;

    run->len = 0;
    if (unfinished->len > TM_MAX_LINE)
        return tm_fail(&pipeline->error, TM_ERROR_LIMIT, "a line is longer than %d MB",
                       TM_MAX_LINE >> 20);
    tm_vector_reserve(run, unfinished->len + READ_SIZE + TM_LINES_PADDING);
    memcpy(run->data, unfinished->data, unfinished->len);

    gssize n_read =
        tm_source_read(pipeline->source, run->data + unfinished->len, READ_SIZE, &pipeline->error);
    if (n_read < 0)
        return FALSE;

    gsize length = unfinished->len + n_read;
    const guint8 *newline = memrchr(run->data, '\n', length);
    run->len = newline ? newline + 1 - run->data : 0;
    tm_vector_resize(unfinished, length - run->len);
    memcpy(unfinished->data, run->data + run->len, unfinished->len);
    return n_read == READ_SIZE;
}

static gpointer read_ahead(gpointer data)
{
    Pipeline *pipeline = data;

    for (gboolean more = TRUE; more;) {
        Run *run = g_async_queue_pop(pipeline->empty);
        more = !g_atomic_int_get(&pipeline->stop) && fill(pipeline, &run->bytes);
        run->is_last = !more;
        g_async_queue_push(pipeline->full, run);
    }
    return NULL;
}

gboolean tm_read_lines(TmSource *source, TmLinesFunc func, gpointer data, gboolean *cut_off,
                       GError **error)
{
    g_autoptr(GAsyncQueue) empty = g_async_queue_new();
    g_autoptr(GAsyncQueue) full = g_async_queue_new();
    Pipeline pipeline = {source, empty, full};
    Run runs[N_RUNS] = {};
    gboolean ok = TRUE;

    tm_vector_reserve(&pipeline.unfinished, 1);
    for (guint i = 0; i < N_RUNS; i++)
        g_async_queue_push(empty, &runs[i]);

    GThread *thread = g_thread_new("tm-read-ahead", read_ahead, &pipeline);
    for (gboolean more = TRUE; more;) {
        Run *run = g_async_queue_pop(full);
        const char *text = (const char *)run->bytes.data;
        ok = ok && (!run->bytes.len || func(text, text + run->bytes.len, data, error));
        g_atomic_int_set(&pipeline.stop, !ok);
        more = !run->is_last;
        g_async_queue_push(empty, run);
    }
    g_thread_join(thread);

    *cut_off = pipeline.unfinished.len > 0;
    tm_vector_clear(&pipeline.unfinished);
    for (guint i = 0; i < N_RUNS; i++)
        tm_vector_clear(&runs[i].bytes);
    if (pipeline.error)
        g_propagate_error(ok ? error : NULL, pipeline.error);
    return ok && !pipeline.error;
}
