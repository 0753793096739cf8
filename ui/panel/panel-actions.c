#include "panel/panel-private.h"

#include "actions.h"
#include "dialogs.h"
#include "model/edits.h"
#include "panel/source-pane.h"
#include "presets.h"
#include "tab.h"
#include "window.h"

/* The names of enum values, in their order. */
static const char *const charts[] = {"lines", "stacked", "lifetimes", "flame", NULL};
static const char *const layouts[] = {"both", "table", "graph", NULL};
static const char *const stack_modes[] = {"top-down", "inverted", "callees", "callers", NULL};

static guint choice_of(const char *const *names, GVariant *parameter)
{
    for (guint i = 0; names[i]; i++)
        if (g_str_equal(names[i], tm_action_text(parameter)))
            return i;
    return 0;
}

static const TmView *view_of(TmPanel *self)
{
    return &self->analysis->query.view;
}

static TmTab *tab_of(TmPanel *self)
{
    return TM_TAB(gtk_widget_get_ancestor(GTK_WIDGET(self), TM_TYPE_TAB));
}

static void run_selection_filter(TmCommand *command, TmExplorer *explorer, TmQuery *query,
                                 GCancellable *cancellable, GError **error)
{
    command->filters[0] = tm_explorer_selection_filter(explorer, query, cancellable, error);
}

static void add_selection_filter(TmCommand *command, TmAnalysis *analysis, const TmQuery *query)
{
    TmPanel *self = command->owner;
    TmFilter *selection = g_steal_pointer(&command->filters[0]);

    if (!selection) {
        tm_toast(self, "Select rows to filter by");
        return;
    }
    g_autoptr(TmFilter) filter =
        tm_filter_and(tm_filter_ref(self->filters->pdata[self->filter_step]),
                      command->numbers[0] ? selection : tm_filter_not(selection));
    tm_panel_set_filter(self, filter);
    if (command->numbers[0])
        analysis->cursor_moves++;
    else
        tm_analysis_select(analysis, 0);
}

TM_ACTION(filter_by_selection, TmPanel)
{
    gboolean keep = g_str_equal(tm_action_text(parameter), "to");

    tm_analysis_enqueue(self->analysis, (TmCommand){run_selection_filter, add_selection_filter,
                                                    .numbers = {keep}, .owner = self});
}

TM_ACTION(undo_filter, TmPanel)
{
    self->filter_step--;
    tm_panel_apply_filters(self);
}

TM_ACTION(redo_filter, TmPanel)
{
    self->filter_step++;
    tm_panel_apply_filters(self);
}

TM_ACTION(clear_filter, TmPanel)
{
    tm_panel_set_filter(self, NULL);
}

TM_ACTION(choose_heap, TmPanel)
{
    const char *heap = tm_action_text(parameter);

    g_free(self->heap);
    self->heap = *heap ? g_strdup(heap) : NULL;
    tm_panel_apply_filters(self);
    tm_analysis_open(self->analysis, NULL, NULL);
}

TM_ACTION(choose_chart, TmPanel)
{
    if (self->layout == TM_LAYOUT_TABLE)
        self->layout = TM_LAYOUT_BOTH;
    tm_panel_use_chart(self, choice_of(charts, parameter));
}

TM_ACTION(choose_layout, TmPanel)
{
    self->layout = choice_of(layouts, parameter);
    tm_panel_use_chart(self, self->analysis->picture.chart);
    tm_panel_focus(self);
}

