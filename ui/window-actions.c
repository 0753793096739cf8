#include "window-private.h"

#include "actions.h"
#include "application.h"
#include "dialogs.h"
#include "trace-page.h"

typedef struct {
    const char *keys;
    const char *action; /* of the window, the current tab or its active panel */
    const char *target;
    gboolean yields; /* to a text field that wants the keys */
} Shortcut;

/* resources/gtk/help-overlay.ui lists these for the user. */
static const Shortcut shortcuts[] = {
    {"<Control>o", "win.open"},
    {"<Control><Shift>o", "win.open-in-new-window"},
    {"<Control>n", "win.new-tab"},
    {"<Control>k", "win.duplicate-tab"},
    {"F2", "win.rename-tab"},
    {"<Control><Shift>Page_Up", "win.move-tab", "left"},
    {"<Control><Shift>Page_Down", "win.move-tab", "right"},
    {"<Control>w", "win.close-tab"},
    {"<Control><Shift>w", "win.close-all-tabs"},
    {"BackSpace", "win.previous-tab", .yields = TRUE},
    {"<Control>g", "win.focus-explorer"},
    {"F9", "win.sidebar"},
    {"<Alt>Return", "win.trace-page"},
    {"F1", "win.show-help-overlay"},
    {"<Control>q", "app.quit"},
    {"<Control>greater|<Control><Shift>period", "win.zoom-in-new-tab"},
    {"<Control>period", "tab.zoom-to-selection"},
    {"<Control>plus|<Control>equal", "tab.zoom", "in"},
    {"<Control>KP_Add", "tab.zoom", "in"},
    {"<Control>underscore|<Control><Shift>minus", "tab.zoom", "all"},
    {"<Control>0|<Control><Shift>KP_Subtract", "tab.zoom", "all"},
    {"<Control>minus|<Control>KP_Subtract", "tab.zoom", "out"},
    {"<Alt>Left", "tab.back"},
    {"<Alt>Right", "tab.forward"},
    {"<Control>m", "tab.highlight"},
    {"<Control><Shift>m", "tab.clear-highlight"},
    {"<Control>j", "tab.type-range"},
    {"F6", "tab.next-panel"},
    {"<Control>f", "panel.focus", "search"},
    {"F3", "panel.find", "next"},
    {"<Shift>F3", "panel.find", "previous"},
    {"<Control>p", "panel.focus", "presets"},
    {"<Control>t", "panel.focus", "table"},
    {"<Control>l", "panel.focus", "legend"},
    {"<Control>h|<Control>e", "panel.focus", "headers"},
    {"<Control><Shift>t", "panel.layout", "table"},
    {"<Control><Shift>g", "panel.layout", "graph"},
    {"<Control><Shift>b", "panel.layout", "both"},
    {"F11", "panel.arrange", "maximize"},
    {"<Control>u", "panel.source"},
    {"<Control><Shift>f", "panel.filter", "to"},
    {"<Control><Shift>x", "panel.filter", "out"},
    {"<Control>z", "panel.undo-filter", .yields = TRUE},
    {"<Control><Shift>z", "panel.redo-filter", .yields = TRUE},
    {"<Control>c", "panel.copy", "rows", TRUE},
    {"<Control><Shift>c", "panel.copy", "stack"},
};

static gboolean run_shortcut(GtkWidget *widget, GVariant *arguments, gpointer data)
{
    const Shortcut *shortcut = data;
    TmTab *tab = TM_WINDOW(widget)->tab;
    gboolean is_for_panel = g_str_has_prefix(shortcut->action, "panel.");

    if (is_for_panel || g_str_has_prefix(shortcut->action, "tab.")) {
        if (!tab || !gtk_widget_get_mapped(GTK_WIDGET(tab)))
            return FALSE;
        widget = is_for_panel ? GTK_WIDGET(tm_tab_get_active_panel(tab)) : GTK_WIDGET(tab);
    }
    return widget && gtk_widget_activate_action(widget, shortcut->action,
                                                shortcut->target ? "s" : NULL, shortcut->target);
}

