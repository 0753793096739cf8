#include "panel/panel-private.h"

#include "menus.h"
#include "model/edits.h"
#include "presets.h"
#include "views/splitter.h"
#include "widgets.h"

#define SPINNER_DELAY_MS 250
#define FLAME_PIXELS 1200
#define GRAPH_SHARE 0.33
#define FLAME_SHARE 0.7
#define MAX_LISTED_HEAPS 200

G_DEFINE_FINAL_TYPE(TmPanel, tm_panel, GTK_TYPE_BOX)

static const TmView *view_of(TmPanel *self)
{
    return &self->analysis->query.view;
}

TmAnalysis *tm_panel_get_analysis(TmPanel *self)
{
    return self->analysis;
}

TmPreset *tm_panel_to_preset(TmPanel *self)
{
    TmPreset *preset = tm_preset_new(self->preset_name, view_of(self));

    preset->chart = self->analysis->picture.chart;
    preset->layout = self->layout;
    return preset;
}

static void show_chip(GtkWidget *chip, GtkLabel *label, const char *text)
{
    gtk_widget_set_visible(chip, text != NULL);
    gtk_label_set_text(label, text ? text : "");
    gtk_widget_set_tooltip_text(GTK_WIDGET(label), text);
}

void tm_panel_refresh(TmPanel *self)
{
    const TmView *view = view_of(self);
    TmFilter *filter = self->filters->pdata[self->filter_step];
    g_autofree char *filter_text = filter ? tm_filter_describe(filter, view->table) : NULL;
    g_autofree char *stacks_text =
        view->stack_mode == TM_STACKS_TOP_DOWN ? NULL
        : view->stack_mode == TM_STACKS_INVERTED
            ? g_strdup("Inverted stacks")
            : g_strconcat(view->stack_mode == TM_STACKS_CALLERS ? "Callers of " : "Callees of ",
                          view->focus_frame, NULL);
    gboolean is_flame = self->analysis->picture.chart == TM_CHART_FLAME;

    show_chip(self->filter_chip, self->filter_label, filter_text);
    show_chip(self->stacks_chip, self->stacks_label, stacks_text);
    gtk_label_set_text(self->preset_label, self->preset_name);
    gtk_label_set_text(self->heap_label, self->heap ? self->heap : "All Heaps");
    gtk_stack_set_visible_child(self->pictures, is_flame ? GTK_WIDGET(self->flame_window)
                                                         : GTK_WIDGET(self->graph_box));
    gtk_widget_set_visible(GTK_WIDGET(self->pictures), self->layout != TM_LAYOUT_TABLE);
    gtk_widget_set_visible(GTK_WIDGET(self->table_box), self->layout != TM_LAYOUT_GRAPH);
    tm_panel_refresh_actions(self);
}

void tm_panel_apply_filters(TmPanel *self)
{
    g_autoptr(TmFilter) filter = tm_filter_and(
        tm_filter_ref(self->filters->pdata[self->filter_step]),
        self->heap ? tm_filter_term(TM_COLUMN_HANDLE, TM_EQUAL, self->heap, TM_CASE_EXACT, NULL)
                   : NULL);
    TmView view = *view_of(self);

    view.filter = filter;
    tm_analysis_set_view(self->analysis, &view);
    tm_panel_refresh(self);
}

void tm_panel_set_filter(TmPanel *self, TmFilter *filter)
{
    if (filter == self->filters->pdata[self->filter_step])
        return;
    tm_filter_ref(filter);
    g_ptr_array_set_size(self->filters, (int)++self->filter_step);
    g_ptr_array_add(self->filters, filter);
    tm_panel_apply_filters(self);
}

void tm_panel_share_height(TmPanel *self, double picture_share)
{
    tm_splitter_set_weight(GTK_WIDGET(self->pictures), picture_share);
    tm_splitter_set_weight(GTK_WIDGET(self->table_box), 1 - picture_share);
}

void tm_panel_use_chart(TmPanel *self, TmChart chart)
{
    TmPicture picture = {tm_table_info(view_of(self)->table)->timeless ? TM_CHART_FLAME : chart};

    /* Flames of stacks are tall. */
    if (tm_table_has_column(view_of(self)->table, TM_COLUMN_STACK) &&
        (picture.chart == TM_CHART_FLAME) != (self->analysis->picture.chart == TM_CHART_FLAME))
        tm_panel_share_height(self, picture.chart == TM_CHART_FLAME ? FLAME_SHARE : GRAPH_SHARE);
    /* A graph says how wide it is when it is laid out. */
    if (picture.chart == TM_CHART_FLAME && self->layout != TM_LAYOUT_TABLE)
        picture.n_pixels = FLAME_PIXELS;
    tm_analysis_set_picture(self->analysis, picture);
    gtk_widget_queue_allocate(GTK_WIDGET(self->graph));
    tm_panel_refresh(self);
}

