/* Groups as the lines of a table: their ids, and the lines under them. */
#pragma once

#include "analysis/outline.h"

typedef TM_VECTOR(TmLine) TmLines;

/* The line above the top level, which never shows. Its id is 0. */
TmLine tm_lines_root(const TmPivot *pivot);

/* Appends a line for each group under `line`, empty ones too, with `parent` as given. */
void tm_lines_children(const TmPivot *pivot, TmLine line, guint32 parent, TmLines *children);

/* The same for the lines that show, which come up again with each range: the pivot keeps them. */
void tm_lines_shown_children(TmPivot *pivot, TmLine line, guint32 parent, TmLines *children);

/* The root, then every line whose ancestors are all in `expanded`, whatever the range. Parents come
 * first, and siblings are neighbours. */
void tm_lines_in_sight(const TmPivot *pivot, const TmIdSet *expanded, TmLines *lines);

/* The index of `id`, or TM_NONE. */
guint32 tm_lines_find(const TmLines *lines, TmLineId id);

/* A single row's id leads back to the row. */
static inline TmLineId tm_single_id(TmLineId group, guint32 row)
{
    return group + 1 + row;
}

/* Appends the rows that `ids` holds under the open deepest groups of `lines`. */
void tm_lines_singles(const TmPivot *pivot, const TmLines *lines, const TmIdSet *ids, TmIds *rows);

static inline void tm_lines_clear(TmLines *lines)
{
    tm_vector_clear(lines);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TmLines, tm_lines_clear)
