/* How much of a graph each group covers over the whole trace, so that a legend holds still. */
#pragma once

#include "analysis/pivot.h"

typedef struct {
    double area;
    guint32 n_with_rows; /* slots; a filter on single rows may leave a group none */
} TmWeight;

/* The first call for a pivot takes a pass over its rows. */
TmWeight tm_weigh(TmPivot *pivot, const TmGroup *group);
