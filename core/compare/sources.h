/* Turns one side of a comparison into pivots, whose groups add up to its measure. */
#pragma once

#include "compare/compare.h"

/* What exits ended is counted apart from the rest. */
#define TM_SOURCES_PER_SIDE 2

typedef struct {
    TmPivot *pivot; /* NULL if there is none */
    TmKinds added;
    TmKinds subtracted;
} TmPivotSource;

gboolean tm_side_open(TmSide side, const TmView *view, TmMeasure measure,
                      TmPivotSource sources[TM_SOURCES_PER_SIDE], GCancellable *cancellable,
                      GError **error);

/* Returns whether any row counts, if only one of a custom heap below the group. */
gboolean tm_pivot_source_amount(const TmPivotSource *source, TmGroup group, TmAmount *amount);

/* The first edge in the range at which the most is outstanding, custom heaps aside. */
TmEdge tm_peak_edge(const TmTable *table, TmRange range);
