#include "record/kernel/module-watcher.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "record/kernel/perf-rings.h"
#include "record/text-files.h"

/* More than the one line that the kernel formats ahead of what is read. */
#define MARGIN 2048

/* Modules come last in kallsyms, and getting near them takes the kernel tens of milliseconds. So
 * that is done ahead of need. */
typedef struct {
    int fd;
    gsize n_to_skip;
} Kallsyms;

struct _TmModuleWatcher {
    TmPerfRings *rings;
    GThread *thread;
    GCancellable *stop;
    GAsyncQueue *fresh;
    GPtrArray *taken;
    gsize kernel_text_length;
    Kallsyms next;
    Kallsyms spare; /* for a reading that has to be repeated at once */
};

static Kallsyms open_kallsyms(const TmModuleWatcher *watcher)
{
    return (Kallsyms){open(TM_KALLSYMS, O_RDONLY | O_CLOEXEC),
                      MAX(watcher->kernel_text_length, MARGIN) - MARGIN};
}

/* In small steps, so that a module that loads meanwhile need not wait. */
static void skip_some(Kallsyms *kallsyms)
{
    char lines[4096];
    gssize n = read(kallsyms->fd, lines, MIN(sizeof lines, kallsyms->n_to_skip));

    kallsyms->n_to_skip = n > 0 ? kallsyms->n_to_skip - n : 0;
}

static char *read_module_symbols(gpointer data)
{
    TmModuleWatcher *watcher = data;
    g_autofree char *tail = tm_read_text(watcher->next.fd);
    /* Only the lines of modules have a tab. */
    const char *tab = tail ? strchr(tail, '\t') : NULL;

    watcher->next = watcher->spare;
    watcher->spare = open_kallsyms(watcher);
    return tab ? g_strdup(memrchr(tail, '\n', tab - tail)) : NULL;
}

static gpointer watch(gpointer data)
{
    TmModuleWatcher *watcher = data;
    g_auto(TmBytes) records = {};

    while (!g_cancellable_is_cancelled(watcher->stop)) {
        records.len = 0;
        tm_perf_rings_drain(watcher->rings, &records);
        if (records.len)
            g_async_queue_push(watcher->fresh, tm_kernel_images_read_from(
                                                   TM_MODULE_LIST, read_module_symbols, watcher));
        else if (watcher->spare.n_to_skip)
            skip_some(watcher->next.n_to_skip ? &watcher->next : &watcher->spare);
        else
            tm_perf_rings_wait(watcher->rings, -1, watcher->stop);
    }
    return NULL;
}

TmModuleWatcher *tm_module_watcher_new(const TmTracepoint *module_load,
                                       const TmKernelImages *present, GError **error)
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
    watcher->kernel_text_length = present->kernel_text_length;
    watcher->next = open_kallsyms(watcher);
    watcher->spare = open_kallsyms(watcher);
    /* The command may load a module at once. */
    while (watcher->next.n_to_skip)
        skip_some(&watcher->next);
    watcher->thread = g_thread_new("modules", watch, watcher);
    return watcher;
}

void tm_module_watcher_free(TmModuleWatcher *watcher)
{
    g_cancellable_cancel(watcher->stop);
    g_thread_join(watcher->thread);
    close(watcher->next.fd);
    close(watcher->spare.fd);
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
