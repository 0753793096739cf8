/* Totals at a few fixed edges, from which any range is a short move away however long the trace.
 *
 * They are kept by *class*: rows that a pivot need not tell apart. A class is normally a site, so
 * one set of checkpoints serves every grouping and filter. */
#pragma once

#include "store/trace.h"

#define TM_MAX_SEGMENTS 64

typedef struct __attribute__((packed, aligned(4))) {
    gint64 size;
    guint32 count;
} TmAmount;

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

TmCheckpoints *tm_checkpoints_new(const TmTable *table, const guint32 *class_of_row,
                                  guint32 n_classes);
void tm_checkpoints_free(TmCheckpoints *checkpoints);

/* Those by site: built on first use, and owned by the trace. */
const TmCheckpoints *tm_checkpoints_get(TmTrace *trace, TmTableKind table);

guint tm_checkpoints_nearest(const TmCheckpoints *checkpoints, TmEdge edge);
