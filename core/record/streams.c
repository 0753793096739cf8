#include "record/streams.h"

#include <errno.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/units.h"
#include "base/vector.h"
#include "record/clocks.h"
#include "record/ticks.h"

#define RECORDS_PER_ROUND 32768
#define SHORTEST_SLEEP (TM_MILLISECOND / 2)
#define LONGEST_SLEEP (4 * TM_MILLISECOND)
#define BLOCKS_SIZE ((guint32)TM_N_BLOCKS * TM_BLOCK_SIZE)

typedef struct {
    gpointer thread; /* NULL while the stream is not open */
    guint32 tail;
    guint32 head;
    guint32 previewed; /* the end of the last preview */
    guint64 died_by;   /* in ticks; 0 while the thread lives */
    gboolean overwritten;
} Reader;

/* A stream with records to give, and the ticks of the first. */
typedef struct {
    guint64 ticks;
    guint32 stream;
} Turn;

typedef struct {
    guint64 ticks;
    gint64 time;
} Instant;

struct _TmStreams {
    TmSession *session;
    int id;
    gboolean counts_cycles;
    gboolean closed;
    const TmStreamHandler *handler;
    gpointer data;

    TM_VECTOR(Reader) readers;
    TM_VECTOR(Turn) turns; /* a binary heap */
    guint64 n_overwritten;
    guint32 n_wakeups_answered;
    TmTime sleep;

    Instant first;
    Instant latest;
    double tick_length;
    gint64 time_given;
};

/* The kernel keeps time by the cycle counter only if it is steady and equal on all processors. */
static gboolean cycle_counter_is_reliable(void)
{
    g_autofree char *source = NULL;

    return g_file_get_contents("/sys/devices/system/clocksource/clocksource0/current_clocksource",
                               &source, NULL, NULL) &&
           g_str_equal(source, "tsc\n");
}

static Instant read_clocks(const TmStreams *streams)
{
    for (;;) {
        gint64 before = tm_monotonic_time();
        guint64 ticks = tm_ticks(streams->counts_cycles, true);
        gint64 after = tm_monotonic_time();
        /* Otherwise the thread was preempted between the two clocks. */
        if (after - before < 100 * TM_MICROSECOND)
            return (Instant){ticks, before + (after - before) / 2};
    }
}

TmStreams *tm_streams_new(const TmStreamHandler *handler, gpointer data, GError **error)
{
    int id = shmget(IPC_PRIVATE, sizeof(TmSession), IPC_CREAT | SHM_NORESERVE | 0600);
    TmSession *session = id < 0 ? NULL : shmat(id, NULL, 0);
    int cause = errno;

    /* Linux lets processes attach until the last one has detached. */
    if (id >= 0)
        shmctl(id, IPC_RMID, NULL);
    if (!session || (gintptr)session == -1) {
        g_set_error(error, TM_ERROR, TM_ERROR_FAILED,
                    "cannot create %zu MB of System V shared memory: %s", sizeof(TmSession) >> 20,
                    g_strerror(cause));
        return NULL;
    }

    TmStreams *streams = g_new(TmStreams, 1);
    *streams = (TmStreams){session, id, cycle_counter_is_reliable(), FALSE, handler, data};
    streams->first = read_clocks(streams);
    session->magic = TM_SESSION_MAGIC;
    session->counts_cycles = streams->counts_cycles;
    tm_owner_take(&session->collector);
    return streams;
}

static void turn_programs_away(TmStreams *streams)
{
    if (!streams->closed)
        pthread_mutex_unlock(&streams->session->collector);
    streams->closed = TRUE;
}

void tm_streams_free(TmStreams *streams)
{
    turn_programs_away(streams);
    shmdt(streams->session);
    tm_vector_clear(&streams->readers);
    tm_vector_clear(&streams->turns);
    g_free(streams);
}

TmSession *tm_streams_session(TmStreams *streams)
{
    return streams->session;
}

int tm_streams_id(const TmStreams *streams)
{
    return streams->id;
}

guint64 tm_streams_n_overwritten(const TmStreams *streams)
{
    return streams->n_overwritten;
}

guint tm_streams_n_attached(const TmStreams *streams)
{
    struct shmid_ds status;

    return shmctl(streams->id, IPC_STAT, &status) == 0 ? status.shm_nattch - 1 : 0;
}

