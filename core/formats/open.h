#pragma once

#include "store/trace.h"

/* Called on the thread that reads, with a fraction from 0 to 1. */
typedef void (*TmProgressFunc)(double fraction, gpointer data);

typedef struct {
    const char *pool_tags; /* the path of a pooltag.txt, or NULL */
    TmProgressFunc progress;
    gpointer progress_data;
} TmOpenOptions;

/* Reads a trace of any format, told apart by content. `options` may be NULL.
 * An error's message names the file and the cause. */
TmTrace *tm_trace_open(const char *path, const TmOpenOptions *options, GCancellable *cancellable,
                       GError **error);
