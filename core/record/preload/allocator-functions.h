/* What each function of an allocator's library does to the heap. */
#pragma once

#include <stdint.h>

typedef enum {
    TM_CALL_OTHER,
    TM_CALL_ALLOCATE,
    TM_CALL_ALLOCATE_PAGES,
    TM_CALL_ALLOCATE_INTO, /* as posix_memalign() */
    TM_CALL_COPY_STRING,
    TM_CALL_FREE,
    TM_CALL_REALLOCATE,
    TM_CALL_REALLOCATE_OR_FREE,
    TM_CALL_EXPAND, /* returns the block if it now has that size */
    TM_CALL_RESIZE, /* as xallocx() */
    TM_CALL_DESTROY_HEAP,
} TmCallKind;

typedef struct {
    const char *name;
    uint8_t kind;
    /* Positions of arguments, from 1; 0 if there is none. The block's size is count times size. */
    uint8_t block;
    uint8_t size;
    uint8_t count;
    uint8_t throws;
} TmAllocatorFunction;

/* The lists end with a NULL name. */
extern const TmAllocatorFunction tm_standard_functions[] __attribute__((visibility("hidden")));
extern const TmAllocatorFunction tm_special_functions[] __attribute__((visibility("hidden")));
