/* Two traces, ranges or snapshots in one tree, matched by name.
 * The result never changes; any thread may read it. */
#pragma once

#include "analysis/flame.h"

/* An empty range, from == to, is a snapshot: what was live then, whatever the measure. */
typedef struct {
    TmTrace *trace;
    TmRange range;
} TmSide;

/* Which blocks of a range count. */
typedef enum {
    TM_MEASURE_RETAINED,  /* allocated less freed; a process's exit frees nothing */
    TM_MEASURE_ALLOCATED, /* all that were allocated */
    TM_MEASURE_PEAK,      /* those live when the table was at its highest */
} TmMeasure;

/* retained, allocated, peak, NULL */
extern const char *const tm_measure_names[];

typedef struct {
    gint64 count;
    gint64 bytes;
} TmAmount;

typedef struct {
    TmLineId id;      /* holds across comparisons with the same keys */
    const char *name; /* a key's value or a frame, for people */
    const char *text; /* the same for programs: no units, and "" for a blank */
    TmAmount baseline;
    TmAmount value;
    guint32 parent;      /* TM_NONE for the root */
    guint32 first_child; /* children are consecutive, the largest change in bytes first */
    guint32 n_children;
    guint32 depth;    /* the root's children have 0 */
    TmColumn key;     /* the column that its name belongs in */
    gboolean is_self; /* the rows whose stack ends at the parent's frame */
} TmCompared;

typedef struct {
    TmTableKind table;
    TmColumns keys;
    TM_VECTOR(TmCompared) nodes; /* node 0 is the root, with the totals */
    TmStrings *strings;          /* private */
} TmComparison;

static inline TmAmount tm_compared_difference(const TmCompared *node)
{
    return (TmAmount){node->value.count - node->baseline.count,
                      node->value.bytes - node->baseline.bytes};
}

/* The table's default keys, less what differs from run to run: pids, heap addresses, and the
 * impacting type. */
TmColumns tm_comparison_default_keys(TmTableKind table, const TmTrace *baseline,
                                     const TmTrace *trace);

/* Blocks. `view` gives the table, keys, filter and stack mode. A side without the table counts as
 * empty; otherwise it fails as tm_pivot_new() does. */
TmComparison *tm_comparison_new(TmSide baseline, TmSide side, const TmView *view, TmMeasure measure,
                                GCancellable *cancellable, GError **error);
TmComparison *tm_comparison_ref(TmComparison *comparison);
void tm_comparison_unref(TmComparison *comparison);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmComparison, tm_comparison_unref)