static inline gint64 time_of(TmStreams *streams, guint64 ticks)
{
    gint64 age = (gint64)((double)(gint64)(streams->latest.ticks - ticks) * streams->tick_length);

    return streams->time_given = MAX(streams->time_given, streams->latest.time - age);
}

static void give_back_block(TmSession *session, guint32 offset)
{
    guint32 block = offset / TM_BLOCK_SIZE % TM_N_BLOCKS;
    guint64 list = session->free_blocks;

    do
        session->next_free[block] = (guint32)list;
    while (!atomic_compare_exchange_weak(&session->free_blocks, &list,
                                         tm_free_blocks_with_top(list, block + 1)));
}

static inline const TmRecord *record_at(const TmStreams *streams, guint32 offset)
{
    return (const TmRecord *)&streams->session->blocks[offset % BLOCKS_SIZE & ~7U];
}

static inline gboolean is_sound(const TmRecord *record, guint32 offset)
{
    return record->kind != TM_RECORD_NEXT_BLOCK &&
           record->size >= TM_RECORD_UP_TO(ticks) + record->n_frames * sizeof(guint64) &&
           offset % TM_BLOCK_SIZE + record->size < TM_BLOCK_SIZE &&
           record->n_kept + record->n_frames <= TM_MAX_DEPTH;
}

/* Shows the rest of the block, as far as it is written. */
static void preview(TmStreams *streams, Reader *reader)
{
    guint32 at = reader->tail;

    streams->handler->begin_preview(reader->thread);
    for (const TmRecord *record;
         at != reader->head && is_sound(record = record_at(streams, at), at); at += record->size) {
        if (at % TM_BLOCK_SIZE < TM_BLOCK_SIZE - TM_PREFETCH_DISTANCE)
            __builtin_prefetch((const char *)record + TM_PREFETCH_DISTANCE);
        if (record->n_frames)
            streams->handler->preview(reader->thread, record);
    }
    reader->previewed = at;
}

/* The stream's next record, or NULL. */
static inline const TmRecord *peek(TmStreams *streams, Reader *reader)
{
    if (reader->tail == reader->head)
        return NULL;

    const TmRecord *record = record_at(streams, reader->tail);
    if (G_UNLIKELY(record->kind == TM_RECORD_NEXT_BLOCK && record->size)) {
        guint32 next = record->address;
        give_back_block(streams->session, reader->tail);
        record = record_at(streams, reader->previewed = reader->tail = next);
        for (guint at = 0; at < TM_PREFETCH_DISTANCE; at += TM_CACHE_LINE)
            __builtin_prefetch((const char *)record + at);
    }
    if (G_LIKELY(is_sound(record, reader->tail)))
        return record;
    streams->n_overwritten++;
    reader->overwritten = TRUE;
    reader->head = reader->tail;
    return NULL;
}

static void sift_down(TmStreams *streams, gsize at)
{
    Turn *turns = streams->turns.data;
    Turn moved = turns[at];

    for (gsize child; (child = 2 * at + 1) < streams->turns.len; at = child) {
        child += child + 1 < streams->turns.len && turns[child + 1].ticks < turns[child].ticks;
        if (turns[child].ticks >= moved.ticks)
            break;
        turns[at] = turns[child];
    }
    turns[at] = moved;
}

/* Deaths are noted before the clock is read, and heads after: then a record that is stamped before
 * that instant is either seen now, or has no effect that another record could depend on. */
