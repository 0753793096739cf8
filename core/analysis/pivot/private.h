/* The inside of a pivot: row → class → slot → totals. For core/analysis only. */
#pragma once

#include "analysis/graph/weights.h"
#include "analysis/pivot.h"
#include "analysis/pivot/checkpoints.h"
#include "analysis/pivot/corner.h"
#include "analysis/pivot/key-tree.h"
#include "analysis/pivot/lines.h"
#include "analysis/pivot/peak-memo.h"
#include "analysis/pivot/scan.h"
#include "analysis/pivot/sieve.h"
#include "base/bits.h"

/* Where a class counts. No kinds means that the filter drops it. */
typedef struct {
    guint32 kinds : 4;
    guint32 nested : 1; /* in a custom heap */
    guint32 exited : 1;
    guint32 slot : 26;
} TmSlotRef;

typedef TM_VECTOR(TmSlotRef) TmSlotRefs;

static_assert(TM_MAX_GROUPS < 1 << 26);

/* All that decides how a slot counts, as one number below TM_MAX_LANES. */
static inline guint tm_slot_traits(TmSlotRef ref)
{
    return ref.kinds | ref.nested << 4 | ref.exited << 5;
}

typedef enum {
    TM_ALLOCATED_BY_START,
    TM_LIVE_AT_START,
    TM_ALLOCATED_BY_END,
    TM_LIVE_AT_END,
    TM_LIVE_THROUGHOUT,
    TM_N_CORNERS,
} TmCornerName;

struct _TmPivot {
    TmView view;
    const TmTable *table;
    TmCells *cells;
    TmKeyTree key_tree;

    const TmClasses *classes;
    TmClasses *own_classes; /* NULL while they are the shared ones */
    TmSpan reach;
    TmSieve sieve;         /* the rows that its mask drops count as one more class, the last */
    gboolean has_all_rows; /* the slots are as they would be without a filter, but for kinds */
    const TmCheckpoints *checkpoints;
    TmCheckpoints *own_checkpoints; /* with own classes or a mask */
    TmSlotRefs slot_of_class;

    /* The classes that the filter keeps. A slot's are [slot_starts[slot], slot_starts[slot + 1]).
     */
    TmIds kept;
    TmIds slot_starts;
    TmBytes slot_lanes;
    TmValues row_values[TM_N_COLUMNS]; /* by key and slot, for the keys that split.c served */
    guint n_lanes;
    TmSlotRef lanes[TM_MAX_LANES]; /* one of each lane's slots */
    guint8 lane_of_traits[TM_MAX_LANES];
    TmKinds kinds; /* those that any class is kept as */

    TmSpan span;
    TmCorner corners[TM_N_CORNERS];
    TmGatherer gatherers[(TM_N_CORNERS + 1) / 2];
    TmSums running_totals[TM_MAX_SEGMENTS + 1]; /* see corner.c */

    TmLines known_lines; /* see lines.c */
    TmIntMap known_line_of_id;
    GHashTable *row_lists; /* see singles.c */
    TmPeakMemo *peak_memo; /* only for an explorer, whose range moves */
    TM_VECTOR(TmWeight) weight_before_slot;
};

static inline gsize tm_pivot_n_classes(const TmPivot *pivot)
{
    return (gsize)tm_classes_count(pivot->classes) + (pivot->sieve.mask != NULL);
}

static inline guint32 tm_pivot_n_slots(const TmPivot *pivot)
{
    return pivot->slot_lanes.len;
}

static inline TmSubject tm_pivot_slot_subject(const TmPivot *pivot, guint32 slot)
{
    return tm_class_subject(pivot->classes, pivot->kept.data[pivot->slot_starts.data[slot]]);
}

/* A class's node in the key tree; TM_NONE if its stack is left out. */
static inline guint32 tm_pivot_class_node(const TmPivot *pivot, guint32 class_id)
{
    const TmKeyTree *keys = &pivot->key_tree;

    if (keys->column == TM_COLUMN_STACK && pivot->classes->nodes.data)
        return tm_key_tree_node(keys, pivot->classes->nodes.data[class_id]);
    return tm_key_tree_node(keys, tm_cells_value(pivot->cells, keys->column,
                                                 tm_class_subject(pivot->classes, class_id)));
}

static inline guint32 tm_pivot_slot_node(const TmPivot *pivot, guint32 slot)
{
    return tm_pivot_class_node(pivot, pivot->kept.data[pivot->slot_starts.data[slot]]);
}

static inline guint tm_pivot_lane(const TmPivot *pivot, TmSlotRef ref)
{
    return pivot->lane_of_traits[tm_slot_traits(ref)];
}

/* How a slot counts; the number in the result is another's. */
static inline TmSlotRef tm_pivot_slot_lane(const TmPivot *pivot, guint32 slot)
{
    return pivot->lanes[pivot->slot_lanes.data[slot]];
}

