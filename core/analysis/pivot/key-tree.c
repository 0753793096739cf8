#include "analysis/pivot/key-tree.h"

static void root_at_focus(TmKeyTree *keys, guint32 focus)
{
    const TmTree *calls = keys->tree;
    g_auto(TmIds) nodes = {};
    TmPairs draft;

    /* No stack with the focus frame maps to the root, so 0 can stand for the others meanwhile. */
    tm_tree_draft_init(&draft, 0);
    tm_vector_resize(&nodes, tm_tree_n_nodes(calls));
    for (guint32 call = 1; call < nodes.len; call++) {
        guint32 parent = nodes.data[calls->parent.data[call]];
        if (parent || calls->label.data[call] == focus)
            nodes.data[call] = tm_pairs_intern(&draft, parent, calls->label.data[call]);
    }
    keys->tree = keys->callees = tm_tree_new(&draft, calls->labels, &nodes);
    for (guint32 call = 0; call < nodes.len; call++)
        tm_vector_push(&keys->node_of_call, nodes.data[call] ? nodes.data[call] : TM_NONE);
}

static void cut_at_focus(TmKeyTree *keys, guint32 focus)
{
    const TmTree *calls = keys->tree;
    TmIds *nodes = &keys->node_of_call;

    tm_vector_push(nodes, TM_NONE);
    for (guint32 call = 1; call < tm_tree_n_nodes(calls); call++)
        tm_vector_push(
            nodes, calls->label.data[call] == focus ? call : nodes->data[calls->parent.data[call]]);
}

void tm_key_tree_init(TmKeyTree *keys, const TmView *view, TmCells *cells)
{
    gboolean has_focus =
        view->stack_mode >= TM_STACKS_CALLEES && tm_table_has_column(view->table, TM_COLUMN_STACK);

    *keys = (TmKeyTree){has_focus ? TM_COLUMN_STACK : TM_COLUMN_NONE};
    for (guint level = 0; level < view->keys.len; level++)
        if (tm_column_info(view->keys.items[level])->type == TM_VALUE_TREE)
            keys->column = view->keys.items[level];
    if (!keys->column)
        return;
    tm_cells_prepare(cells, keys->column);
    keys->tree = tm_cells_tree(cells, keys->column);
    if (keys->column != TM_COLUMN_STACK)
        return;

    guint32 focus =
        view->focus_frame ? tm_strings_find(keys->tree->labels, view->focus_frame) : TM_NONE;
    if (view->stack_mode == TM_STACKS_CALLEES)
        root_at_focus(keys, focus);
    if (view->stack_mode == TM_STACKS_CALLERS)
        cut_at_focus(keys, focus);
    if (view->stack_mode == TM_STACKS_CALLERS || view->stack_mode == TM_STACKS_INVERTED)
        keys->inversion = tm_inversion_get(tm_cells_trace(cells));
}

void tm_key_tree_clear(TmKeyTree *keys)
{
    g_clear_pointer(&keys->callees, tm_tree_free);
    tm_vector_clear(&keys->node_of_call);
}

void tm_key_tree_path(const TmKeyTree *keys, guint32 call, TmIds *labels)
{
    guint32 node = tm_key_tree_node(keys, call);

    labels->len = 0;
    do
        tm_vector_push(labels, keys->tree->label.data[node]);
    while (node && (node = keys->tree->parent.data[node]));
    if (keys->inversion)
        return;
    for (guint32 *low = labels->data, *high = low + labels->len - 1; low < high; low++, high--) {
        guint32 swapped = *low;
        *low = *high;
        *high = swapped;
    }
}
