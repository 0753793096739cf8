/* Pairs frees with allocations by address, within one heap or pool. */
#pragma once

#include "store/address-map.h"
#include "store/trace-builder.h"

/* Most blocks are found without a search, in the one place that their address leads to. */
typedef struct {
    guint64 address;
    guint32 stored;    /* the row + 1; 0 in an empty place */
    guint32 n_spilled; /* live blocks that found the place taken */
} TmBlockPlace;

typedef struct {
    TmTraceBuilder *trace;
    TmTableBuilder *table;
    TM_VECTOR(TmBlockPlace) places;
    guint place_bits;
    TmAddressMap spilled;
} TmBlockMap;

void tm_block_map_init(TmBlockMap *map, TmTraceBuilder *trace, TmTableKind kind);

/* Blocks that are still live stay outstanding. */
void tm_block_map_clear(TmBlockMap *map);

/* An address that is still live was freed unseen: its block ends here, with a notice. */
void tm_block_map_alloc(TmBlockMap *map, TmTime time, guint32 site, guint64 size, guint64 address);

/* An unknown address is counted in a notice. */
void tm_block_map_free(TmBlockMap *map, TmTime time, guint64 address, TmFreedBy freed_by);

/* For frees that are expected to miss. Returns whether the address was live. */
gboolean tm_block_map_try_free(TmBlockMap *map, TmTime time, guint64 address, TmFreedBy freed_by);

/* A heap is destroyed, or its process exits. The map can be used again. */
void tm_block_map_free_all(TmBlockMap *map, TmTime time, TmFreedBy freed_by);

/* Does the run's events up to the first that needs a notice, and leaves their number in the run.
 * Returns how many of them are allocations. */
guint tm_block_map_apply(TmBlockMap *map, TmRun *run);
