#include "base/parallel.h"

#define MAX_THREADS 16

typedef struct {
    TmParallelFunc func;
    gpointer data;
    guint n_tasks;
    guint next;
} Work;

static gpointer take_tasks(gpointer data)
{
    Work *work = data;

    for (guint task; (task = g_atomic_int_add(&work->next, 1)) < work->n_tasks;)
        work->func(task, work->data);
    return NULL;
}

void tm_parallel(guint n_tasks, TmParallelFunc func, gpointer data)
{
    Work work = {func, data, n_tasks};
    GThread *threads[MAX_THREADS];
    guint n_threads = n_tasks > 1 ? MIN(MIN(n_tasks, g_get_num_processors()), MAX_THREADS) : 1;

    for (guint i = 1; i < n_threads; i++)
        threads[i] = g_thread_new("tm-parallel", take_tasks, &work);
    take_tasks(&work);
    for (guint i = 1; i < n_threads; i++)
        g_thread_join(threads[i]);
}
