/* Turns calls to malloc, mmap and custom heaps into the trace's events. */
#include "record/collector-private.h"

static guint32 new_origin(TmRecordedThread *thread, TmNativeOrigin origin)
{
    origin.process = thread->process->id;
    origin.thread = thread->id;
    return tm_native_writer_origin(thread->collector->writer, &origin);
}

static inline guint32 malloc_origin(TmRecordedThread *thread)
{
    if (G_UNLIKELY(thread->malloc_origin == TM_NONE))
        thread->malloc_origin = new_origin(thread, (TmNativeOrigin){TM_SPACE_MALLOC});
    return thread->malloc_origin;
}

static guint32 commit_origin(TmRecordedThread *thread, TmCommitKind kind)
{
    static const char *const labels[TM_N_COMMIT_KINDS] = {"direct", "allocator", "stack"};

    if (thread->commit_origins[kind] == TM_NONE)
        thread->commit_origins[kind] =
            new_origin(thread, (TmNativeOrigin){TM_SPACE_COMMIT, .label = labels[kind]});
    return thread->commit_origins[kind];
}

static void unmap(TmRecordedThread *thread, TmEventKind kind, guint64 start, guint64 end,
                  TmTime time)
{
    if (tm_mappings_remove(thread->process->mappings, start, end))
        tm_native_writer_decommit(thread->collector->writer, kind, time,
                                  commit_origin(thread, TM_COMMIT_DIRECT), start, end - start);
}

static void release_old_memory(TmRecordedThread *thread, TmMove *move, TmTime time)
{
    if (!move->released && move->is_remap)
        unmap(thread, TM_EVENT_REALLOC_FREE, move->old.start, move->old.end, time);
    else if (!move->released)
        tm_native_writer_release(thread->collector->writer, TM_EVENT_REALLOC_FREE, time,
                                 malloc_origin(thread), move->old.start);
    move->released = TRUE;
}

/* The thread was given this memory, so any move that is under way has let go of it. */
static void settle_moves(TmRecordedThread *thread, gboolean is_remap, guint64 start, guint64 end,
                         TmTime time)
{
    for (gsize i = 0; i < thread->process->moves.len; i++) {
        TmMove *move = &thread->process->moves.data[i];
        if (move->is_remap == is_remap && move->old.start < end && move->old.end > start)
            release_old_memory(thread, move, time);
    }
}

/* The thread's latest: a signal handler's move lies within the one that it interrupted. */
static TmMove take_move(TmRecordedThread *thread, gboolean is_remap)
{
    TmRecordedProcess *process = thread->process;

    for (gsize i = process->moves.len; i-- > 0;) {
        TmMove move = process->moves.data[i];
        if (move.thread_id == thread->id && move.is_remap == is_remap) {
            memmove(&process->moves.data[i], &process->moves.data[i + 1],
                    (--process->moves.len - i) * sizeof move);
            return move;
        }
    }
    return (TmMove){.released = TRUE};
}

static inline void allocate(TmRecordedThread *thread, const TmRecord *record, TmTime time)
{
    guint32 stack = record->flags & TM_FLAG_REMEMBERED
                        ? thread->remembered[record->n_kept % TM_N_REMEMBERED]
                        : tm_collect_stack(thread, record);

    if (G_UNLIKELY(thread->process->moves.len))
        settle_moves(thread, FALSE, record->address, record->address + 1, time);
    if (G_LIKELY(record->address))
        tm_native_writer_allocate(thread->collector->writer, time, malloc_origin(thread),
                                  record->address, record->length, stack);
}

void tm_collect_heap(TmRecordedThread *thread, const TmRecord *record, TmTime time)
{
    if (record->kind == TM_RECORD_FREE) {
        tm_native_writer_release(thread->collector->writer, TM_EVENT_FREE, time,
                                 malloc_origin(thread), record->address);
    } else if (record->kind == TM_RECORD_ALLOCATE) {
        allocate(thread, record, time);
    } else if (record->kind == TM_RECORD_REALLOC_BEGIN) {
        tm_vector_push(&thread->process->moves,
                       (TmMove){thread->id, {record->address, record->address + 1}});
    } else {
        TmMove move = take_move(thread, FALSE);
        if (record->kind == TM_RECORD_REALLOC_END) {
            release_old_memory(thread, &move, time);
            allocate(thread, record, time);
        }
    }
}

static guint32 collect_commit_stack(TmRecordedThread *thread, const TmRecord *record)
{
    guint32 stack = tm_collect_stack(thread, record);

    return record->flags & TM_FLAG_INSIDE_CALL ? tm_stack_outside_allocator(thread) : stack;
}

static TmCommitKind kind_of(const TmRecord *record, TmCommitKind otherwise)
{
    return record->flags & TM_FLAG_STACK       ? TM_COMMIT_STACK
           : record->flags & TM_FLAG_ALLOCATOR ? TM_COMMIT_ALLOCATOR
                                               : otherwise;
}

static void map(TmRecordedThread *thread, TmMapping mapping, guint32 stack, TmTime time)
{
    tm_mappings_set(thread->process->mappings, mapping);
    if (mapping.writable)
        tm_native_writer_allocate(thread->collector->writer, time,
                                  commit_origin(thread, mapping.kind), mapping.start,
                                  mapping.end - mapping.start, stack);
}

