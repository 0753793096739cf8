#include "record/kernel/module-watcher.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "record/clocks.h"
#include "record/kernel/perf-rings.h"
#include "record/text-files.h"

/* Near the end of the kernel's own symbols, yet further from it than the kernel formats ahead. */
#define LATE_SYMBOL " _sinittext\n"

struct _TmModuleWatcher {
    TmPerfRings *rings;
    GThread *thread;
    GCancellable *stop;
    GAsyncQueue *fresh;
    GPtrArray *taken;
};

/* Modules come last in kallsyms, and getting near them takes the kernel tens of milliseconds. So
 * that is done ahead of need. Without the symbol, all of the file is left to read. */
static int open_near_modules(const TmModuleWatcher *watcher)
{
    int fd = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
    char lines[16384];

    /* A buffer of more than a page gets whole lines. */
    for (gssize n; fd >= 0 && !g_cancellable_is_cancelled(watcher->stop) &&
                   (n = read(fd, lines, sizeof lines)) > 0;)
        if (memmem(lines, n, LATE_SYMBOL, strlen(LATE_SYMBOL)))
            return fd;
    if (fd >= 0)
        lseek(fd, 0, SEEK_SET);
    return fd;
}

static TmKernelImages *read_modules(int kallsyms)
{
    gint64 time = tm_monotonic_time();
    g_autofree char *modules = tm_read_text_at(AT_FDCWD, "/proc/modules");
    g_autofree char *tail = tm_read_text(kallsyms);
    /* Only the lines of modules have a tab. */
    const char *tab = tail ? strchr(tail, '\t') : NULL;
    TmKernelImages *images =
        tm_kernel_images_parse(tab ? memrchr(tail, '\n', tab - tail) : NULL, modules);

    images->time = time;
    return images;
}

static gpointer watch(gpointer data)
{
    TmModuleWatcher *watcher = data;
    g_auto(TmBytes) records = {};
    int kallsyms = open_near_modules(watcher);

    while (tm_perf_rings_wait(watcher->rings, -1, watcher->stop)) {
        records.len = 0;
        tm_perf_rings_drain(watcher->rings, &records);
        if (!records.len)
            continue;
        g_async_queue_push(watcher->fresh, read_modules(kallsyms));
        kallsyms = open_near_modules(watcher);
    }
    if (kallsyms >= 0)
        close(kallsyms);
    return NULL;
}

TmModuleWatcher *tm_module_watcher_new(const TmTracepoint *module_load, GError **error)
{
    const struct perf_event_attr attr = {
        .type = PERF_TYPE_TRACEPOINT, .config = module_load->id, .wakeup_events = 1};
    g_autoptr(TmPerfRings) rings = tm_perf_rings_new(0, FALSE, error);

    if (!rings || !tm_perf_rings_add(rings, attr, -1, 0, error))
        return NULL;

    TmModuleWatcher *watcher = g_new0(TmModuleWatcher, 1);
    watcher->rings = g_steal_pointer(&rings);
    watcher->stop = g_cancellable_new();
    watcher->fresh = g_async_queue_new_full((GDestroyNotify)tm_kernel_images_free);
    watcher->taken = g_ptr_array_new_with_free_func((GDestroyNotify)tm_kernel_images_free);
    watcher->thread = g_thread_new("modules", watch, watcher);
    return watcher;
}

void tm_module_watcher_free(TmModuleWatcher *watcher)
{
    g_cancellable_cancel(watcher->stop);
    g_thread_join(watcher->thread);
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
