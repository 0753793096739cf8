#include "window-private.h"

#include "graph-explorer.h"
#include "menus.h"
#include "model/release.h"
#include "tools/tools.h"
#include "widgets.h"

G_DEFINE_FINAL_TYPE(TmWindow, tm_window, ADW_TYPE_APPLICATION_WINDOW)

static guint trace_changed;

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
    tm_window_add_first_tabs(self);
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

static gboolean rescue_focus(gpointer window)
{
    TmWindow *self = window;
    GtkWidget *focus = gtk_window_get_focus(window);
    TmPanel *panel = self->tab ? tm_tab_get_active_panel(self->tab) : NULL;

    if (!focus || gtk_widget_is_visible(focus))
        return G_SOURCE_REMOVE;
    gtk_window_set_focus(window, NULL);
    if (panel && gtk_widget_get_mapped(GTK_WIDGET(panel)))
        tm_panel_focus(panel);
    return G_SOURCE_REMOVE;
}

/* When a submenu closes, GTK 4.8 moves the focus into the hidden menu, and no key works. */
static void focus_moved(GtkWindow *window)
{
    GtkWidget *focus = gtk_window_get_focus(window);

    if (focus && gtk_widget_get_ancestor(focus, GTK_TYPE_POPOVER))
        g_idle_add_full(G_PRIORITY_HIGH, rescue_focus, g_object_ref(window), g_object_unref);
}

static gboolean close_request(GtkWindow *window)
{
    tm_window_save_session(TM_WINDOW(window));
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
    tm_window_leave_tabs(self);
    tm_window_forget_toasts(self);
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
    g_signal_new("timeline-changed", TM_TYPE_WINDOW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                 G_TYPE_NONE, 0);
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
    g_signal_connect(self, "notify::focus-widget", G_CALLBACK(focus_moved), NULL);
    tm_window_follow_tabs(self);
    tm_listen(self, gtk_drop_target_new(G_TYPE_FILE, GDK_ACTION_COPY), "drop", file_dropped, NULL);
    tm_window_add_actions(self);
    tm_window_follow_recent(self);
    tm_window_refresh(self);
}
