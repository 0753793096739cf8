/* Classes finer than sites, for keys such as `address` that differ from row to row. */
#pragma once

#include "analysis/pivot/private.h"

/* Whether it has such keys, other than `size-bucket` alone, which buckets.c serves. */
gboolean tm_view_ranks_rows(const TmView *view);

gboolean tm_check_group_count(gsize n_groups, GError **error);

/* Splits the slots by the row-level keys, and by the kinds that the mask keeps of each row. Each
 * new slot is one class. */
gboolean tm_pivot_split_rows(TmPivot *pivot, GCancellable *cancellable, GError **error);
