/* Totals at a few fixed edges, from which any range is a short move away however long the trace.
 * They are kept by class, so one set serves every view that has the shared classes. */
#pragma once

#include "analysis/pivot/classes.h"

#define TM_MAX_SEGMENTS 128

typedef struct __attribute__((packed, aligned(4))) {
    gint64 size;
    guint32 count;
} TmAmount;

static inline void tm_amount_add(TmAmount *sum, TmAmount amount)
{
    sum->size += amount.size;
    sum->count += amount.count;
}

/* Rows of one class that outlive the segment in which they began. */
typedef struct __attribute__((packed, aligned(4))) {
    TmAmount amount;
    guint32 class_id;
    guint32 freed_in; /* a segment; n_segments for never */
} TmSurvivors;

typedef struct {
    TM_VECTOR(TmAmount) allocated; /* by class, from the trace's start to this segment's end */
    TM_VECTOR(TmSurvivors) survivors;
} TmSegment;

typedef struct {
    guint n_segments; /* 0 where checkpoints would save nothing */
    TmEdge edges[TM_MAX_SEGMENTS + 1];
    TmSegment segments[TM_MAX_SEGMENTS];
    gsize n_survivors;
} TmCheckpoints;

/* With a mask, they count only its rows, and have at least one segment. */
TmCheckpoints *tm_checkpoints_new(const TmTable *table, const TmClasses *classes,
                                  const guint64 *mask);
void tm_checkpoints_free(TmCheckpoints *checkpoints);

/* Those of the shared classes: built on first use, and owned by the trace. */
const TmCheckpoints *tm_checkpoints_get(TmTrace *trace, TmTableKind table);

guint tm_checkpoints_nearest(const TmCheckpoints *checkpoints, TmEdge edge);
