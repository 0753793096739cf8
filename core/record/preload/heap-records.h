/* What the hooks of every allocator share. */
#pragma once

#include "record/preload/preload.h"

/* A call is left out if it is one that the allocator makes to carry out another. */
static inline bool tm_is_recorded(uintptr_t caller)
{
    if (!likely(tm_recorder.heap)) {
        tm_heap_hooks_start();
        return false;
    }
    return likely(!tm_thread.in_allocator) ||
           !(tm_span_holds(tm_allocator_span, caller) || tm_span_holds(tm_own_span, caller));
}

/* Mappings made during the call are then known as the allocator's. */
#define TM_CALL_ALLOCATOR(statement)                                                               \
    do {                                                                                           \
        bool was_inside = tm_thread.in_allocator;                                                  \
        tm_thread.in_allocator = true;                                                             \
        statement;                                                                                 \
        tm_thread.in_allocator = was_inside;                                                       \
    } while (0)

static TM_ALWAYS_INLINE void tm_record_block(TmRecordKind kind, const void *block, size_t size,
                                             const TmRegisters *caller)
{
    TmWriter *writer = tm_writer_acquire();

    if (!likely(writer))
        return;

    TmRecord *record = tm_writer_begin_block(writer, kind, caller);
    if (likely(record)) {
        record->address = (uintptr_t)block;
        record->length = size;
        tm_writer_publish(writer, record);
    }
    tm_writer_release(writer);
}

static TM_ALWAYS_INLINE void tm_record_address(TmRecordKind kind, uintptr_t address)
{
    TmWriter *writer = tm_writer_acquire();

    if (!likely(writer))
        return;

    TmRecord *record = tm_writer_begin(writer, kind, TM_RECORD_UP_TO(address));
    if (likely(record)) {
        record->address = address;
        tm_writer_publish(writer, record);
    }
    tm_writer_release(writer);
}

/* Follows TM_RECORD_REALLOC_BEGIN, unless `old` is 0. `freed` matters if there is no new block. */
static inline void tm_record_reallocation(uintptr_t old, const void *block, bool freed, size_t size,
                                          const TmRegisters *caller)
{
    if (old && (block || freed))
        tm_record_block(TM_RECORD_REALLOC_END, block, size, caller);
    else if (old)
        tm_record_address(TM_RECORD_REALLOC_FAILED, old);
    else if (block)
        tm_record_block(TM_RECORD_ALLOCATE, block, size, caller);
}
