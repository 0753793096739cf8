/* The columns of groups that totals cannot give, since they take a pass over rows or events. */
#pragma once

#include "analysis/pivot.h"

/* Groups that have rows in the range. A parent comes before its children, and lists all or none of
 * them. `parents` holds indexes or TM_NONE; it may be empty if there are no parents. */
typedef struct {
    TmGroups groups;
    TmIds parents;
} TmForest;

static inline guint32 tm_forest_parent(const TmForest *forest, guint32 index)
{
    return forest->parents.len ? forest->parents.data[index] : TM_NONE;
}

/* Gives each group's peak, its sum, or else the value that all its rows agree on. */
void tm_measure(const TmPivot *pivot, const TmForest *forest, TmColumn column, TmValues *values);

static inline void tm_forest_clear(TmForest *forest)
{
    tm_vector_clear(&forest->groups);
    tm_vector_clear(&forest->parents);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TmForest, tm_forest_clear)
