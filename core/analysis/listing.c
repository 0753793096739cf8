#include "analysis/listing.h"

#include "analysis/pivot/measure.h"
#include "analysis/pivot/order.h"
#include "analysis/pivot/private.h"
#include "analysis/pivot/singles.h"

struct _TmListing {
    const TmPivot *pivot;
    TmIds order; /* indexes of groups; without keys, rows */
    TmForest forest;
    TmValues measured[TM_N_COLUMNS];
};

static gboolean same_keys(const TmPivot *pivot, TmSubject a, TmSubject b)
{
    const TmKeyTree *tree = &pivot->key_tree;

    /* The last key differs most often. */
    for (guint level = pivot->view.keys.len; level-- > 0;) {
        TmColumn key = pivot->view.keys.items[level];
        gint64 left = tm_cells_value(pivot->cells, key, a);
        gint64 right = tm_cells_value(pivot->cells, key, b);
        if (key == tree->column ? tm_key_tree_node(tree, left) != tm_key_tree_node(tree, right)
                                : left != right)
            return FALSE;
    }
    return TRUE;
}

/* The sets of kinds that the keys tell apart. */
static guint split_kinds(const TmPivot *pivot, TmKinds *sets)
{
    TmSubject first = tm_pivot_slot_subject(pivot, 0);
    TmSubject other = first;
    guint n_sets = 0;

    for (TmKinds left = TM_ALL_KINDS; left; left &= ~sets[n_sets++]) {
        first.kind = __builtin_ctz(left);
        sets[n_sets] = 0;
        for (other.kind = 0; other.kind < TM_N_KINDS; other.kind++)
            sets[n_sets] |= same_keys(pivot, first, other) << other.kind;
    }
    return n_sets;
}

static void list_groups(TmListing *listing, TmValues *sizes)
{
    const TmPivot *pivot = listing->pivot;
    TmGroup group = {.level = (gint8)(pivot->view.keys.len - 1), .with_nested = TRUE};
    TmKinds sets[TM_N_KINDS];
    guint n_sets = tm_pivot_n_slots(pivot) ? split_kinds(pivot, sets) : 0;

    for (; group.first < tm_pivot_n_slots(pivot); group.first = group.last) {
        TmSubject subject = tm_pivot_slot_subject(pivot, group.first);
        group.last = group.first + 1;
        while (group.last < tm_pivot_n_slots(pivot) &&
               same_keys(pivot, subject, tm_pivot_slot_subject(pivot, group.last)))
            group.last++;
        for (guint i = 0; i < n_sets; i++) {
            group.kinds = sets[i];
            TmTotals totals = tm_pivot_totals(pivot, &group);
            if (totals.count) {
                tm_vector_push(&listing->order, listing->order.len);
                tm_vector_push(&listing->forest.groups, group);
                tm_vector_push(sizes, totals.size);
            }
        }
    }
}

static gboolean is_key(const TmListing *listing, TmColumn column)
{
    return tm_columns_find(&listing->pivot->view.keys, column) >= 0;
}

static gint64 group_value(const TmListing *listing, guint32 index, TmColumn column)
{
    const TmPivot *pivot = listing->pivot;
    const TmGroup *group = &listing->forest.groups.data[index];

    if (listing->measured[column].len)
        return listing->measured[column].data[index];
    if (is_key(listing, column))
        return tm_cells_value(pivot->cells, column, tm_pivot_subject(pivot, group));

    TmTotals totals = tm_pivot_totals(pivot, group);
    return tm_totals_value(&totals, column);
}

static void sort_groups(TmListing *listing, const TmView *view, const TmColumns *columns)
{
    const TmPivot *pivot = listing->pivot;
    g_auto(TmValues) values = {};

    list_groups(listing, &values);
    for (guint i = 0; i < columns->len; i++)
        if (!is_key(listing, columns->items[i]) &&
            tm_totals_value(&(TmTotals){}, columns->items[i]) == TM_NO_VALUE)
            tm_measure(pivot, &listing->forest, columns->items[i],
                       &listing->measured[columns->items[i]]);

    tm_order_by(&listing->order, values.data, pivot->cells, TM_COLUMN_SIZE, FALSE,
                view->ascending && !view->sort);
    if (!view->sort)
        return;
    for (guint32 index = 0; index < values.len; index++)
        values.data[index] = group_value(listing, index, view->sort);
    tm_order_by(&listing->order, values.data, pivot->cells, view->sort, FALSE, view->ascending);
}

TmListing *tm_listing_new(TmPivot *pivot, const TmView *view, gsize limit)
{
    TmListing *listing = g_new0(TmListing, 1);
    TmColumns columns = view->columns;

    listing->pivot = pivot;
    if (view->sort)
        tm_columns_add(&columns, view->sort);
    for (guint i = 0; i < columns.len; i++)
        tm_cells_prepare(pivot->cells, columns.items[i]);

    if (view->keys.len) {
        sort_groups(listing, view, &columns);
    } else {
        TmGroup root = tm_pivot_root(pivot);
        root.with_nested = tm_columns_find(&columns, TM_COLUMN_HANDLE) >= 0;
        tm_singles_list(pivot, &root, &listing->order);
        tm_order_rows(&listing->order, pivot, view->sort, view->ascending);
    }
    if (limit)
        listing->order.len = MIN(listing->order.len, limit);
    return listing;
}

void tm_listing_free(TmListing *listing)
{
    for (TmColumn column = 0; column < TM_N_COLUMNS; column++)
        tm_vector_clear(&listing->measured[column]);
    tm_forest_clear(&listing->forest);
    tm_vector_clear(&listing->order);
    g_free(listing);
}

gsize tm_listing_length(const TmListing *listing)
{
    return listing->order.len;
}

gint64 tm_listing_value(const TmListing *listing, gsize line, TmColumn column)
{
    const TmPivot *pivot = listing->pivot;

    if (pivot->view.keys.len)
        return group_value(listing, listing->order.data[line], column);
    return tm_cells_value(pivot->cells, column,
                          tm_singles_subject(pivot, listing->order.data[line]));
}

void tm_listing_path(const TmListing *listing, TmColumn column, guint32 node, TmIds *labels)
{
    const TmKeyTree plain = {column, tm_cells_tree(listing->pivot->cells, column)};

    tm_key_tree_path(is_key(listing, column) ? &listing->pivot->key_tree : &plain, node, labels);
}
