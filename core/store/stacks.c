#include "store/stacks.h"

void tm_stacks_init(TmStacks *stacks, guint32 unknown_name)
{
    *stacks = (TmStacks){
        .module_ids =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
    };
    tm_stacks_module(stacks, &(TmModule){.name = unknown_name});
    tm_stacks_append_node(stacks, TM_NO_STACK, TM_NONE);
}

void tm_stacks_seal(TmStacks *stacks)
{
    g_clear_pointer(&stacks->module_ids, g_hash_table_unref);
    for (gsize i = 0; i < stacks->location_ids.len; i++)
        tm_int_map_clear(&stacks->location_ids.data[i]);
    tm_vector_clear(&stacks->location_ids);
    tm_pairs_seal(&stacks->nodes);
}

void tm_stacks_clear(TmStacks *stacks)
{
    tm_stacks_seal(stacks);
    tm_vector_clear(&stacks->modules);
    tm_vector_clear(&stacks->locations);
    tm_pairs_clear(&stacks->nodes);
}

guint32 tm_stacks_module(TmStacks *stacks, const TmModule *module)
{
    g_autoptr(GBytes) key = g_bytes_new(module, sizeof *module);
    gpointer id;

    if (g_hash_table_lookup_extended(stacks->module_ids, key, NULL, &id))
        return GPOINTER_TO_UINT(id);
    g_hash_table_insert(stacks->module_ids, g_steal_pointer(&key),
                        GUINT_TO_POINTER(stacks->modules.len));
    tm_vector_push(&stacks->modules, *module);
    tm_vector_push(&stacks->location_ids, (TmIntMap){});
    return stacks->modules.len - 1;
}

guint32 tm_stacks_location(TmStacks *stacks, guint32 module, guint64 offset)
{
    TmIntMap *ids = &stacks->location_ids.data[module];
    guint32 id = tm_int_map_get(ids, offset);

    if (id == TM_NONE) {
        id = stacks->locations.len;
        tm_int_map_put(ids, offset, id);
        tm_vector_push(&stacks->locations, (TmLocation){offset, module});
    }
    return id;
}
