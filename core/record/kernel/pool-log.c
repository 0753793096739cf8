#include "record/kernel/pool-log.h"

#include <unistd.h>

#include "record/kernel/tags.h"
#include "record/kernel/tasks.h"

/* What kmalloc(0) returns. Lower addresses are failures. */
#define ZERO_SIZE_POINTER 16

typedef struct {
    guint32 thread;
    guint32 tag;
} Site;

struct _TmPoolLog {
    TmPoolLogOptions options;
    TmPoolWriter *writer;
    TmKernelFrames *frames;
    TmPoolTags *tags;
    TmKernelTasks tasks;
    guint32 own_pid;

    TmPairs actors;   /* (task, thread) */
    TmPairs places;   /* (stack, tag) */
    TmPairs site_ids; /* (place, actor) */
    TM_VECTOR(Site) sites;
    TmIntMap outstanding; /* address to site */
    TmIntMap recorded_threads;

    guint64 n_failed;
    guint64 n_implied_frees;
    guint64 n_unknown_frees;
    guint64 n_without_stack;
};

TmPoolLog *tm_pool_log_new(const TmPoolLogOptions *options)
{
    TmPoolLog *log = g_new0(TmPoolLog, 1);
    const TmKernelImages *images = options->images;

    log->options = *options;
    log->writer = tm_pool_writer_new(options->writer);
    log->frames = tm_kernel_frames_new(options->writer, options->events, &images->kernel);
    log->tags = tm_pool_tags_new(log->writer, options->slab_folder, options->slabinfo);
    log->tasks = (TmKernelTasks){options->events->names, log->writer};
    log->own_pid = getpid();
    for (gsize i = 0; options->modules_are_loaded && i < images->modules.len; i++)
        tm_kernel_frames_load(log->frames, images->modules.data[i].name, &images->modules.data[i],
                              TM_NONE);
    return log;
}

void tm_pool_log_free(TmPoolLog *log)
{
    tm_kernel_frames_free(log->frames);
    tm_pool_tags_free(log->tags);
    tm_kernel_tasks_clear(&log->tasks);
    tm_pool_writer_free(log->writer);
    tm_pairs_clear(&log->actors);
    tm_pairs_clear(&log->places);
    tm_pairs_clear(&log->site_ids);
    tm_vector_clear(&log->sites);
    tm_int_map_clear(&log->outstanding);
    tm_int_map_clear(&log->recorded_threads);
    g_free(log);
}

static const char *name_of(const TmPoolLog *log, const TmKernelEvent *event)
{
    return tm_strings_get(log->options.events->names, event->name);
}

/* The kernel frees some blocks without a tracepoint. That shows when it hands them out again. */
static void end_reused_block(TmPoolLog *log, const TmKernelEvent *event)
{
    if (tm_int_map_take(&log->outstanding, event->address) == TM_NONE)
        return;
    tm_pool_writer_release(log->writer, event->time, event->address);
    log->n_implied_frees++;
}

static void take_other_allocation(TmPoolLog *log, const TmKernelEvent *event)
{
    guint32 site = tm_int_map_get(&log->outstanding, event->address);

    /* The command's own allocations are among those of all processes too. */
    if (site != TM_NONE && log->sites.data[site].thread != event->thread)
        end_reused_block(log, event);
}

static guint32 find_site(TmPoolLog *log, const TmKernelEvent *event, guint32 pid,
                         const TmKernelCaller *caller, guint32 tag)
{
    guint32 task = tm_kernel_tasks_write(&log->tasks, pid);
    guint32 actor = tm_pairs_intern(&log->actors, task, event->thread);
    guint32 place = tm_pairs_intern(&log->places, caller->stack, tag);
    guint32 site = tm_pairs_intern(&log->site_ids, place, actor);

    if (site == log->sites.len) {
        tm_pool_writer_site(log->writer, task, event->thread, caller->stack, tag, caller->owner);
        tm_vector_push(&log->sites, (Site){event->thread, tag});
        tm_int_map_put(&log->recorded_threads, event->thread, 0);
    }
    return site;
}

