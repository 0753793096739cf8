/* The course of each group of a forest over blocks of events, kept from one range to the next.
 *
 * Only blocks all of whose rows begin and end inside the range are kept. In every such range their
 * rows count in the same groups, for as long as the same groups are open. */
#pragma once

#include "analysis/graph/blocks.h"
#include "analysis/pivot/measure.h"

typedef struct _TmPeakMemo TmPeakMemo;

TmPeakMemo *tm_peak_memo_new(void);
void tm_peak_memo_free(TmPeakMemo *memo);

/* Must come first for each forest. Forgets all if other groups are open than before. FALSE if the
 * forest has too many groups for it. */
gboolean tm_peak_memo_use(TmPeakMemo *memo, const TmForest *forest, const TmBlocks *blocks);

/* `courses` are by the forest's groups. Threads may make these two calls at once, for blocks that
 * lie in different ones of the top level. */

/* Appends the block to `courses`. FALSE if it is not known. */
gboolean tm_peak_memo_recall(const TmPeakMemo *memo, guint level, guint32 block, TmCourse *courses);
void tm_peak_memo_keep(TmPeakMemo *memo, guint level, guint32 block, const TmCourse *courses);
