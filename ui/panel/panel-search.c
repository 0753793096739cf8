#include "panel/panel-private.h"

#include "formats/profiles/query.h"
#include "model/edits.h"

static void show_status(TmPanel *self, const char *text)
{
    gtk_label_set_text(self->search_status, text);
    if (*text)
        gtk_widget_add_css_class(GTK_WIDGET(self->search), "error");
    else
        gtk_widget_remove_css_class(GTK_WIDGET(self->search), "error");
}

/* Text that is no query is looked for in `column`. C++ names have colons too, so only a colon with
 * an operator after it, or brackets before it, makes a faulty query an error. */
static TmFilter *parse_search(TmPanel *self, TmColumn column)
{
    g_autofree char *text = g_strstrip(g_strdup(gtk_editable_get_text(GTK_EDITABLE(self->search))));
    g_autoptr(GError) error = NULL;
    TmFilter *filter = NULL;

    if (g_regex_match_simple("\\]\\s*:(?!:)|(?<!:):\\s*[=<>~*]", text, 0, 0))
        tm_query_text_parse(text, self->analysis->query.view.table, &filter, &error);
    else if (*text)
        filter = tm_filter_term(column, TM_CONTAINS, text, TM_CASE_IGNORED, &error);
    show_status(self, error ? error->message : "");
    return filter;
}

static void run_find(TmCommand *command, TmExplorer *explorer, TmQuery *query,
                     GCancellable *cancellable, GError **error)
{
    command->line = tm_explorer_find(explorer, query, command->filters[0], command->line,
                                     (gboolean)command->numbers[0], cancellable, error);
}

static void found(TmCommand *command, TmAnalysis *analysis, const TmQuery *query)
{
    show_status(command->owner, command->line ? "" : "No row in this range matches");
    tm_command_go_to_line(command, analysis, query);
}

void tm_panel_find(TmPanel *self, gboolean backward)
{
    TmFilter *match = parse_search(self, TM_COLUMN_LINE_NAME);

    if (match)
        tm_analysis_enqueue(self->analysis, (TmCommand){run_find, found, .numbers = {backward},
                                                        .filters = {match}, .owner = self});
    else
        gtk_widget_activate_action(GTK_WIDGET(self), "panel.focus", "s", "search");
}

void tm_panel_filter_by_search(TmPanel *self)
{
    gboolean has_stacks = tm_table_has_column(self->analysis->query.view.table, TM_COLUMN_STACK);
    TmFilter *match = parse_search(self, has_stacks ? TM_COLUMN_STACK : TM_COLUMN_PATH);

    if (!match)
        return;
    g_autoptr(TmFilter) filter =
        tm_filter_and(tm_filter_ref(self->filters->pdata[self->filter_step]), match);
    tm_panel_set_filter(self, filter);
}

static void find_next(TmPanel *self)
{
    tm_panel_find(self, FALSE);
}

static void text_changed(TmPanel *self)
{
    show_status(self, "");
}

static void search_toggled(TmPanel *self)
{
    if (!gtk_search_bar_get_search_mode(self->search_bar))
        tm_panel_focus(self);
}

void tm_panel_connect_search(TmPanel *self)
{
    gtk_search_bar_connect_entry(self->search_bar, GTK_EDITABLE(self->search));
    g_signal_connect_swapped(self->search, "activate", G_CALLBACK(find_next), self);
    g_signal_connect_swapped(self->search, "changed", G_CALLBACK(text_changed), self);
    g_signal_connect_swapped(self->search_bar, "notify::search-mode-enabled",
                             G_CALLBACK(search_toggled), self);
}
