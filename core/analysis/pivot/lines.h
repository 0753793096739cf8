/* Groups as the lines of a table: their ids, and the lines under them. */
#pragma once

#include "analysis/outline.h"

typedef TM_VECTOR(TmLine) TmLines;

/* What tells a line from its siblings where those are many: single rows, or groups by a key such as
 * `address`. The rest is in a line that they share, their *pattern*. */
typedef struct {
    gint64 value;  /* of a single row, its kind */
    guint32 first; /* of a group, its slots */
    guint32 last;
    guint32 row; /* TM_NONE if the pattern is the whole line */
    guint32 pattern;
} TmBrief;

/* The line above the top level, which never shows. Its id is 0. */
TmLine tm_lines_root(const TmPivot *pivot);

/* Appends a line for each group under `line`, empty ones too, with `parent` as given. */
void tm_lines_children(const TmPivot *pivot, TmLine line, guint32 parent, TmLines *children);

/* The pattern of those lines, for a group that tm_pivot_has_briefs(). */
TmLine tm_lines_pattern(const TmPivot *pivot, TmLine line, guint32 parent);

/* tm_lines_children() for the lines that show, which come up again with each range: the pivot keeps
 * them. */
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

/* `seed` is the id of the pattern. */
static inline TmLineId tm_number_id(TmLineId seed, gint64 value)
{
    return tm_hash(seed + tm_hash(value));
}

static inline TmLineId tm_brief_id(TmLineKind kind, TmLineId seed, const TmBrief *brief)
{
    return kind == TM_LINE_SINGLE ? tm_single_id(seed, brief->row)
                                  : tm_number_id(seed, brief->value);
}

/* Makes a pattern, or a sibling, into the brief's line, but for the subject's site. */
static inline void tm_line_fill_in(TmLine *line, TmLineId seed, const TmBrief *brief)
{
    line->id = tm_brief_id(line->kind, seed, brief);
    line->subject.row = brief->row;
    if (line->kind == TM_LINE_SINGLE) {
        line->subject.kind = brief->value;
    } else {
        line->group.value = brief->value;
        line->group.first = brief->first;
        line->group.last = brief->last;
    }
}

/* Appends the rows that `ids` holds under the open deepest groups of `lines`. */
void tm_lines_singles(const TmPivot *pivot, const TmLines *lines, const TmIdSet *ids, TmIds *rows);

static inline void tm_lines_clear(TmLines *lines)
{
    tm_vector_clear(lines);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TmLines, tm_lines_clear)