static void add_shortcuts(TmWindow *self, gboolean yielding)
{
    GtkEventController *controller = gtk_shortcut_controller_new();

    gtk_event_controller_set_propagation_phase(controller,
                                               yielding ? GTK_PHASE_BUBBLE : GTK_PHASE_CAPTURE);
    for (const Shortcut *shortcut = shortcuts; shortcut < shortcuts + G_N_ELEMENTS(shortcuts);
         shortcut++)
        if (shortcut->yields == yielding)
            gtk_shortcut_controller_add_shortcut(
                GTK_SHORTCUT_CONTROLLER(controller),
                gtk_shortcut_new(gtk_shortcut_trigger_parse_string(shortcut->keys),
                                 gtk_callback_action_new(run_shortcut, (gpointer)shortcut, NULL)));
    gtk_widget_add_controller(GTK_WIDGET(self), controller);
}

static void open_elsewhere(gpointer self, const char *path)
{
    TmWindow *window = tm_window_new(gtk_window_get_application(self));

    tm_window_open(window, path);
    gtk_window_present(GTK_WINDOW(window));
}

TM_ACTION(open_trace, TmWindow)
{
    tm_ask_for_file(self, "Open Trace", NULL, (TmAnswerFunc)tm_window_open);
}

TM_ACTION(open_in_new_window, TmWindow)
{
    tm_ask_for_file(self, "Open Trace in a New Window", NULL, open_elsewhere);
}

TM_ACTION(open_recent, TmWindow)
{
    g_autofree char *path = g_filename_from_uri(tm_action_text(parameter), NULL, NULL);

    if (path)
        tm_window_open(self, path);
}

TM_ACTION(cancel_load, TmWindow)
{
    tm_window_cancel_load(self);
    tm_window_refresh(self);
}

TM_ACTION(apply_profile, TmWindow)
{
    tm_ask_for_file(self, "Apply Profile", NULL, (TmAnswerFunc)tm_window_apply_profile);
}

TM_ACTION(save_profile, TmWindow)
{
    tm_ask_for_file(self, "Save Profile", "memory.wpaProfile",
                    (TmAnswerFunc)tm_window_save_profile);
}

TM_ACTION(new_tab, TmWindow)
{
    tm_window_add_tab(self, tm_tab_new(self->trace), NULL);
}

TM_ACTION(duplicate_tab, TmWindow)
{
    if (self->tab)
        tm_window_add_tab(self, tm_tab_duplicate(self->tab), NULL);
}

TM_ACTION(zoom_in_new_tab, TmWindow)
{
    TmRange selection =
        self->tab ? tm_timeline_get(tm_window_get_timeline(self))->selection : (TmRange){};

    if (tm_range_is_empty(selection))
        return;
    TmTab *tab = tm_tab_duplicate(self->tab);
    tm_timeline_jump(tm_tab_get_timeline(tab), selection);
    tm_window_add_tab(self, tab, NULL);
}

static void rename_tab_to(gpointer self, const char *name)
{
    AdwTabPage *page = adw_tab_view_get_selected_page(TM_WINDOW(self)->tabs);

    if (page)
        adw_tab_page_set_title(page, name);
}

TM_ACTION(rename_tab, TmWindow)
{
    AdwTabPage *page = adw_tab_view_get_selected_page(self->tabs);

    if (page)
        tm_ask_for_name(self, "Rename Tab", "_Rename", adw_tab_page_get_title(page), rename_tab_to);
}

TM_ACTION(move_tab, TmWindow)
{
    AdwTabPage *page = adw_tab_view_get_selected_page(self->tabs);

    if (page && g_str_equal(tm_action_text(parameter), "left"))
        adw_tab_view_reorder_backward(self->tabs, page);
    else if (page)
        adw_tab_view_reorder_forward(self->tabs, page);
}

