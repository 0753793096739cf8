/* Answers the questions of one graph and its table. It keeps a pivot and plots between calls and
 * rebuilds only what a query changed, so a zoom costs little.
 *
 * Calls block, and are for one worker thread at a time. Results never change, and may cross to the
 * window's thread. They fail as tm_pivot_new() does. */
#pragma once

#include "analysis/flame.h"
#include "analysis/graph.h"
#include "analysis/outline.h"

/* All the state of a panel. Give the worker a copy. */
typedef struct {
    TmView view;
    TmRange range;
    TmIdSet expanded;
    TmIdSet selected;
    TmIdSet disabled; /* not drawn, with all under them */
} TmQuery;

/* `copy` must be cleared or zeroed. */
void tm_query_copy(TmQuery *copy, const TmQuery *query);
void tm_query_clear(TmQuery *query);

typedef struct _TmExplorer TmExplorer;

/* Builds what all explorers of a trace share, sooner than their first answers would. */
void tm_explorer_prepare(TmTrace *trace);

TmExplorer *tm_explorer_new(TmTrace *trace);
void tm_explorer_free(TmExplorer *explorer);

/* Moves to the same trace under other names, and rewrites the query's ids to keep its place. */
gboolean tm_explorer_rename(TmExplorer *explorer, TmTrace *trace, TmQuery *query,
                            GCancellable *cancellable, GError **error);

TmOutline *tm_explorer_outline(TmExplorer *explorer, const TmQuery *query,
                               GCancellable *cancellable, GError **error);

/* The first call after the series or the selection changed reads every event; ask for the outline
 * first. A view without keys gives one series, as a thumbnail needs. */
TmGraph *tm_explorer_graph(TmExplorer *explorer, const TmQuery *query, guint n_pixels,
                           GCancellable *cancellable, GError **error);

/* The `limit` largest allocations in the range, in time order, as a GArray of TmBar. */
GArray *tm_explorer_bars(TmExplorer *explorer, const TmQuery *query, guint limit,
                         GCancellable *cancellable, GError **error);

/* Boxes for all keys, as wide as the magnitude of `measure` (a column of TmTotals). The box of
 * `focus` (0: none) and those above it take the whole width; none is under `min_width`. Its ids
 * are the table's. */
TmFlame *tm_explorer_flame(TmExplorer *explorer, const TmQuery *query, TmColumn measure,
                           TmLineId focus, double min_width, GCancellable *cancellable,
                           GError **error);

/* The calls below add to `query->expanded`. Those that return a line give 0 if there is none. */

/* What a table opens with: the heaviest group of each key before `impacting-type`. */
gboolean tm_explorer_open_top(TmExplorer *explorer, TmQuery *query, GCancellable *cancellable,
                              GError **error);

/* Opens `id` (0: the top) and returns its heaviest child; goes on like that for `steps` levels.
 * Only the first step goes into single rows. */
TmLineId tm_explorer_descend(TmExplorer *explorer, TmQuery *query, TmLineId id, guint steps,
                             GCancellable *cancellable, GError **error);

/* The next group after `from` (0: the start) that `match` holds for, open or not, in the table's
 * order and wrapping around; opens the way to it. For plain text match TM_COLUMN_LINE_NAME. */
TmLineId tm_explorer_find(TmExplorer *explorer, TmQuery *query, const TmFilter *match,
                          TmLineId from, gboolean backward, GCancellable *cancellable,
                          GError **error);

/* Opens each group that `expand` holds for, from the top, and selects each line in sight that
 * `select` holds for. Either may be NULL. This is how a profile's initial queries work. */
gboolean tm_explorer_apply(TmExplorer *explorer, TmQuery *query, const TmFilter *expand,
                           const TmFilter *select, GCancellable *cancellable, GError **error);

/* A filter that keeps the selected lines; NULL if none is in sight, or on an error. */
TmFilter *tm_explorer_selection_filter(TmExplorer *explorer, const TmQuery *query,
                                       GCancellable *cancellable, GError **error);

/* The lines of source at which a frame's line calls on or allocates, heaviest first, as a GArray of
 * TmSourceLine. Empty for other lines. */
typedef struct {
    const char *file; /* owned by the trace */
    guint32 line;
    gint64 count;
    gint64 size;
} TmSourceLine;

GArray *tm_explorer_source_lines(TmExplorer *explorer, const TmQuery *query, TmLineId id,
                                 GCancellable *cancellable, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TmQuery, tm_query_clear)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmExplorer, tm_explorer_free)
