/* The memory that the collector shares with every recorded process. No GLib.
 *
 * It is one System V segment: that needs no descriptor in the program, outlives any kill, and
 * leaves nothing behind. Each thread appends records to a stream of its own, a chain of blocks.
 *
 * The collector merges streams by time. That order is exact because a release is published before
 * the memory is given up, and an allocation is stamped after the memory is obtained. */
#pragma once

#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#define TM_SESSION_VARIABLE "TIDEMARK_SESSION"
/* Changes with any layout or meaning in this file. */
#define TM_SESSION_MAGIC 0x746d6b03

#define TM_BLOCK_SIZE 8192
/* How far ahead in a block both sides fetch, in steps of a cache line. */
#define TM_PREFETCH_DISTANCE 1024
#define TM_CACHE_LINE 64
#define TM_N_BLOCKS 16384
/* Fewer than the blocks, since every stream holds on to one. */
#define TM_MAX_STREAMS 15360
#define TM_MAX_DEPTH 4096
#define TM_N_REMEMBERED 128
#define TM_MAX_RECORD_FRAMES 256
#define TM_MAX_RECORD_TEXT 4352

typedef enum {
    TM_RECORD_NEXT_BLOCK, /* address: the block's offset */
    TM_RECORD_FRAMES,     /* part of a stack too long for one record */
    TM_RECORD_REMEMBER,   /* stack; address: the number that will stand for it */

    TM_RECORD_ALLOCATE,       /* address, length, stack */
    TM_RECORD_FREE,           /* address */
    TM_RECORD_REALLOC_BEGIN,  /* address */
    TM_RECORD_REALLOC_END,    /* address (0 if only freed), length, stack */
    TM_RECORD_REALLOC_FAILED, /* address */

    TM_RECORD_MAP,          /* address, length, stack */
    TM_RECORD_UNMAP,        /* address, length */
    TM_RECORD_PROTECT,      /* address, length, stack */
    TM_RECORD_REMAP_BEGIN,  /* address, length */
    TM_RECORD_REMAP_END,    /* address, length, stack */
    TM_RECORD_REMAP_FAILED, /* nothing */

    TM_RECORD_HEAP_OPEN,     /* extra: the heap, text: its name */
    TM_RECORD_HEAP_ALLOCATE, /* address, length, extra: the heap, text: the type, stack */
    TM_RECORD_HEAP_FREE,     /* address, extra: the heap */
    TM_RECORD_HEAP_CLOSE,    /* extra: the heap */
    TM_RECORD_MARK,          /* text */

    /* address: pid, length: parent's pid, extra: the process that forked it, or 0;
     * text: name, newline, command line */
    TM_RECORD_PROCESS,
    TM_RECORD_MODULE, /* address, length, extra: load bias, text: build id, space, path */
    TM_RECORD_UNLOAD, /* address */
    TM_RECORD_MAIN_THREAD_EXIT,
    TM_RECORD_EXEC,
    TM_RECORD_EXEC_FAILED,
    TM_RECORD_EXIT,
    TM_RECORD_PROBLEM, /* extra: a TmProblem, text: the program */
} TmRecordKind;

enum {
    /* Of mappings. */
    TM_FLAG_ANONYMOUS = 1 << 0, /* and private */
    TM_FLAG_WRITABLE = 1 << 1,
    TM_FLAG_STACK = 1 << 2,
    TM_FLAG_FIXED = 1 << 3,
    TM_FLAG_ALLOCATOR = 1 << 4,
    TM_FLAG_INSIDE_CALL = 1 << 5, /* made within a call to the malloc family */

    /* Of the malloc family: `n_kept` is the number of a remembered stack. */
    TM_FLAG_REMEMBERED = 1 << 0,

    TM_FLAG_REALLOC = 1 << 0,  /* of TM_RECORD_HEAP_FREE */
    TM_FLAG_SNAPSHOT = 1 << 0, /* of TM_RECORD_MARK */

    /* Of TM_RECORD_MODULE. */
    TM_FLAG_OWN_LIBRARY = 1 << 0,
    TM_FLAG_GO = 1 << 1,
    TM_FLAG_UNSEEN_ALLOCATOR = 1 << 2,