static void change_stack_mode(TmCommand *command, TmAnalysis *analysis, const TmQuery *query)
{
    TmPanel *self = command->owner;
    const TmOutline *outline = analysis->results.outline;
    guint32 cursor = tm_analysis_cursor_index(analysis);
    g_autoptr(GString) frame = g_string_new(NULL);
    TmView view = query->view;

    view.stack_mode = (TmStackMode)command->numbers[0];
    view.focus_frame = NULL;
    if (view.stack_mode == TM_STACKS_CALLERS || view.stack_mode == TM_STACKS_CALLEES) {
        TmLine line = cursor == TM_NONE ? (TmLine){} : tm_outline_line(outline, cursor);
        if (line.key != TM_COLUMN_STACK || line.group.is_self) {
            tm_toast(self, "Select a frame of a stack first");
            return;
        }
        tm_outline_append_name(outline, cursor, frame);
        view.focus_frame = frame->str;
    }
    /* The stacks start anew under the group that the cursor was in. */
    while (cursor != TM_NONE && (tm_outline_line(outline, cursor).key == TM_COLUMN_STACK ||
                                 tm_outline_line(outline, cursor).kind != TM_LINE_GROUP))
        cursor = tm_outline_parent(outline, cursor);
    tm_analysis_select(analysis, cursor == TM_NONE ? 0 : tm_outline_line(outline, cursor).id);
    tm_analysis_set_view(analysis, &view);
    if (view.focus_frame)
        tm_analysis_descend(analysis, 2);
    tm_panel_refresh(self);
}

TM_ACTION(choose_stack_mode, TmPanel)
{
    tm_analysis_enqueue(self->analysis, (TmCommand){.done = change_stack_mode,
                                                    .numbers = {choice_of(stack_modes, parameter)},
                                                    .owner = self});
}

TM_ACTION(choose_preset, TmPanel)
{
    g_autoptr(GPtrArray) presets = tm_presets_list(self->analysis->trace, view_of(self)->table);

    for (guint i = 0; i < presets->len; i++) {
        const TmPreset *preset = presets->pdata[i];
        if (g_str_equal(preset->name, tm_action_text(parameter))) {
            tm_panel_use_preset(self, preset);
            tm_analysis_open(self->analysis, preset->expand, preset->select);
        }
    }
}

static void save_preset_as(gpointer data, const char *name)
{
    TmPanel *self = data;

    g_free(self->preset_name);
    self->preset_name = g_strdup(name);
    tm_presets_save(self, tm_panel_to_preset(self));
    tm_panel_refresh(self);
}

TM_ACTION(save_preset, TmPanel)
{
    gboolean is_own = tm_presets_is_saved(view_of(self)->table, self->preset_name);

    tm_ask_for_name(self, "Save Preset", "_Save", is_own ? self->preset_name : "", save_preset_as);
}

TM_ACTION(delete_preset, TmPanel)
{
    tm_presets_delete(self, tm_panel_to_preset(self));
}

/* "enable", "disable" and "toggle" act on the selection; "only", "all" and "none" on the legend. */
TM_ACTION(choose_series, TmPanel)
{
    const char *how = tm_action_text(parameter);
    TmQuery *query = &self->analysis->query;
    g_auto(TmValues) selected = {};

    tm_id_set_list(&query->selected, &selected);
    if (g_str_equal(how, "all"))
        tm_id_set_clear(&query->disabled);
    if (g_str_equal(how, "none") || g_str_equal(how, "only"))
        tm_analysis_disable_all(self->analysis);
    for (gsize i = 0; !g_str_equal(how, "all") && !g_str_equal(how, "none") && i < selected.len;
         i++)
        tm_analysis_enable(self->analysis, selected.data[i],
                           g_str_equal(how, "toggle")
                               ? tm_id_set_has(&query->disabled, selected.data[i])
                               : !g_str_equal(how, "disable"));
    tm_analysis_series_changed(self->analysis);
}

TM_ACTION(descend, TmPanel)
{
    tm_analysis_descend(self->analysis, G_MAXUINT);
}

TM_ACTION(collapse_all, TmPanel)
{
    tm_id_set_clear(&self->analysis->query.expanded);
    tm_analysis_select(self->analysis, 0);
    tm_analysis_lines_changed(self->analysis);
}

TM_ACTION(remove_column, TmPanel)
{
    TmColumn column;

    if (tm_column_parse(tm_action_text(parameter), view_of(self)->table, &column, NULL))
        tm_analysis_remove_column(self->analysis, column);
}

