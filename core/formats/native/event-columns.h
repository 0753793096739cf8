/* An EVTS chunk with its numbers unpacked, which the thread that decompresses does. */
#pragma once

#include "formats/native/encoding.h"

/* The reader looks this many entries past the current one. */
#define TM_EVENT_LOOKAHEAD 16

typedef struct {
    gsize counts[TM_N_EVENT_COLUMNS];
    /* The columns, one after another, each followed by TM_EVENT_LOOKAHEAD entries of any value.
     * Kinds stay bytes; times, addresses and stacks are no longer differences. */
    guint64 values[];
} TmEventColumns;

/* Fills `out` with a TmEventColumns. Returns FALSE if the chunk is damaged. */
gboolean tm_event_columns_unpack(TmCursor *in, TmBytes *out);

const guint64 *tm_event_column(const TmEventColumns *columns, TmEventColumn column);
