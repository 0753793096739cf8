#pragma once

#include "base/vector.h"

/* What a comparison function returns for two numbers, to put the smaller first. */
#define TM_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Stable radix sort of `ids` by `values[id]`, ascending; by the ids themselves for NULL. */
void tm_sort_ids(TmIds *ids, const gint64 *values);

/* The same in either direction. */
void tm_sort_ids_toward(TmIds *ids, const gint64 *values, gboolean ascending);

/* Stable sort by the upper 32 bits. `spare` is room to work in, which calls may share. */
void tm_sort_by_high_half(guint64 *items, gsize count, TmValues *spare);