/* For "key-NAME" and "column-NAME". A new key goes before the stack. */
static void toggle_column(GAction *action, GVariant *parameter, TmPanel *self)
{
    const char *name = g_action_get_name(action);
    const TmView *view = view_of(self);
    gboolean as_key = g_str_has_prefix(name, "key-");
    int stack = tm_columns_find(&view->keys, TM_COLUMN_STACK);
    TmColumn column;

    if (!tm_column_parse(strchr(name, '-') + 1, view->table, &column, NULL))
        return;
    if (tm_columns_find(as_key ? &view->keys : &view->columns, column) >= 0)
        tm_analysis_remove_column(self->analysis, column);
    else
        tm_analysis_place_column(self->analysis, column, as_key,
                                 as_key && stack >= 0 ? (guint)stack : TM_N_COLUMNS);
}

static void show_source(GSimpleAction *action, GVariant *state, gpointer data)
{
    TmPanel *self = data;

    g_simple_action_set_state(action, state);
    tm_panel_focus(self);
    gtk_paned_set_end_child(
        self->table_box, g_variant_get_boolean(state) ? tm_source_pane_new(self->analysis) : NULL);
}

static void show_resident_size(GSimpleAction *action, GVariant *state, gpointer data)
{
    g_simple_action_set_state(action, state);
    tm_graph_view_show_resident_size(TM_PANEL(data)->graph, g_variant_get_boolean(state));
}

TM_ACTION(move_focus, TmPanel)
{
    const char *where = tm_action_text(parameter);

    if (g_str_equal(where, "presets")) {
        gtk_menu_button_popup(self->presets);
    } else if (g_str_equal(where, "search")) {
        gtk_search_bar_set_search_mode(self->search_bar, TRUE);
        gtk_widget_grab_focus(GTK_WIDGET(self->search));
        gtk_editable_select_region(GTK_EDITABLE(self->search), 0, -1);
    } else if (g_str_equal(where, "legend") && gtk_widget_get_mapped(GTK_WIDGET(self->legend))) {
        tm_legend_focus(self->legend);
    } else if (!g_str_equal(where, "legend") && self->layout != TM_LAYOUT_GRAPH) {
        tm_table_view_focus(self->table, g_str_equal(where, "headers"));
    } else {
        tm_panel_focus(self);
    }
}

TM_ACTION(find, TmPanel)
{
    tm_panel_find(self, g_str_equal(tm_action_text(parameter), "previous"));
}

TM_ACTION(filter_by_search, TmPanel)
{
    tm_panel_filter_by_search(self);
}

TM_ACTION(copy, TmPanel)
{
    tm_panel_copy(self, g_str_equal(tm_action_text(parameter), "stack"));
}

TM_ACTION(save, TmPanel)
{
    const char *format = tm_action_text(parameter);
    g_autofree char *name =
        g_strconcat(tm_table_info(view_of(self)->table)->name, ".", format, NULL);

    if (g_str_equal(format, "csv"))
        tm_ask_for_file(self, "Export Table", name, tm_panel_save_table);
    else
        tm_ask_for_file(self, "Save Graph", name, tm_panel_save_picture);
}

TM_ACTION(load_stack_tags, TmPanel)
{
    tm_ask_for_file(self, "Load Stack Tags", NULL, tm_panel_load_stack_tags);
}

TM_ACTION(arrange, TmPanel)
{
    const char *how = tm_action_text(parameter);

    if (g_str_equal(how, "close"))
        tm_tab_close_panel(tab_of(self), self);
    else if (g_str_equal(how, "maximize"))
        tm_tab_toggle_maximized(tab_of(self), self);
    else
        tm_tab_move_panel(tab_of(self), self, g_str_equal(how, "up") ? -1 : 1);
}

