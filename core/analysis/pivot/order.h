/* The order of a result's lines. */
#pragma once

#include "analysis/pivot.h"

/* Stable sort of `ids` by `values[id]`, which are of `column` and which it may overwrite. Text goes
 * by the alphabet, and so does a tree, whose values are labels if `are_labels` and else nodes. */
void tm_order_by(TmIds *ids, gint64 *values, const TmCells *cells, TmColumn column,
                 gboolean are_labels, gboolean ascending);

/* Sorts rows of the pivot's range by a prepared column; TM_COLUMN_NONE leaves them as they are. */
void tm_order_rows(TmIds *rows, const TmPivot *pivot, TmColumn column, gboolean ascending);
