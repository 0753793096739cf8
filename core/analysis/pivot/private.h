/* The inside of a pivot: row → class → slot → totals. For core/analysis only. */
#pragma once

#include "analysis/pivot.h"
#include "analysis/pivot/allocated.h"
#include "analysis/pivot/key-tree.h"

/* Where a class counts. No kinds means that the filter drops it. */
typedef struct {
    guint32 kinds : 4;
    guint32 lane : 2;
    guint32 slot : 26;
} TmSlotRef;

static_assert(TM_MAX_GROUPS < 1 << 26);

struct _TmPivot {
    TmView view;
    const TmTable *table;
    TmCells *cells;
    TmKeyTree key_tree;

    const TmClasses *classes;
    TmClasses *own_classes; /* NULL while they are the shared ones, and so are the checkpoints */
    const TmCheckpoints *checkpoints;
    TmCheckpoints *own_checkpoints;
    TM_VECTOR(TmSlotRef) slot_of_class;

    /* The classes that the filter keeps. A slot's are [slot_starts[slot], slot_starts[slot + 1]).
     */
    TmIds kept;
    TmIds slot_starts;
    TmBytes slot_lanes;
    TmKinds kinds; /* those that any class is kept as */

    TmSpan span;
    TmAllocated allocated[2];                               /* before each of its edges */
    TmLedger lasting[TM_N_KINDS];                           /* see tally.c */
    TM_VECTOR(TmLanes) running_totals[TM_MAX_SEGMENTS + 1]; /* see allocated.c */

    GHashTable *row_lists;                /* see singles.c */
    TM_VECTOR(double) weight_before_slot; /* see legend.c */
};

static inline guint32 tm_pivot_n_slots(const TmPivot *pivot)
{
    return pivot->slot_lanes.len;
}

static inline TmSubject tm_pivot_slot_subject(const TmPivot *pivot, guint32 slot)
{
    return tm_class_subject(pivot->classes, pivot->kept.data[pivot->slot_starts.data[slot]]);
}

static inline TmSlotRef tm_pivot_row_slot(const TmPivot *pivot, guint32 row)
{
    return pivot->slot_of_class.data[tm_class_of_row(pivot->classes, row)];
}

/* TM_OUT_OF_RANGE also for a row that the filter drops. */
static inline TmKind tm_pivot_row_kind(const TmPivot *pivot, guint32 row, TmSlotRef slot)
{
    TmKind kind = tm_span_kind(pivot->span, row, pivot->table->free_number.data[row]);

    return slot.kinds >> kind & 1 ? kind : TM_OUT_OF_RANGE;
}

/* Whether a slot counts in a group whose run it lies in. */
static inline gboolean tm_group_takes_lane(const TmGroup *group, guint lane)
{
    return group->with_nested || !(lane & TM_LANE_NESTED);
}

static inline gboolean tm_pivot_group_has_row(const TmPivot *pivot, const TmGroup *group,
                                              guint32 row)
{
    TmSlotRef slot = tm_pivot_row_slot(pivot, row);

    return slot.slot >= group->first && slot.slot < group->last &&
           tm_group_takes_lane(group, slot.lane) &&
           group->kinds >> tm_pivot_row_kind(pivot, row, slot) & 1;
}

/* The key that a group is named by; TM_COLUMN_NONE for the root. */
static inline TmColumn tm_pivot_group_key(const TmPivot *pivot, const TmGroup *group)
{
    return group->level < 0 ? TM_COLUMN_NONE : pivot->view.keys.items[group->level];
}

static inline gboolean tm_pivot_group_is_frame(const TmPivot *pivot, const TmGroup *group)
{
    return tm_column_info(tm_pivot_group_key(pivot, group))->type == TM_VALUE_TREE &&
           !group->is_self;
}

/* Takes `classes` over, in place of the present ones. */
void tm_pivot_take_classes(TmPivot *pivot, TmClasses *classes);

/* slots.c: fills in classes and slots. */
gboolean tm_pivot_assign_slots(TmPivot *pivot, GCancellable *cancellable, GError **error);

/* groups.c: tm_pivot_append_name() for results that outlive the pivot. */
void tm_group_append_name(const TmGroup *group, TmColumn key, const TmCells *cells, TmStyle style,
                          GString *out);
