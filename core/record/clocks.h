#pragma once

#include <time.h>

#include "base/units.h"

static inline TmTime tm_read_clock(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * TM_SECOND + now.tv_nsec;
}

/* The clock of the kernel's events. g_get_monotonic_time() has only microseconds. */
static inline TmTime tm_monotonic_time(void)
{
    return tm_read_clock(CLOCK_MONOTONIC);
}

/* For holding a probe's work to a share of the time. */
static inline TmTime tm_thread_cpu_time(void)
{
    return tm_read_clock(CLOCK_THREAD_CPUTIME_ID);
}
