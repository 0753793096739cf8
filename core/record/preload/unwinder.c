#include "record/preload/unwinder.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/syscall.h>
#include <unwind.h>

#define CACHE_BITS 12
#define CACHE_WAYS 4
/* A guessed frame pointer is believed only this close to the stack pointer. */
#define MAX_GUESSED_FRAME 0x4000

/* Threads share the cache without a lock: a torn entry fails to match, since `check` is the
 * address xor the rule. */
typedef struct {
    _Atomic uint64_t check;
    _Atomic uint64_t rule;
} CachedRule;

static alignas(64) CachedRule cache[1 << CACHE_BITS][CACHE_WAYS];

#define load(pointer) atomic_load_explicit(pointer, memory_order_acquire)
#define store(pointer, value) atomic_store_explicit(pointer, value, memory_order_release)

static __attribute__((noinline)) TmRule learn_rule(CachedRule *set, uintptr_t ip,
                                                   TmFindIndexFunc find_index, void *data)
{
    TmRule rule = tm_rule_read(find_index(ip - 1, data), ip);

    for (unsigned way = CACHE_WAYS - 1; way > 0; way--) {
        store(&set[way].check, load(&set[way - 1].check));
        store(&set[way].rule, load(&set[way - 1].rule));
    }
    store(&set->check, ip ^ rule.bits);
    store(&set->rule, rule.bits);
    return rule;
}

static inline TmRule find_rule(uintptr_t ip, TmFindIndexFunc find_index, void *data)
{
    CachedRule *set = cache[ip * 0x9e3779b97f4a7c15 >> (64 - CACHE_BITS)];

    for (unsigned way = 0; way < CACHE_WAYS; way++) {
        uint64_t bits = load(&set[way].rule);
        if (likely((load(&set[way].check) ^ bits) == ip))
            return (TmRule){.bits = bits};
    }
    return learn_rule(set, ip, find_index, data);
}

void tm_forget_rules(uintptr_t start, uintptr_t end)
{
    for (size_t set = 0; set < 1 << CACHE_BITS; set++) {
        for (CachedRule *entry = cache[set]; entry < cache[set] + CACHE_WAYS; entry++) {
            if ((load(&entry->check) ^ load(&entry->rule)) - start <= end - start) {
                store(&entry->check, 0);
                store(&entry->rule, 0);
            }
        }
    }
}

/* Hand-made stacks and wrong unwind tables lead anywhere, and must not crash the program. */
static inline bool is_readable(TmUnwinder *unwinder, uintptr_t address)
{
    uintptr_t page = address | (TM_PAGE_SIZE - 1);
    uintptr_t *known = &unwinder->readable_pages[address / TM_PAGE_SIZE % TM_N_READABLE_PAGES];

    if (likely(*known == page))
        return true;
    /* The kernel reads the mask before it rejects the first argument. */
    if (address < TM_PAGE_SIZE ||
        tm_syscall(SYS_rt_sigprocmask, -1, address, NULL, sizeof(uint64_t)) == -EFAULT)
        return false;
    *known = page;
    return true;
}

static inline uintptr_t word_at(uintptr_t address)
{
    return *(const uintptr_t *)address;
}

/* Moves to the caller, if there is one that a rule leads to. */
static inline bool step(TmUnwinder *unwinder, TmRegisters *at, TmRule rule)
{
    uintptr_t sp = (rule.kind == TM_RULE_FROM_SP ? at->sp : at->bp) + rule.offset;

    if (!likely(rule.kind <= TM_RULE_FROM_BP) &&
        (rule.kind != TM_RULE_GUESS || at->bp - at->sp > MAX_GUESSED_FRAME))
        return false;
    if (!likely(sp % sizeof sp == 0 && is_readable(unwinder, sp - sizeof sp) &&
                (!rule.saved_bp || is_readable(unwinder, sp + rule.saved_bp))))
        return false;
    *at = (TmRegisters){word_at(sp - sizeof sp), sp,
                        rule.saved_bp ? word_at(sp + rule.saved_bp) : at->bp};
    return at->ip >= TM_PAGE_SIZE;
}

/* Given that the last stack's frame `join` is on the stack now, checks that its callers are too.
 * It reads what unwinding would read, but its loads do not wait for each other. Returns 0, or the
 * frame at which the stacks part. */
static inline uint32_t check_callers(const TmUnwinder *unwinder, uint32_t join, uintptr_t bp)
{
    const TmFrame *frame = &unwinder->frames[join];
    const TmFrame *last_with_bp = &unwinder->frames[unwinder->n_without_bp];

    for (; frame >= last_with_bp && frame > unwinder->frames; frame--) {
        const TmRegisters *caller = &frame[-1].registers;
        if ((frame->rule.kind != TM_RULE_FROM_SP && bp != frame->registers.bp) ||
            word_at(caller->sp - sizeof bp) != caller->ip)
            return frame - unwinder->frames;
        if (frame->rule.saved_bp)
            bp = word_at(caller->sp + frame->rule.saved_bp);
    }
    for (; frame > unwinder->frames; frame--)
        if (word_at(frame[-1].registers.sp - sizeof bp) != frame[-1].registers.ip)
            break;
    return frame - unwinder->frames;
}