TM_ACTION(close_tab, TmWindow)
{
    AdwTabPage *page = adw_tab_view_get_selected_page(self->tabs);

    if (page)
        adw_tab_view_close_page(self->tabs, page);
}

TM_ACTION(close_all_tabs, TmWindow)
{
    tm_window_close_tabs(self);
}

TM_ACTION(reset_tabs, TmWindow)
{
    tm_window_close_tabs(self);
    tm_window_add_default_tab(self);
}

TM_ACTION(previous_tab, TmWindow)
{
    adw_tab_view_select_previous_page(self->tabs);
}

TM_ACTION(show_table, TmWindow)
{
    TmTableKind table;

    if (tm_table_parse(tm_action_text(parameter), &table, NULL) && self->trace->tables[table])
        tm_tab_show_table(tm_window_present_tab(self), table);
}

TM_ACTION(focus_explorer, TmWindow)
{
    GtkListBoxRow *row = gtk_list_box_get_row_at_index(self->graph_explorer, 0);

    gtk_widget_show(self->sidebar);
    if (row)
        gtk_widget_grab_focus(GTK_WIDGET(row));
}

TM_ACTION(toggle_sidebar, TmWindow)
{
    gtk_widget_set_visible(self->sidebar, !gtk_widget_get_visible(self->sidebar));
}

TM_ACTION(show_trace_page, TmWindow)
{
    for (int i = 0; i < adw_tab_view_get_n_pages(self->tabs); i++) {
        AdwTabPage *page = adw_tab_view_get_nth_page(self->tabs, i);
        if (ADW_IS_PREFERENCES_PAGE(adw_tab_page_get_child(page))) {
            adw_tab_view_set_selected_page(self->tabs, page);
            return;
        }
    }
    tm_window_add_page(self, tm_trace_page_new(self->trace), "Trace Details");
}

TM_ACTION(about, TmWindow)
{
    adw_show_about_window(GTK_WINDOW(self), "application-name", "Tidemark", "application-icon",
                          TM_APPLICATION_ID, "version", TM_VERSION, "comments",
                          "Find out why a program’s memory grew, and what made a spike.",
                          "license-type", GTK_LICENSE_MIT_X11, NULL);
}

static const GActionEntry actions[] = {
    {"open", open_trace},
    {"open-in-new-window", open_in_new_window},
    {"open-recent", open_recent, "s"},
    {"cancel-load", cancel_load},
    {"about", about},
};

static const GActionEntry trace_actions[] = {
    {"apply-profile", apply_profile},
    {"save-profile", save_profile},
    {"new-tab", new_tab},
    {"duplicate-tab", duplicate_tab},
    {"zoom-in-new-tab", zoom_in_new_tab},
    {"rename-tab", rename_tab},
    {"move-tab", move_tab, "s"},
    {"close-tab", close_tab},
    {"close-all-tabs", close_all_tabs},
    {"reset-tabs", reset_tabs},
    {"previous-tab", previous_tab},
    {"show-table", show_table, "s"},
    {"focus-explorer", focus_explorer},
    {"sidebar", toggle_sidebar},
    {"trace-page", show_trace_page},
};

void tm_window_refresh_actions(TmWindow *self)
{
    for (gsize i = 0; i < G_N_ELEMENTS(trace_actions); i++)
        tm_action_enable(self, trace_actions[i].name, self->trace && !self->load);
}

void tm_window_add_actions(TmWindow *self)
{
    g_action_map_add_action_entries(G_ACTION_MAP(self), actions, G_N_ELEMENTS(actions), self);
    g_action_map_add_action_entries(G_ACTION_MAP(self), trace_actions, G_N_ELEMENTS(trace_actions),
                                    self);
    add_shortcuts(self, FALSE);
    add_shortcuts(self, TRUE);
}
