/* How to get from a frame to its caller, read from a module's .eh_frame. */
#pragma once

#include <stdint.h>

typedef enum {
    TM_RULE_FROM_SP = 1,
    TM_RULE_FROM_BP,
    TM_RULE_GUESS,   /* no unwind table covers it: try the frame pointer */
    TM_RULE_COMPLEX, /* only a full unwinder can follow it */
    TM_RULE_OUTERMOST,
} TmRuleKind;

/* The caller's sp is a register plus `offset`, and the return address lies just below that. */
typedef union {
    struct {
        uint16_t kind;
        int16_t saved_bp; /* where the caller's bp is, from the caller's sp; 0 if unchanged */
        int32_t offset;
    };
    uint64_t bits;
} TmRule;

/* `index` is the module's .eh_frame_hdr, or NULL. */
TmRule tm_rule_read(const uint8_t *index, uintptr_t return_address);

/* The entry of .eh_frame that covers `address`, or NULL. Sets where its function begins. */
const uint8_t *tm_rule_find_entry(const uint8_t *index, uintptr_t address, uintptr_t *function);
