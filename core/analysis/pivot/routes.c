#include "analysis/pivot/routes.h"

static void map_leaf(TmRoutes *routes, guint32 index)
{
    const TmGroup *group = &routes->forest->groups.data[index];

    for (guint32 slot = group->first; slot < group->last; slot++)
        for (TmKind kind = 0; kind < TM_N_KINDS; kind++)
            if (group->kinds >> kind & 1 &&
                tm_group_takes(group, tm_pivot_slot_lane(routes->pivot, slot)))
                routes->leaves.data[(gsize)slot * TM_N_KINDS + kind] = index + 1;
}

void tm_routes_init(TmRoutes *routes, const TmPivot *pivot, const TmForest *forest)
{
    gsize n = forest->groups.len;
    g_auto(TmIds) n_children = {};

    *routes = (TmRoutes){pivot, forest};
    tm_vector_resize(&n_children, n);
    tm_vector_resize(&routes->leaves, (gsize)tm_pivot_n_slots(routes->pivot) * TM_N_KINDS);
    for (guint32 i = 0; i < n; i++)
        if (tm_forest_parent(forest, i) != TM_NONE)
            n_children.data[tm_forest_parent(forest, i)]++;
    for (guint32 i = 0; i < n; i++) {
        guint32 parent = tm_forest_parent(forest, i);
        gboolean is_only =
            parent != TM_NONE && n_children.data[parent] == 1 &&
            forest->groups.data[parent].with_nested == forest->groups.data[i].with_nested;
        tm_vector_push(&routes->same_as, TM_NONE);
        tm_vector_push(&routes->above, is_only ? routes->above.data[parent] : parent);
        if (is_only)
            routes->same_as.data[parent] = i;
        if (!n_children.data[i])
            map_leaf(routes, i);
    }
}

void tm_routes_clear(TmRoutes *routes)
{
    tm_vector_clear(&routes->leaves);
    tm_vector_clear(&routes->above);
    tm_vector_clear(&routes->same_as);
}
