/* `record --pool`: the kernel's slab allocations while the command runs.
 *
 * Only the command's allocations pay for a stack. Frees are taken from all processes, because an
 * interrupt, RCU or a worker often frees what the command allocated. So are the addresses of other
 * allocations, which prove that a block was freed even where no event said so. */
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/kernel/hidden-frees.h"
#include "record/kernel/module-watcher.h"
#include "record/kernel/perf-rings.h"
#include "record/kernel/pool-log.h"
#include "record/probe.h"

#define RING_SIZE (4 << 20)
#define DRAIN_MILLISECONDS 10
/* With this much waiting, the rings are left to fill, and the kernel counts what is lost. */
#define MAX_BACKLOG (512 << 20)
/* How long after its timestamp an event may still reach its ring. */
#define LATENESS (100 * TM_MILLISECOND)
#define SETTLING_STEP (40 * TM_MILLISECOND)
#define MAX_SETTLING (2 * TM_SECOND)

/* A source is the index of a tracepoint with or without a stack, or the BPF probes. */
#define WITH_STACK 0x100
#define SOURCE_HIDDEN_FREES 0x200

typedef struct {
    gint64 time; /* from before the rings were read */
    TmBytes records;
} Batch;

typedef struct {
    TmProbeContext *context;
    TmTracepoints tracepoints;
    TmKernelImages *images;
    TmModuleWatcher *watcher;
    TmPerfRings *rings;
    TmKernelEvents events;
    TmPoolLog *log;
    guint64 n_lost;
    TmTime advanced;
    TmTime flushed;

    /* A thread empties the rings, so that a busy collector loses nothing. */
    GThread *drainer;
    GCancellable *stop;
    GAsyncQueue *batches;
    gssize backlog;
} Pool;

static void free_batch(gpointer data)
{
    Batch *batch = data;

    tm_vector_clear(&batch->records);
    g_free(batch);
}

static void drain_rings(Pool *pool)
{
    Batch *batch = g_new0(Batch, 1);

    batch->time = tm_monotonic_time();
    tm_perf_rings_drain(pool->rings, &batch->records);
    g_atomic_pointer_add(&pool->backlog, batch->records.len);
    g_async_queue_push(pool->batches, batch);
}

static gpointer keep_draining(gpointer data)
{
    Pool *pool = data;

    while (tm_perf_rings_wait(pool->rings, DRAIN_MILLISECONDS, pool->stop))
        if (g_atomic_pointer_add(&pool->backlog, 0) < MAX_BACKLOG)
            drain_rings(pool);
    return NULL;
}

static void stop_draining(Pool *pool)
{
    g_cancellable_cancel(pool->stop);
    g_clear_pointer(&pool->drainer, g_thread_join);
}

static TmKernelEvent event_of(const Pool *pool, guint32 pid, guint32 thread, guint64 time)
{
    return (TmKernelEvent){
        .time = (gint64)time - pool->context->origin, .pid = pid, .thread = thread};
}

static void take_hidden_frees(Pool *pool, TmKernelEvent event, const guint32 *length)
{
    const guint8 *addresses = (const guint8 *)(length + 1);

    event.kind = TM_KERNEL_FREE;
    for (gsize i = 0; i < *length / sizeof event.address; i++) {
        memcpy(&event.address, addresses + i * sizeof event.address, sizeof event.address);
        tm_vector_push(&pool->events.events, event);
    }
}

static void take_sample(Pool *pool, const TmPerfSample *sample)
{
    guint32 source = tm_perf_rings_source(pool->rings, sample->id);
    TmKernelEvent event = event_of(pool, sample->pid, sample->thread, sample->time);
    const guint64 *rest = (const guint64 *)(sample + 1);

    if (source == TM_NONE)
        return;
    if (source == SOURCE_HIDDEN_FREES) {
        take_hidden_frees(pool, event, (const guint32 *)rest);
        return;
    }

    const TmTracepoint *tracepoint = &pool->tracepoints.data[source & ~WITH_STACK];
    gsize depth = source & WITH_STACK ? *rest++ : 0;
    const guint32 *length = (const guint32 *)(rest + depth);
    const guint8 *record = (const guint8 *)(length + 1);

    tm_tracepoint_decode(tracepoint, record, *length, pool->events.names, &event);
    if (source & WITH_STACK)
        event.chain = tm_kernel_events_chain(
            &pool->events, tm_tracepoint_number(tracepoint, TM_FIELD_CALL_SITE, record, *length),
            rest, depth);
    else if (tm_kernel_kind_allocates(event.kind))
        event.kind = TM_KERNEL_OTHER_ALLOC;
    tm_vector_push(&pool->events.events, event);
}

