/* The clock that stamps records. No GLib. */
#pragma once

#include <stdint.h>
#include <time.h>

/* `ordered` waits for earlier instructions, which matters once other threads share the heap. */
static inline uint64_t tm_ticks(bool counts_cycles, bool ordered)
{
    struct timespec now;

#ifdef __x86_64__
    if (__builtin_expect(counts_cycles, true)) {
        if (ordered)
            __builtin_ia32_lfence();
        return __builtin_ia32_rdtsc();
    }
#endif
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000ULL + now.tv_nsec;
}
