#include "formats/etl/stack-join.h"

typedef struct {
    EtlOrder events; /* those that want a stack */
    gsize next;      /* where the last search ended */

    /* Stacks that have only a kernel half so far, of any kind of event. */
    gboolean in_kernel;
    TmTime first_in_kernel;
    TmTime last_in_kernel;
    EtlOrder waiting;
} Thread;

typedef struct {
    TM_VECTOR(Thread) threads;
    TmIntMap thread_ids;
} Join;

/* Every processor has an idle thread 0, and some headers name no thread: those go by processor. */
static guint64 thread_key(guint32 tid, guint16 cpu)
{
    return tid && tid != TM_NONE ? tid : (guint64)1 << 32 | cpu;
}

static Thread *find_thread(const Join *join, guint64 key)
{
    guint32 id = tm_int_map_get(&join->thread_ids, key);

    return id == TM_NONE ? NULL : &join->threads.data[id];
}

static Thread *add_thread(Join *join, guint64 key)
{
    Thread *thread = find_thread(join, key);

    if (thread)
        return thread;
    tm_int_map_put(&join->thread_ids, key, join->threads.len);
    tm_vector_push(&join->threads, (Thread){});
    return &join->threads.data[join->threads.len - 1];
}

static gboolean wants_stack(const EtlEvent *event)
{
    return event->hook == ETL_VIRTUAL_ALLOC || event->hook == ETL_HEAP_ALLOC ||
           event->hook == ETL_HEAP_REALLOC || event->hook == ETL_POOL_ALLOC ||
           event->hook == ETL_SESSION_POOL_ALLOC;
}

static gboolean is_definition(const EtlStackPiece *piece)
{
    return piece->hook == ETL_STACK_KEY_DELETE || piece->hook == ETL_STACK_KEY_RUNDOWN;
}

/* A key is defined after its uses and then reused, so walk backward. */
static guint64 resolve_keys(const EtlOrder *pieces)
{
    g_auto(TmIntMap) definitions = {};
    TM_VECTOR(EtlStack) stacks = {};
    guint64 n_undefined = 0;

    for (gsize i = pieces->len; i-- > 0;) {
        EtlStackPiece *piece = pieces->data[i];
        if (is_definition(piece)) {
            tm_int_map_put(&definitions, piece->defined_key, stacks.len);
            tm_vector_push(&stacks, piece->stack);
        } else if (piece->hook != ETL_STACK) {
            guint32 id = tm_int_map_get(&definitions, piece->key);
            n_undefined += id >= stacks.len;
            piece->stack = id < stacks.len ? stacks.data[id] : (EtlStack){};
        }
    }
    tm_vector_clear(&stacks);
    return n_undefined;
}

static TmTime time_at(const Thread *thread, gsize index)
{
    return ((const EtlEvent *)thread->events.data[index])->time;
}

/* The thread's next event of this time, as a coarse clock gives many the same; else its last. */
static EtlEvent *take_event(Thread *thread, TmTime time)
{
    if (!thread)
        return NULL;

    gsize low = thread->next;
    gsize high = thread->events.len;
    if (low > 0 && time_at(thread, low - 1) > time) {
        high = low;
        low = 0;
    }
    while (low < high && time_at(thread, low) < time) {
        gsize middle = low + (high - low) / 2;
        if (time_at(thread, middle) < time) {
            low = middle + 1;
        } else {
            high = middle;
            low++;
        }
    }

    thread->next = low + (low < thread->events.len && time_at(thread, low) == time);
    return thread->next > 0 && time_at(thread, thread->next - 1) == time
               ? thread->events.data[thread->next - 1]
               : NULL;
}

static void join_piece(Join *join, const EtlStackPiece *piece)
{
    Thread *thread = add_thread(join, thread_key(piece->tid, piece->cpu));
    EtlStack stack = piece->stack;
    gboolean reaches_user = stack.user || piece->hook == ETL_STACK_USER_KEY;

    /* A user half is taken on the way out of the kernel, once for all that happened in there. */
    if (reaches_user) {
        gboolean is_late_half = !stack.kernel && thread->in_kernel &&
                                piece->event_time >= thread->first_in_kernel &&
                                piece->event_time <= thread->last_in_kernel;
        for (gsize i = 0; is_late_half && i < thread->waiting.len; i++)
            ((EtlEvent *)thread->waiting.data[i])->stack.user = stack.user;
        thread->waiting.len = 0;
        thread->in_kernel = FALSE;
        if (is_late_half)
            return;
    }

    EtlEvent *event = take_event(thread, piece->event_time);
    if (!event && thread_key(piece->tid, piece->cpu) == piece->tid)
        event = take_event(find_thread(join, thread_key(0, piece->cpu)), piece->event_time);
    if (event) {
        event->stack.kernel = event->stack.kernel ? event->stack.kernel : stack.kernel;
        event->stack.user = event->stack.user ? event->stack.user : stack.user;
        if (event->tid == TM_NONE) {
            event->tid = piece->tid;
            event->pid = piece->pid;
        }
    }
    if (!reaches_user) {
        if (!thread->in_kernel)
            thread->first_in_kernel = piece->event_time;
        thread->last_in_kernel = piece->event_time;
        thread->in_kernel = TRUE;
        if (event)
            tm_vector_push(&thread->waiting, event);
    }
}

void etl_join_stacks(EtlScan *scan, TmTraceBuilder *builder)
{
    Join join = {};

    for (gsize i = 0; i < scan->events.len; i++) {
        EtlEvent *event = etl_order_walk(&scan->events, i);
        if (wants_stack(event)) {
            Thread *thread = add_thread(&join, thread_key(event->tid, event->cpu));
            tm_vector_push(&thread->events, event);
        }
    }
    if (join.threads.len) {
        tm_trace_builder_notice(builder, "undefined-stacks", resolve_keys(&scan->pieces),
                                "References to stacks that the trace never defines. Their events "
                                "have half a stack, or none.");
        for (gsize i = 0; i < scan->pieces.len; i++) {
            const EtlStackPiece *piece = etl_order_walk(&scan->pieces, i);
            if (!is_definition(piece))
                join_piece(&join, piece);
        }
    }

    for (gsize i = 0; i < join.threads.len; i++) {
        tm_vector_clear(&join.threads.data[i].events);
        tm_vector_clear(&join.threads.data[i].waiting);
    }
    tm_vector_clear(&join.threads);
    tm_int_map_clear(&join.thread_ids);
    etl_scan_drop_pieces(scan);
}
