/* Entry points that C cannot express. */
#pragma once

#include <stdint.h>

#define TM_N_THUNKS 256
#define TM_THUNK_SIZE 16

extern const char tm_thunks[] __attribute__((visibility("hidden")));

static inline uintptr_t tm_thunk(uint32_t number)
{
    return (uintptr_t)tm_thunks + (uintptr_t)number * TM_THUNK_SIZE;
}

#define TM_QUOTE(text) #text
#define TM_QUOTE_VALUE(macro) TM_QUOTE(macro)

/* clang-format off */

/* Each thunk calls `handler` with its number, its six arguments and its frame. */
#define TM_DEFINE_THUNKS(handler)                                                                  \
    __attribute__((used)) uintptr_t handler(uint32_t number, const uintptr_t *arguments,           \
                                            const uintptr_t *frame);                               \
    __asm__(".pushsection .text; .balign 16; tm_thunks: .cfi_startproc; .set .Lnumber, 0\n"        \
            ".rept " TM_QUOTE_VALUE(TM_N_THUNKS) "\n"                                              \
            "endbr64; mov $.Lnumber, %r11d; jmp 1f; .balign 16; .set .Lnumber, .Lnumber + 1\n"     \
            ".endr\n"                                                                              \
            "1: push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16\n"                        \
            "mov %rsp, %rbp; .cfi_def_cfa_register %rbp\n"                                         \
            "push %r9; push %r8; push %rcx; push %rdx; push %rsi; push %rdi\n"                     \
            "mov %r11d, %edi; mov %rsp, %rsi; mov %rbp, %rdx; call " #handler "\n"                 \
            "leave; .cfi_def_cfa %rsp, 8; .cfi_restore %rbp; ret; .cfi_endproc; .popsection")

/* Exports `name`, of up to three arguments. It calls `before` with the first, and jumps to the
 * function that this returns, which thus sees the original caller. */
#define TM_DEFINE_JUMPING_HOOK(name, before)                                                       \
    __attribute__((used)) void *before(uintptr_t);                                                 \
    __asm__(".pushsection .text; .globl " #name "; .type " #name ", @function\n"                   \
            #name ": .cfi_startproc; endbr64\n"                                                    \
            "push %rdi; .cfi_adjust_cfa_offset 8; push %rsi; .cfi_adjust_cfa_offset 8\n"           \
            "push %rdx; .cfi_adjust_cfa_offset 8; call " #before "\n"                              \
            "pop %rdx; .cfi_adjust_cfa_offset -8; pop %rsi; .cfi_adjust_cfa_offset -8\n"           \
            "pop %rdi; .cfi_adjust_cfa_offset -8; jmp *%rax; .cfi_endproc\n"                       \
            ".size " #name ", . - " #name "; .popsection")

/* clang-format on */
