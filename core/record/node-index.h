/* Interns stack nodes for the collector, where waiting for memory is the main cost.
 *
 * Unlike tm_stacks_node() it hashes a node's whole path, which is known before its caller's id is.
 * So the slots for all frames of a stack can be fetched at once, and each holds its whole key. */
#pragma once

#include "store/stacks.h"

typedef struct {
    guint32 location;
    guint32 node; /* 0 where there is none */
} TmCallee;

typedef struct {
    TmCallee callee;
    guint32 caller;
    guint32 path;
} TmNodeSlot;

typedef struct {
    TmStacks *stacks;
    /* Most nodes have one callee, made just after them: those skip the slots. */
    TM_VECTOR(TmCallee) first_callees;
    TM_VECTOR(TmNodeSlot) slots;
    gsize n_hashed;
} TmNodeIndex;

static inline guint32 tm_path_hash(guint32 callers, guint32 location)
{
    return ((guint64)callers << 32 | (location + 1)) * 0x9e3779b97f4a7c15 >> 32 ^ callers >> 7;
}

static inline TmNodeSlot *tm_node_index_slot(const TmNodeIndex *index, guint32 path)
{
    return &index->slots.data[(guint64)path * index->slots.len >> 32];
}

void tm_node_index_init(TmNodeIndex *index, TmStacks *stacks);
void tm_node_index_clear(TmNodeIndex *index);
guint32 tm_node_index_search(TmNodeIndex *index, guint32 caller, guint32 location, guint32 path);

/* `caller` is the root or a node of this index, and `path` the hash of the node that is wanted. */
static inline guint32 tm_node_index_intern(TmNodeIndex *index, guint32 caller, guint32 location,
                                           guint32 path)
{
    TmCallee first = index->first_callees.data[caller];
    const TmNodeSlot *slot = tm_node_index_slot(index, path);

    if (first.location == location && first.node)
        return first.node;
    if (first.node && slot->caller == caller && slot->callee.location == location &&
        slot->callee.node)
        return slot->callee.node;
    return tm_node_index_search(index, caller, location, path);
}