typedef struct {
    void *text;
    void *data;
    void *function;
} EntryBases;

/* Takes the place of libgcc's, which in some builds takes the dynamic loader's lock. A thread that
 * holds that lock may be waiting for the one that allocates. */
const void *_Unwind_Find_FDE(void *address, EntryBases *bases);

const void *_Unwind_Find_FDE(void *address, EntryBases *bases)
{
    struct dl_find_object found;
    uintptr_t function = 0;
    const uint8_t *entry =
        _dl_find_object(address, &found) == 0
            ? tm_rule_find_entry(found.dlfo_eh_frame, (uintptr_t)address, &function)
            : NULL;

    *bases = (EntryBases){.function = (void *)function};
    return entry;
}

typedef struct {
    TmUnwinder *unwinder;
    uint32_t n_fresh;
    TmRegisters after; /* the last frame that rules reached */
    bool reached;
    TmFindIndexFunc find_index;
    void *data;
} FullWalk;

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data)
{
    FullWalk *walk = data;
    int interrupted = 0;
    uintptr_t ip = _Unwind_GetIPInfo(context, &interrupted);

    if (!walk->reached) {
        walk->reached = ip == walk->after.ip && _Unwind_GetCFA(context) == walk->after.sp;
        return _URC_NO_REASON;
    }
    if (ip < TM_PAGE_SIZE || walk->n_fresh == TM_MAX_DEPTH)
        return _URC_END_OF_STACK;
    /* Like a return address, it is to lie just past the instruction that it names. */
    ip += interrupted != 0;
    walk->unwinder->fresh[walk->n_fresh++] =
        (TmFrame){{ip}, find_rule(ip, walk->find_index, walk->data)};
    return _URC_NO_REASON;
}

/* Puts the fresh frames, which are innermost first, on top of the first `n_joined`. */
static inline void splice(TmUnwinder *unwinder, uint32_t n_joined, uint32_t n_fresh)
{
    uint32_t n_kept = n_joined;
    uint32_t n_without_bp = unwinder->n_without_bp < n_joined ? unwinder->n_without_bp : n_joined;

    for (uint32_t i = n_joined; i < n_joined + n_fresh; i++) {
        const TmFrame *frame = &unwinder->fresh[n_joined + n_fresh - 1 - i];
        n_kept += n_kept == i && i < unwinder->depth &&
                  unwinder->frames[i].registers.ip == frame->registers.ip;
        n_without_bp += n_without_bp == i && (frame->rule.kind == TM_RULE_FROM_SP || i == 0);
        unwinder->frames[i] = *frame;
    }
    unwinder->n_kept = n_kept;
    unwinder->n_without_bp = n_without_bp;
    unwinder->depth = unwinder->n_checkable = n_joined + n_fresh;
}

void tm_unwind(TmUnwinder *unwinder, const TmRegisters *from, TmFindIndexFunc find_index,
               void *data)
{
    TmRegisters at = *from;
    uint32_t n_fresh = 0;
    TmRule rule;

    unwinder->cut = false;

    /* Frames of the last stack that may still be there. */
    uint32_t n_old = unwinder->n_checkable;
    do {
        while (n_old && unwinder->frames[n_old - 1].registers.sp < at.sp)
            n_old--;
        if (n_old && unwinder->frames[n_old - 1].registers.sp == at.sp &&
            unwinder->frames[n_old - 1].registers.ip == at.ip && n_old + n_fresh < TM_MAX_DEPTH) {
            uint32_t parting = check_callers(unwinder, n_old - 1, at.bp);
            if (likely(!parting)) {
                splice(unwinder, n_old, n_fresh);
                return;
            }
            n_old = parting;
        }
        TmRecentRule *recent = &unwinder->recent_rules[at.ip % TM_N_RECENT_RULES];
        if (!likely(recent->ip == at.ip))
            *recent = (TmRecentRule){at.ip, find_rule(at.ip, find_index, data)};
        rule = recent->rule;
        unwinder->fresh[n_fresh++] = (TmFrame){at, rule};
    } while (n_fresh < TM_MAX_DEPTH && step(unwinder, &at, rule));

    if (rule.kind == TM_RULE_COMPLEX) {
        FullWalk walk = {unwinder, n_fresh, at, false, find_index, data};
        _Unwind_Backtrace(add_frame, &walk);
        n_fresh = walk.n_fresh;
    }
    splice(unwinder, 0, n_fresh);
    unwinder->cut = n_fresh == TM_MAX_DEPTH;
    if (unwinder->cut || rule.kind == TM_RULE_COMPLEX)
        unwinder->n_checkable = 0;
}
