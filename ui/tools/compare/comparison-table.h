/* A comparison as a tree with baseline, value and difference. Put it in a GtkScrolledWindow.
 *
 * Signals:
 *   cursor-moved () */
#pragma once

#include "compare/compare.h"
#include "views/scrollable.h"

#define TM_TYPE_COMPARISON_TABLE (tm_comparison_table_get_type())
G_DECLARE_FINAL_TYPE(TmComparisonTable, tm_comparison_table, TM, COMPARISON_TABLE, TmScrollable)

/* May be NULL. The user's place is kept if the new one has it; otherwise the way to the largest
 * change opens. */
void tm_comparison_table_set(TmComparisonTable *self, TmComparison *comparison);

/* NULL if there are no rows. */
const TmCompared *tm_comparison_table_get_cursor(TmComparisonTable *self);

/* Opens the way to the line, and moves the cursor there. */
void tm_comparison_table_reveal(TmComparisonTable *self, TmLineId id);
