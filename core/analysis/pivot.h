/* A table grouped by a view's keys, with totals that follow a range. For one thread at a time.
 *
 * Rows that no key tells apart share a *slot*. Slots are numbered in the order of the keys, stacks
 * depth first, so any group is one run of slots and a set of kinds. */
#pragma once

#include "analysis/cells.h"
#include "analysis/view.h"

/* Keys such as `address` make a group of nearly every row. */
#define TM_MAX_GROUPS 40000000

typedef struct _TmPivot TmPivot;

/* A plain value, good for as long as its pivot, in any range. */
typedef struct {
    guint32 first; /* slots [first, last) */
    guint32 last;
    gint64 value;  /* of its key; in a tree, the frame's label */
    guint32 place; /* private: how far into the tree it is */
    gint8 level;   /* which key; -1 for the root */
    TmKinds kinds;
    guint8 is_self : 1;     /* the rows whose stack ends at the parent's frame */
    guint8 with_nested : 1; /* at or under a `handle`, where custom heaps count */
} TmGroup;

typedef TM_VECTOR(TmGroup) TmGroups;

typedef struct {
    gint64 count;
    gint64 size;
    gint64 impacting_size;
    gint64 left_at_exit;
    gint64 at_start; /* bytes outstanding where the range begins */
    gboolean any;    /* it has rows in the range, if only those of a custom heap below it */
} TmTotals;

/* Fails if the trace has no such table, a key cannot be one, or when cancelled. The range starts
 * out empty, and must stay within `reach`: keys such as `address` group only the rows that overlap
 * it. */
TmPivot *tm_pivot_new(TmTrace *trace, const TmView *view, TmRange reach, GCancellable *cancellable,
                      GError **error);
void tm_pivot_free(TmPivot *pivot);

/* Goes over to a view that differs only in its filter on single rows or on kinds, which is quicker
 * than a new pivot. The range is then empty. For any other view it returns FALSE, and changes
 * nothing. */
gboolean tm_pivot_refilter(TmPivot *pivot, const TmView *view, GCancellable *cancellable);

const TmView *tm_pivot_view(const TmPivot *pivot);
TmCells *tm_pivot_cells(const TmPivot *pivot);

/* Whether it has the rows of a range. Most pivots have all, whatever reach they were given. */
gboolean tm_pivot_reaches(const TmPivot *pivot, TmRange range);

/* An empty range, from == to, holds what is live at that moment, as Persistent. */
void tm_pivot_set_range(TmPivot *pivot, TmRange range);

/* The same between two events, which may have the same time. */
void tm_pivot_set_span(TmPivot *pivot, TmSpan span);

TmGroup tm_pivot_root(const TmPivot *pivot);

/* Appends the groups right under `group`, in no useful order, empty ones too. */
void tm_pivot_children(const TmPivot *pivot, const TmGroup *group, TmGroups *children);

/* Whether only single rows lie under it. */
gboolean tm_pivot_is_deepest(const TmPivot *pivot, const TmGroup *group);
TmTotals tm_pivot_totals(const TmPivot *pivot, const TmGroup *group);

/* A row of the group, from which the keys at and above it can be read. */
TmSubject tm_pivot_subject(const TmPivot *pivot, const TmGroup *group);

/* The group's own name: its key's value, or its frame. */
void tm_pivot_append_name(const TmPivot *pivot, const TmGroup *group, TmStyle style, GString *out);

/* TM_NO_VALUE for a column that totals do not hold. */
static inline gint64 tm_totals_value(const TmTotals *totals, TmColumn column)
{
    switch (column) {
    case TM_COLUMN_COUNT:
        return totals->count;
    case TM_COLUMN_SIZE:
        return totals->size;
    case TM_COLUMN_IMPACTING_SIZE:
        return totals->impacting_size;
    case TM_COLUMN_LEFT_AT_EXIT:
        return totals->left_at_exit;
    default:
        return TM_NO_VALUE;
    }
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmPivot, tm_pivot_free)
