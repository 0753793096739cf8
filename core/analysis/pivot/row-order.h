/* Puts rows in the order of a view's keys, some of which differ from row to row. */
#pragma once

#include "analysis/pivot/private.h"

/* A row's *place* is 64 times the index of its word in `words`, and its own in that word. */
typedef struct {
    const TmPivot *pivot; /* with slots by the other keys */
    TmColumns keys;       /* those that depend on the row */
    TmIds words;          /* which runs of 64 rows take part */
} TmRowSet;

/* Gives each place a rank, and each rank its first place. Rows share a rank if they share their
 * keys and count alike; all that are dropped share the last. FALSE when cancelled, or if there are
 * more than TM_MAX_GROUPS. */
gboolean tm_rank_rows(const TmRowSet *rows, TmIds *ranks, TmIds *firsts, GCancellable *cancellable);
