#include "record/preload/stack-memo.h"

#define PATIENCE 512
#define REST 16384

void tm_memo_reset(TmStackMemo *memo)
{
    memset(memo, 0, offsetof(TmStackMemo, stacks));
}

/* Returns how many words there are, or more than fit. */
static uint32_t list_words(TmRememberedStack *stack, const TmUnwinder *unwinder)
{
    const TmFrame *frame = &unwinder->frames[unwinder->depth - 1];
    const uintptr_t *saved_bp = NULL;
    uint32_t n_words = 0;

    stack->ip = frame->registers.ip;
    stack->bp = 0;
    for (; frame > unwinder->frames; frame--) {
        const TmRegisters *caller = &frame[-1].registers;
        if (n_words + 2 > TM_MEMO_MAX_WORDS)
            return UINT32_MAX;
        if (frame->rule.kind != TM_RULE_FROM_SP && saved_bp)
            stack->words[n_words++] = (TmStackWord){saved_bp, frame->registers.bp};
        else if (frame->rule.kind != TM_RULE_FROM_SP)
            stack->bp = frame->registers.bp;
        stack->words[n_words++] = (TmStackWord){(const uintptr_t *)caller->sp - 1, caller->ip};
        if (frame->rule.saved_bp)
            saved_bp = (const uintptr_t *)(caller->sp + frame->rule.saved_bp);
    }
    return n_words;
}

/* Stacks that are met once would only push out the others. */
static bool was_seen_lately(TmStackMemo *memo, const TmUnwinder *unwinder)
{
    uint64_t hash = 0;

    for (uint32_t i = 0; i < unwinder->depth; i++)
        hash = (hash << 5 | hash >> 59) + unwinder->frames[i].registers.ip;

    uint64_t *sighting = &memo->sightings[(hash * 0x9e3779b97f4a7c15 >> 32) % TM_MEMO_N_SIGHTINGS];
    bool was_seen = *sighting == hash;
    *sighting = hash;
    return was_seen;
}

int tm_memo_consider(TmStackMemo *memo, const TmUnwinder *unwinder)
{
    if ((memo->n_misses += 2) > PATIENCE) {
        memo->n_misses = 0;
        memo->n_resting = REST;
    }
    if (!unwinder->n_checkable || unwinder->depth > TM_MEMO_MAX_WORDS ||
        !was_seen_lately(memo, unwinder))
        return -1;

    const TmRegisters *from = &unwinder->frames[unwinder->depth - 1].registers;
    uint32_t first = tm_memo_first_way(from);
    uint32_t way = first;
    while (way < first + TM_MEMO_WAYS && memo->sps[way])
        way++;
    /* Numbers are given out in order, so that a thread with few stacks touches few pages. */
    if (way < first + TM_MEMO_WAYS)
        memo->number_of_way[way] = memo->n_numbers++;
    else
        way = first + memo->n_added++ % TM_MEMO_WAYS;

    uint32_t n_words = list_words(&memo->stacks[memo->number_of_way[way]], unwinder);
    bool fits = n_words <= TM_MEMO_MAX_WORDS;
    /* No stack pointer is odd. */
    memo->sps[way] = fits ? from->sp : 1;
    memo->n_words[way] = n_words;
    return fits ? memo->number_of_way[way] : -1;
}
