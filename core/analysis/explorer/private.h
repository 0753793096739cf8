#pragma once

#include "analysis/explorer.h"
#include "analysis/graph/plot.h"
#include "analysis/pivot/lines.h"
#include "analysis/pivot/private.h"

struct _TmExplorer {
    TmTrace *trace;
    TmPivot *pivot;
    TmRange reach; /* that the pivot was given */
    /* What the graph shows in any range, for the sets of lines in `planned`. */
    TmQuery planned;
    TmGraph *plan; /* without pixels; NULL if there is none for this pivot */
    TmPlot *series_plot;
    TmPlot *selection_plot; /* NULL if no group is selected */
    TmIds selected_rows;
    TmIntMap colours;
    TmFlame *flame; /* the last one, which knows the way to its boxes */
};

/* The pivot for the query's view, set to its range. */
TmPivot *tm_explorer_pivot(TmExplorer *explorer, const TmQuery *query, GCancellable *cancellable,
                           GError **error);

void tm_explorer_drop_pivot(TmExplorer *explorer);

/* The selected lines among `lines` that are under no other selected line, as indexes. */
void tm_lines_selected(const TmLines *lines, const TmIdSet *selected, TmIds *indexes);

static inline gboolean tm_line_is_stack_frame(const TmLine *line)
{
    return line->key == TM_COLUMN_STACK && !line->group.is_self;
}

/* Where a frame's group lies in a site's stack as it was recorded: the node, and its symbol. */
guint32 tm_recorded_node(const TmPivot *pivot, const TmGroup *frame, guint32 site, guint32 *symbol);
