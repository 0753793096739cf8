/* Sums a scan's rows by class, a few thousand at a time. Those mostly have few classes,
 * so that whatever is done with the sums costs little. */
#pragma once

#include "analysis/pivot/classes.h"
#include "analysis/pivot/scan.h"

#define TM_GATHER_ROWS 4096
/* A row of 4 GB or more takes a sum of its own. */
#define TM_MAX_GATHERED (2 * TM_GATHER_ROWS)

typedef struct {
    guint32 class_id;
    guint32 count;
    gint64 size;
} TmClassSum;

/* A zeroed one is ready. It keeps 8 bytes a class from one use to the next. */
typedef struct {
    TM_VECTOR(guint64) of_class;
    guint n_to_pass;            /* batches to hand on row by row, since summing did not pay */
    TM_VECTOR(TmClassSum) sums; /* the result, in which a class may come more than once */
} TmGatherer;

typedef gboolean (*TmScanFunc)(TmScan *scan);

/* Takes the scan's next rows. FALSE at its end. */
gboolean tm_gather(TmGatherer *gatherer, const TmClasses *classes, TmScan *scan, TmScanFunc next);
void tm_gatherer_clear(TmGatherer *gatherer);
