#include "model/release.h"

#include <malloc.h>

typedef struct {
    gpointer data;
    GDestroyNotify destroy;
} Release;

static void run(GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
    Release *release = data;

    release->destroy(release->data);
    /* Each worker has a heap of its own, and would keep what its largest job once needed. */
    malloc_trim(0);
    g_task_return_boolean(task, TRUE);
}

static void start(gpointer release)
{
    g_autoptr(GTask) task = g_task_new(NULL, NULL, NULL, NULL);

    g_task_set_task_data(task, release, g_free);
    g_task_run_in_thread(task, run);
}

void tm_release_later(gpointer data, GDestroyNotify destroy)
{
    if (data)
        g_idle_add_once(start, g_memdup2(&(Release){data, destroy}, sizeof(Release)));
}
