#include "analysis/pivot/order.h"

#include <string.h>

#include "analysis/pivot/private.h"
#include "analysis/pivot/singles.h"
#include "base/sort.h"

static int compare_texts(gconstpointer a, gconstpointer b, gpointer texts)
{
    const char *left = tm_strings_get(texts, *(const guint32 *)a);
    const char *right = tm_strings_get(texts, *(const guint32 *)b);
    int order = g_ascii_strcasecmp(left, right);

    return order ? order : strcmp(left, right);
}

/* Each distinct text is compared only with the other distinct ones. */
static void rank_texts(const TmIds *ids, gint64 *values, const TmStrings *texts)
{
    g_auto(TmIntMap) ranks = {};
    g_auto(TmIds) distinct = {};

    for (gsize i = 0; i < ids->len; i++)
        if (values[ids->data[i]] != TM_NO_VALUE &&
            tm_int_map_put(&ranks, values[ids->data[i]], 0) == TM_NONE)
            tm_vector_push(&distinct, values[ids->data[i]]);
    if (distinct.len)
        g_qsort_with_data(distinct.data, (int)distinct.len, sizeof(guint32), compare_texts,
                          (gpointer)texts);
    for (gsize rank = 0; rank < distinct.len; rank++)
        tm_int_map_put(&ranks, distinct.data[rank], rank);
    for (gsize i = 0; i < ids->len; i++)
        values[ids->data[i]] = (gint32)tm_int_map_get(&ranks, values[ids->data[i]]);
}

/* Numbers the nodes depth first again, now with siblings in the order of their names. */
static void rank_nodes(const TmIds *ids, gint64 *values, const TmTree *tree)
{
    guint32 n_nodes = tm_tree_n_nodes(tree);
    g_auto(TmIds) by_name = {};
    g_auto(TmValues) ranks = {};
    g_auto(TmIds) taken = {};

    tm_vector_resize(&taken, n_nodes);
    tm_vector_push(&ranks, 0);
    for (guint32 node = 1; node < n_nodes; node++) {
        tm_vector_push(&by_name, node);
        tm_vector_push(&ranks, tree->label.data[node]);
    }
    rank_texts(&by_name, ranks.data, tree->labels);
    tm_sort_ids(&by_name, ranks.data);
    for (gsize i = 0; i < by_name.len; i++) {
        guint32 node = by_name.data[i];
        ranks.data[node] = taken.data[tree->parent.data[node]] + 1;
        taken.data[tree->parent.data[node]] += tree->end.data[node] - node;
    }
    for (guint32 node = 1; node < n_nodes; node++)
        ranks.data[node] += ranks.data[tree->parent.data[node]];
    for (gsize i = 0; i < ids->len; i++)
        if (values[ids->data[i]] != TM_NO_VALUE)
            values[ids->data[i]] = ranks.data[values[ids->data[i]]];
}

void tm_order_by(TmIds *ids, gint64 *values, const TmCells *cells, TmColumn column,
                 gboolean are_labels, gboolean ascending)
{
    TmValueType type = tm_column_info(column)->type;

    if (ids->len < 2)
        return;
    if (type == TM_VALUE_TREE && !are_labels)
        rank_nodes(ids, values, tm_cells_tree(cells, column));
    else if (type <= TM_VALUE_TREE)
        rank_texts(ids, values, tm_cells_texts(cells, column));
    for (gsize i = 0; i < ids->len; i++) {
        gint64 *value = &values[ids->data[i]];
        if (type == TM_VALUE_ADDRESS && *value != TM_NO_VALUE)
            *value ^= G_MININT64; /* unsigned */
        if (column == TM_COLUMN_FREE_TIME && *value == TM_NO_VALUE)
            *value = TM_TIME_NEVER;
    }
    tm_sort_ids_toward(ids, values, ascending);
}

void tm_order_rows(TmIds *rows, const TmPivot *pivot, TmColumn column, gboolean ascending)
{
    g_auto(TmIds) order = {};
    g_auto(TmValues) values = {};

    if (!column)
        return;
    tm_vector_resize(&order, rows->len);
    tm_vector_resize(&values, rows->len);
    for (gsize i = 0; i < rows->len; i++) {
        order.data[i] = i;
        values.data[i] =
            tm_cells_value(pivot->cells, column, tm_singles_subject(pivot, rows->data[i]));
    }
    tm_order_by(&order, values.data, pivot->cells, column, FALSE, ascending);
    for (gsize i = 0; i < rows->len; i++)
        order.data[i] = rows->data[order.data[i]];

    TmIds unsorted = *rows;
    *rows = order;
    order = unsorted;
}
