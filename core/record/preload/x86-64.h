/* What the library knows of the processor. */
#pragma once

#include <elf.h>
#include <stdint.h>
#include <string.h>

#define TM_PAGE_SIZE 4096UL
#define TM_FIRST_GLIBC "GLIBC_2.2.5"

static inline uintptr_t tm_whole_pages(uintptr_t size)
{
    return (size + TM_PAGE_SIZE - 1) & -TM_PAGE_SIZE;
}

/* Whether the loader fills the word with a symbol's address. */
static inline bool tm_relocation_is_address(uint32_t type)
{
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
}

enum {
    TM_DWARF_BP = 6,
    TM_DWARF_SP = 7,
    TM_DWARF_RETURN = 16
};

/* The registers that unwinding needs, as they are when a call returns. */
typedef struct {
    uintptr_t ip;
    uintptr_t sp;
    uintptr_t bp;
} TmRegisters;

static inline TmRegisters tm_registers_above(const uintptr_t *frame)
{
    return (TmRegisters){frame[1], (uintptr_t)&frame[2], frame[0]};
}

/* Those of the current function's caller. */
#define TM_CALLER() tm_registers_above(__builtin_frame_address(0))

/* Returns -errno on failure, leaves errno alone, and is no cancellation point. */
static inline long tm_syscall6(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;

    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

#define TM_SYSCALL_OF(number, a, b, c, d, e, f, ...)                                               \
    tm_syscall6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define tm_syscall(...) TM_SYSCALL_OF(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

static inline bool tm_syscall_failed(long result)
{
    return (unsigned long)result > -4096UL;
}

/* The collector's processor has read these lines last, and is slow to give them up. */
static inline void tm_prefetch_for_writing(const void *address)
{
    __asm__("prefetchw (%0)" : : "r"(address));
}

#define TM_JUMP_SIZE 16

/* endbr64; movabs $target, %rax; jmp *%rax */
static inline void tm_write_jump(uint8_t *code, const void *target)
{
    uint8_t jump[TM_JUMP_SIZE] = {0xf3, 0x0f, 0x1e, 0xfa, 0x48, 0xb8, [14] = 0xff, 0xe0};

    memcpy(&jump[6], &target, sizeof target);
    memcpy(code, jump, sizeof jump);
}
