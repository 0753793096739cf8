#include "record/kernel/module-watcher.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "record/kernel/perf-rings.h"
#include "record/kernel/text-files.h"
#include "record/probe.h"

/* More than the kernel formats ahead of a reader. */
#define READ_AHEAD 8192

struct _TmModuleWatcher {
    TmPerfRings *rings;
    gsize kernel_text_size;
    int kallsyms; /* waits just before the modules; getting there takes the kernel 50 ms or more */
    GThread *thread;
    GCancellable *stop;
    GAsyncQueue *fresh;
    GPtrArray *taken;
};

static void seek_to_modules(TmModuleWatcher *watcher)
{
    watcher->kallsyms = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
    if (watcher->kallsyms >= 0 && watcher->kernel_text_size > READ_AHEAD)
        lseek(watcher->kallsyms, (off_t)watcher->kernel_text_size - READ_AHEAD, SEEK_SET);
}

static TmKernelImages *read_modules(TmModuleWatcher *watcher)
{
    gint64 time = tm_monotonic_time();
    g_autofree char *modules = tm_read_text_at(AT_FDCWD, "/proc/modules");
    g_autofree char *tail = tm_read_text(watcher->kallsyms);
    TmKernelImages *images = tm_kernel_images_parse(tail ? strchr(tail, '\n') : NULL, modules);

    watcher->kallsyms = -1;
    images->time = time;
    return images;
}

static gpointer watch(gpointer data)
{
    TmModuleWatcher *watcher = data;
    g_auto(TmBytes) records = {0};

    while (tm_perf_rings_wait(watcher->rings, -1, watcher->stop)) {
        records.len = 0;
        tm_perf_rings_drain(watcher->rings, &records);
        if (!records.len)
            continue;
        g_async_queue_push(watcher->fresh, read_modules(watcher));
        seek_to_modules(watcher);
    }
    return NULL;
}

TmModuleWatcher *tm_module_watcher_new(const TmTracepoint *module_load, gsize kernel_text_size,
                                       GError **error)
{
    const struct perf_event_attr attr = {
        .type = PERF_TYPE_TRACEPOINT, .config = module_load->id, .wakeup_events = 1};
    g_autoptr(TmPerfRings) rings = tm_perf_rings_new(0, FALSE, error);

    if (!rings || !tm_perf_rings_add(rings, attr, -1, 0, error))
        return NULL;

    TmModuleWatcher *watcher = g_new0(TmModuleWatcher, 1);
    watcher->rings = g_steal_pointer(&rings);
    watcher->kernel_text_size = kernel_text_size;
    watcher->stop = g_cancellable_new();
    watcher->fresh = g_async_queue_new_full((GDestroyNotify)tm_kernel_images_free);
    watcher->taken = g_ptr_array_new_with_free_func((GDestroyNotify)tm_kernel_images_free);
    seek_to_modules(watcher);
    watcher->thread = g_thread_new("modules", watch, watcher);
    return watcher;
}

void tm_module_watcher_free(TmModuleWatcher *watcher)
{
    g_cancellable_cancel(watcher->stop);
    g_thread_join(watcher->thread);
    if (watcher->kallsyms >= 0)
        close(watcher->kallsyms);
    tm_perf_rings_free(watcher->rings);
    g_object_unref(watcher->stop);
    g_async_queue_unref(watcher->fresh);
    g_ptr_array_unref(watcher->taken);
    g_free(watcher);
}

const TmKernelImages *tm_module_watcher_after(TmModuleWatcher *watcher, gint64 time)
{
    GPtrArray *taken = watcher->taken;
    TmKernelImages *images = taken->len ? taken->pdata[taken->len - 1] : NULL;

    while (!images || images->time < time) {
        images = g_async_queue_timeout_pop(watcher->fresh, G_USEC_PER_SEC);
        if (!images)
            images = tm_kernel_images_read();
        g_ptr_array_add(taken, images);
    }
    return images;
}
