/* The groups that show in a table, with their totals, in the order in which they were found. A key
 * such as `address` can give one group millions of children, which all processors then work on. */
#pragma once

#include "analysis/pivot/lines.h"

/* An entry that is expanded. Its children are neighbours. */
typedef struct {
    guint32 entry;
    guint32 first_child;
    guint32 n_children;
    TmTotals within; /* its own, or for a frame those of the nearest group above that is none */
} TmOpened;

/* Entry 0 is the root, and parents come before their children. A line's `parent` is that entry less
 * one, so that it is TM_NONE at the top level. */
typedef struct {
    const TmTable *table;
    TM_VECTOR(TmBrief) briefs; /* by entry */
    TmLines patterns;
    TmValues sums[TM_N_COLUMNS]; /* for the columns asked for that totals give */
    TmIds by_slot;               /* the entries, with siblings in the order of their slots */
    TM_VECTOR(TmOpened) opened;
} TmEntries;

/* `entries` must be zeroed. Only fails when cancelled. */
gboolean tm_entries_gather(TmEntries *entries, TmPivot *pivot, const TmColumns *columns,
                           TmOpenFunc open, gpointer data, GCancellable *cancellable,
                           GError **error);
void tm_entries_clear(TmEntries *entries);

/* Adds an entry that is its own pattern, and has no sums yet. */
static inline void tm_entries_add_line(TmEntries *entries, const TmLine *line)
{
    tm_vector_push(&entries->briefs,
                   (TmBrief){line->group.value, .row = TM_NONE, .pattern = entries->patterns.len});
    tm_vector_push(&entries->patterns, *line);
}

static inline TmLine *tm_entries_pattern(const TmEntries *entries, guint32 entry)
{
    return &entries->patterns.data[entries->briefs.data[entry].pattern];
}

static inline TmLine tm_entries_line(const TmEntries *entries, guint32 entry)
{
    const TmBrief *brief = &entries->briefs.data[entry];
    TmLine line = *tm_entries_pattern(entries, entry);

    if (brief->row != TM_NONE) {
        tm_line_fill_in(&line, line.id, brief);
        line.subject.site = entries->table->site.data[brief->row];
    }
    return line;
}
