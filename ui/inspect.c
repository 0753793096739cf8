#include "inspect.h"

#include <glib-unix.h>
#include <gtk/gtk.h>
#include <json-glib/json-glib.h>
#ifdef GDK_WINDOWING_X11
#include <gdk/x11/gdkx.h>
#endif

#include "export/line-text.h"
#include "panel/panel-private.h"
#include "tools/compare/table-private.h"
#include "views/table-private.h"
#include "window-private.h"

/* When a frame last showed the results for a new range. */
static gint64 painted_move, painted_at;
/* When one first showed all of a trace's graphs and tables. */
static gint64 usable_at;

static JsonObject *add_object(JsonArray *array)
{
    JsonObject *object = json_object_new();

    json_array_add_object_element(array, object);
    return object;
}

static JsonArray *add_array(JsonObject *object, const char *name)
{
    JsonArray *array = json_array_new();

    json_object_set_array_member(object, name, array);
    return array;
}

static gint64 id_of(GdkSurface *surface)
{
#ifdef GDK_WINDOWING_X11
    if (GDK_IS_X11_SURFACE(surface))
        return (gint64)gdk_x11_surface_get_xid(surface);
#endif
    return 0;
}

/* In pixels of the X window that holds the widget. */
static void add_box(JsonObject *object, gpointer widget, graphene_rect_t box)
{
    GtkNative *native = gtk_widget_get_native(widget);
    GdkSurface *surface = gtk_native_get_surface(native);
    int scale = gtk_widget_get_scale_factor(widget);
    JsonArray *numbers = add_array(object, "box");
    double x, y, dx, dy;

    gtk_widget_translate_coordinates(widget, GTK_WIDGET(native), box.origin.x, box.origin.y, &x,
                                     &y);
    gtk_native_get_surface_transform(native, &dx, &dy);
    json_array_add_double_element(numbers, (x + dx) * scale);
    json_array_add_double_element(numbers, (y + dy) * scale);
    json_array_add_double_element(numbers, box.size.width * scale);
    json_array_add_double_element(numbers, box.size.height * scale);
    json_object_set_int_member(object, "window", id_of(surface));
}

static graphene_rect_t all_of(gpointer widget)
{
    return GRAPHENE_RECT_INIT(0, 0, gtk_widget_get_width(widget), gtk_widget_get_height(widget));
}

static void add_text(JsonArray *texts, gpointer widget, const char *text, const char *kind,
                     graphene_rect_t box)
{
    JsonObject *object = add_object(texts);

    json_object_set_string_member(object, "text", text);
    json_object_set_string_member(object, "kind", kind);
    json_object_set_boolean_member(object, "sensitive", gtk_widget_is_sensitive(widget));
    add_box(object, widget, box);
}

static void add_comparison(JsonArray *texts, TmComparisonTable *table)
{
    guint32 first, end;

    for (TmFigure figure = 0; table->comparison && figure <= TM_N_FIGURES; figure++)
        add_text(texts, table, figure == TM_N_FIGURES ? "Names" : tm_figure_title(figure), "header",
                 tm_comparison_table_header(table, figure));
    TmRows rows = tm_comparison_table_rows(table);
    tm_rows_in_sight(rows, &first, &end);
    for (guint32 row = first; row < end; row++) {
        g_autofree char *text =
            g_strconcat("Row ", tm_comparison_table_node(table, row)->name, NULL);
        add_text(texts, table, text, "row",
                 GRAPHENE_RECT_INIT(0, tm_rows_y(rows, row), table->names_width, rows.row_height));
    }
}

static void add_texts(JsonArray *texts, GtkWidget *widget)
{
    if (!gtk_widget_get_mapped(widget) ||
        g_str_equal(G_OBJECT_TYPE_NAME(widget), "GtkTooltipWindow"))
        return;
    const char *tooltip = gtk_widget_get_tooltip_text(widget);
    if (GTK_IS_LABEL(widget) && gtk_widget_get_width(widget) > 0)
        add_text(texts, widget, gtk_label_get_text(GTK_LABEL(widget)), "label", all_of(widget));
    else if (GTK_IS_TEXT(widget))
        add_text(texts, widget, gtk_editable_get_text(GTK_EDITABLE(widget)), "entry",
                 all_of(widget));
    else if (TM_IS_COMPARISON_TABLE(widget))
        add_comparison(texts, TM_COMPARISON_TABLE(widget));
    else if (tooltip && gtk_widget_get_width(widget) > 0)
        add_text(texts, widget, tooltip, "tooltip", all_of(widget));
    for (GtkWidget *child = gtk_widget_get_first_child(widget); child;
         child = gtk_widget_get_next_sibling(child))
        add_texts(texts, child);
}