static void take_allocation(TmPoolLog *log, const TmKernelEvent *event)
{
    guint32 pid = tm_kernel_tasks_pid(&log->tasks, event);

    end_reused_block(log, event);
    if (pid == log->own_pid)
        return;
    log->n_failed += !event->address;
    if (event->address <= ZERO_SIZE_POINTER)
        return;

    const TmKernelCaller *caller =
        tm_kernel_frames_caller(log->frames, event->chain, event->thread);
    if (caller->is_tracing)
        return;

    gsize depth;
    guint64 call_site = *tm_kernel_events_get_chain(log->options.events, event->chain, &depth);
    guint32 tag = tm_pool_tags_get(log->tags, event, caller, call_site, name_of(log, event));
    guint32 site = find_site(log, event, pid, caller, tag);

    log->n_without_stack += depth == 1;
    tm_int_map_put(&log->outstanding, event->address, site);
    tm_pool_writer_allocate(log->writer, event->time, site, event->address, event->size);
}

static void take_free(TmPoolLog *log, const TmKernelEvent *event)
{
    if (event->address <= ZERO_SIZE_POINTER)
        return;

    guint32 site = tm_int_map_take(&log->outstanding, event->address);
    if (site == TM_NONE) {
        log->n_unknown_frees += tm_int_map_get(&log->recorded_threads, event->thread) != TM_NONE;
        return;
    }
    tm_pool_tags_learn(log->tags, log->sites.data[site].tag, name_of(log, event));
    tm_pool_writer_release(log->writer, event->time, event->address);
}

static void take_module(TmPoolLog *log, const TmKernelEvent *event)
{
    const char *name = name_of(log, event);
    const TmKernelImage *image = log->options.find_module(name, event->time, log->options.data);

    tm_kernel_frames_load(log->frames, name, image, event->thread);
    if (log->options.modules_are_loaded)
        tm_pool_tags_list_caches(log->tags);
    tm_native_writer_notice(log->options.writer, "vanished-modules", !image,
                            "Kernel modules that were unloaded before their addresses could be "
                            "read. Only what they allocated while starting is under their name.");
}

static void take_event(const TmKernelEvent *event, gpointer data)
{
    TmPoolLog *log = data;

    switch ((TmKernelEventKind)event->kind) {
    case TM_KERNEL_KMALLOC:
    case TM_KERNEL_CACHE_ALLOC:
        take_allocation(log, event);
        break;
    case TM_KERNEL_OTHER_ALLOC:
        take_other_allocation(log, event);
        break;
    case TM_KERNEL_FREE:
        take_free(log, event);
        break;
    case TM_KERNEL_MODULE_LOAD:
        take_module(log, event);
        break;
    case TM_KERNEL_MODULE_FREE:
        tm_kernel_frames_unload(log->frames, name_of(log, event));
        break;
    case TM_KERNEL_NEW_PROCESS:
    case TM_KERNEL_NEW_THREAD:
    case TM_KERNEL_RENAME:
        tm_kernel_tasks_update(&log->tasks, event);
        break;
    }
}

void tm_pool_log_advance(TmPoolLog *log, TmTime limit)
{
    tm_kernel_events_release(log->options.events, limit, take_event, log);
}

void tm_pool_log_flush(TmPoolLog *log)
{
    tm_pool_writer_flush(log->writer);
}

gsize tm_pool_log_n_outstanding(const TmPoolLog *log)
{
    return log->outstanding.count;
}

void tm_pool_log_finish(TmPoolLog *log, guint64 n_lost, const char *advice_on_loss)
{
    TmNativeWriter *file = log->options.writer;

    tm_pool_log_advance(log, G_MAXINT64);
    tm_pool_log_flush(log);
    tm_native_writer_notice(file, "lost-kernel-events", n_lost,
                            "Events that the kernel's buffers had no room for. %s", advice_on_loss);
    tm_native_writer_notice(file, "untraced-pool-frees", log->n_implied_frees,
                            "Pool blocks that the kernel freed without an event. Each ends where "
                            "its address was handed out again.");
    tm_native_writer_notice(file, "unknown-pool-frees", log->n_unknown_frees,
                            "Frees of pool blocks that were allocated earlier, by processes that "
                            "were not recorded, or in bulk. No number includes them.");
    tm_native_writer_notice(file, "failed-pool-allocations", log->n_failed,
                            "Requests that the kernel had no memory for. They are left out.");
    tm_native_writer_notice(file, "missing-kernel-stacks", log->n_without_stack,
                            "Pool allocations of which only the innermost frame is known.");
    tm_native_writer_notice(file, "unknown-caches", tm_pool_tags_n_doubtful(log->tags),
                            "Pool blocks of which the kernel did not tell whether their cache is "
                            "reclaimable. They count as Non-paged.");
    tm_native_writer_notice(file, "hidden-kernel-names", !log->options.images->kernel.end,
                            "The kernel hides its addresses, so its frames have no names. That "
                            "takes root or CAP_SYSLOG, and kernel.kptr_restrict below 2.");
}
