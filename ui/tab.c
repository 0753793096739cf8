#include "tab.h"

#include "actions.h"
#include "model/edits.h"
#include "presets.h"
#include "views/overview.h"
#include "views/splitter.h"
#include "widgets.h"
#include "window.h"

struct _TmTab {
    GtkBox parent;
    TmTrace *trace;
    TmTimeline *timeline;
    GSimpleActionGroup *actions;
    GPtrArray *panels;
    TmPanel *active;
    gboolean maximized; /* only the active panel shows */
    GtkWidget *splitter;
    TmOverview *overview;
    TmRange typed_range; /* what the entries were last given */

    /* From tab.ui. */
    GtkStack *pages;
    GtkScrolledWindow *panel_window;
    AdwBin *overview_bin;
    GtkEditable *from;
    GtkEditable *to;
    GtkWidget *zoom_to_selection;
};

G_DEFINE_FINAL_TYPE(TmTab, tm_tab, GTK_TYPE_BOX)

TmTimeline *tm_tab_get_timeline(TmTab *self)
{
    return self->timeline;
}

const GPtrArray *tm_tab_get_panels(TmTab *self)
{
    return self->panels;
}

TmPanel *tm_tab_get_active_panel(TmTab *self)
{
    return self->active;
}

static TmTableKind table_of(TmPanel *panel)
{
    return tm_panel_get_analysis(panel)->query.view.table;
}

static void activate_panel(TmTab *self, TmPanel *panel)
{
    self->active = panel;
    if (panel && !tm_table_info(table_of(panel))->timeless)
        tm_overview_set_table(self->overview, self->trace, table_of(panel));
}

static void panel_focused(TmTab *self, GtkEventController *focus)
{
    activate_panel(self, TM_PANEL(gtk_event_controller_get_widget(focus)));
}

static void arrange_panels(TmTab *self)
{
    for (guint i = 0; i < self->panels->len; i++) {
        GtkWidget *panel = self->panels->pdata[i];

        gtk_widget_insert_before(panel, self->splitter, NULL);
        gtk_widget_set_visible(panel, !self->maximized || TM_PANEL(panel) == self->active);
    }
    gtk_stack_set_visible_child_name(self->pages, self->panels->len ? "panels" : "empty");
    if (self->active && gtk_widget_get_mapped(GTK_WIDGET(self)))
        tm_panel_focus(self->active);
}

TmPanel *tm_tab_add_closed_panel(TmTab *self, const TmPreset *preset)
{
    TmPanel *panel = tm_panel_new(self->trace, self->timeline, preset);
    GtkEventController *focus = gtk_event_controller_focus_new();

    g_signal_connect_object(focus, "enter", G_CALLBACK(panel_focused), self, G_CONNECT_SWAPPED);
    gtk_widget_add_controller(GTK_WIDGET(panel), focus);
    g_ptr_array_add(self->panels, g_object_ref_sink(panel));
    if (!self->active || gtk_widget_get_mapped(GTK_WIDGET(self)))
        activate_panel(self, panel);
    self->maximized = FALSE;
    arrange_panels(self);
    return panel;
}

TmPanel *tm_tab_add_panel(TmTab *self, const TmPreset *preset)
{
    TmPanel *panel = tm_tab_add_closed_panel(self, preset);

    tm_analysis_open(tm_panel_get_analysis(panel), preset->expand, preset->select);
    return panel;
}

TmPanel *tm_tab_add_table(TmTab *self, TmTableKind table)
{
    g_autoptr(TmPreset) preset = tm_presets_default(self->trace, table);

    return tm_tab_add_panel(self, preset);
}

TmPanel *tm_tab_show_table(TmTab *self, TmTableKind table)
{
    for (guint i = 0; i < self->panels->len; i++) {
        TmPanel *panel = self->panels->pdata[i];

        if (table_of(panel) != table)
            continue;
        activate_panel(self, panel);
        if (self->maximized)
            arrange_panels(self);
        tm_panel_focus(panel);
        return panel;
    }
    return tm_tab_add_table(self, table);
}

