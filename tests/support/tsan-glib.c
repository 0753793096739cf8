/* GLib's locks are futexes in uninstrumented code, so ThreadSanitizer cannot see the order that
 * they give. Linked into its builds, these definitions take GLib's place and tell it. */
#include <dlfcn.h>
#include <gio/gio.h>
#include <sanitizer/tsan_interface.h>

#define REAL(name) ((typeof(&(name)))dlsym(RTLD_NEXT, #name))

static gpointer acquired(gpointer item)
{
    if (item)
        __tsan_acquire(item);
    return item;
}

void g_mutex_lock(GMutex *mutex)
{
    REAL(g_mutex_lock)(mutex);
    __tsan_acquire(mutex);
}

void g_mutex_unlock(GMutex *mutex)
{
    __tsan_release(mutex);
    REAL(g_mutex_unlock)(mutex);
}

void g_cond_wait(GCond *cond, GMutex *mutex)
{
    __tsan_release(mutex);
    REAL(g_cond_wait)(cond, mutex);
    __tsan_acquire(mutex);
}

void(g_once_init_leave)(volatile void *location, gsize result)
{
    __tsan_release((void *)location);
    REAL(g_once_init_leave)(location, result);
}

void g_async_queue_push(GAsyncQueue *queue, gpointer data)
{
    __tsan_release(data);
    REAL(g_async_queue_push)(queue, data);
}

gpointer g_async_queue_pop(GAsyncQueue *queue)
{
    return acquired(REAL(g_async_queue_pop)(queue));
}

gpointer g_async_queue_timeout_pop(GAsyncQueue *queue, guint64 timeout)
{
    return acquired(REAL(g_async_queue_timeout_pop)(queue, timeout));
}

void g_cancellable_cancel(GCancellable *cancellable)
{
    if (cancellable)
        __tsan_release(cancellable);
    REAL(g_cancellable_cancel)(cancellable);
}

gboolean g_cancellable_is_cancelled(GCancellable *cancellable)
{
    return REAL(g_cancellable_is_cancelled)(cancellable) && acquired(cancellable);
}

static thread_local GDestroyNotify clear_box;

static void acquire_and_clear(gpointer box)
{
    __tsan_acquire(box);
    if (clear_box)
        clear_box(box);
}

void g_atomic_rc_box_release_full(gpointer mem_block, GDestroyNotify clear_func)
{
    clear_box = clear_func;
    __tsan_release(mem_block);
    REAL(g_atomic_rc_box_release_full)(mem_block, acquire_and_clear);
}

/* Where the two ends of a pool or a task meet. */
typedef struct {
    GCallback func;
    gpointer data;
} Call;

static Call *new_call(GCallback func, gpointer data)
{
    Call *call = g_memdup2(&(Call){func, data}, sizeof(Call));

    __tsan_release(call);
    return call;
}

static void run_in_pool(gpointer item, gpointer data)
{
    Call *call = acquired(data);

    ((GFunc)call->func)(acquired(item), call->data);
    __tsan_release(call);
}

GThreadPool *g_thread_pool_new(GFunc func, gpointer data, int max_threads, gboolean exclusive,
                               GError **error)
{
    return REAL(g_thread_pool_new)(run_in_pool, new_call(G_CALLBACK(func), data), max_threads,
                                   exclusive, error);
}

gboolean g_thread_pool_push(GThreadPool *pool, gpointer data, GError **error)
{
    __tsan_release(data);
    return REAL(g_thread_pool_push)(pool, data, error);
}

void g_thread_pool_free(GThreadPool *pool, gboolean immediate, gboolean wait)
{
    gpointer call = pool->user_data;

    REAL(g_thread_pool_free)(pool, immediate, wait);
    __tsan_acquire(call);
}

static void finish_task(GObject *source, GAsyncResult *task, gpointer data)
{
    g_autofree Call *call = acquired(data);

    if (call->func)
        ((GAsyncReadyCallback)call->func)(source, acquired(task), call->data);
}

GTask *g_task_new(gpointer source, GCancellable *cancellable, GAsyncReadyCallback callback,
                  gpointer data)
{
    return REAL(g_task_new)(source, cancellable, finish_task, new_call(G_CALLBACK(callback), data));
}

static void run_task(GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
    GTaskThreadFunc func = g_object_get_data(acquired(task), "tsan-func");

    func(task, source, data, cancellable);
    __tsan_release(task);
}

void g_task_run_in_thread(GTask *task, GTaskThreadFunc func)
{
    g_object_set_data(G_OBJECT(task), "tsan-func", func);
    __tsan_release(task);
    REAL(g_task_run_in_thread)(task, run_task);
}

static gboolean run_idle(gpointer data)
{
    Call *call = acquired(data);

    return ((GSourceFunc)call->func)(call->data);
}

/* With a function that frees its data, a source is never one that another thread hands over. */
guint g_idle_add_full(gint priority, GSourceFunc function, gpointer data, GDestroyNotify notify)
{
    if (notify)
        return REAL(g_idle_add_full)(priority, function, data, notify);
    return REAL(g_idle_add_full)(priority, run_idle, new_call(G_CALLBACK(function), data), g_free);
}