static void survey(TmStreams *streams)
{
    TmSession *session = streams->session;

    for (gsize i = 0; i < streams->readers.len; i++) {
        Reader *reader = &streams->readers.data[i];
        if (reader->thread && !reader->died_by && !tm_owner_lives(&session->streams[i].owner))
            reader->died_by = tm_ticks(streams->counts_cycles, true);
    }
    streams->latest = read_clocks(streams);
    streams->tick_length = (double)(streams->latest.time - streams->first.time) /
                           (double)MAX(streams->latest.ticks - streams->first.ticks, 1);

    guint32 n_streams = session->n_streams;
    tm_vector_resize(&streams->readers, CLAMP(n_streams, streams->readers.len, TM_MAX_STREAMS));
    streams->turns.len = 0;
    for (guint32 i = 0; i < streams->readers.len; i++) {
        Reader *reader = &streams->readers.data[i];
        TmStream *stream = &session->streams[i];
        if (!reader->thread && session->states[i] == TM_STREAM_OPEN)
            *reader =
                (Reader){streams->handler->opened(streams->data, stream->process, stream->thread),
                         stream->first, .previewed = stream->first};
        if (!reader->thread || reader->overwritten)
            continue;
        reader->head = stream->head;
        const TmRecord *record = peek(streams, reader);
        if (record)
            tm_vector_push(&streams->turns, (Turn){record->ticks, i});
    }
    for (gsize i = streams->turns.len / 2; i-- > 0;)
        sift_down(streams, i);
}

static void wake(_Atomic uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

/* Gives records in order, and returns the ticks up to which all were given. */
static guint64 merge(TmStreams *streams, guint64 until)
{
    Turn *turns = streams->turns.data;
    guint budget = RECORDS_PER_ROUND;

    while (streams->turns.len && turns[0].ticks <= until) {
        Reader *reader = &streams->readers.data[turns[0].stream];
        const TmRecord *record = record_at(streams, reader->tail);
        guint64 turn_ends = until;
        for (gsize child = 1; child < MIN(3, streams->turns.len); child++)
            turn_ends = MIN(turn_ends, turns[child].ticks);

        streams->sleep = SHORTEST_SLEEP;
        for (; record && record->ticks <= turn_ends; record = peek(streams, reader)) {
            if (!budget--)
                return record->ticks;
            if (G_UNLIKELY(reader->tail == reader->previewed))
                preview(streams, reader);
            streams->handler->record(reader->thread, record, time_of(streams, record->ticks));
            if (G_UNLIKELY(record->flags & TM_FLAG_PAUSED)) {
                streams->session->streams[turns[0].stream].n_resumes++;
                wake(&streams->session->streams[turns[0].stream].n_resumes);
            }
            reader->tail += record->size;
        }
        if (record)
            turns[0].ticks = record->ticks;
        else
            turns[0] = turns[--streams->turns.len];
        sift_down(streams, 0);
    }
    return until;
}

static void close_dead_streams(TmStreams *streams, guint64 given_until)
{
    for (gsize i = 0; i < streams->readers.len; i++) {
        Reader *reader = &streams->readers.data[i];
        if (!reader->died_by || reader->died_by > given_until || reader->tail != reader->head)
            continue;
        streams->handler->closed(reader->thread, time_of(streams, reader->died_by));
        if (!reader->overwritten)
            give_back_block(streams->session, reader->tail);
        *reader = (Reader){};
        streams->session->states[i] = TM_STREAM_FREE;
    }
}

/* `limit` is in ticks. */
static gboolean read_round(TmStreams *streams, guint64 limit)
{
    TmSession *session = streams->session;
    guint32 n_wakeups = session->n_wakeups;

    survey(streams);

    guint64 until = MIN(limit, streams->latest.ticks);
    guint64 given_until = merge(streams, until);
    close_dead_streams(streams, given_until == until ? streams->latest.ticks : given_until);
    session->n_rounds++;
    if (session->n_wakeups != streams->n_wakeups_answered)
        wake(&session->n_rounds);
    streams->n_wakeups_answered = n_wakeups;
    return given_until == until;
}

gboolean tm_streams_read(TmStreams *streams)
{
    return read_round(streams, G_MAXUINT64);
}

void tm_streams_wait(TmStreams *streams)
{
    streams->sleep = CLAMP(streams->sleep, SHORTEST_SLEEP, LONGEST_SLEEP);
    syscall(SYS_futex, &streams->session->n_wakeups, FUTEX_WAIT, streams->n_wakeups_answered,
            &(struct timespec){.tv_nsec = streams->sleep}, NULL, 0);
    streams->sleep *= 2;
}

void tm_streams_close(TmStreams *streams)
{
    /* Threads notice at different moments, so what they record after this one is incomplete. */
    guint64 limit = tm_ticks(streams->counts_cycles, true);

    turn_programs_away(streams);
    while (!read_round(streams, limit))
        continue;
}
