#include "record/node-index.h"

#define FIRST_N_SLOTS 4096

static TmNodeSlot *find_slot(const TmNodeIndex *index, guint32 caller, guint32 location,
                             guint32 path)
{
    TmNodeSlot *slot = tm_node_index_slot(index, path);

    while (slot->callee.node && (slot->caller != caller || slot->callee.location != location))
        if (++slot == index->slots.data + index->slots.len)
            slot = index->slots.data;
    return slot;
}

/* Slots are in the order of their hashes, so this reads and writes in sequence. */
static void grow(TmNodeIndex *index)
{
    TmNodeIndex grown = {};

    tm_vector_resize(&grown.slots, MAX(FIRST_N_SLOTS, 2 * index->slots.len));
    for (gsize i = 0; i < index->slots.len; i++) {
        const TmNodeSlot *slot = &index->slots.data[i];
        if (slot->callee.node)
            *find_slot(&grown, slot->caller, slot->callee.location, slot->path) = *slot;
    }
    tm_vector_clear(&index->slots);
    index->slots = grown.slots;
}

void tm_node_index_init(TmNodeIndex *index, TmStacks *stacks)
{
    *index = (TmNodeIndex){stacks};
    tm_vector_resize(&index->first_callees, 1);
    grow(index);
}

void tm_node_index_clear(TmNodeIndex *index)
{
    tm_vector_clear(&index->first_callees);
    tm_vector_clear(&index->slots);
}

guint32 tm_node_index_search(TmNodeIndex *index, guint32 caller, guint32 location, guint32 path)
{
    gboolean is_first = !index->first_callees.data[caller].node;
    TmNodeSlot *slot = is_first ? NULL : find_slot(index, caller, location, path);

    if (slot && slot->callee.node)
        return slot->callee.node;

    TmCallee callee = {location, tm_stacks_append_node(index->stacks, caller, location)};
    tm_vector_resize(&index->first_callees, (gsize)callee.node + 1);
    if (!slot) {
        index->first_callees.data[caller] = callee;
        return callee.node;
    }
    *slot = (TmNodeSlot){callee, caller, path};
    if (++index->n_hashed * 2 > index->slots.len)
        grow(index);
    return callee.node;
}
