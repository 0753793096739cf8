/* A trace's stacks by name: inlined functions are frames, and frames of one name are merged. */
#pragma once

#include "store/trace.h"
#include "store/tree.h"

typedef struct {
    guint32 module;   /* in `parts` */
    guint32 function; /* in `parts`: a name, or 0xOFFSET */
    guint32 location; /* one place where the frame occurs */
    guint32 symbol;   /* which of that location's symbols it is */
} TmFrame;

typedef struct {
    TmTree *tree;      /* labels are frames */
    TmStrings *labels; /* module!function */
    TmStrings *parts;
    TM_VECTOR(TmFrame) frames; /* by label; label 0 is the root's */
    TmIds node_of_site[TM_N_TABLES];
} TmCalls;

/* Built on first use, and owned by the trace. */
const TmCalls *tm_calls_get(TmTrace *trace);

/* One, and one more for each function that is inlined there. */
static inline guint32 tm_location_n_frames(const TmTrace *trace, guint32 location)
{
    guint32 n_symbols = tm_names_get(trace->names, location).n_symbols;

    return MAX(n_symbols, 1);
}