void tm_panel_use_preset(TmPanel *self, const TmPreset *preset)
{
    g_free(self->preset_name);
    self->preset_name = g_strdup(preset->name);
    self->layout = preset->layout;
    TmView view = preset->view;
    if (!view.stack_tags)
        view.stack_tags = view_of(self)->stack_tags;
    tm_analysis_set_view(self->analysis, &view);
    tm_panel_set_filter(self, preset->view.filter);
    tm_panel_apply_filters(self);
    tm_panel_use_chart(self, preset->chart);
}

void tm_panel_focus(TmPanel *self)
{
    if (self->layout != TM_LAYOUT_GRAPH)
        tm_table_view_focus(self->table, FALSE);
    else if (self->analysis->picture.chart == TM_CHART_FLAME)
        gtk_widget_grab_focus(GTK_WIDGET(self->flame));
    else
        gtk_widget_grab_focus(GTK_WIDGET(self->graph));
}

static void show_spinner(gpointer data)
{
    TmPanel *self = data;

    self->spinner_timer = 0;
    gtk_spinner_set_spinning(self->spinner, tm_analysis_is_busy(self->analysis));
}

static void follow_analysis(TmPanel *self)
{
    const TmResults *results = &self->analysis->results;

    tm_flame_view_set_flame(self->flame, results->flame, results->flame_measure);
    tm_flame_view_set_selected(self->flame, self->analysis->cursor);
    tm_panel_refresh_actions(self);
    g_clear_handle_id(&self->spinner_timer, g_source_remove);
    if (tm_analysis_is_busy(self->analysis))
        self->spinner_timer = g_timeout_add_once(SPINNER_DELAY_MS, show_spinner, self);
    else
        gtk_spinner_stop(self->spinner);
}

static void flame_box_selected(TmPanel *self, guint index)
{
    const TmFlameBox *boxes = tm_flame_view_get_flame(self->flame)->boxes.data;

    for (guint32 above = boxes[index].parent; above != TM_NONE; above = boxes[above].parent)
        tm_analysis_expand(self->analysis, boxes[above].id, TRUE);
    tm_analysis_select(self->analysis, boxes[index].id);
}

static void flame_box_activated(TmPanel *self, guint index)
{
    TmPicture picture = self->analysis->picture;
    TmLineId id = index == TM_NONE ? 0 : tm_flame_view_get_flame(self->flame)->boxes.data[index].id;

    picture.flame_focus = id == picture.flame_focus ? 0 : id;
    tm_analysis_set_picture(self->analysis, picture);
}

static void list_presets(GtkMenuButton *button, gpointer data)
{
    TmPanel *self = data;
    g_autoptr(GPtrArray) presets = tm_presets_list(self->analysis->trace, view_of(self)->table);
    g_autoptr(GMenu) menu = g_menu_new();
    g_autoptr(GMenu) own = g_menu_new();

    for (guint i = 0; i < presets->len; i++) {
        const TmPreset *preset = presets->pdata[i];
        tm_menu_add(menu, preset->name, "panel.preset", preset->name);
    }
    g_menu_append(own, "_Save Preset…", "panel.save-preset");
    if (tm_presets_is_saved(view_of(self)->table, self->preset_name))
        g_menu_append(own, "_Delete This Preset", "panel.delete-preset");
    g_menu_append_section(menu, NULL, G_MENU_MODEL(own));
    gtk_menu_button_set_menu_model(button, G_MENU_MODEL(menu));
}

static void list_heaps(TmPanel *self)
{
    const TmTrace *trace = self->analysis->trace;
    const TmTable *table = trace->tables[TM_TABLE_HEAP];
    g_autoptr(GMenu) menu = g_menu_new();
    g_auto(TmIntMap) listed = {};

    tm_menu_add(menu, "All Heaps", "panel.heap", "");
    for (gsize i = 0; i < table->origins.len && listed.count < MAX_LISTED_HEAPS; i++) {
        guint32 handle = table->origins.data[i].labels[TM_LABEL_HANDLE];
        if (tm_int_map_put(&listed, handle, 0) == TM_NONE)
            tm_menu_add(menu, tm_trace_text(trace, handle), "panel.heap",
                        tm_trace_text(trace, handle));
    }
    if (listed.count > 1) {
        gtk_menu_button_set_menu_model(self->heaps, G_MENU_MODEL(menu));
        gtk_widget_show(GTK_WIDGET(self->heaps));
    }
}

/* Menus are many widgets, which nobody should wait for when a trace opens. */
static void fill_menu(GtkMenuButton *button, gpointer data)
{
    gtk_menu_button_set_menu_model(button, tm_menu("panel"));
}

static GdkContentProvider *prepare_drag(TmPanel *self, double x, double y, GtkDragSource *source)
{
    g_autoptr(GdkPaintable) icon = gtk_widget_paintable_new(self->handle);

    gtk_drag_source_set_icon(source, icon, (int)x, (int)y);
    return gdk_content_provider_new_typed(TM_TYPE_PANEL, self);
}

