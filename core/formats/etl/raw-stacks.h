/* The distinct lists of return addresses that one scanning thread has met. */
#pragma once

#include "base/int-map.h"

/* A zeroed store is empty. */
typedef struct {
    TM_VECTOR(guint64) words; /* for each list, its length and then its addresses */
    TmIntMap by_hash;
} EtlRawStacks;

/* Returns where the list lies in `words`, or TM_NONE once that is past `limit`. */
guint32 etl_raw_stacks_intern(EtlRawStacks *stacks, const guint8 *addresses, gsize n_addresses,
                              guint pointer_size, guint32 limit);

void etl_raw_stacks_clear(EtlRawStacks *stacks);
