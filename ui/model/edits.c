#include "model/edits.h"

void tm_analysis_select(TmAnalysis *self, TmLineId id)
{
    tm_id_set_clear(&self->query.selected);
    if (id)
        tm_id_set_put(&self->query.selected, id, TRUE);
    self->cursor = id;
    self->cursor_moves++;
    tm_analysis_series_changed(self);
}

void tm_analysis_expand(TmAnalysis *self, TmLineId id, gboolean expanded)
{
    tm_id_set_put(&self->query.expanded, id, expanded);
    tm_analysis_lines_changed(self);
}

/* One past the last legend line that lies under the one at `index`. */
static gsize end_of_branch(const TmGraph *graph, gsize index)
{
    gsize end = index + 1;

    while (end < graph->legend.len &&
           graph->legend.data[end].depth > graph->legend.data[index].depth)
        end++;
    return end;
}

void tm_analysis_enable(TmAnalysis *self, TmLineId id, gboolean enabled)
{
    const TmGraph *graph = self->results.graph;
    TmIdSet *disabled = &self->query.disabled;
    gsize index = 0;

    tm_id_set_put(disabled, id, !enabled);
    tm_analysis_series_changed(self);
    while (graph && index < graph->legend.len && graph->legend.data[index].id != id)
        index++;
    if (!enabled || !graph || index == graph->legend.len)
        return;
    /* A disabled line above hands its state down to its children. */
    const TmLegendLine *lines = graph->legend.data;
    for (gsize above = 0; above < index; above++) {
        gsize end = end_of_branch(graph, above);
        if (end <= index || !tm_id_set_has(disabled, lines[above].id))
            continue;
        tm_id_set_put(disabled, lines[above].id, FALSE);
        for (gsize child = above + 1; child < end; child = end_of_branch(graph, child))
            tm_id_set_put(disabled, lines[child].id, TRUE);
    }
    for (gsize below = index, end = end_of_branch(graph, index); below < end; below++)
        tm_id_set_put(disabled, lines[below].id, FALSE);
}

void tm_analysis_disable_all(TmAnalysis *self)
{
    const TmGraph *graph = self->results.graph;

    for (gsize i = 0; graph && i < graph->legend.len; i = end_of_branch(graph, i))
        tm_analysis_enable(self, graph->legend.data[i].id, FALSE);
}

guint32 tm_analysis_cursor_index(TmAnalysis *self)
{
    const TmOutline *outline = self->results.outline;

    if (!outline || !self->cursor)
        return TM_NONE;
    if (self->cursor_hint >= tm_outline_length(outline) ||
        tm_outline_line(outline, self->cursor_hint).id != self->cursor)
        self->cursor_hint = tm_outline_find(outline, self->cursor);
    return self->cursor_hint;
}

static TmLineId any_selected(const TmQuery *query)
{
    g_auto(TmValues) ids = {};

    tm_id_set_list(&query->selected, &ids);
    return ids.len ? (TmLineId)ids.data[0] : 0;
}

static void run_open(TmCommand *command, TmExplorer *explorer, TmQuery *query,
                     GCancellable *cancellable, GError **error)
{
    TmFilter *expand = command->filters[0], *select = command->filters[1];

    if ((expand || tm_explorer_open_top(explorer, query, cancellable, error)) && (expand || select))
        tm_explorer_apply(explorer, query, expand, select, cancellable, error);
}

static void opened(TmCommand *command, TmAnalysis *self, const TmQuery *query)
{
    tm_id_set_merge(&self->query.expanded, &query->expanded);
    if (command->filters[1]) {
        tm_analysis_select(self, any_selected(query));
        tm_id_set_merge(&self->query.selected, &query->selected);
    }
    tm_analysis_lines_changed(self);
}

void tm_analysis_open(TmAnalysis *self, TmFilter *expand, TmFilter *select)
{
    tm_analysis_enqueue(self,
                        (TmCommand){run_open, opened, .before_outline = TRUE,
                                    .filters = {tm_filter_ref(expand), tm_filter_ref(select)}});
}

void tm_command_go_to_line(TmCommand *command, TmAnalysis *self, const TmQuery *query)
{
    tm_id_set_merge(&self->query.expanded, &query->expanded);
    if (command->line)
        tm_analysis_select(self, command->line);
    tm_analysis_lines_changed(self);
}

