/* An EVTS chunk with its numbers unpacked, which the thread that decompresses does. */
#pragma once

#include "formats/native/encoding.h"

typedef struct {
    gsize counts[TM_N_EVENT_COLUMNS];
    guint64 highest[TM_N_EVENT_COLUMNS]; /* exact if below 2^32; not for kinds or addresses */
    /* The columns, one after another.
     * Kinds stay bytes; times, addresses and stacks are no longer differences. */
    guint64 values[];
} TmEventColumns;

/* Fills `out` with a TmEventColumns. Returns FALSE if the chunk is damaged, as when an allocation
 * lacks a stack. */
gboolean tm_event_columns_unpack(TmCursor *in, TmBytes *out);

const guint64 *tm_event_column(const TmEventColumns *columns, TmEventColumn column);
