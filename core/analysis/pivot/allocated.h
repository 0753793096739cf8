/* What each slot has allocated before an edge: a checkpoint's totals, which are read only for the
 * groups that are asked for, and the rows between that checkpoint and the edge. Only classes that
 * are kept as Transient count. */
#pragma once

#include "analysis/pivot.h"
#include "analysis/pivot/ledger.h"

typedef struct {
    guint checkpoint;
    guint32 n_rows; /* before the edge */
    TmLedger passed;
} TmAllocated;

/* Goes to the checkpoint nearest to `edge`, if the way from there is the shorter. */
void tm_allocated_approach(TmAllocated *allocated, TmPivot *pivot, TmEdge edge);

/* Goes the rest of the way. A pivot's two edges may do so at the same time. */
void tm_allocated_move(TmAllocated *allocated, const TmPivot *pivot, TmEdge edge);

/* Adds the group's slots, times `sign`, to `sums`. */
void tm_allocated_sum(const TmAllocated *allocated, const TmPivot *pivot, const TmGroup *group,
                      int sign, TmLanes *sums);
