/* Sums by slot of the rows that began before one edge and were not freed before another. Drawn by
 * start and end, such rows fill a corner of the plane; a range's totals are differences of five. */
#pragma once

#include "analysis/pivot.h"
#include "analysis/pivot/checkpoints.h"
#include "analysis/pivot/gather.h"
#include "analysis/pivot/ledger.h"

typedef struct {
    /* With it, only the allocations of an edge count, whatever their end. Such a corner lacks
     * what came before the checkpoints' origin, and so serves only in a difference with another. */
    gboolean counts_freed;

    TmEdge at; /* the allocations of the one edge, and the frees of the other */
    gboolean is_placed;
    guint began_before; /* the checkpoints that it started from */
    guint outlive;
    /* With `counts_freed`, the first one's totals by class, or NULL if all are 0. They are not in
     * the ledger, but are read where they are asked for. */
    const TmAmount *amounts;
    TmLedger ledger;

    /* Set by tm_corner_aim(). */
    TmEdge goal;
    gboolean starts_anew;
} TmCorner;

static inline TmSum tm_amount_sum(TmAmount amount)
{
    return (TmSum){amount.size, amount.count};
}

/* Chooses the shorter way: from where the corner is, or from checkpoints. */
void tm_corner_aim(TmCorner *corner, TmPivot *pivot, TmEdge began_before, TmEdge outlive);

/* The same for two corners with `counts_freed` where there are no checkpoints. They may start
 * anywhere, if it is at the same place. */
void tm_corner_aim_pair(TmCorner *start, TmCorner *end, TmSpan span);

/* Goes there. A pivot's corners may do so at the same time. */
void tm_corner_move(TmCorner *corner, const TmPivot *pivot, TmGatherer *gatherer);

/* Adds the group's slots to `sums`, which are by lane. */
void tm_corner_sum(const TmCorner *corner, const TmPivot *pivot, const TmGroup *group, TmSum *sums);
