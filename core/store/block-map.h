/* Pairs frees with allocations by address, within one heap or pool. */
#pragma once

#include "base/int-map.h"
#include "store/trace-builder.h"

typedef struct {
    TmTraceBuilder *trace;
    TmTableBuilder *table;
    TmIntMap live; /* address to row */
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