static void collect_map(TmRecordedThread *thread, const TmRecord *record, TmTime time)
{
    const guint commits_again = TM_FLAG_FIXED | TM_FLAG_ANONYMOUS | TM_FLAG_WRITABLE;
    TmMapping mapping = {record->address, record->address + record->length,
                         kind_of(record, TM_COMMIT_DIRECT), !!(record->flags & TM_FLAG_WRITABLE)};
    guint32 stack = collect_commit_stack(thread, record);

    settle_moves(thread, TRUE, mapping.start, mapping.end, time);
    if ((record->flags & commits_again) != commits_again)
        unmap(thread, TM_EVENT_FREE, mapping.start, mapping.end, time);
    if (record->flags & TM_FLAG_ANONYMOUS)
        map(thread, mapping, stack, time);
}

static void collect_protect(TmRecordedThread *thread, const TmRecord *record, TmTime time)
{
    gboolean writable = !!(record->flags & TM_FLAG_WRITABLE);
    guint32 stack = writable ? collect_commit_stack(thread, record) : TM_NO_STACK;
    TmMapping part = {.end = record->address};

    while (tm_mappings_find(thread->process->mappings, part.end, record->address + record->length,
                            &part)) {
        if (part.writable == writable)
            continue;
        unmap(thread, TM_EVENT_FREE, part.start, part.end, time);
        map(thread, (TmMapping){part.start, part.end, kind_of(record, part.kind), writable}, stack,
            time);
    }
}

static void begin_remap(TmRecordedThread *thread, const TmRecord *record)
{
    TmMove move = {thread->id, .is_remap = TRUE};

    move.is_anonymous = tm_mappings_find(thread->process->mappings, record->address,
                                         record->address + 1, &move.old);
    move.old.start = record->address;
    move.old.end = record->address + record->length;
    tm_vector_push(&thread->process->moves, move);
}

static void end_remap(TmRecordedThread *thread, const TmRecord *record, TmTime time)
{
    TmMove move = take_move(thread, TRUE);
    TmMapping mapping = {record->address, record->address + record->length,
                         kind_of(record, move.old.kind), move.old.writable};
    guint32 stack = collect_commit_stack(thread, record);

    release_old_memory(thread, &move, time);
    settle_moves(thread, TRUE, mapping.start, mapping.end, time);
    unmap(thread, TM_EVENT_FREE, mapping.start, mapping.end, time);
    if (move.is_anonymous)
        map(thread, mapping, stack, time);
}

void tm_collect_mapping(TmRecordedThread *thread, const TmRecord *record, TmTime time)
{
    switch (record->kind) {
    case TM_RECORD_MAP:
        collect_map(thread, record, time);
        break;
    case TM_RECORD_UNMAP:
        unmap(thread, TM_EVENT_FREE, record->address, record->address + record->length, time);
        break;
    case TM_RECORD_PROTECT:
        collect_protect(thread, record, time);
        break;
    case TM_RECORD_REMAP_BEGIN:
        begin_remap(thread, record);
        break;
    case TM_RECORD_REMAP_END:
        end_remap(thread, record, time);
        break;
    default:
        take_move(thread, TRUE);
    }
}

static guint32 custom_origin(TmRecordedThread *thread, guint32 heap, const char *type)
{
    TmCollector *collector = thread->collector;
    guint64 key =
        (guint64)heap << 32 | (*type ? tm_strings_intern(collector->strings, type, -1) : 0);
    guint32 origin = tm_int_map_get(&thread->custom_origins, key);

    if (origin == TM_NONE) {
        guint32 name = tm_int_map_get(&collector->heap_names, heap);
        const char *label =
            name && name != TM_NONE ? tm_strings_get(collector->strings, name) : "unnamed heap";
        /* Heap 0 is malloc's, even if a program passes a handle that it never opened. */
        origin = new_origin(thread, (TmNativeOrigin){TM_SPACE_CUSTOM_HEAP, .heap = MAX(heap, 1),
                                                     .label = label, .type = type});
        tm_int_map_put(&thread->custom_origins, key, origin);
    }
    return origin;
}

void tm_collect_custom_heap(TmRecordedThread *thread, const TmRecord *record, TmTime time)
{
    TmCollector *collector = thread->collector;
    const char *text = tm_record_text(record);
    guint32 heap = record->extra;

    switch (record->kind) {
    case TM_RECORD_HEAP_OPEN:
        tm_int_map_put(&collector->heap_names, heap,
                       tm_strings_intern(collector->strings, text, -1));
        break;
    case TM_RECORD_HEAP_ALLOCATE:
        tm_native_writer_allocate(collector->writer, time, custom_origin(thread, heap, text),
                                  record->address, record->length,
                                  tm_collect_stack(thread, record));
        break;
    case TM_RECORD_HEAP_FREE:
        tm_native_writer_release(collector->writer,
                                 record->flags & TM_FLAG_REALLOC ? TM_EVENT_REALLOC_FREE
                                                                 : TM_EVENT_FREE,
                                 time, custom_origin(thread, heap, ""), record->address);
        break;
    default:
        tm_native_writer_end(collector->writer, TM_EVENT_DESTROY, time,
                             custom_origin(thread, heap, ""));
    }
}
