#pragma once

#include "base/vector.h"

/* Stable radix sort of `ids` by `values[id]`, ascending. Linear time. */
void tm_sort_ids(TmIds *ids, const gint64 *values);
