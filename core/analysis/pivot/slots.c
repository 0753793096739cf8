/* Sorts classes by the keys, and numbers the runs that no key tells apart. */
#include "analysis/pivot/split.h"
#include "base/parallel.h"
#include "base/sort.h"

#define N_TASKS 8

/* Replaces values by their ranks from 0, and returns how many differ. `order` ends up sorted. */
static guint64 rank_values(TmIds *order, gint64 *values)
{
    guint64 n_distinct = 0;
    gint64 previous = 0;

    tm_sort_ids(order, values);
    for (gsize i = 0; i < order->len; i++) {
        gint64 *value = &values[order->data[i]];
        n_distinct += !i || *value != previous;
        previous = *value;
        *value = (gint64)n_distinct - 1;
    }
    return n_distinct;
}

/* The keys so far, as one number a class that sorts as they do. */
typedef struct {
    TmIds *classes;
    TmValues combined;
    guint64 n_combinations;
    TmValues next; /* the key to add */
} Ordering;

static void add_next_key(Ordering *ordering)
{
    const TmIds *classes = ordering->classes;
    gint64 *next = ordering->next.data;
    gint64 low = G_MAXINT64;
    gint64 high = G_MININT64;

    for (gsize i = 0; i < classes->len; i++) {
        low = MIN(low, next[classes->data[i]]);
        high = MAX(high, next[classes->data[i]]);
    }
    if (low >= high)
        return;
    tm_vector_resize(&ordering->combined, ordering->next.len);

    guint64 n_values = (guint64)high - (guint64)low + 1;
    if (n_values - 1 >= G_MAXINT32) {
        n_values = rank_values(ordering->classes, next);
        low = 0;
    }
    if (ordering->n_combinations > G_MAXINT32)
        ordering->n_combinations = rank_values(ordering->classes, ordering->combined.data);
    for (gsize i = 0; i < classes->len; i++) {
        gint64 *combined = &ordering->combined.data[classes->data[i]];
        *combined = *combined * (gint64)n_values + (next[classes->data[i]] - low);
    }
    ordering->n_combinations *= n_values;
}

static inline gint64 sort_value(const TmPivot *pivot, TmColumn key, TmDependence depends,
                                guint32 class_id)
{
    const TmKeyTree *tree = &pivot->key_tree;

    if (key == tree->column) {
        guint32 node = tm_pivot_class_node(pivot, class_id);
        return tree->inversion ? tree->inversion->ranks.data[node] : node;
    }
    if (depends == TM_BY_ORIGIN)
        return tm_cells_origin_value(pivot->cells, key, pivot->classes->origins.data[class_id]);
    return tm_cells_value(pivot->cells, key, tm_class_subject(pivot->classes, class_id));
}

typedef struct {
    const TmPivot *pivot;
    TmColumn key;
    gint64 *values; /* by class */
} Reading;

static void read_key(guint task, gpointer data)
{
    const Reading *job = data;
    const TmIds *kept = &job->pivot->kept;
    TmDependence depends = tm_column_info(job->key)->depends;
    gsize end = tm_share(kept->len, task + 1, N_TASKS);

    for (gsize i = tm_share(kept->len, task, N_TASKS); i < end; i++)
        job->values[kept->data[i]] = sort_value(job->pivot, job->key, depends, kept->data[i]);
}

static gboolean next_key_ascends(const Ordering *ordering)
{
    const guint32 *classes = ordering->classes->data;

    for (gsize i = 1; i < ordering->classes->len; i++)
        if (ordering->next.data[classes[i]] < ordering->next.data[classes[i - 1]])
            return FALSE;
    return TRUE;
}

/* Leaves in `next` what tells neighbours apart beside `combined`: the last key, if the classes are
 * in its order already, as the shared ones are in that of stacks. */
static void sort_classes(const TmPivot *pivot, TmDependence finest, Ordering *ordering)
{
    const TmIds *classes = ordering->classes;
    gboolean has_next = FALSE;

    for (guint level = 0; level < pivot->view.keys.len; level++) {
        TmColumn key = pivot->view.keys.items[level];
        TmDependence depends = tm_column_info(key)->depends;
        if (depends == TM_BY_KIND || depends > finest ||
            (depends == TM_BY_ORIGIN && tm_cells_is_constant(pivot->cells, key)))
            continue;
        if (has_next)
            add_next_key(ordering);
        tm_parallel(N_TASKS, read_key, &(Reading){pivot, key, ordering->next.data});
        has_next = TRUE;
    }
    if (!has_next || !next_key_ascends(ordering)) {
        add_next_key(ordering);
        /* So that classes that may share a slot meet. */
        for (gsize i = 0; i < classes->len; i++)
            ordering->next.data[classes->data[i]] =
                tm_slot_traits(pivot->slot_of_class.data[classes->data[i]]);
        add_next_key(ordering);
    }
    if (ordering->n_combinations > 1)
        tm_sort_ids(ordering->classes, ordering->combined.data);
}

