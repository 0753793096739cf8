/* Gives each thread a stream in the session, and writes records to it. */
#include <signal.h>
#include <sys/syscall.h>

#include "record/preload/preload.h"

#define NO_BLOCK UINT32_MAX

thread_local TmThread tm_thread;

/* A thread inherits the memory of the last one that had its stream, so none is ever freed. */
static TmStackState *stack_states[TM_MAX_STREAMS];

static void forget_stacks(TmWriter *writer)
{
    writer->stacks->n_unloads = tm_recorder.n_unloads;
    tm_memo_reset(&writer->stacks->memo);
    tm_unwinder_reset(&writer->stacks->unwinder);
}

/* Wakes the collector, and sleeps a little unless `word` has changed. */
static bool wait_for_collector(_Atomic uint32_t *word, uint32_t value)
{
    TmSession *session = tm_recorder.session;
    const struct timespec timeout = {.tv_nsec = 20000000};

    session->n_wakeups++;
    tm_syscall(SYS_futex, &session->n_wakeups, FUTEX_WAKE, 1);
    tm_syscall(SYS_futex, word, FUTEX_WAIT, value, &timeout);
    return tm_collector_lives();
}

static uint32_t try_take_block(TmSession *session)
{
    for (uint64_t list = session->free_blocks; (uint32_t)list;) {
        uint32_t block = (uint32_t)list - 1;
        if (atomic_compare_exchange_weak(&session->free_blocks, &list,
                                         tm_free_blocks_with_top(list, session->next_free[block])))
            return block;
    }
    for (uint32_t n_used = session->n_blocks_used; n_used < TM_N_BLOCKS;)
        if (atomic_compare_exchange_weak(&session->n_blocks_used, &n_used, n_used + 1))
            return n_used;
    return NO_BLOCK;
}

static bool move_to_new_block(TmWriter *writer)
{
    TmSession *session = tm_recorder.session;

    while (tm_collector_lives()) {
        uint32_t round = session->n_rounds;
        uint32_t block = try_take_block(session);
        if (block != NO_BLOCK) {
            writer->at = block * TM_BLOCK_SIZE;
            writer->limit = writer->at + TM_BLOCK_SIZE - TM_RECORD_UP_TO(address);
            for (uint32_t at = 0; at < TM_PREFETCH_DISTANCE; at += TM_CACHE_LINE)
                tm_prefetch_for_writing(&session->blocks[writer->at + at]);
            return true;
        }
        wait_for_collector(&session->n_rounds, round);
    }
    return false;
}

bool tm_writer_next_block(TmWriter *writer)
{
    TmRecord *link = (TmRecord *)&tm_recorder.session->blocks[writer->at];

    if (!move_to_new_block(writer))
        return false;
    link->kind = TM_RECORD_NEXT_BLOCK;
    link->size = TM_RECORD_UP_TO(address);
    link->address = writer->at;
    return true;
}

static TmStream *try_claim_stream(TmSession *session)
{
    for (uint32_t i = 0; i < TM_MAX_STREAMS; i++) {
        uint8_t state = session->states[i];
        if (state != TM_STREAM_FREE ||
            !atomic_compare_exchange_strong(&session->states[i], &state, TM_STREAM_CLAIMED))
            continue;
        for (uint32_t count = session->n_streams; count <= i;)
            atomic_compare_exchange_weak(&session->n_streams, &count, i + 1);
        return &session->streams[i];
    }
    return NULL;
}

/* The streams of threads that have ended come back once the collector has read them. */
static TmStream *claim_stream(TmSession *session)
{
    const uint32_t patience = 200;
    uint32_t first_round = session->n_rounds;

    for (;;) {
        uint32_t round = session->n_rounds;
        TmStream *stream = try_claim_stream(session);
        if (stream || round - first_round > patience ||
            !wait_for_collector(&session->n_rounds, round))
            return stream;
    }
}

static void own_stream(TmStream *stream, bool is_new_process)
{
    static struct robust_list_head list;
    static struct robust_list entry;
    struct robust_list_head *registered = NULL;
    size_t size;

    if (!is_new_process || tm_syscall(SYS_get_robust_list, 0, &registered, &size) != 0 ||
        registered) {
        tm_owner_take(&stream->owner);
        return;
    }
    /* A child of the bare clone system call, of which libc knows nothing. */
    stream->owner.__data.__lock = (int)stream->thread;
    entry.next = &list.list;
    list = (struct robust_list_head){{&entry}, (intptr_t)&stream->owner - (intptr_t)&entry};
    tm_syscall(SYS_set_robust_list, &list, sizeof list);
}

static void open_stream(TmWriter *writer, bool is_new_process)
{
    TmSession *session = tm_recorder.session;
    TmStream *stream = claim_stream(session);

    if (!stream)
        return;

    size_t index = stream - session->streams;
    if (!stack_states[index])
        stack_states[index] = tm_private_memory(sizeof(TmStackState));
    if (!stack_states[index] || !move_to_new_block(writer)) {
        session->states[index] = TM_STREAM_FREE;
        return;
    }
    writer->stacks = stack_states[index];
    forget_stacks(writer);
    stream->head = stream->first = writer->at;
    stream->process = writer->process;
    stream->thread = tm_syscall(SYS_gettid);
    own_stream(stream, is_new_process);
    session->states[index] = TM_STREAM_OPEN;
    writer->stream = stream;
}