    TM_FLAG_CUT_STACK = 1 << 6,
    TM_FLAG_PAUSED = 1 << 7, /* the thread waits for the stream's `n_resumes` to change */
};

/* Why a program is recorded only in part, or not at all. */
typedef enum {
    TM_PROBLEM_NONE,
    TM_PROBLEM_STATIC,
    TM_PROBLEM_PRIVILEGED,
    TM_PROBLEM_FOREIGN,
    TM_PROBLEM_OUT_OF_REACH,
    TM_PROBLEM_OWN_ALLOCATOR,
    TM_PROBLEM_UNPATCHED,
    TM_PROBLEM_UNREDIRECTED,
    TM_PROBLEM_LATE_ALLOCATOR,
    TM_PROBLEM_DESTROYED_HEAP,
    TM_PROBLEM_NAMESPACE,
    TM_PROBLEM_GO,
    TM_N_PROBLEMS,
} TmProblem;

/* A record holds only the fields that its kind needs. Its last `n_frames` words are return
 * addresses, outermost first, that follow the first `n_kept` of the stream's previous stack. */
typedef struct {
    uint8_t kind;
    uint8_t flags;
    uint16_t size; /* a multiple of 8 */
    uint16_t n_kept;
    uint16_t n_frames;
    uint64_t ticks;
    uint64_t address;
    uint64_t length;
    uint64_t extra;
    char text[];
} TmRecord;

#define TM_RECORD_UP_TO(field) (offsetof(TmRecord, field) + sizeof(uint64_t))

typedef enum {
    TM_STREAM_FREE,
    TM_STREAM_CLAIMED,
    TM_STREAM_OPEN
} TmStreamState;

typedef struct {
    /* Offsets into the session's blocks. */
    alignas(TM_CACHE_LINE) _Atomic uint32_t head;
    uint32_t first;
    uint32_t process; /* from the session's `last_id` */
    uint32_t thread;
    _Atomic uint32_t n_resumes;
    /* Held for life. The kernel marks a robust mutex when its owner exits, execs or is killed. */
    pthread_mutex_t owner;
} TmStream;

/* Fields that different processes write lie in different cache lines. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding) */
typedef struct {
    uint32_t magic;
    bool records_heap;
    bool records_commits;
    bool pauses;
    bool counts_cycles; /* ticks are the processor's, not CLOCK_MONOTONIC */
    pthread_mutex_t collector;
    char library[4096]; /* as LD_PRELOAD names it */

    alignas(TM_CACHE_LINE) _Atomic uint32_t n_wakeups; /* a futex on which the collector sleeps */
    _Atomic uint32_t n_rounds;
    _Atomic uint32_t last_id; /* of processes and custom heaps */
    _Atomic uint32_t n_streams;
    _Atomic uint64_t n_lost;

    /* A stack of free blocks: a block's number + 1, below a count of changes. */
    alignas(TM_CACHE_LINE) _Atomic uint64_t free_blocks;
    _Atomic uint32_t n_blocks_used;
    _Atomic uint32_t next_free[TM_N_BLOCKS];

    _Atomic uint8_t states[TM_MAX_STREAMS];
    TmStream streams[TM_MAX_STREAMS];
    /* A short record may be read as a whole one, hence the spare bytes. */
    alignas(4096) uint8_t blocks[(size_t)TM_N_BLOCKS * TM_BLOCK_SIZE + sizeof(TmRecord)];
} TmSession;

static inline void tm_owner_take(pthread_mutex_t *mutex)
{
    pthread_mutexattr_t attributes;

    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(mutex, &attributes);
    pthread_mutex_lock(mutex);
}

/* Reads the futex itself, since trying the lock would take it over. */
static inline bool tm_owner_lives(const pthread_mutex_t *mutex)
{
    return (__atomic_load_n(&mutex->__data.__lock, __ATOMIC_ACQUIRE) & FUTEX_TID_MASK) != 0;
}

static inline uint64_t tm_free_blocks_with_top(uint64_t before, uint32_t top)
{
    return ((before >> 32) + 1) << 32 | top;
}