static void add_row(JsonArray *rows, TmTableView *table, guint32 index)
{
    const TmView *view = tm_table_view_view(table);
    JsonObject *row = add_object(rows), *cells = json_object_new();
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0; i < view->columns.len; i++) {
        tm_outline_append_cell(table->outline, index, view->columns.items[i], TM_STYLE_PEOPLE,
                               g_string_truncate(text, 0));
        json_object_set_string_member(cells, tm_column_title(view->columns.items[i], view->table),
                                      text->str);
    }
    json_object_set_object_member(row, "cells", cells);
    if (index == TM_NONE)
        return;
    TmLine line = tm_outline_line(table->outline, index);
    double x = tm_table_view_expander_x(table, index, tm_table_view_indent(table));
    tm_outline_append_label(table->outline, index, g_string_truncate(text, 0));
    json_object_set_string_member(row, "text", text->str);
    json_object_set_int_member(row, "depth", line.depth);
    json_object_set_int_member(row, "size",
                               tm_outline_value(table->outline, index, TM_COLUMN_SIZE));
    json_object_set_boolean_member(row, "selected",
                                   tm_id_set_has(&table->analysis->query.selected, line.id));
    add_box(row, table,
            GRAPHENE_RECT_INIT(x, tm_table_view_row_y(table, index), 5 * TM_EXPANDER_WIDTH,
                               table->row_height));
}

static void add_table(JsonObject *panel, TmTableView *table)
{
    JsonArray *headers = add_array(panel, "headers"), *rows = add_array(panel, "rows"),
              *totals = add_array(panel, "totals");
    guint32 first, end;

    if (!gtk_widget_get_mapped(GTK_WIDGET(table)) || !table->outline)
        return;
    for (guint i = !table->columns[0].column; i < table->n_columns; i++) {
        JsonObject *header = add_object(headers);
        json_object_set_string_member(
            header, "text",
            tm_column_title(table->columns[i].column, tm_table_view_view(table)->table));
        json_object_set_boolean_member(header, "key", i < table->n_keys);
        add_box(header, table,
                GRAPHENE_RECT_INIT(tm_table_view_column_x(table, i), 0, table->columns[i].width,
                                   table->header_height));
    }
    tm_table_view_rows_in_sight(table, &first, &end);
    for (guint32 index = first; index < end; index++)
        add_row(rows, table, index);
    add_row(totals, table, TM_NONE);
    json_object_set_int_member(panel, "n_rows", tm_table_view_length(table));
}

static void add_picture(JsonObject *object, TmPanel *panel)
{
    const TmResults *results = &panel->analysis->results;
    JsonArray *series = add_array(object, "series"), *boxes = add_array(object, "flame");
    JsonObject *plot = json_object_new();
    g_autofree char *readout = tm_graph_view_readout(panel->graph);

    for (gsize i = 0; results->graph && i < results->graph->series.len; i++)
        json_array_add_string_element(series, results->graph->series.data[i].name);
    for (guint32 i = 0; results->flame && gtk_widget_get_mapped(GTK_WIDGET(panel->flame)) &&
                        i < MIN(results->flame->boxes.len, 500);
         i++) {
        JsonObject *box = add_object(boxes);
        json_object_set_string_member(box, "text", results->flame->boxes.data[i].name);
        json_object_set_int_member(box, "value", results->flame->boxes.data[i].value);
        add_box(box, panel->flame, tm_flame_view_bounds(panel->flame, i));
    }
    if (gtk_widget_get_mapped(GTK_WIDGET(panel->graph)))
        add_box(plot, panel->graph, tm_chart_plot_area(GTK_WIDGET(panel->graph)));
    json_object_set_object_member(object, "plot", plot);
    json_object_set_string_member(object, "readout", readout ? readout : "");
    json_object_set_int_member(object, "peak", results->graph ? results->graph->peak : 0);
    for (guint i = 0; results->graph && i < results->graph->n_pixels; i++)
        if (results->graph->total[i].high == results->graph->peak)
            json_object_set_int_member(
                object, "peak_time",
                tm_pixel_time(results->graph->range, i, results->graph->n_pixels));
    json_object_set_int_member(object, "n_bars", results->bars ? results->bars->len : 0);
}

static gboolean is_busy(TmWindow *window)
{
    const GPtrArray *panels = window->tab ? tm_tab_get_panels(window->tab) : NULL;
    gboolean busy =
        window->load || (window->tab && tm_timeline_is_held(tm_tab_get_timeline(window->tab)));

    for (guint i = 0; panels && i < panels->len; i++)
        busy |= tm_analysis_is_busy(tm_panel_get_analysis(panels->pdata[i]));
    return busy;
}

static void add_range(JsonObject *object, const char *name, TmRange range)
{
    JsonArray *edges = add_array(object, name);

    json_array_add_int_element(edges, range.from);
    json_array_add_int_element(edges, range.to);
}

