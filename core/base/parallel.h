#pragma once

#include <glib.h>

typedef void (*TmParallelFunc)(guint task, gpointer data);

/* Runs tasks 0 to n_tasks - 1 on all processors, the caller's too, and waits for them. */
void tm_parallel(guint n_tasks, TmParallelFunc func, gpointer data);

/* Where part `part` of `n_parts` equal parts of `total` items begins. */
static inline gsize tm_share(gsize total, guint part, guint n_parts)
{
    return total * part / n_parts;
}
