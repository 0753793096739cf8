/* Where a kernel function finds its arguments: all that differs between processors. */
#pragma once

#if defined(__x86_64__)
/* In the kernel's struct pt_regs: di, si and dx, in descending order. */
#define TM_ARGUMENT_OFFSET(n) (112 - 8 * (n))
/* For the kernel's command line, where a boot loader would expand $arg1. */
#define TM_FIRST_ARGUMENT_NAME "%di"
#define TM_SECOND_ARGUMENT_NAME "%si"
#else
/* Right for arm64. */
#define TM_ARGUMENT_OFFSET(n) (8 * (n))
#define TM_FIRST_ARGUMENT_NAME "%x0"
#define TM_SECOND_ARGUMENT_NAME "%x1"
#endif
