/* Chooses a graph's series from the table's open groups. */
#pragma once

#include "analysis/explorer.h"
#include "analysis/graph/plot.h"

/* Fills the graph's legend and series, without pixels, and says which rows each series has.
 * `colours` maps ids to the colours of the previous graph, and is updated. */
void tm_legend_build(TmPivot *pivot, const TmQuery *query, TmIntMap *colours, TmGraph *graph,
                     TmShares *shares);
