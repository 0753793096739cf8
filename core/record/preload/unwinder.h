/* Finds a thread's stack by unwinding only the frames that changed since its last one. */
#pragma once

#include "record/preload/frame-rules.h"
#include "record/preload/x86-64.h"
#include "record/session.h"

#define TM_N_READABLE_PAGES 128
#define TM_N_RECENT_RULES 512

#define likely(condition) __builtin_expect(!!(condition), 1)

typedef struct {
    TmRegisters registers;
    TmRule rule;
} TmFrame;

typedef struct {
    uintptr_t ip;
    TmRule rule;
} TmRecentRule;

/* A zeroed unwinder is ready. */
typedef struct {
    uint32_t depth;
    uint32_t n_kept; /* how many frames the previous stack had in common with this one */
    bool cut;        /* frames beyond TM_MAX_DEPTH are missing */

    /* Private. */
    uint32_t n_checkable;  /* `depth`, or 0 if the frames did not all come from rules */
    uint32_t n_without_bp; /* the outermost frames that do not depend on bp */
    uintptr_t readable_pages[TM_N_READABLE_PAGES];
    /* Dense enough to stay in the processor's nearest cache, unlike the one that threads share. */
    TmRecentRule recent_rules[TM_N_RECENT_RULES];

    TmFrame frames[TM_MAX_DEPTH]; /* outermost first */
    TmFrame fresh[TM_MAX_DEPTH];
} TmUnwinder;

/* Told of an address whose rule is about to be read. Returns its module's .eh_frame_hdr. */
typedef const uint8_t *(*TmFindIndexFunc)(uintptr_t address, void *data);

void tm_unwind(TmUnwinder *unwinder, const TmRegisters *from, TmFindIndexFunc find_index,
               void *data);

static inline void tm_unwinder_reset(TmUnwinder *unwinder)
{
    unwinder->depth = unwinder->n_checkable = 0;
    memset(unwinder->recent_rules, 0, sizeof unwinder->recent_rules);
}

/* The code in [start, end) is gone. Drops its rules; each unwinder must also be reset. */
void tm_forget_rules(uintptr_t start, uintptr_t end);
