/* The single rows under groups. */
#pragma once

#include "analysis/pivot.h"

/* Finds, in one pass, the rows of these deepest groups for any range, and forgets all others. */
void tm_singles_prepare(TmPivot *pivot, const TmGroups *groups);

/* Appends the rows that a prepared group has in the pivot's range, in order of allocation. */
void tm_singles_list(const TmPivot *pivot, const TmGroup *group, TmIds *rows);

/* A row in the pivot's range. */
TmSubject tm_singles_subject(const TmPivot *pivot, guint32 row);
