/* Which tabs there are, and which is the current one. */
#include "window-private.h"

#include "graph-explorer.h"
#include "tab-bar.h"

/* More panels than this leave none of them room, and the Graph Explorer has the rest. */
#define DEFAULT_PANELS 2

static void announce_timeline(TmWindow *self)
{
    g_signal_emit_by_name(self, "timeline-changed");
}

static void use_tab(TmWindow *self, TmTab *tab)
{
    if (self->tab)
        g_signal_handlers_disconnect_by_func(tm_tab_get_timeline(self->tab), announce_timeline,
                                             self);
    g_set_object(&self->tab, tab);
    if (tab)
        g_signal_connect_swapped(tm_tab_get_timeline(tab), "changed", G_CALLBACK(announce_timeline),
                                 self);
    tm_graph_explorer_follow(self->graph_explorer, tm_window_get_timeline(self));
    announce_timeline(self);
}

static void page_selected(TmWindow *self)
{
    AdwTabPage *page = adw_tab_view_get_selected_page(self->tabs);
    GtkWidget *child = page ? adw_tab_page_get_child(page) : NULL;

    if (!TM_IS_TAB(child))
        return;
    use_tab(self, TM_TAB(child));
    if (tm_tab_get_active_panel(self->tab))
        tm_panel_focus(tm_tab_get_active_panel(self->tab));
}

static void page_detached(TmWindow *self, AdwTabPage *page)
{
    if (adw_tab_page_get_child(page) == GTK_WIDGET(self->tab))
        use_tab(self, NULL);
}

AdwTabPage *tm_window_add_page(TmWindow *self, GtkWidget *page, const char *title)
{
    AdwTabPage *added = adw_tab_view_append(self->tabs, page);

    adw_tab_page_set_title(added, title);
    adw_tab_view_set_selected_page(self->tabs, added);
    return added;
}

AdwTabPage *tm_window_add_tab(TmWindow *self, TmTab *tab, const char *title)
{
    g_autofree char *numbered = g_strdup_printf("Analysis %u", ++self->n_tabs_made);

    return tm_window_add_page(self, GTK_WIDGET(tab), title && *title ? title : numbered);
}

void tm_window_add_default_tab(TmWindow *self)
{
    g_autoptr(TmTab) tab = g_object_ref_sink(tm_tab_new(self->trace));

    for (TmTableKind table = 0; table < TM_N_TABLES; table++)
        if (self->trace->tables[table] && tm_tab_get_panels(tab)->len < DEFAULT_PANELS)
            tm_tab_add_table(tab, table);
    if (tm_tab_get_panels(tab)->len)
        tm_window_add_tab(self, tab, NULL);
    else
        gtk_widget_activate_action(GTK_WIDGET(self), "win.trace-page", NULL);
}

void tm_window_close_tabs(TmWindow *self)
{
    gtk_root_set_focus(GTK_ROOT(self), NULL);
    for (int i = adw_tab_view_get_n_pages(self->tabs); i-- > 0;)
        adw_tab_view_close_page(self->tabs, adw_tab_view_get_nth_page(self->tabs, i));
    self->n_tabs_made = 0;
}

TmTab *tm_window_present_tab(TmWindow *self)
{
    if (self->tab)
        adw_tab_view_set_selected_page(self->tabs,
                                       adw_tab_view_get_page(self->tabs, GTK_WIDGET(self->tab)));
    else
        tm_window_add_tab(self, tm_tab_new(self->trace), NULL);
    return self->tab;
}

static AdwTabPage *find_page(TmWindow *self, const char *title)
{
    for (int i = 0; i < adw_tab_view_get_n_pages(self->tabs); i++) {
        AdwTabPage *page = adw_tab_view_get_nth_page(self->tabs, i);
        if (g_str_equal(adw_tab_page_get_title(page), title))
            return page;
    }
    return NULL;
}

TmAnalysis *tm_window_show_view(TmWindow *self, const char *title, const TmView *view,
                                TmRange range)
{
    g_autoptr(TmPreset) preset = tm_preset_new(title, view);
    AdwTabPage *earlier = find_page(self, title);
    TmTab *tab = tm_tab_new(self->trace);

    preset->chart = TM_CHART_STACKED;
    tm_window_add_tab(self, tab, title);
    TmPanel *panel = tm_tab_add_panel(tab, preset);
    if (!tm_range_is_empty(range))
        tm_timeline_jump(tm_tab_get_timeline(tab), range);
    if (earlier)
        adw_tab_view_close_page(self->tabs, earlier);
    return tm_panel_get_analysis(panel);
}

GPtrArray *tm_window_list_panels(TmWindow *self)
{
    GPtrArray *panels = g_ptr_array_new();

    for (int i = 0; i < adw_tab_view_get_n_pages(self->tabs); i++) {
        GtkWidget *child = adw_tab_page_get_child(adw_tab_view_get_nth_page(self->tabs, i));
        if (TM_IS_TAB(child))
            g_ptr_array_extend(panels, (GPtrArray *)tm_tab_get_panels(TM_TAB(child)), NULL, NULL);
    }
    return panels;
}

void tm_window_follow_tabs(TmWindow *self)
{
    g_signal_connect_swapped(self->tabs, "notify::selected-page", G_CALLBACK(page_selected), self);
    g_signal_connect_swapped(self->tabs, "page-detached", G_CALLBACK(page_detached), self);
    /* Only those that switch tabs; Home and End with Ctrl belong to the table. */
    adw_tab_view_set_shortcuts(
        self->tabs, ADW_TAB_VIEW_SHORTCUT_CONTROL_TAB | ADW_TAB_VIEW_SHORTCUT_CONTROL_SHIFT_TAB |
                        ADW_TAB_VIEW_SHORTCUT_CONTROL_PAGE_UP |
                        ADW_TAB_VIEW_SHORTCUT_CONTROL_PAGE_DOWN | ADW_TAB_VIEW_SHORTCUT_ALT_DIGITS);
    tm_tab_bar_set_up(self->tab_bar, self->tabs);
}

void tm_window_leave_tabs(TmWindow *self)
{
    if (self->tabs)
        g_signal_handlers_disconnect_by_data(g_steal_pointer(&self->tabs), self);
    if (self->tab)
        g_signal_handlers_disconnect_by_func(tm_tab_get_timeline(self->tab), announce_timeline,
                                             self);
    g_clear_object(&self->tab);
}
