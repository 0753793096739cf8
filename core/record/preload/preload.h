/* What the parts of the preloaded library share.
 *
 * Once started, the library takes no lock, allocates nothing from the heap, keeps no descriptor
 * and leaves errno alone, so any hook may run in a signal handler or just after a fork. */
#pragma once

#include <link.h>
#include <sys/single_threaded.h>

#include "record/preload/stack-memo.h"
#include "record/ticks.h"

#pragma GCC visibility push(hidden)

#define TM_EXPORT __attribute__((visibility("default")))
#define TM_ALWAYS_INLINE inline __attribute__((always_inline))

/* A signal handler that interrupts a writer uses the thread's next one. */
#define TM_N_WRITERS 4

typedef struct {
    uint32_t n_unloads; /* when it was last emptied */
    TmStackMemo memo;
    TmUnwinder unwinder;
} TmStackState;

typedef struct {
    volatile bool busy;
    uint32_t process; /* for which the stream was opened */
    uint32_t at;      /* where the next record goes, in the session's blocks */
    uint32_t limit;
    TmStream *stream; /* NULL if none could be had */
    TmStackState *stacks;
} TmWriter;

typedef struct {
    volatile bool in_allocator;
    unsigned n_reclaimed;
    TmWriter writers[TM_N_WRITERS];
} TmThread;

typedef struct {
    /* All false before the start, and again once the collector is gone. */
    bool active;
    bool heap;
    bool commits;

    bool counts_cycles;
    _Atomic uint32_t n_unloads;
    TmSession *session;
    char session_id[16];
    int session_number;
    /* Points into a page that any kind of fork wipes. */
    _Atomic uint32_t *process;
    long pid;
} TmRecorder;

typedef struct {
    uintptr_t start;
    uintptr_t size;
} TmSpan;

extern TmRecorder tm_recorder;
extern thread_local TmThread tm_thread __attribute__((tls_model("initial-exec")));

static inline bool tm_span_holds(TmSpan span, uintptr_t address)
{
    return address - span.start < span.size;
}

/* process.c */

/* Tells the collector of a process that was just started or forked. */
void tm_process_announce(TmWriter *writer);
/* `program` is NULL for this one. */
void tm_process_problem(TmProblem problem, const char *program);
/* Stops recording if the collector has finished or died. */
bool tm_collector_lives(void);
/* Zeroed memory that no trace shows, or NULL. */
void *tm_private_memory(size_t size);

/* stream.c */

TmWriter *tm_writer_acquire_slowly(void);
/* Waits for a free block. False once the collector is gone. */
bool tm_writer_next_block(TmWriter *writer);
/* Appends the stack that begins at `caller`, and returns the record with `size` bytes to fill. */
TmRecord *tm_writer_begin_with_stack(TmWriter *writer, TmRecordKind kind, size_t size,
                                     const TmRegisters *caller);

/* The same for a stack that is not in the memo, but may be worth remembering. */
TmRecord *tm_writer_begin_with_new_stack(TmWriter *writer, TmRecordKind kind, size_t size,
                                         const TmRegisters *caller);

/* Writes a record of any kind. `caller` and `text` may be NULL. With TM_FLAG_PAUSED it returns
 * once the collector has handled the record. */
void tm_emit(const TmRecord *fields, const TmRegisters *caller, const char *text, size_t length);

/* Returns NULL if nothing can be recorded. */
static inline TmWriter *tm_writer_acquire(void)
{
    TmWriter *writer = &tm_thread.writers[0];

    if (likely(!writer->busy)) {
        writer->busy = true;
        atomic_signal_fence(memory_order_seq_cst);
        if (likely(writer->stream && writer->process == *tm_recorder.process))
            return writer;
        writer->busy = false;
    }
    return tm_writer_acquire_slowly();
}

static inline void tm_writer_release(TmWriter *writer)
{
    atomic_signal_fence(memory_order_seq_cst);
    writer->busy = false;
}

static inline TmRecord *tm_writer_begin(TmWriter *writer, TmRecordKind kind, size_t size)
{
    if (!likely(writer->at + size <= writer->limit) && !tm_writer_next_block(writer))
        return NULL;

    TmRecord *record = (TmRecord *)&tm_recorder.session->blocks[writer->at];
    if (writer->at + TM_PREFETCH_DISTANCE < writer->limit)
        tm_prefetch_for_writing((char *)record + TM_PREFETCH_DISTANCE);
    record->kind = kind;
    record->flags = 0;
    record->size = size;
    record->n_kept = record->n_frames = 0;
    return record;
}