/* No signal handler may run between the birth of a process or stream and its announcement. */
static void prepare(TmWriter *writer)
{
    uint64_t all_signals = UINT64_MAX;
    uint64_t blocked;

    tm_syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all_signals, &blocked, sizeof blocked);

    bool is_new_process = !*tm_recorder.process;
    if (is_new_process)
        *tm_recorder.process = ++tm_recorder.session->last_id;
    *writer = (TmWriter){.busy = true, .process = *tm_recorder.process};
    /* A vfork child has its parent's writer, and a stream that it opened would die with it. */
    if (is_new_process || tm_syscall(SYS_getpid) == tm_recorder.pid)
        open_stream(writer, is_new_process);
    else
        writer->process = 0;
    if (is_new_process && writer->stream)
        tm_process_announce(writer);
    tm_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &blocked, NULL, sizeof blocked);
}

/* Handlers never nest as deep as there are writers, so the oldest was left behind by a longjmp. */
static TmWriter *reclaim_writer(void)
{
    TmWriter *writer = &tm_thread.writers[tm_thread.n_reclaimed++ % TM_N_WRITERS];

    if (writer->stream && writer->at == writer->stream->head)
        forget_stacks(writer);
    else
        writer->process = 0;
    return writer;
}

TmWriter *tm_writer_acquire_slowly(void)
{
    TmWriter *writer = tm_thread.writers;

    if (!tm_recorder.active)
        return NULL;
    while (writer->busy && writer < &tm_thread.writers[TM_N_WRITERS - 1])
        writer++;
    if (writer->busy)
        writer = reclaim_writer();
    writer->busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    if (!writer->process || writer->process != *tm_recorder.process)
        prepare(writer);
    if (writer->stream)
        return writer;
    tm_recorder.session->n_lost++;
    tm_writer_release(writer);
    return NULL;
}

static inline TmRecord *begin_with_frames(TmWriter *writer, TmRecordKind kind, size_t size,
                                          uint32_t first, uint32_t count)
{
    TmRecord *record = tm_writer_begin(writer, kind, size + count * sizeof(uint64_t));

    if (likely(record)) {
        uint64_t *out = (uint64_t *)((char *)record + size);
        const TmFrame *frames = &writer->stacks->unwinder.frames[first];
        for (uint32_t i = 0; i < count; i++)
            out[i] = frames[i].registers.ip;
        record->n_kept = first;
        record->n_frames = count;
    }
    return record;
}

static inline void unwind(TmWriter *writer, const TmRegisters *caller)
{
    if (!likely(writer->stacks->n_unloads == tm_recorder.n_unloads))
        forget_stacks(writer);
    tm_unwind(&writer->stacks->unwinder, caller, tm_modules_find_index, writer);
}

static inline TmRecord *begin_with_unwound_stack(TmWriter *writer, TmRecordKind kind, size_t size)
{
    const TmUnwinder *unwinder = &writer->stacks->unwinder;
    TmRecord *record;
    uint32_t n_sent = unwinder->n_kept;
    for (; unwinder->depth - n_sent > TM_MAX_RECORD_FRAMES; n_sent += TM_MAX_RECORD_FRAMES) {
        record = begin_with_frames(writer, TM_RECORD_FRAMES, TM_RECORD_UP_TO(ticks), n_sent,
                                   TM_MAX_RECORD_FRAMES);
        if (!record)
            return NULL;
        tm_writer_publish(writer, record);
    }
    record = begin_with_frames(writer, kind, size, n_sent, unwinder->depth - n_sent);
    if (!likely(!unwinder->cut) && record)
        record->flags = TM_FLAG_CUT_STACK;
    return record;
}

TmRecord *tm_writer_begin_with_stack(TmWriter *writer, TmRecordKind kind, size_t size,
                                     const TmRegisters *caller)
{
    unwind(writer, caller);
    return begin_with_unwound_stack(writer, kind, size);
}

TmRecord *tm_writer_begin_with_new_stack(TmWriter *writer, TmRecordKind kind, size_t size,
                                         const TmRegisters *caller)
{
    TmUnwinder *unwinder = &writer->stacks->unwinder;

    unwind(writer, caller);

    int number = tm_memo_offer(&writer->stacks->memo, unwinder);
    if (number >= 0) {
        TmRecord *record =
            begin_with_unwound_stack(writer, TM_RECORD_REMEMBER, TM_RECORD_UP_TO(address));
        if (!record)
            return NULL;
        record->address = number;
        tm_writer_publish(writer, record);
        unwinder->n_kept = unwinder->depth;
    }
    return begin_with_unwound_stack(writer, kind, size);
}

void tm_emit(const TmRecord *fields, const TmRegisters *caller, const char *text, size_t length)
{
    TmWriter *writer = tm_writer_acquire();

    if (!writer)
        return;
    length = text ? strnlen(text, length < TM_MAX_RECORD_TEXT ? length : TM_MAX_RECORD_TEXT) : 0;

    size_t size = tm_record_size_with_text(length);
    TmRecord *record = caller ? tm_writer_begin_with_stack(writer, fields->kind, size, caller)
                              : tm_writer_begin(writer, fields->kind, size);
    if (record) {
        _Atomic uint32_t *n_resumes = &writer->stream->n_resumes;
        uint32_t before = *n_resumes;

        record->flags |= fields->flags;
        record->address = fields->address;
        record->length = fields->length;
        record->extra = fields->extra;
        *(char *)mempcpy(record->text, text ? text : "", length) = '\0';
        tm_writer_publish(writer, record);
        while ((fields->flags & TM_FLAG_PAUSED) && *n_resumes == before &&
               wait_for_collector(n_resumes, before))
            continue;
    }
    tm_writer_release(writer);
}