static void add_views(TmPanel *self)
{
    self->graph = TM_GRAPH_VIEW(tm_graph_view_new(self->analysis));
    self->legend = TM_LEGEND(tm_legend_new(self->analysis));
    self->flame = TM_FLAME_VIEW(tm_flame_view_new());
    self->table = TM_TABLE_VIEW(tm_table_view_new(self->analysis));
    gtk_box_append(self->graph_box, GTK_WIDGET(self->graph));
    gtk_box_prepend(self->graph_box, GTK_WIDGET(self->legend));
    gtk_scrolled_window_set_child(self->flame_window, GTK_WIDGET(self->flame));
    gtk_scrolled_window_set_child(self->table_window, GTK_WIDGET(self->table));
    tm_flame_view_set_menu(self->flame, tm_menu("rows"));
    g_signal_connect_swapped(self->flame, "box-selected", G_CALLBACK(flame_box_selected), self);
    g_signal_connect_swapped(self->flame, "box-activated", G_CALLBACK(flame_box_activated), self);
}

TmPanel *tm_panel_new(TmTrace *trace, TmTimeline *timeline, const TmPreset *preset)
{
    TmPanel *self = g_object_new(TM_TYPE_PANEL, NULL);
    TmTableKind table = preset->view.table;
    const char *title = tm_table_info(table)->title;
    g_autofree char *graph_label = g_strconcat(title, " graph", NULL);

    self->analysis = tm_analysis_new(trace, timeline, &preset->view);
    g_ptr_array_add(self->filters, tm_filter_ref(preset->view.filter));
    add_views(self);
    gtk_label_set_text(self->title, title);
    tm_set_accessible_label(self, title);
    tm_set_accessible_label(self->graph, graph_label);

    if (table == TM_TABLE_HEAP)
        list_heaps(self);
    tm_panel_add_actions(self);
    tm_panel_connect_search(self);
    tm_panel_use_preset(self, preset);
    g_signal_connect_swapped(self->analysis, "updated", G_CALLBACK(follow_analysis), self);
    return self;
}

static void dispose(GObject *object)
{
    TmPanel *self = TM_PANEL(object);

    tm_analysis_close(self->analysis);
    g_clear_handle_id(&self->spinner_timer, g_source_remove);
    G_OBJECT_CLASS(tm_panel_parent_class)->dispose(object);
}

static void finalize(GObject *object)
{
    TmPanel *self = TM_PANEL(object);

    g_object_unref(self->analysis);
    g_object_unref(self->actions);
    g_ptr_array_unref(self->filters);
    g_free(self->preset_name);
    g_free(self->heap);
    G_OBJECT_CLASS(tm_panel_parent_class)->finalize(object);
}

static void tm_panel_class_init(TmPanelClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->dispose = dispose;
    G_OBJECT_CLASS(class)->finalize = finalize;
    g_type_ensure(TM_TYPE_SPLITTER);
    gtk_widget_class_set_css_name(widget_class, "panel");
    gtk_widget_class_set_template_from_resource(widget_class, TM_RESOURCES "/panel.ui");
    TM_BIND(TmPanel, handle);
    TM_BIND(TmPanel, title);
    TM_BIND(TmPanel, presets);
    TM_BIND(TmPanel, preset_label);
    TM_BIND(TmPanel, heaps);
    TM_BIND(TmPanel, heap_label);
    TM_BIND(TmPanel, filter_chip);
    TM_BIND(TmPanel, filter_label);
    TM_BIND(TmPanel, stacks_chip);
    TM_BIND(TmPanel, stacks_label);
    TM_BIND(TmPanel, spinner);
    TM_BIND(TmPanel, menu);
    TM_BIND(TmPanel, search_bar);
    TM_BIND(TmPanel, search);
    TM_BIND(TmPanel, search_status);
    TM_BIND(TmPanel, pictures);
    TM_BIND(TmPanel, graph_box);
    TM_BIND(TmPanel, flame_window);
    TM_BIND(TmPanel, table_box);
    TM_BIND(TmPanel, table_window);
}

static void tm_panel_init(TmPanel *self)
{
    GtkDragSource *drag = gtk_drag_source_new();

    gtk_widget_init_template(GTK_WIDGET(self));
    tm_panel_share_height(self, GRAPH_SHARE);
    self->filters = g_ptr_array_new_with_free_func((GDestroyNotify)tm_filter_unref);
    gtk_menu_button_set_create_popup_func(self->presets, list_presets, self, NULL);
    gtk_menu_button_set_create_popup_func(self->menu, fill_menu, NULL, NULL);
    gtk_drag_source_set_actions(drag, GDK_ACTION_MOVE);
    g_signal_connect_swapped(drag, "prepare", G_CALLBACK(prepare_drag), self);
    gtk_widget_add_controller(self->handle, GTK_EVENT_CONTROLLER(drag));
    gtk_widget_set_cursor_from_name(self->handle, "grab");
}
