#pragma once

#include "base/vector.h"

/* Stable radix sort of `ids` by `values[id]`, ascending; by the ids themselves for NULL. */
void tm_sort_ids(TmIds *ids, const gint64 *values);