static TM_ALWAYS_INLINE TmRecord *tm_writer_begin_block(TmWriter *writer, TmRecordKind kind,
                                                        const TmRegisters *caller)
{
    int number = likely(writer->stacks->n_unloads == tm_recorder.n_unloads)
                     ? tm_memo_find(&writer->stacks->memo, caller)
                     : -1;

    if (number < 0)
        return tm_writer_begin_with_new_stack(writer, kind, TM_RECORD_UP_TO(length), caller);

    TmRecord *record = tm_writer_begin(writer, kind, TM_RECORD_UP_TO(length));
    if (likely(record)) {
        record->flags = TM_FLAG_REMEMBERED;
        record->n_kept = number;
    }
    return record;
}

static inline void tm_writer_publish(TmWriter *writer, TmRecord *record)
{
    _Atomic uint32_t *head = &writer->stream->head;
    uint32_t end = writer->at += record->size;

    record->ticks = tm_ticks(tm_recorder.counts_cycles, !__libc_single_threaded);
    atomic_store_explicit(head, end, memory_order_release);
}

/* The size of a record whose text has `length` bytes before its terminator. */
static inline size_t tm_record_size_with_text(size_t length)
{
    return sizeof(TmRecord) + (length + 8) / 8 * 8;
}

/* modules.c */

/* The module that holds `address`; empty if none does. */
TmSpan tm_module_span(const void *address);
/* A TmFindIndexFunc that announces the module, if it is new, through `writer`. */
const uint8_t *tm_modules_find_index(uintptr_t address, void *writer);
void tm_modules_announce_all(TmWriter *writer);
/* The dynamic loader frees this block, which may be a module's last trace. */
void tm_modules_loader_frees(const void *block);

/* linking.c */

/* Returns what a word that holds the address of `name` is to hold instead, or 0. */
typedef uintptr_t (*TmRebindFunc)(const char *name, uintptr_t bound);

/* NULL if no module holds `address`. */
const struct link_map *tm_module_at(const void *address);
const ElfW(Phdr) * tm_module_segments(const struct link_map *map, size_t *count);
/* The module's definition of `name`, or NULL. */
ElfW(Sym) * tm_find_symbol(const struct link_map *map, const char *name);
/* These write even to read-only pages. False if the system refuses. */
bool tm_module_write(const struct link_map *map, uintptr_t *word, uintptr_t value);
bool tm_module_rebind(const struct link_map *map, TmRebindFunc choose);
/* Makes this library call libc's own functions. A sanitizer's strlen() crashes until the sanitizer
 * has started, and afterwards would judge the recorder's memory as the program's. */
void tm_bind_to_libc(void);

/* Only while the program starts. */

/* Whether the program, or a library before this one, defines the function. */
bool tm_is_overridden(const char *name);
/* Its first definition after this library's, or NULL. */
void *tm_find_next(const char *name);

/* heap-hooks.c */

/* The library that the real malloc is in, unless that is libc. */
extern TmSpan tm_allocator_span;
extern TmSpan tm_own_span;

void tm_heap_hooks_start(void);
/* Recorded like malloc, or aligned_alloc if `alignment` is not 0, and free. */
void *tm_heap_allocate(size_t size, size_t alignment, const TmRegisters *caller);
void tm_heap_free(void *block);

/* new-hooks.c */

/* Mangled; NULL ends the list. */
extern const char *const tm_operator_names[];

void tm_new_hooks_start(void);
/* Hides the operators that only this library defines, which would take the place of a plugin's
 * own. False if the system refuses. */
bool tm_new_hooks_withdraw(void);

/* redirects.c */

void tm_find_openers(void);
void tm_redirects_start(void);
/* Whether the module is an allocator that was loaded too late to be redirected. */
bool tm_is_unseen_allocator(const struct link_map *map);

/* system-hooks.c */

/* Returns whether libc's own mappings and execs will be seen. */
bool tm_system_hooks_start(void);

/* exec-hooks.c. These return what the system call does. */

long tm_exec(int folder, const char *path, char *const *arguments, char *const *environment,
             int flags);
[[noreturn]] void tm_exit(int status);

#pragma GCC visibility pop