/* A bit for each of 64 rows that the mask keeps. */
static inline guint64 tm_kept_in_word(const TmPivot *pivot, gsize word)
{
    return pivot->sieve.mask ? tm_row_mask_word(pivot->sieve.mask, word)
                             : tm_low_bits(tm_rows_in_word(pivot->table, word));
}

static inline guint32 tm_pivot_row_class(const TmPivot *pivot, guint32 row)
{
    return tm_row_mask_has(pivot->sieve.mask, row) ? tm_class_of_row(pivot->classes, row)
                                                   : tm_classes_count(pivot->classes);
}

static inline guint32 tm_pivot_subject_class(const TmPivot *pivot, TmSubject subject)
{
    const TmClasses *classes = pivot->classes;

    if (subject.row != TM_NONE)
        return tm_pivot_row_class(pivot, subject.row);

    guint32 id = classes->of_site.data[subject.site];
    return classes->buckets.data ? tm_class_by_bucket(classes->buckets.data[id], subject.bucket)
                                 : id;
}

static inline TmSlotRef tm_pivot_row_slot(const TmPivot *pivot, guint32 row)
{
    return pivot->slot_of_class.data[tm_pivot_row_class(pivot, row)];
}

static inline void tm_pivot_scan(const TmPivot *pivot, TmScan *scan, guint32 first, guint32 end,
                                 guint32 limit)
{
    tm_scan_init(scan, pivot->table, pivot->sieve.mask, first, end, limit);
}

/* The rows that overlap the range. */
static inline void tm_pivot_scan_range(const TmPivot *pivot, TmScan *scan)
{
    tm_pivot_scan(pivot, scan, 0, pivot->span.to.allocs, pivot->span.from.frees);
}

static inline void tm_pivot_scan_slots(const TmPivot *pivot, const TmScan *scan,
                                       TmSlotRef *restrict refs)
{
    guint32 classes[TM_SCAN_BATCH];

    tm_classes_of_rows(pivot->classes, scan->rows, scan->n_rows, classes);
    for (guint i = 0; i < scan->n_rows; i++)
        refs[i] = pivot->slot_of_class.data[classes[i]];
}

/* TM_OUT_OF_RANGE also for a row that the filter drops. */
static inline TmKind tm_pivot_row_kind(const TmPivot *pivot, guint32 row, TmSlotRef slot)
{
    TmKind kind = tm_span_kind(pivot->span, row, pivot->table->free_number.data[row]);

    return slot.kinds >> kind & 1 ? kind : TM_OUT_OF_RANGE;
}

/* Whether a slot counts in a group whose run it lies in. */
static inline gboolean tm_group_takes(const TmGroup *group, TmSlotRef ref)
{
    return group->with_nested || !ref.nested;
}

static inline gboolean tm_pivot_group_has_row(const TmPivot *pivot, const TmGroup *group,
                                              guint32 row, TmSlotRef slot)
{
    return slot.slot >= group->first && slot.slot < group->last && tm_group_takes(group, slot) &&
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

/* For a timeless table, all of it. */
TmSpan tm_pivot_span_of(const TmPivot *pivot, TmRange range);

/* Takes `classes` over, in place of the present ones. */
void tm_pivot_take_classes(TmPivot *pivot, TmClasses *classes);

/* slots.c: fills in classes and slots. */
gboolean tm_pivot_assign_slots(TmPivot *pivot, GCancellable *cancellable, GError **error);

/* slots.c: the first key, of those that do not depend on the row, in which a slot differs from the
 * one before it; the number of keys if there is none. */
int tm_pivot_level_of_difference(const TmPivot *pivot, guint32 slot);

/* slots.c: for a pivot whose slots are all kept as the same kinds. */
void tm_pivot_keep_kinds(TmPivot *pivot, TmKinds kinds);

/* tally.c: begins at the empty range, for new slots or a new sieve. */
void tm_pivot_start_totals(TmPivot *pivot);
void tm_pivot_clear_totals(TmPivot *pivot);

/* tally.c: gives the groups like `part` in its slots that have rows in the range, but not their
 * patterns, and returns their number. */
gsize tm_pivot_total_briefs(const TmPivot *pivot, const TmGroup *part, TmBrief *briefs,
                            TmTotals *totals);

/* groups.c: whether the group's children are by a key that split.c served. If so, tm_pivot_cut()
 * gives the first slot from `slot` on where one of them begins, or the group's end. */
gboolean tm_pivot_has_briefs(const TmPivot *pivot, const TmGroup *group);
guint32 tm_pivot_cut(const TmPivot *pivot, const TmGroup *group, guint32 slot);

/* groups.c: tm_pivot_append_name() for results that outlive the pivot. */
void tm_group_append_name(const TmGroup *group, TmColumn key, const TmCells *cells, TmStyle style,
                          GString *out);