static void run_descend(TmCommand *command, TmExplorer *explorer, TmQuery *query,
                        GCancellable *cancellable, GError **error)
{
    command->line = tm_explorer_descend(explorer, query, command->line, (guint)command->numbers[0],
                                        cancellable, error);
}

void tm_analysis_descend(TmAnalysis *self, guint steps)
{
    tm_analysis_enqueue(self, (TmCommand){run_descend, tm_command_go_to_line, .numbers = {steps}});
}

/* Each frame is looked for from its caller's line on. */
static void run_reveal(TmCommand *command, TmExplorer *explorer, TmQuery *query,
                       GCancellable *cancellable, GError **error)
{
    g_auto(GStrv) frames = g_strsplit(command->text, ";", -1);

    command->line = 0;
    for (char **frame = frames; *frame && **frame; frame++) {
        g_autoptr(TmFilter) match =
            tm_filter_term(TM_COLUMN_LINE_NAME, TM_EQUAL, *frame, TM_CASE_EXACT, error);
        TmLineId found = match ? tm_explorer_find(explorer, query, match, command->line, FALSE,
                                                  cancellable, error)
                               : 0;
        if (!found)
            return;
        command->line = found;
    }
}

void tm_analysis_reveal_stack(TmAnalysis *self, const char *stack)
{
    tm_analysis_enqueue(self, (TmCommand){run_reveal, tm_command_go_to_line, .before_outline = TRUE,
                                          .text = g_strdup(stack)});
}

static void run_rename(TmCommand *command, TmExplorer *explorer, TmQuery *query,
                       GCancellable *cancellable, GError **error)
{
    tm_explorer_rename(explorer, command->trace, query, cancellable, error);
}

static void replace_ids(TmIdSet *set, const TmIdSet *ids)
{
    tm_id_set_clear(set);
    tm_id_set_merge(set, ids);
}

static void renamed(TmCommand *command, TmAnalysis *self, const TmQuery *query)
{
    tm_trace_unref(self->trace);
    self->trace = g_steal_pointer(&command->trace);
    if (!tm_id_set_has(&query->selected, self->cursor))
        self->cursor = any_selected(query);
    self->picture.flame_focus = 0;
    replace_ids(&self->query.expanded, &query->expanded);
    replace_ids(&self->query.selected, &query->selected);
    replace_ids(&self->query.disabled, &query->disabled);
    tm_analysis_lines_changed(self);
}

void tm_analysis_rename(TmAnalysis *self, TmTrace *trace)
{
    tm_analysis_enqueue(self, (TmCommand){run_rename, renamed, .trace = tm_trace_ref(trace)});
}

void tm_analysis_sort(TmAnalysis *self, TmColumn column)
{
    TmView view = self->query.view;
    TmColumn current = view.sort ? view.sort : TM_COLUMN_SIZE;

    view.ascending = column == current ? !view.ascending : !tm_column_info(column)->sums;
    view.sort = column;
    tm_analysis_set_view(self, &view);
}

static void set_columns(TmAnalysis *self, const TmView *view)
{
    gboolean regroups = !tm_columns_equal(&view->keys, &self->query.view.keys);

    tm_analysis_set_view(self, view);
    if (regroups)
        tm_analysis_open(self, NULL, NULL);
}

gboolean tm_analysis_place_column(TmAnalysis *self, TmColumn column, gboolean as_key,
                                  guint position)
{
    TmView view = self->query.view;

    if (as_key && tm_column_info(column)->depends == TM_BY_GROUP)
        return FALSE;
    tm_columns_remove(&view.keys, column);
    tm_columns_remove(&view.columns, column);
    tm_columns_insert(as_key ? &view.keys : &view.columns, position, column);
    set_columns(self, &view);
    return TRUE;
}

void tm_analysis_remove_column(TmAnalysis *self, TmColumn column)
{
    TmView view = self->query.view;

    tm_columns_remove(&view.keys, column);
    tm_columns_remove(&view.columns, column);
    if (view.sort == column) {
        view.sort = TM_COLUMN_NONE;
        view.ascending = FALSE;
    }
    set_columns(self, &view);
}