static void add_window(JsonObject *state, TmWindow *window)
{
    JsonArray *panels = add_array(state, "panels");

    json_object_set_string_member(state, "title", gtk_window_get_title(GTK_WINDOW(window)));
    json_object_set_boolean_member(state, "busy", is_busy(window));
    json_object_set_boolean_member(state, "takes_drop",
                                   gtk_widget_get_state_flags(GTK_WIDGET(window)) &
                                       GTK_STATE_FLAG_DROP_ACTIVE);
    add_box(state, window, all_of(window));
    if (!window->tab || !gtk_widget_get_mapped(GTK_WIDGET(window->tab)))
        return;
    const TmTimes *times = tm_timeline_get(tm_tab_get_timeline(window->tab));
    add_range(state, "range", times->range);
    add_range(state, "selection", times->selection);
    json_object_set_int_member(state, "paint_us",
                               painted_move == times->moved_at ? painted_at - painted_move : -1);
    for (guint i = 0; i < tm_tab_get_panels(window->tab)->len; i++) {
        TmPanel *panel = tm_tab_get_panels(window->tab)->pdata[i];
        if (!gtk_widget_get_mapped(GTK_WIDGET(panel)))
            continue;
        JsonObject *object = add_object(panels);
        json_object_set_string_member(object, "text", gtk_label_get_text(panel->title));
        add_box(object, panel, all_of(panel));
        add_table(object, panel->table);
        add_picture(object, panel);
    }
}

static TmWindow *current_window(void)
{
    for (GList *window = gtk_application_get_windows(GTK_APPLICATION(g_application_get_default()));
         window; window = window->next)
        if (TM_IS_WINDOW(window->data) && gtk_widget_get_mapped(window->data))
            return window->data;
    return NULL;
}

static void answer(void)
{
    g_autoptr(JsonObject) state = json_object_new();
    g_autoptr(JsonNode) root = json_node_init_object(json_node_alloc(), state);
    g_autoptr(GList) toplevels = gtk_window_list_toplevels();
    JsonArray *texts = add_array(state, "texts");

    int n_windows = 0;

    for (GList *toplevel = toplevels; toplevel; toplevel = toplevel->next) {
        add_texts(texts, toplevel->data);
        n_windows += gtk_widget_get_mapped(toplevel->data);
    }
    json_object_set_int_member(state, "n_windows", n_windows);
    json_object_set_int_member(state, "usable_at", usable_at);
    if (current_window())
        add_window(state, current_window());
    g_autofree char *line = json_to_string(root, FALSE);
    puts(line);
    fflush(stdout);
}

static gboolean asked_for_frame;

static gboolean after_paint(GSignalInvocationHint *hint, guint n_values, const GValue *values,
                            gpointer data)
{
    TmWindow *window = current_window();

    if (!window || g_value_get_object(values) != gtk_widget_get_frame_clock(GTK_WIDGET(window)))
        return TRUE;
    gint64 moved_at = window->tab ? tm_timeline_get(tm_tab_get_timeline(window->tab))->moved_at : 0;
    if (!usable_at && window->tab && !is_busy(window))
        usable_at = g_get_monotonic_time();
    if (moved_at != painted_move && !is_busy(window)) {
        gdk_display_sync(gdk_display_get_default());
        painted_move = moved_at;
        painted_at = g_get_monotonic_time();
    }
    if (asked_for_frame) {
        asked_for_frame = FALSE;
        answer();
    }
    return TRUE;
}

/* Input that was sent before the question is handled first, and the answer follows a frame. */
static gboolean answer_when_idle(gpointer data)
{
    TmWindow *window = current_window();

    asked_for_frame = window != NULL;
    if (window)
        gdk_frame_clock_request_phase(gtk_widget_get_frame_clock(GTK_WIDGET(window)),
                                      GDK_FRAME_CLOCK_PHASE_AFTER_PAINT);
    else
        answer();
    return G_SOURCE_REMOVE;
}

static gboolean asked(int fd, GIOCondition condition, gpointer data)
{
    char line[64];

    if (read(fd, line, sizeof line) <= 0)
        return G_SOURCE_REMOVE;
    gdk_display_sync(gdk_display_get_default());
    g_idle_add_full(G_PRIORITY_HIGH_IDLE, answer_when_idle, NULL, NULL);
    return G_SOURCE_CONTINUE;
}

void tm_inspect_start(void)
{
    g_type_class_ref(GDK_TYPE_FRAME_CLOCK);
    g_signal_add_emission_hook(g_signal_lookup("after-paint", GDK_TYPE_FRAME_CLOCK), 0, after_paint,
                               NULL, NULL);
    g_unix_fd_add(STDIN_FILENO, G_IO_IN | G_IO_HUP, asked, NULL);
}