static gboolean let_go(gpointer panel)
{
    return G_SOURCE_REMOVE;
}

void tm_tab_close_panel(TmTab *self, TmPanel *panel)
{
    /* Its own button or menu is still at work. */
    g_idle_add_full(G_PRIORITY_DEFAULT_IDLE, let_go, g_object_ref(panel), g_object_unref);
    gtk_widget_unparent(GTK_WIDGET(panel));
    tm_analysis_close(tm_panel_get_analysis(panel));
    g_ptr_array_remove(self->panels, panel);
    if (self->active == panel)
        activate_panel(self, self->panels->len ? self->panels->pdata[0] : NULL);
    self->maximized = FALSE;
    arrange_panels(self);
}

static void place_panel(TmTab *self, TmPanel *panel, guint position)
{
    guint index;

    if (!g_ptr_array_find(self->panels, panel, &index))
        return;
    g_ptr_array_steal_index(self->panels, index);
    g_ptr_array_insert(self->panels, (int)MIN(position, self->panels->len), panel);
    activate_panel(self, panel);
    self->maximized = FALSE;
    arrange_panels(self);
}

void tm_tab_move_panel(TmTab *self, TmPanel *panel, int places)
{
    guint index;

    if (g_ptr_array_find(self->panels, panel, &index))
        place_panel(self, panel, MAX((int)index + places, 0));
}

void tm_tab_toggle_maximized(TmTab *self, TmPanel *panel)
{
    self->maximized = !self->maximized;
    activate_panel(self, panel);
    arrange_panels(self);
}

/* A table from the Graph Explorer, or a panel of this tab. */
static gboolean dropped(TmTab *self, const GValue *value, double x, double y)
{
    TmPanel *panel = G_VALUE_HOLDS_OBJECT(value) ? g_value_get_object(value) : NULL;
    guint position = 0;

    for (guint i = 0; i < self->panels->len; i++) {
        graphene_rect_t bounds;
        if (self->panels->pdata[i] != panel && gtk_widget_get_mapped(self->panels->pdata[i]) &&
            gtk_widget_compute_bounds(self->panels->pdata[i], GTK_WIDGET(self), &bounds))
            position += y > bounds.origin.y + bounds.size.height / 2;
    }
    if (!panel && self->trace->tables[g_value_get_uint(value)])
        panel = tm_tab_add_table(self, g_value_get_uint(value));
    place_panel(self, panel, position);
    return panel != NULL;
}

void tm_tab_rename_trace(TmTab *self, TmTrace *trace)
{
    tm_trace_unref(self->trace);
    self->trace = tm_trace_ref(trace);
    for (guint i = 0; i < self->panels->len; i++)
        tm_analysis_rename(tm_panel_get_analysis(self->panels->pdata[i]), trace);
}

TmTab *tm_tab_duplicate(TmTab *self)
{
    TmTab *copy = tm_tab_new(self->trace);

    tm_timeline_jump(copy->timeline, tm_timeline_get(self->timeline)->range);
    for (guint i = 0; i < self->panels->len; i++) {
        g_autoptr(TmPreset) preset = tm_panel_to_preset(self->panels->pdata[i]);

        tm_panel_copy_place(tm_tab_add_closed_panel(copy, preset), self->panels->pdata[i]);
    }
    return copy;
}

static void show_time(GtkEditable *entry, TmTime time)
{
    g_autoptr(GString) text = g_string_new(NULL);

    tm_append_time(text, time);
    gtk_editable_set_text(entry, text->str);
    gtk_widget_remove_css_class(GTK_WIDGET(entry), "error");
}

