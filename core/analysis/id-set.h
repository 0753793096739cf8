/* Lines of a table, by ids that hold across ranges, sorting, filters and runs of the program. */
#pragma once

#include "base/int-map.h"

/* A hash of the names from the top level down to the line. 0 is no line. */
typedef guint64 TmLineId;

/* A zeroed set is empty. */
typedef TmIntMap TmIdSet;

static inline gboolean tm_id_set_has(const TmIdSet *set, TmLineId id)
{
    return tm_int_map_get(set, id) != TM_NONE;
}

static inline void tm_id_set_put(TmIdSet *set, TmLineId id, gboolean present)
{
    if (present)
        tm_int_map_put(set, id, 0);
    else
        tm_int_map_take(set, id);
}

static inline void tm_id_set_clear(TmIdSet *set)
{
    tm_int_map_clear(set);
}

gboolean tm_id_set_equal(const TmIdSet *a, const TmIdSet *b);

/* Adds all of `other`. */
void tm_id_set_merge(TmIdSet *set, const TmIdSet *other);

/* Appends the ids, ascending as signed numbers. */
void tm_id_set_list(const TmIdSet *set, TmValues *ids);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TmIdSet, tm_id_set_clear)
