/* Sums by slot of the rows that began before one edge and were not freed before another. Drawn by
 * start and end, such rows fill a corner of the plane; a range's totals are differences of five. */
#pragma once

#include "analysis/pivot.h"
#include "analysis/pivot/gather.h"
#include "analysis/pivot/ledger.h"

typedef struct {
    TmEdge began_before;
    TmEdge outlive;

    /* Set by tm_corner_aim(). */
    TmEdge at;       /* where it is: the allocations of the one edge, and the frees of the other */
    gboolean starts; /* anew, from the checkpoints nearest to the two */

    guint checkpoint; /* whose totals lie under the ledger's, and are read only where asked for */
    TmLedger ledger;
} TmCorner;

/* Chooses the shorter way: from where the corner is, or from checkpoints. */
void tm_corner_aim(TmCorner *corner, TmPivot *pivot, TmEdge began_before, TmEdge outlive);

/* Goes there. A pivot's corners may do so at the same time. */
void tm_corner_move(TmCorner *corner, const TmPivot *pivot, TmGatherer *gatherer);

/* Adds the group's slots to `sums`, which are by lane. */
void tm_corner_sum(const TmCorner *corner, const TmPivot *pivot, const TmGroup *group, TmSum *sums);
