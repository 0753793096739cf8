/* Remembers the stacks that a thread meets again and again, as in a loop.
 *
 * A remembered stack is the words on the thread's stack that unwinding it would read. If they are
 * unchanged, so is the stack: nothing is unwound, and its number stands for its frames. */
#pragma once

#include "record/preload/unwinder.h"

#define TM_MEMO_WAYS 4
#define TM_MEMO_SETS (TM_N_REMEMBERED / TM_MEMO_WAYS)
#define TM_MEMO_MAX_WORDS 95
#define TM_MEMO_N_SIGHTINGS 64

typedef struct {
    const uintptr_t *address;
    uintptr_t value;
} TmStackWord;

typedef struct {
    uintptr_t ip;
    uintptr_t bp; /* 0 if it plays no part */
    TmStackWord words[TM_MEMO_MAX_WORDS];
} TmRememberedStack;

/* A zeroed memo is empty. */
typedef struct {
    /* After a run of misses it rests, so that programs with ever new stacks do not pay for it. */
    int32_t n_misses;
    uint32_t n_resting;
    uint32_t n_added;
    uint64_t sightings[TM_MEMO_N_SIGHTINGS];
    uintptr_t sps[TM_N_REMEMBERED];
    uint8_t n_words[TM_N_REMEMBERED];
    uint8_t number_of_way[TM_N_REMEMBERED];
    uint32_t n_numbers;
    TmRememberedStack stacks[TM_N_REMEMBERED];
} TmStackMemo;

static inline uint32_t tm_memo_first_way(const TmRegisters *from)
{
    return (uint32_t)((from->sp / 16 + from->ip) % TM_MEMO_SETS) * TM_MEMO_WAYS;
}

static inline bool tm_memo_matches(const TmRememberedStack *stack, uint32_t n_words,
                                   const TmRegisters *from)
{
    if (stack->ip != from->ip || (stack->bp && stack->bp != from->bp))
        return false;
#pragma GCC unroll 4
    /* Innermost first, so that each word is one that unwinding would read too. */
    for (const TmStackWord *word = stack->words; word < stack->words + n_words; word++)
        if (*word->address != word->value)
            return false;
    return true;
}

/* The number of the stack that begins at `from`, or -1. */
static inline int tm_memo_find(TmStackMemo *memo, const TmRegisters *from)
{
    if (memo->n_resting)
        return -1;
    for (uint32_t way = tm_memo_first_way(from), end = way + TM_MEMO_WAYS; way < end; way++) {
        if (memo->sps[way] == from->sp &&
            tm_memo_matches(&memo->stacks[memo->number_of_way[way]], memo->n_words[way], from)) {
            memo->n_misses -= memo->n_misses > 0;
            return memo->number_of_way[way];
        }
    }
    return -1;
}

/* Offers the stack that was just unwound. Returns its number, or -1 if it is not remembered. */
int tm_memo_consider(TmStackMemo *memo, const TmUnwinder *unwinder);

static inline int tm_memo_offer(TmStackMemo *memo, const TmUnwinder *unwinder)
{
    if (!memo->n_resting)
        return tm_memo_consider(memo, unwinder);
    memo->n_resting--;
    return -1;
}

void tm_memo_reset(TmStackMemo *memo);
