#pragma once

#include <glib.h>

/* Also compiles a function's loops for AVX2 and BMI, used where the processor has it. The choice
 * is made before a sanitizer has started, so their builds go without. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__) &&                 \
    !defined(__SANITIZE_ADDRESS__)
#define TM_VECTORIZED                                                                              \
    __attribute__((target_clones("arch=x86-64-v3", "default"), optimize("tree-vectorize")))
#else
#define TM_VECTORIZED
#endif

typedef void (*TmParallelFunc)(guint task, gpointer data);

/* Runs tasks 0 to n_tasks - 1 on all processors, the caller's too, and waits for them. */
void tm_parallel(guint n_tasks, TmParallelFunc func, gpointer data);

/* How many tasks can run at once. */
guint tm_parallel_width(void);

/* Where part `part` of `n_parts` equal parts of `total` items begins. */
static inline gsize tm_share(gsize total, guint part, guint n_parts)
{
    return total * part / n_parts;
}
