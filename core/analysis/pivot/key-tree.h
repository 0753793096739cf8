/* The tree that a stack or path key opens as, in the view's stack mode. */
#pragma once

#include "analysis/cells.h"
#include "analysis/pivot/inversion.h"
#include "analysis/view.h"

typedef struct {
    TmColumn column; /* TM_COLUMN_NONE if nothing needs a tree */
    const TmTree *tree;
    const TmInversion *inversion; /* set where paths are read from the innermost frame */
    TmIds node_of_call;           /* with a focus frame; TM_NONE for stacks without it */
    TmTree *callees;
} TmKeyTree;

void tm_key_tree_init(TmKeyTree *keys, const TmView *view, TmCells *cells);
void tm_key_tree_clear(TmKeyTree *keys);

/* Sets `labels` to the path of a stack that is not left out, from the top of the tree. */
void tm_key_tree_path(const TmKeyTree *keys, guint32 call, TmIds *labels);

/* For a node of the column's own tree; TM_NONE if its stack is left out. */
static inline guint32 tm_key_tree_node(const TmKeyTree *keys, guint32 node)
{
    return keys->node_of_call.len ? keys->node_of_call.data[node] : node;
}