static void show_range(TmTab *self)
{
    const TmTimes *times = tm_timeline_get(self->timeline);
    TmTime to = times->range.to;

    /* Any time past the end means the end, so that one needs few digits. */
    if (to == times->whole.to)
        to += (TM_MILLISECOND - to % TM_MILLISECOND) % TM_MILLISECOND;
    self->typed_range = times->range;
    show_time(self->from, times->range.from);
    show_time(self->to, to);
}

static void follow_timeline(TmTab *self)
{
    const TmTimes *times = tm_timeline_get(self->timeline);
    gboolean has_selection = !tm_range_is_empty(times->selection);

    if (!tm_range_equal(self->typed_range, times->range))
        show_range(self);
    if (has_selection)
        gtk_widget_add_css_class(self->zoom_to_selection, "suggested-action");
    else
        gtk_widget_remove_css_class(self->zoom_to_selection, "suggested-action");
    tm_action_enable(self->actions, "back", tm_timeline_can_step(self->timeline, -1));
    tm_action_enable(self->actions, "forward", tm_timeline_can_step(self->timeline, 1));
    tm_action_enable(self->actions, "zoom-to-selection", has_selection);
    tm_action_enable(self->actions, "highlight", has_selection);
    tm_action_enable(self->actions, "clear-highlight", !tm_range_is_empty(times->highlight));
}

/* The history must be right for a key that comes before the next frame. */
static void range_changed(TmTab *self)
{
    tm_action_enable(self->actions, "back", TRUE);
    tm_action_enable(self->actions, "forward", TRUE);
}

static gboolean read_time(TmTab *self, GtkEditable *entry, TmTime *time)
{
    g_autoptr(GError) error = NULL;

    if (tm_parse_time(gtk_editable_get_text(entry), TM_SECOND, time, &error))
        return TRUE;
    gtk_widget_add_css_class(GTK_WIDGET(entry), "error");
    tm_toast(self, "%s", error->message);
    return FALSE;
}

static void range_typed(TmTab *self)
{
    TmRange range;

    if (!read_time(self, self->from, &range.from) || !read_time(self, self->to, &range.to))
        return;
    if (tm_range_is_empty(range) || range.from >= tm_timeline_get(self->timeline)->whole.to) {
        tm_toast(self, "A range must start within the trace, and end after its start");
        return;
    }
    tm_timeline_jump(self->timeline, range);
    show_range(self);
    if (self->active)
        tm_panel_focus(self->active);
}

TM_ACTION(zoom, TmTab)
{
    const TmTimes *times = tm_timeline_get(self->timeline);
    TmRange selection = times->selection;
    double anchor =
        tm_range_is_empty(selection)
            ? 0.5
            : tm_range_fraction(times->range, selection.from + tm_range_width(selection) / 2);

    if (g_str_equal(tm_action_text(parameter), "all"))
        tm_timeline_jump(self->timeline, times->whole);
    else
        tm_timeline_zoom(self->timeline, g_str_equal(tm_action_text(parameter), "in") ? 0.5 : 2,
                         CLAMP(anchor, 0, 1));
}

TM_ACTION(zoom_to_selection, TmTab)
{
    TmRange selection = tm_timeline_get(self->timeline)->selection;

    if (tm_range_is_empty(selection))
        return;
    tm_timeline_jump(self->timeline, selection);
    tm_timeline_select(self->timeline, (TmRange){});
}

TM_ACTION(go_back, TmTab)
{
    tm_timeline_step(self->timeline, -1);
}

TM_ACTION(go_forward, TmTab)
{
    tm_timeline_step(self->timeline, 1);
}

TM_ACTION(highlight, TmTab)
{
    tm_timeline_highlight(self->timeline, tm_timeline_get(self->timeline)->selection);
    tm_timeline_select(self->timeline, (TmRange){});
}

TM_ACTION(clear_highlight, TmTab)
{
    tm_timeline_highlight(self->timeline, (TmRange){});
}

TM_ACTION(type_range, TmTab)
{
    gtk_widget_grab_focus(GTK_WIDGET(self->from));
}

