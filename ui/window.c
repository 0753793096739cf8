#include "window-private.h"

#include "graph-explorer.h"
#include "menus.h"
#include "model/edits.h"
#include "model/release.h"
#include "tools/tools.h"
#include "widgets.h"

/* More panels than this leave none of them room, and the Graph Explorer has the rest. */
#define DEFAULT_PANELS 2

G_DEFINE_FINAL_TYPE(TmWindow, tm_window, ADW_TYPE_APPLICATION_WINDOW)

static guint trace_changed, timeline_changed;

TmTrace *tm_window_get_trace(TmWindow *self)
{
    return self->trace;
}

GArray *tm_window_get_module_symbols(TmWindow *self)
{
    return self->module_symbols;
}

TmTimeline *tm_window_get_timeline(TmWindow *self)
{
    return self->tab ? tm_tab_get_timeline(self->tab) : NULL;
}

GMenu *tm_window_get_tools_menu(TmWindow *self)
{
    return self->tools_menu;
}

void tm_window_add_to_slot(TmWindow *self, TmSlot slot, GtkWidget *widget)
{
    GtkBox *slots[] = {self->header_start, self->header_end, self->sidebar_box,
                       self->welcome_buttons};

    gtk_box_append(slots[slot], widget);
}

void tm_toast(gpointer widget, const char *format, ...)
{
    GtkRoot *root = gtk_widget_get_root(widget);
    va_list arguments;

    if (!TM_IS_WINDOW(root))
        return;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    TmWindow *self = TM_WINDOW(root);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *markup = g_markup_escape_text(valid, -1);
    /* The latest news should not wait in line. */
    if (self->toast)
        adw_toast_dismiss(self->toast);
    g_set_weak_pointer(&self->toast, adw_toast_new(markup));
    adw_toast_overlay_add_toast(self->toasts, self->toast);
}

