/* The way from a row to each group of a forest that it counts in. */
#pragma once

#include "analysis/pivot/measure.h"
#include "analysis/pivot/private.h"

typedef struct {
    const TmPivot *pivot;
    const TmForest *forest;
    TmIds leaves;  /* by slot and kind: the index + 1 of the deepest group */
    TmIds above;   /* by group: the next one up that has other rows too, or TM_NONE */
    TmIds same_as; /* by group: an only child with the same rows, or TM_NONE. No way leads here. */
} TmRoutes;

void tm_routes_init(TmRoutes *routes, const TmPivot *pivot, const TmForest *forest);
void tm_routes_clear(TmRoutes *routes);

/* The first group on the way, or TM_NONE. */
static inline guint32 tm_routes_leaf(const TmRoutes *routes, guint32 slot, TmKind kind)
{
    return routes->leaves.data[(gsize)slot * TM_N_KINDS + kind] - 1;
}

static inline guint32 tm_routes_next(const TmRoutes *routes, guint32 index, gboolean nested)
{
    index = routes->above.data[index];
    return nested && index != TM_NONE && !routes->forest->groups.data[index].with_nested ? TM_NONE
                                                                                         : index;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TmRoutes, tm_routes_clear)