TM_ACTION(next_panel, TmTab)
{
    guint index;

    if (!g_ptr_array_find(self->panels, self->active, &index))
        return;
    activate_panel(self, self->panels->pdata[(index + 1) % self->panels->len]);
    if (self->maximized)
        arrange_panels(self);
    tm_panel_focus(self->active);
}

TmTab *tm_tab_new(TmTrace *trace)
{
    TmTab *self = g_object_new(TM_TYPE_TAB, NULL);

    self->trace = tm_trace_ref(trace);
    self->timeline = tm_timeline_new(tm_trace_range(trace));
    tm_overview_set_timeline(self->overview, self->timeline);
    g_signal_connect_swapped(self->timeline, "changed", G_CALLBACK(follow_timeline), self);
    g_signal_connect_swapped(self->timeline, "range-changed", G_CALLBACK(range_changed), self);
    follow_timeline(self);
    return self;
}

static void dispose(GObject *object)
{
    TmTab *self = TM_TAB(object);

    g_signal_handlers_disconnect_by_data(self->timeline, self);
    self->active = NULL;
    for (guint i = 0; i < self->panels->len; i++)
        tm_analysis_close(tm_panel_get_analysis(self->panels->pdata[i]));
    g_ptr_array_set_size(self->panels, 0);
    G_OBJECT_CLASS(tm_tab_parent_class)->dispose(object);
}

static void finalize(GObject *object)
{
    TmTab *self = TM_TAB(object);

    g_ptr_array_unref(self->panels);
    g_object_unref(self->actions);
    g_object_unref(self->timeline);
    tm_trace_unref(self->trace);
    G_OBJECT_CLASS(tm_tab_parent_class)->finalize(object);
}

static void tm_tab_class_init(TmTabClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->dispose = dispose;
    G_OBJECT_CLASS(class)->finalize = finalize;
    gtk_widget_class_set_template_from_resource(widget_class, TM_RESOURCES "/tab.ui");
    TM_BIND(TmTab, pages);
    TM_BIND(TmTab, panel_window);
    TM_BIND(TmTab, overview_bin);
    TM_BIND(TmTab, from);
    TM_BIND(TmTab, to);
    TM_BIND(TmTab, zoom_to_selection);
    TM_BIND_CALLBACK(range_typed);
}

static void tm_tab_init(TmTab *self)
{
    static const GActionEntry entries[] = {
        {"zoom", zoom, "s"},        {"zoom-to-selection", zoom_to_selection},
        {"back", go_back},          {"forward", go_forward},
        {"highlight", highlight},   {"clear-highlight", clear_highlight},
        {"type-range", type_range}, {"next-panel", next_panel},
    };
    GtkDropTarget *drop = gtk_drop_target_new(G_TYPE_INVALID, GDK_ACTION_COPY | GDK_ACTION_MOVE);

    gtk_widget_init_template(GTK_WIDGET(self));
    self->panels = g_ptr_array_new_with_free_func(g_object_unref);
    self->actions = g_simple_action_group_new();
    g_action_map_add_action_entries(G_ACTION_MAP(self->actions), entries, G_N_ELEMENTS(entries),
                                    self);
    gtk_widget_insert_action_group(GTK_WIDGET(self), "tab", G_ACTION_GROUP(self->actions));

    self->splitter = tm_splitter_new();
    gtk_scrolled_window_set_child(self->panel_window, self->splitter);
    self->overview = TM_OVERVIEW(tm_overview_new(NULL));
    tm_overview_make_draggable(self->overview);
    tm_set_accessible_label(self->overview, "Overview of the Trace");
    gtk_widget_set_tooltip_text(GTK_WIDGET(self->overview), "Overview of the Trace");
    adw_bin_set_child(self->overview_bin, GTK_WIDGET(self->overview));
    gtk_drop_target_set_gtypes(drop, (GType[]){G_TYPE_UINT, TM_TYPE_PANEL}, 2);
    tm_listen(self, drop, "drop", dropped, NULL);
}
