/* Classes finer than sites, for keys and filters such as `size` that differ from row to row. */
#pragma once

#include "analysis/matcher.h"
#include "analysis/pivot/private.h"

TmColumns tm_view_row_keys(const TmView *view);
gboolean tm_check_group_count(gsize n_groups, GError **error);

/* Turns the slots into classes, split by the row-level keys and by what `matcher` says. */
gboolean tm_pivot_split_rows(TmPivot *pivot, const TmMatcher *matcher, GCancellable *cancellable,
                             GError **error);
