/* A comparison as the lines of a table and the boxes of a flame graph. */
#pragma once

#include "compare/figures.h"

/* Siblings go from the largest figure down, or by name from A on; differences, whatever their sign.
 */
typedef struct {
    TmFigure figure; /* TM_N_FIGURES is the name */
    gboolean reverse;
} TmComparisonOrder;

/* Appends the nodes in sight, without the root. NULL opens everything. */
void tm_comparison_flatten(const TmComparison *comparison, const TmIdSet *expanded,
                           TmComparisonOrder order, TmIds *nodes);

/* The node with that id, or 0. */
guint32 tm_comparison_find(const TmComparison *comparison, TmLineId id);

/* Opens `node` (0: the top) and the largest change under it, all the way; returns the last. */
guint32 tm_comparison_descend(const TmComparison *comparison, guint32 node, TmIdSet *expanded);

/* Down the largest changes, for as long as one line explains half of the largest on the way. */
guint32 tm_comparison_main_culprit(const TmComparison *comparison);

/* A box is as wide as the larger side of each deepest group under it, so what went away shows too.
 * `value`, `count` and `change` are the node's; `total` is the root's value. The box of `focus`
 * (0: none) and those above it take the whole width; none is under `min_width`. */
TmFlame *tm_comparison_flame(const TmComparison *comparison, TmLineId focus, double min_width);