static inline guint8 find_lane(TmPivot *pivot, TmSlotRef ref)
{
    guint8 *lane = &pivot->lane_of_traits[tm_slot_traits(ref)];

    if (*lane >= pivot->n_lanes || tm_slot_traits(pivot->lanes[*lane]) != tm_slot_traits(ref)) {
        *lane = pivot->n_lanes++;
        pivot->lanes[*lane] = ref;
        pivot->kinds |= ref.kinds;
    }
    return *lane;
}

/* Expects each class's traits in slot_of_class. */
static void number_slots(TmPivot *pivot, TmDependence finest)
{
    TmSlotRef *refs = pivot->slot_of_class.data;
    gsize n_classes = pivot->slot_of_class.len;
    TmIds *classes = &pivot->kept;
    Ordering ordering = {classes, .n_combinations = 1};

    tm_vector_reserve(classes, n_classes);
    for (guint32 class_id = 0; class_id < n_classes; class_id++) {
        classes->data[classes->len] = class_id;
        classes->len += refs[class_id].kinds != 0;
    }
    tm_vector_reserve(&pivot->slot_starts, classes->len + 1);
    tm_vector_reserve(&pivot->slot_lanes, classes->len);
    tm_vector_resize(&ordering.next, n_classes);
    sort_classes(pivot, finest, &ordering);

    for (guint32 i = 0, previous = 0; i < classes->len; previous = classes->data[i++]) {
        guint32 class_id = classes->data[i];
        if (!i || ordering.next.data[class_id] != ordering.next.data[previous] ||
            (ordering.n_combinations > 1 &&
             ordering.combined.data[class_id] != ordering.combined.data[previous]) ||
            tm_slot_traits(refs[class_id]) != tm_slot_traits(refs[previous])) {
            tm_vector_push(&pivot->slot_starts, i);
            tm_vector_push(&pivot->slot_lanes, find_lane(pivot, refs[class_id]));
        }
        refs[class_id].slot = pivot->slot_starts.len - 1;
    }
    tm_vector_push(&pivot->slot_starts, classes->len);
    tm_vector_clear(&ordering.next);
    tm_vector_clear(&ordering.combined);
}

static void find_lanes(TmPivot *pivot)
{
    const TmSlotRef *refs = pivot->slot_of_class.data;
    guint8 *restrict lanes = pivot->slot_lanes.data;
    guint64 met = 0; /* a bit for each traits */

    for (gsize slot = 0, n = pivot->slot_lanes.len; slot < n; slot++) {
        guint traits = tm_slot_traits(refs[slot]);
        if (G_UNLIKELY(!(met >> traits & 1))) {
            met |= (guint64)1 << traits;
            find_lane(pivot, refs[slot]);
        }
        lanes[slot] = pivot->lane_of_traits[traits];
    }
}

TM_VECTORIZED static void count_up(TmIds *ids)
{
    for (gsize i = 0, n = ids->len; i < n; i++)
        ids->data[i] = i;
}

static void describe_slots(guint task, gpointer data)
{
    TmPivot *pivot = data;

    if (task == 0) {
        find_lanes(pivot);
    } else {
        count_up(&pivot->kept);
        count_up(&pivot->slot_starts);
    }
}

/* For classes that are each the slot of their number. Only the last may be dropped. */
static void number_each_class(TmPivot *pivot)
{
    gsize n_slots = tm_classes_count(pivot->classes);

    n_slots -= !pivot->slot_of_class.data[n_slots - 1].kinds;
    pivot->n_lanes = pivot->kinds = 0;
    tm_vector_resize(&pivot->kept, n_slots);
    tm_vector_resize(&pivot->slot_starts, n_slots + 1);
    tm_vector_resize(&pivot->slot_lanes, n_slots);
    tm_parallel(2, describe_slots, pivot);
}

int tm_pivot_level_of_difference(const TmPivot *pivot, guint32 slot)
{
    const guint32 *classes = &pivot->kept.data[pivot->slot_starts.data[slot]];
    int level = 0;

    for (; level < (int)pivot->view.keys.len; level++) {
        TmColumn key = pivot->view.keys.items[level];
        TmDependence depends = tm_column_info(key)->depends;
        if (depends <= TM_BY_SITE && sort_value(pivot, key, depends, classes[-1]) !=
                                         sort_value(pivot, key, depends, classes[0]))
            break;
    }
    return level;
}

