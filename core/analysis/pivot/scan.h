/* Finds rows by when they began and ended, 64 at a step, and hands them out in batches. A caller
 * that takes each of its own steps for a whole batch has its cache misses overlap. */
#pragma once

#include "analysis/row-mask.h"

#define TM_SCAN_BATCH 512

typedef struct {
    const TmTable *table;
    const TmRowMask *mask; /* the rows that may be found; NULL for all */
    guint32 next;          /* [next, end) are rows, or the numbers of frees */
    guint32 end;
    guint32 limit;

    guint n_rows;
    guint32 rows[TM_SCAN_BATCH];
} TmScan;

static inline void tm_scan_init(TmScan *scan, const TmTable *table, const TmRowMask *mask,
                                guint32 first, guint32 end, guint32 limit)
{
    scan->table = table;
    scan->mask = mask;
    scan->next = first;
    scan->end = end;
    scan->limit = limit;
}

/* The next rows that outlive the first `limit` frees. FALSE at the end. */
gboolean tm_scan_rows(TmScan *scan);

/* The next rows below `limit` that the frees end. FALSE at the end. */
gboolean tm_scan_frees(TmScan *scan);
