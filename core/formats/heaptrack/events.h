/* heaptrack's allocations and frees, which name only a size and a stack. A free ends the newest
 * live block of its kind. */
#pragma once

#include "store/trace-builder.h"

typedef struct {
    guint64 size;
    guint32 site;
    guint32 newest; /* in `blocks`, or TM_NONE */
} TmHeaptrackKind;

typedef struct {
    guint32 row;
    guint32 older;
} TmHeaptrackBlock;

typedef struct {
    TmTraceBuilder *builder;
    TM_VECTOR(TmHeaptrackKind) kinds;
    TM_VECTOR(TmHeaptrackBlock) blocks;
    TmIds spare_blocks;

    /* Events wait here until there are enough for a run. */
    guint n_waiting;
    guint64 times[TM_MAX_RUN];
    guint32 numbers[TM_MAX_RUN];
    guint8 is_free[TM_MAX_RUN + sizeof(guint64)];
} TmHeaptrackEvents;

void tm_heaptrack_events_init(TmHeaptrackEvents *events, TmTraceBuilder *builder);
void tm_heaptrack_events_flush(TmHeaptrackEvents *events);

/* Adds those that still wait, and frees the rest. */
void tm_heaptrack_events_finish(TmHeaptrackEvents *events);

/* Times never run backward. FALSE if there is no such kind. */
static inline gboolean tm_heaptrack_event(TmHeaptrackEvents *events, TmTime time, guint64 number,
                                          gboolean is_free)
{
    guint index = events->n_waiting;

    if (G_UNLIKELY(number >= events->kinds.len))
        return FALSE;
    __builtin_prefetch(&events->kinds.data[number]);
    events->times[index] = time;
    events->numbers[index] = number;
    events->is_free[index] = is_free;
    events->n_waiting = index + 1;
    if (G_UNLIKELY(index + 1 == TM_MAX_RUN))
        tm_heaptrack_events_flush(events);
    return TRUE;
}