typedef struct {
    const TmCells *cells;
    TmColumn column;
} Key;

static guint32 key_of_site(guint32 site, gconstpointer data)
{
    const Key *key = data;

    return tm_cells_value(key->cells, key->column, (TmSubject){site, TM_NONE});
}

static guint32 kinds_of_site(guint32 site, gconstpointer matcher)
{
    return tm_matcher_kinds(matcher, (TmSubject){site, TM_NONE});
}

static void split_by_sites(TmPivot *pivot, TmSiteFunc value, gconstpointer data)
{
    TmClasses *split = tm_classes_split(pivot->classes, value, data);

    if (split)
        tm_pivot_take_classes(pivot, split);
}

static void filter_part(guint task, gpointer data)
{
    const TmPivot *pivot = data;
    const TmMatcher *matcher = pivot->sieve.matcher;
    gboolean tests_each = tm_matcher_depends(matcher, TM_BY_ORIGIN) ||
                          tm_matcher_depends(matcher, TM_BY_FRAMES) ||
                          tm_matcher_depends(matcher, TM_BY_SITE);
    TmKinds kinds = tm_matcher_kinds(matcher, tm_class_subject(pivot->classes, 0));
    gboolean by_handle =
        !pivot->view.keys.len || tm_columns_find(&pivot->view.keys, TM_COLUMN_HANDLE) >= 0;
    guint32 n_classes = tm_classes_count(pivot->classes);
    guint32 first = tm_share(n_classes, task, N_TASKS);
    guint32 end = tm_share(n_classes, task + 1, N_TASKS);
    TmSlotRef *refs = pivot->slot_of_class.data;

    for (guint32 id = first; id < end; id++) {
        const TmOrigin *origin = &pivot->table->origins.data[pivot->classes->origins.data[id]];
        TmSubject subject = tm_class_subject(pivot->classes, id);
        gboolean nested = origin->nested && !tm_matcher_picks_heap(matcher, subject);
        if ((nested && !by_handle) ||
            (pivot->key_tree.node_of_call.len && tm_pivot_class_node(pivot, id) == TM_NONE))
            continue;
        refs[id] = (TmSlotRef){tests_each ? tm_matcher_kinds(matcher, subject) : kinds, nested,
                               origin->freed_by == TM_FREED_BY_EXIT};
    }
}

gboolean tm_pivot_assign_slots(TmPivot *pivot, GCancellable *cancellable, GError **error)
{
    gboolean by_row =
        tm_view_ranks_rows(&pivot->view) || tm_row_mask_varies_by_kind(pivot->sieve.mask);

    for (guint level = 0; level < pivot->view.keys.len; level++)
        if (tm_column_info(pivot->view.keys.items[level])->depends == TM_BY_SITE)
            split_by_sites(pivot, key_of_site, &(Key){pivot->cells, pivot->view.keys.items[level]});
    if (tm_matcher_depends(pivot->sieve.matcher, TM_BY_SITE))
        split_by_sites(pivot, kinds_of_site, pivot->sieve.matcher);
    if (!by_row && tm_columns_find(&pivot->view.keys, TM_COLUMN_SIZE_BUCKET) >= 0)
        tm_pivot_take_classes(pivot, tm_classes_split_by_bucket(pivot->classes));
    if (g_cancellable_set_error_if_cancelled(cancellable, error) ||
        !tm_check_group_count(tm_classes_count(pivot->classes), error))
        return FALSE;

    tm_vector_resize(&pivot->slot_of_class, tm_pivot_n_classes(pivot));
    tm_parallel(N_TASKS, filter_part, pivot);
    number_slots(pivot, by_row ? TM_BY_SITE : TM_BY_ROW);
    if (by_row && !tm_pivot_split_rows(pivot, cancellable, error))
        return FALSE;
    if (by_row)
        number_each_class(pivot);
    return TRUE;
}

void tm_pivot_keep_kinds(TmPivot *pivot, TmKinds kinds)
{
    TmSlotRef *refs = pivot->slot_of_class.data;

    for (gsize i = 0; kinds != pivot->kinds && i < pivot->slot_of_class.len; i++)
        refs[i].kinds = refs[i].kinds ? kinds : 0;
    for (guint lane = 0; lane < pivot->n_lanes; lane++) {
        pivot->lanes[lane].kinds = pivot->kinds = kinds;
        pivot->lane_of_traits[tm_slot_traits(pivot->lanes[lane])] = lane;
    }
}
