/* A tree of named nodes: calls merged by function, or folders.
 *
 * Nodes are numbered depth first from the root, node 0, so a subtree is one run of numbers. */
#pragma once

#include "base/pairs.h"
#include "base/strings.h"

typedef struct {
    const TmStrings *labels; /* not owned */
    TmIds parent;
    TmIds label;
    TmIds end; /* one past the node's last descendant; also its next sibling, if it has one */
} TmTree;

/* Start a draft with tm_tree_draft_init(), and add children with tm_pairs_intern(parent, label). */
void tm_tree_draft_init(TmPairs *draft, guint32 root_label);

/* Empties `draft`, and rewrites the draft's node numbers in `nodes` to the tree's. */
TmTree *tm_tree_new(TmPairs *draft, const TmStrings *labels, TmIds *nodes);
void tm_tree_free(TmTree *tree);

static inline guint32 tm_tree_n_nodes(const TmTree *tree)
{
    return tree->parent.len;
}

static inline const char *tm_tree_text(const TmTree *tree, guint32 node)
{
    return tm_strings_get(tree->labels, tree->label.data[node]);
}

/* The labels from below the root down to `node`, joined by `;`. */
void tm_tree_append_path(const TmTree *tree, guint32 node, GString *out);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmTree, tm_tree_free)
