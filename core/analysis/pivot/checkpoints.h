/* Totals at a few fixed edges, from which any range is a short move away however long the trace.
 * They are kept by class, so one set serves every view that has the shared classes. */
#pragma once

#include "analysis/pivot/classes.h"
#include "analysis/row-mask.h"

#define TM_MAX_SEGMENTS 128

typedef struct __attribute__((packed, aligned(4))) {
    gint64 size;
    gint32 count;
} TmAmount;

/* Rows of one class that outlive the segment in which they began. */
typedef struct __attribute__((packed, aligned(4))) {
    TmAmount amount;
    guint32 class_id;
    guint32 freed_in; /* a segment; n_segments for never */
} TmSurvivors;

typedef struct {
    const TmClasses *classes;
    const TmRowMask *mask; /* of the rows that count; NULL for all */

    guint n_segments; /* 0 where checkpoints would save nothing */
    TmEdge edges[TM_MAX_SEGMENTS + 1];
    TM_VECTOR(TmSurvivors) survivors[TM_MAX_SEGMENTS];
    gsize n_survivors;

    /* What each class allocated from the origin to a checkpoint, which is negative for an earlier
     * one. Only those of [lowest, highest] are filled in, and take memory. */
    TM_VECTOR(TmAmount) allocated;
    guint origin;
    guint lowest;
    guint highest;
} TmCheckpoints;

/* By class, for a checkpoint other than the origin. */
static inline TmAmount *tm_checkpoints_allocated(const TmCheckpoints *checkpoints, guint checkpoint)
{
    gsize segment = checkpoint - (checkpoint > checkpoints->origin);

    return &checkpoints->allocated.data[segment * tm_classes_count(checkpoints->classes)];
}

/* They cover nothing yet, so that a new view costs what its range does, and not the trace. */
TmCheckpoints *tm_checkpoints_new(const TmClasses *classes, const TmRowMask *mask);

/* Fills in `allocated` from one checkpoint to another. The first call sets the origin. */
void tm_checkpoints_cover(TmCheckpoints *checkpoints, guint lowest, guint highest);
void tm_checkpoints_free(TmCheckpoints *checkpoints);

/* Those of the shared classes, covering all: built on first use, and owned by the trace. */
const TmCheckpoints *tm_checkpoints_get(TmTrace *trace, TmTableKind table);

guint tm_checkpoints_nearest(const TmCheckpoints *checkpoints, TmEdge edge);