static void take_fork(Pool *pool, const void *body)
{
    const struct {
        guint32 pid, parent_pid, thread, parent_thread;
        guint64 time;
    } *fork = body;
    TmKernelEvent event = event_of(pool, fork->parent_pid, fork->parent_thread, fork->time);

    event.kind = TM_KERNEL_NEW_PROCESS;
    event.subject = fork->pid;
    if (fork->pid == fork->thread)
        tm_vector_push(&pool->events.events, event);
}

static void take_rename(Pool *pool, const void *body, const void *end)
{
    const struct {
        guint32 pid, thread;
        char name[];
    } *rename = body;
    /* Such a record ends in the thread, the time and the event's id. */
    TmKernelEvent event = event_of(pool, rename->pid, rename->thread, ((const guint64 *)end)[-2]);

    event.kind = TM_KERNEL_RENAME;
    event.subject = rename->pid;
    event.name = tm_strings_intern(pool->events.names, rename->name, -1);
    if (rename->pid == rename->thread)
        tm_vector_push(&pool->events.events, event);
}

static void take_records(Pool *pool, const TmBytes *records)
{
    for (gsize at = 0; at < records->len;) {
        const struct perf_event_header *header = (const void *)(records->data + at);
        const void *body = header + 1;

        at += header->size;
        if (header->type == PERF_RECORD_SAMPLE)
            take_sample(pool, body);
        else if (header->type == PERF_RECORD_FORK)
            take_fork(pool, body);
        else if (header->type == PERF_RECORD_COMM)
            take_rename(pool, body, records->data + at);
        else if (header->type == PERF_RECORD_LOST)
            pool->n_lost += ((const guint64 *)body)[1];
    }
}

static void take_batches(Pool *pool, TmTime lateness)
{
    /* Only those that wait now: on a busy system there is always one more. */
    for (int n = g_async_queue_length(pool->batches); n > 0; n--) {
        Batch *batch = g_async_queue_pop(pool->batches);
        TmTime complete = batch->time - pool->context->origin - lateness;

        take_records(pool, &batch->records);
        g_atomic_pointer_add(&pool->backlog, -(gssize)batch->records.len);
        free_batch(batch);
        /* Each advance also passes over the events that still wait. */
        if (complete - pool->advanced >= lateness) {
            tm_pool_log_advance(pool->log, complete);
            pool->advanced = complete;
        }
    }
}

static void poll_pool(gpointer state)
{
    Pool *pool = state;

    take_batches(pool, LATENESS);
    if (pool->advanced - pool->flushed > TM_SECOND) {
        tm_pool_log_flush(pool->log);
        pool->flushed = pool->advanced;
    }
}

static void free_pool(gpointer state)
{
    Pool *pool = state;

    stop_draining(pool);
    g_clear_pointer(&pool->log, tm_pool_log_free);
    g_clear_pointer(&pool->watcher, tm_module_watcher_free);
    g_clear_pointer(&pool->rings, tm_perf_rings_free);
    g_clear_pointer(&pool->images, tm_kernel_images_free);
    tm_kernel_events_clear(&pool->events);
    tm_vector_clear(&pool->tracepoints);
    g_async_queue_unref(pool->batches);
    g_object_unref(pool->stop);
    g_free(pool);
}

static gboolean prepare(Pool *pool, GError **error)
{
    int tracefs = tm_tracefs_open(error);

    if (tracefs < 0)
        return FALSE;

    gboolean found = tm_tracepoints_find(tracefs, &pool->tracepoints, error);
    close(tracefs);
    if (!found || !(pool->rings = tm_perf_rings_new(RING_SIZE, TRUE, error)))
        return FALSE;
    pool->images = tm_kernel_images_read();
    for (gsize i = 0; i < pool->tracepoints.len; i++)
        if (pool->tracepoints.data[i].kind == TM_KERNEL_MODULE_LOAD &&
            !(pool->watcher =
                  tm_module_watcher_new(&pool->tracepoints.data[i], pool->images, error)))
            return FALSE;
    return TRUE;
}

