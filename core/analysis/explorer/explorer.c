#include "analysis/explorer/private.h"

#include "analysis/graph/blocks.h"
#include "base/parallel.h"

void tm_query_copy(TmQuery *copy, const TmQuery *query)
{
    *copy = (TmQuery){.range = query->range};
    tm_view_copy(&copy->view, &query->view);
    tm_int_map_copy(&copy->expanded, &query->expanded);
    tm_int_map_copy(&copy->selected, &query->selected);
    tm_int_map_copy(&copy->disabled, &query->disabled);
}

void tm_query_clear(TmQuery *query)
{
    tm_view_clear(&query->view);
    tm_id_set_clear(&query->expanded);
    tm_id_set_clear(&query->selected);
    tm_id_set_clear(&query->disabled);
}

static void prepare(guint task, gpointer trace)
{
    for (TmTableKind table = 0; table < TM_N_TABLES; table++) {
        if (!((TmTrace *)trace)->tables[table])
            continue;
        if (task == 0)
            tm_checkpoints_get(trace, table);
        else
            tm_blocks_get(trace, table);
    }
}

void tm_explorer_prepare(TmTrace *trace)
{
    tm_parallel(2, prepare, trace);
}

TmExplorer *tm_explorer_new(TmTrace *trace)
{
    TmExplorer *explorer = g_new0(TmExplorer, 1);

    explorer->trace = tm_trace_ref(trace);
    return explorer;
}

static void drop_plan(TmExplorer *explorer)
{
    tm_query_clear(&explorer->planned);
    tm_vector_clear(&explorer->selected_rows);
    g_clear_pointer(&explorer->plan, tm_graph_unref);
    g_clear_pointer(&explorer->series_plot, tm_plot_free);
    g_clear_pointer(&explorer->selection_plot, tm_plot_free);
}

void tm_explorer_drop_pivot(TmExplorer *explorer)
{
    drop_plan(explorer);
    g_clear_pointer(&explorer->pivot, tm_pivot_free);
}

void tm_explorer_free(TmExplorer *explorer)
{
    tm_explorer_drop_pivot(explorer);
    g_clear_pointer(&explorer->flame, tm_flame_unref);
    tm_int_map_clear(&explorer->colours);
    tm_trace_unref(explorer->trace);
    g_free(explorer);
}

/* Twice as wide at least on the side where the range has left it, so that it seldom has to grow. It
 * never shrinks, so that what was selected stays among the groups. */
static TmRange widen(TmRange reach, TmRange range)
{
    TmRange both = {MIN(reach.from, range.from), MAX(reach.to, range.to)};
    TmTime width = both.to - both.from;

    return (TmRange){both.from < reach.from ? both.from - CLAMP(both.from, 0, width) : both.from,
                     both.to > reach.to ? both.to + MIN(width, G_MAXINT64 - both.to) : both.to};
}

static void renew_pivot(TmExplorer *explorer, const TmQuery *query, gboolean widens,
                        GCancellable *cancellable, GError **error)
{
    tm_explorer_drop_pivot(explorer);
    if (widens) {
        explorer->reach = widen(explorer->reach, query->range);
        explorer->pivot =
            tm_pivot_new(explorer->trace, &query->view, explorer->reach, cancellable, NULL);
    }
    /* The wider reach may have had too many groups. */
    if (!explorer->pivot) {
        explorer->reach = query->range;
        explorer->pivot =
            tm_pivot_new(explorer->trace, &query->view, explorer->reach, cancellable, error);
    }
}

TmPivot *tm_explorer_pivot(TmExplorer *explorer, const TmQuery *query, GCancellable *cancellable,
                           GError **error)
{
    TmPivot *old = explorer->pivot;
    gboolean is_alike = old && tm_view_groups_like(&old->view, &query->view);
    gboolean reaches = old && tm_pivot_reaches(old, query->range);

    if (!is_alike || !reaches) {
        drop_plan(explorer);
        if (!reaches || !tm_pivot_refilter(old, &query->view, cancellable))
            renew_pivot(explorer, query, is_alike, cancellable, error);
    }
    if (!explorer->pivot)
        return NULL;
    if (!explorer->pivot->peak_memo)
        explorer->pivot->peak_memo = tm_peak_memo_new();
    tm_pivot_set_range(explorer->pivot, query->range);
    return explorer->pivot;
}

static gboolean is_expanded(const TmLine *line, const TmTotals *totals, const TmTotals *within,
                            gpointer expanded)
{
    return tm_id_set_has(expanded, line->id);
}

TmOutline *tm_explorer_outline(TmExplorer *explorer, const TmQuery *query,
                               GCancellable *cancellable, GError **error)
{
    TmPivot *pivot = tm_explorer_pivot(explorer, query, cancellable, error);

    return pivot ? tm_outline_new(pivot, &query->view, is_expanded, (gpointer)&query->expanded,
                                  cancellable, error)
                 : NULL;
}
