#include "base/parallel.h"

#define MAX_THREADS 16

/* Counted, since a thread that was asked to help may come only after the caller has gone. */
typedef struct {
    TmParallelFunc func;
    gpointer data;
    guint n_tasks;
    guint next;
    guint n_done;
    GMutex lock;
    GCond all_done;
} Work;

static void take_tasks(Work *work)
{
    guint n_taken = 0;

    for (guint task; (task = g_atomic_int_add(&work->next, 1)) < work->n_tasks; n_taken++)
        work->func(task, work->data);
    g_mutex_lock(&work->lock);
    work->n_done += n_taken;
    if (work->n_done == work->n_tasks)
        g_cond_signal(&work->all_done);
    g_mutex_unlock(&work->lock);
}

static void clear_work(gpointer data)
{
    Work *work = data;

    g_mutex_clear(&work->lock);
    g_cond_clear(&work->all_done);
}

static void help(gpointer work, gpointer unused)
{
    take_tasks(work);
    g_atomic_rc_box_release_full(work, clear_work);
}

guint tm_parallel_width(void)
{
    static gsize width;

    if (g_once_init_enter(&width))
        g_once_init_leave(&width, MIN(g_get_num_processors(), MAX_THREADS));
    return width;
}

/* Its threads stay, since starting one takes as long as a small pan. */
static GThreadPool *helpers(void)
{
    static GThreadPool *pool;

    if (g_once_init_enter(&pool))
        g_once_init_leave(&pool,
                          g_thread_pool_new(help, NULL, (int)tm_parallel_width(), TRUE, NULL));
    return pool;
}

void tm_parallel(guint n_tasks, TmParallelFunc func, gpointer data)
{
    if (n_tasks == 1)
        func(0, data);
    if (n_tasks <= 1)
        return;

    Work *work = g_atomic_rc_box_new(Work);
    *work = (Work){func, data, n_tasks};
    g_mutex_init(&work->lock);
    g_cond_init(&work->all_done);
    for (guint i = 1; i < MIN(n_tasks, tm_parallel_width()); i++)
        g_thread_pool_push(helpers(), g_atomic_rc_box_acquire(work), NULL);
    take_tasks(work);

    g_mutex_lock(&work->lock);
    while (work->n_done < n_tasks)
        g_cond_wait(&work->all_done, &work->lock);
    g_mutex_unlock(&work->lock);
    g_atomic_rc_box_release_full(work, clear_work);
}