static gpointer open_pool(TmProbeContext *context, GError **error)
{
    if (!context->options->pool || context->options->boot)
        return NULL;

    Pool *pool = g_new0(Pool, 1);
    pool->context = context;
    pool->stop = g_cancellable_new();
    pool->batches = g_async_queue_new_full(free_batch);
    tm_kernel_events_init(&pool->events);
    if (!prepare(pool, error))
        g_clear_pointer(&pool, free_pool);
    return pool;
}

static const TmKernelImage *find_loaded_module(const char *name, TmTime time, gpointer data)
{
    Pool *pool = data;

    return tm_kernel_images_find(
        tm_module_watcher_after(pool->watcher, time + pool->context->origin), name);
}

static gboolean sample_tracepoint(Pool *pool, guint32 source, GPid pid, GError **error)
{
    const struct perf_event_attr attr = {
        .type = PERF_TYPE_TRACEPOINT,
        .config = pool->tracepoints.data[source & ~WITH_STACK].id,
        .sample_type = PERF_SAMPLE_RAW | (source & WITH_STACK ? PERF_SAMPLE_CALLCHAIN : 0),
        .exclude_callchain_user = 1,
    };

    return tm_perf_rings_add(pool->rings, attr, pid, source, error);
}

static gboolean start_pool(gpointer state, GPid pid, GError **error)
{
    Pool *pool = state;
    g_autoptr(GError) refusal = NULL;
    gboolean whole_system = pool->context->options->whole_system;
    const TmPoolLogOptions options = {
        .writer = pool->context->writer,
        .events = &pool->events,
        .images = pool->images,
        .modules_are_loaded = TRUE,
        .find_module = find_loaded_module,
        .data = pool,
        .slab_folder = TM_SLAB_FOLDER,
        .slabinfo = TM_SLABINFO,
    };

    pool->log = tm_pool_log_new(&options);
    pool->drainer = g_thread_new("pool", keep_draining, pool);
    if (!tm_hidden_frees_watch(pool->rings, SOURCE_HIDDEN_FREES, &refusal))
        tm_native_writer_notice(options.writer, "unwatched-frees", 1,
                                "The kernel refused the BPF probes on kfree_rcu() and bulk frees "
                                "(%s). Blocks freed those ways stay outstanding until their "
                                "address is handed out again.",
                                refusal->message);
    /* Frees come first in the list, so none is missed. */
    for (guint32 i = 0; i < pool->tracepoints.len; i++) {
        const TmTracepoint *tracepoint = &pool->tracepoints.data[i];
        gboolean allocates = tm_kernel_kind_allocates(tracepoint->kind);

        if (!g_str_equal(tracepoint->system, "kmem") && !g_str_equal(tracepoint->system, "module"))
            continue;
        if (!(allocates && whole_system) && !sample_tracepoint(pool, i, -1, error))
            return FALSE;
        if (allocates && !sample_tracepoint(pool, i | WITH_STACK, whole_system ? -1 : pid, error))
            return FALSE;
    }
    return TRUE;
}

/* Much of what a process held is freed only after RCU grace periods, one leading to the next. */
static void await_deferred_frees(Pool *pool)
{
    TmTime deadline = tm_probe_now(pool->context) + MAX_SETTLING;

    for (guint n_quiet = 0; n_quiet < 2 && tm_probe_now(pool->context) < deadline;) {
        gsize n_outstanding = tm_pool_log_n_outstanding(pool->log);

        syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0);
        g_usleep(SETTLING_STEP / TM_MICROSECOND);
        take_batches(pool, SETTLING_STEP / 4);
        n_quiet = tm_pool_log_n_outstanding(pool->log) == n_outstanding ? n_quiet + 1 : 0;
    }
}

static gboolean finish_pool(gpointer state, GError **error)
{
    Pool *pool = state;

    for (guint32 i = 0; i < pool->tracepoints.len; i++)
        tm_perf_rings_stop(pool->rings, i | WITH_STACK);
    await_deferred_frees(pool);
    stop_draining(pool);
    drain_rings(pool);
    take_batches(pool, LATENESS);
    tm_pool_log_finish(pool->log, pool->n_lost,
                       "Pool blocks are missing, and some that were freed look outstanding.");
    return TRUE;
}

const TmProbe tm_pool_probe = {
    .open = open_pool,
    .start = start_pool,
    .poll = poll_pool,
    .finish = finish_pool,
    .free = free_pool,
};