static void refresh_column_actions(TmPanel *self, const char *prefix, const TmColumns *columns)
{
    for (TmColumn column = TM_COLUMN_NONE + 1; column < TM_N_COLUMNS; column++) {
        if (!tm_table_has_column(view_of(self)->table, column))
            continue;
        g_autofree char *name = g_strconcat(prefix, tm_column_info(column)->name, NULL);
        if (!g_action_group_has_action(G_ACTION_GROUP(self->actions), name)) {
            g_autoptr(GSimpleAction) action =
                g_simple_action_new_stateful(name, NULL, g_variant_new_boolean(FALSE));
            g_signal_connect(action, "activate", G_CALLBACK(toggle_column), self);
            g_action_map_add_action(G_ACTION_MAP(self->actions), G_ACTION(action));
        }
        tm_action_set_state(self->actions, name,
                            g_variant_new_boolean(tm_columns_find(columns, column) >= 0));
    }
}

void tm_panel_refresh_actions(TmPanel *self)
{
    const TmView *view = view_of(self);
    gboolean has_stacks = tm_columns_find(&view->keys, TM_COLUMN_STACK) >= 0;

    tm_action_set_state(self->actions, "chart",
                        g_variant_new_string(charts[self->analysis->picture.chart]));
    tm_action_set_state(self->actions, "layout", g_variant_new_string(layouts[self->layout]));
    tm_action_set_state(self->actions, "stacks",
                        g_variant_new_string(stack_modes[view->stack_mode]));
    tm_action_set_state(self->actions, "preset", g_variant_new_string(self->preset_name));
    tm_action_set_state(self->actions, "heap", g_variant_new_string(self->heap ? self->heap : ""));
    tm_action_enable(self->actions, "chart", !tm_table_info(view->table)->timeless);
    tm_action_enable(self->actions, "stacks", has_stacks);
    tm_action_enable(self->actions, "view-stacks",
                     has_stacks || view->stack_mode != TM_STACKS_TOP_DOWN);
    tm_action_enable(self->actions, "source", tm_table_has_column(view->table, TM_COLUMN_STACK));
    tm_action_enable(self->actions, "load-stack-tags",
                     tm_table_has_column(view->table, TM_COLUMN_STACK_TAG));
    tm_action_enable(self->actions, "undo-filter", self->filter_step > 0);
    tm_action_enable(self->actions, "redo-filter", self->filter_step + 1 < self->filters->len);
    tm_action_enable(self->actions, "clear-filter",
                     self->filters->pdata[self->filter_step] != NULL);
    tm_action_enable(self->actions, "save-graph", self->layout != TM_LAYOUT_TABLE);
    refresh_column_actions(self, "key-", &view->keys);
    refresh_column_actions(self, "column-", &view->columns);
}

void tm_panel_add_actions(TmPanel *self)
{
    static const GActionEntry entries[] = {
        {"filter", filter_by_selection, "s"},
        {"undo-filter", undo_filter},
        {"redo-filter", redo_filter},
        {"clear-filter", clear_filter},
        {"heap", choose_heap, "s", "''"},
        {"chart", choose_chart, "s", "''"},
        {"layout", choose_layout, "s", "''"},
        {"stacks", choose_stack_mode, "s", "''"},
        {"view-stacks", choose_stack_mode, "s"}, /* for items that are no radio buttons */
        {"preset", choose_preset, "s", "''"},
        {"save-preset", save_preset},
        {"delete-preset", delete_preset},
        {"draw", choose_series, "s"},
        {"descend", descend},
        {"collapse-all", collapse_all},
        {"remove-column", remove_column, "s"},
        {"source", NULL, NULL, "false", show_source},
        {"resident-size", NULL, NULL, "true", show_resident_size},
        {"focus", move_focus, "s"},
        {"find", find, "s"},
        {"filter-by-search", filter_by_search},
        {"copy", copy, "s"},
        {"save-table", save, "s"},
        {"save-graph", save, "s"},
        {"load-stack-tags", load_stack_tags},
        {"arrange", arrange, "s"},
    };

    self->actions = g_simple_action_group_new();
    g_action_map_add_action_entries(G_ACTION_MAP(self->actions), entries, G_N_ELEMENTS(entries),
                                    self);
    gtk_widget_insert_action_group(GTK_WIDGET(self), "panel", G_ACTION_GROUP(self->actions));
}
