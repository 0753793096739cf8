/* What it takes to read the call tree from the innermost frames outward, without building that
 * tree. */
#pragma once

#include "analysis/calls.h"

typedef struct {
    const TmTree *tree;
    /* By node. */
    TmIds ranks; /* the order of the paths, read outward */
    TmIds depths;
    TmIds leaps; /* an ancestor, such that any other is a logarithmic number of steps away */
} TmInversion;

/* Built on first use, and owned by the trace. */
const TmInversion *tm_inversion_get(TmTrace *trace);

/* The label `n_frames` out from `node`, or 0 past the outermost. */
guint32 tm_inversion_label(const TmInversion *inversion, guint32 node, guint32 n_frames);