static void announce_timeline(TmWindow *self)
{
    g_signal_emit(self, timeline_changed, 0);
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

/* Tabs cannot be dragged. They belong to this window's trace, and libadwaita 1.2's tab bar can
 * crash when a drag begins. */
static void stop_tab_drag(GtkWidget *tab_bar, double dx, double dy, GtkGesture *gesture)
{
    if (gtk_drag_check_threshold(tab_bar, 0, 0, (int)(2 * dx), (int)(2 * dy)))
        gtk_gesture_set_state(gesture, GTK_EVENT_SEQUENCE_CLAIMED);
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

void tm_window_show_place(TmWindow *self, const TmPlace *place)
{
    TmTableKind table = place->preset ? place->preset->view.table : place->table;
    TmPanel *panel;

    if (!self->trace || !self->trace->tables[table])
        return;
    if (place->preset) {
        tm_window_add_tab(self, tm_tab_new(self->trace), place->preset->name);
        panel = tm_tab_add_panel(self->tab, place->preset);
    } else {
        panel = tm_tab_show_table(tm_window_present_tab(self), table);
    }
    tm_timeline_jump(tm_window_get_timeline(self),
                     tm_range_is_empty(place->range) ? tm_trace_range(self->trace) : place->range);
    if (place->filter || !place->preset)
        tm_panel_set_filter(panel, place->filter);
    if (place->stack)
        tm_analysis_reveal_stack(tm_panel_get_analysis(panel), place->stack);
}

void tm_window_refresh(TmWindow *self)
{
    const char *path = self->load    ? tm_window_loading_path(self)
                       : self->trace ? self->trace->path
                                     : NULL;
    g_autofree char *name = path ? g_filename_display_basename(path) : g_strdup("Tidemark");
    g_autofree char *title = g_strconcat(name, path ? " – Tidemark" : NULL, NULL);
    g_autofree char *opening = g_strdup_printf("Opening %s", name);
    g_autoptr(GString) subtitle = g_string_new(NULL);

    if (self->trace && !self->load) {
        g_string_append_printf(subtitle, "%s · ", self->trace->format);
        tm_append_duration(subtitle, self->trace->duration);
    }
    gtk_window_set_title(GTK_WINDOW(self), title);
    adw_window_title_set_title(self->heading, name);
    adw_window_title_set_subtitle(self->heading, subtitle->str);
    gtk_label_set_text(self->loading_label, opening);
    gtk_stack_set_visible_child_name(self->pages, self->load    ? "loading"
                                                  : self->trace ? "trace"
                                                                : "welcome");
    tm_window_refresh_actions(self);
}

static void show_notices(TmWindow *self)
{
    const TmTrace *trace = self->trace;
    g_autoptr(GString) text = g_string_new(NULL);

    if (trace->notices.len > 1)
        g_string_append_printf(text, "%" G_GSIZE_FORMAT " notices: ", trace->notices.len);
    for (gsize i = 0; i < trace->notices.len; i++) {
        if (trace->notices.data[i].count > 1) {
            tm_append_count(text, (gint64)trace->notices.data[i].count);
            g_string_append(text, " × ");
        }
        g_string_append_printf(text, "%s ", tm_trace_text(trace, trace->notices.data[i].text));
    }
    gtk_label_set_text(self->notice, g_strchomp(text->str));
    gtk_widget_set_visible(self->notice_bar, trace->notices.len > 0);
}

static void hide_notices(TmWindow *self)
{
    gtk_widget_hide(self->notice_bar);
}

static void forget_trace(TmWindow *self)
{
    g_clear_pointer(&self->session, tm_session_free);
    g_clear_pointer(&self->module_symbols, g_array_unref);
    tm_release_later(g_steal_pointer(&self->trace), (GDestroyNotify)tm_trace_unref);
}

void tm_window_show_trace(TmWindow *self, TmTrace *trace, GArray *symbols, TmSession *session)
{
    tm_window_close_tabs(self);
    forget_trace(self);
    self->trace = tm_trace_ref(trace);
    self->module_symbols = symbols;
    self->session = session;
    tm_graph_explorer_fill(self->graph_explorer, trace);
    gtk_widget_set_visible(self->sidebar,
                           gtk_list_box_get_row_at_index(self->graph_explorer, 0) != NULL);
    show_notices(self);
    tm_window_refresh(self);

    g_autofree char *profile = g_steal_pointer(&self->pending_profile);
    if (profile)
        tm_window_apply_profile(self, profile);
    else if (session->profile)
        tm_window_add_tabs(self, session->profile, session->places, NULL);
    if (!self->tab)
        tm_window_add_default_tab(self);
    g_signal_emit(self, trace_changed, 0, FALSE);
}

void tm_window_rename_trace(TmWindow *self, TmTrace *trace)
{
    if (trace == self->trace)
        return;
    tm_trace_unref(self->trace);
    self->trace = tm_trace_ref(trace);
    for (int i = 0; i < adw_tab_view_get_n_pages(self->tabs); i++) {
        GtkWidget *child = adw_tab_page_get_child(adw_tab_view_get_nth_page(self->tabs, i));
        if (TM_IS_TAB(child))
            tm_tab_rename_trace(TM_TAB(child), trace);
    }
    g_signal_emit(self, trace_changed, 0, TRUE);
}

static gboolean file_dropped(TmWindow *self, const GValue *value)
{
    const char *path = g_file_peek_path(g_value_get_object(value));

    if (path)
        tm_window_open(self, path);
    return path != NULL;
}

static gboolean close_request(GtkWindow *window)
{
    TmWindow *self = TM_WINDOW(window);

    if (self->session)
        tm_session_save(self->session, self);
    return GTK_WINDOW_CLASS(tm_window_parent_class)->close_request(window);
}

TmWindow *tm_window_new(GtkApplication *application)
{
    TmWindow *self = g_object_new(TM_TYPE_WINDOW, "application", application, NULL);

    tm_tools_attach(self);
    return self;
}

static void dispose(GObject *object)
{
    TmWindow *self = TM_WINDOW(object);

    tm_window_cancel_load(self);
    if (self->tabs)
        g_signal_handlers_disconnect_by_data(g_steal_pointer(&self->tabs), self);
    if (self->tab)
        g_signal_handlers_disconnect_by_func(tm_tab_get_timeline(self->tab), announce_timeline,
                                             self);
    g_clear_object(&self->tab);
    g_clear_weak_pointer(&self->toast);
    G_OBJECT_CLASS(tm_window_parent_class)->dispose(object);
}

static void finalize(GObject *object)
{
    TmWindow *self = TM_WINDOW(object);

    forget_trace(self);
    g_free(self->pending_profile);
    g_strfreev(self->recent_uris);
    g_object_unref(self->tools_menu);
    G_OBJECT_CLASS(tm_window_parent_class)->finalize(object);
}

static void tm_window_class_init(TmWindowClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->dispose = dispose;
    G_OBJECT_CLASS(class)->finalize = finalize;
    GTK_WINDOW_CLASS(class)->close_request = close_request;
    trace_changed = g_signal_new("trace-changed", TM_TYPE_WINDOW, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 1, G_TYPE_BOOLEAN);
    timeline_changed = g_signal_new("timeline-changed", TM_TYPE_WINDOW, G_SIGNAL_RUN_LAST, 0, NULL,
                                    NULL, NULL, G_TYPE_NONE, 0);
    gtk_widget_class_set_template_from_resource(widget_class, TM_RESOURCES "/window.ui");
    TM_BIND(TmWindow, toasts);
    TM_BIND(TmWindow, heading);
    TM_BIND(TmWindow, open_button);
    TM_BIND(TmWindow, primary_button);
    TM_BIND(TmWindow, header_start);
    TM_BIND(TmWindow, header_end);
    TM_BIND(TmWindow, pages);
    TM_BIND(TmWindow, failure);
    TM_BIND(TmWindow, welcome_buttons);
    TM_BIND(TmWindow, recent);
    TM_BIND(TmWindow, loading_label);
    TM_BIND(TmWindow, progress);
    TM_BIND(TmWindow, notice_bar);
    TM_BIND(TmWindow, notice);
    TM_BIND(TmWindow, sidebar);
    TM_BIND(TmWindow, sidebar_box);
    TM_BIND(TmWindow, graph_explorer);
    TM_BIND(TmWindow, tab_bar);
    TM_BIND(TmWindow, tabs);
    TM_BIND_CALLBACK(page_selected);
    TM_BIND_CALLBACK(page_detached);
    TM_BIND_CALLBACK(hide_notices);
}

static void tm_window_init(TmWindow *self)
{
    g_autoptr(GMenu) menu = g_menu_new();

    gtk_widget_init_template(GTK_WIDGET(self));
    self->tools_menu = g_menu_new();
    g_menu_append_section(menu, NULL, tm_menu("tabs"));
    g_menu_append_section(menu, NULL, tm_menu("profiles"));
    g_menu_append_section(menu, NULL, G_MENU_MODEL(self->tools_menu));
    g_menu_append_section(menu, NULL, tm_menu("program"));
    gtk_menu_button_set_menu_model(self->primary_button, G_MENU_MODEL(menu));
    /* Only those that switch tabs; Home and End with Ctrl belong to the table. */
    adw_tab_view_set_shortcuts(
        self->tabs, ADW_TAB_VIEW_SHORTCUT_CONTROL_TAB | ADW_TAB_VIEW_SHORTCUT_CONTROL_SHIFT_TAB |
                        ADW_TAB_VIEW_SHORTCUT_CONTROL_PAGE_UP |
                        ADW_TAB_VIEW_SHORTCUT_CONTROL_PAGE_DOWN | ADW_TAB_VIEW_SHORTCUT_ALT_DIGITS);
    GtkEventController *drag = GTK_EVENT_CONTROLLER(gtk_gesture_drag_new());
    gtk_event_controller_set_propagation_phase(drag, GTK_PHASE_CAPTURE);
    tm_listen(self->tab_bar, drag, "drag-update", stop_tab_drag, NULL);
    tm_listen(self, gtk_drop_target_new(G_TYPE_FILE, GDK_ACTION_COPY), "drop", file_dropped, NULL);
    tm_window_add_actions(self);
    tm_window_follow_recent(self);
    tm_window_refresh(self);
}
