/* Where a kernel function finds its first two arguments: all that differs between processors. */
#pragma once

#if defined(__x86_64__)
#include <asm/perf_regs.h>
#define TM_ARGUMENT_REGISTERS (1 << PERF_REG_X86_DI | 1 << PERF_REG_X86_SI)
/* A sample lists registers in the order of their bits. */
#define TM_SAMPLED_FIRST_ARGUMENT 1
#define TM_SAMPLED_SECOND_ARGUMENT 0
#define TM_FIRST_ARGUMENT_NAME "%di"
#define TM_SECOND_ARGUMENT_NAME "%si"
#else
#define TM_ARGUMENT_REGISTERS 0
#define TM_SAMPLED_FIRST_ARGUMENT 0
#define TM_SAMPLED_SECOND_ARGUMENT 0
#define TM_FIRST_ARGUMENT_NAME "$arg1"
#define TM_SECOND_ARGUMENT_NAME "$arg2"
#endif
