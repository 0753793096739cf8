#include "tools/sidebar/marks-list.h"

#include "findings/findings.h"
#include "model/edits.h"
#include "tools/compare/comparison-page.h"
#include "widgets.h"

/* A program may mark every frame that it draws. The comparison's drop-downs offer them all. */
#define MAX_LISTED 50

static const TmMark *mark_of(GtkWidget *widget)
{
    GObject *row = G_OBJECT(gtk_widget_get_ancestor(widget, GTK_TYPE_LIST_BOX_ROW));

    return g_object_get_data(row, "mark");
}

/* Over the range that ends at a moment, what was live then is what is freed outside. The graph so
 * shows how it built up. */
static void show_live(GtkListBox *list, GtkWidget *row)
{
    TmWindow *window = tm_window_of(list);
    const TmTrace *trace = tm_window_get_trace(window);
    const TmMark *mark = mark_of(row);
    g_autofree char *title = g_strdup_printf("Live at %s", tm_trace_text(trace, mark->name));
    g_auto(TmView) view = {};

    tm_view_init(&view, tm_main_lifetime_table(trace));
    tm_columns_remove(&view.keys, TM_COLUMN_IMPACTING_TYPE);
    tm_columns_remove(&view.columns, TM_COLUMN_IMPACTING_SIZE);
    view.filter =
        tm_filter_or(tm_filter_term(TM_COLUMN_TYPE, TM_EQUAL, "AIFO", TM_CASE_EXACT, NULL),
                     tm_filter_term(TM_COLUMN_TYPE, TM_EQUAL, "AOFO", TM_CASE_EXACT, NULL));
    tm_analysis_descend(tm_window_show_view(window, title, &view, (TmRange){0, MAX(mark->time, 1)}),
                        G_MAXUINT);
}

static void compare_with_previous(GtkWidget *button)
{
    TmWindow *window = tm_window_of(button);
    const TmMark *mark = mark_of(button);

    tm_compare_marks(window, g_object_get_data(G_OBJECT(button), "previous"), mark);
}

static GtkWidget *new_row(const TmTrace *trace, const TmMark *mark, const TmMark *previous)
{
    GtkGrid *grid = g_object_new(GTK_TYPE_GRID, "column-spacing", 8, NULL);
    GtkWidget *row = g_object_new(GTK_TYPE_LIST_BOX_ROW, "child", grid, "hexpand", FALSE, NULL);
    const char *name = tm_trace_text(trace, mark->name);
    g_autofree char *purpose = g_strdup_printf("Show What Was Live at “%s”", name);
    g_autofree char *comparing = previous ? g_strdup_printf("Compare “%s” with “%s”", name,
                                                            tm_trace_text(trace, previous->name))
                                          : g_strdup_printf("Compare “%s” with the Start", name);
    GtkWidget *button = tm_icon_button_new("compare-symbolic", comparing);
    g_autoptr(GString) when = g_string_new(mark->is_snapshot ? "Snapshot at " : "Mark at ");

    tm_append_duration(when, mark->time);
    gtk_grid_attach(grid, tm_line_label_new(name, "finding-title"), 0, 0, 1, 1);
    gtk_grid_attach(grid, tm_line_label_new(when->str, "caption dim-label"), 0, 1, 1, 1);
    gtk_grid_attach(grid, button, 1, 0, 1, 2);
    g_object_set_data(G_OBJECT(row), "mark", (gpointer)mark);
    g_object_set_data(G_OBJECT(button), "previous", (gpointer)previous);
    g_signal_connect(button, "clicked", G_CALLBACK(compare_with_previous), NULL);
    gtk_widget_set_tooltip_text(row, purpose);
    tm_set_accessible_label(row, purpose);
    return row;
}

/* Snapshots have the first claim to the room. Returns how many rows there are. */
static gsize list_marks(GtkListBox *list, const TmTrace *trace)
{
    const TmMark *previous = NULL;
    gsize n_snapshots = 0, n_rows = 0;

    for (gsize i = 0; i < trace->marks.len; i++)
        n_snapshots += trace->marks.data[i].is_snapshot != FALSE;
    gsize room_for_marks = MAX_LISTED - MIN(n_snapshots, MAX_LISTED);
    for (gsize i = 0; i < trace->marks.len && n_rows < MAX_LISTED; i++) {
        const TmMark *mark = &trace->marks.data[i];
        if (!mark->is_snapshot && !room_for_marks)
            continue;
        room_for_marks -= !mark->is_snapshot;
        gtk_list_box_append(list, new_row(trace, mark, previous));
        previous = mark;
        n_rows++;
    }
    return n_rows;
}

/* Rows point into the trace's marks, which other names leave where they are. */
static void trace_changed(GtkListBox *list, gboolean renamed, TmWindow *window)
{
    const TmTrace *trace = tm_window_get_trace(window);
    GtkWidget *rest = gtk_widget_get_next_sibling(GTK_WIDGET(list));

    if (renamed)
        return;
    tm_list_box_clear(list);
    gsize n_rows = tm_main_lifetime_table(trace) == TM_N_TABLES ? 0 : list_marks(list, trace);
    g_autofree char *text =
        g_strdup_printf("A comparison offers %" G_GSIZE_FORMAT " more.", trace->marks.len - n_rows);
    tm_label_show_text(GTK_LABEL(rest), n_rows < trace->marks.len ? text : NULL);
    gtk_widget_set_visible(gtk_widget_get_parent(rest), n_rows > 0);
}

GtkWidget *tm_marks_list_new(TmWindow *window)
{
    GtkBox *box = GTK_BOX(gtk_box_new(GTK_ORIENTATION_VERTICAL, 0));
    GtkWidget *list =
        g_object_new(GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE, "css-classes",
                     (const char *[]){"navigation-sidebar", "marks", NULL}, NULL);

    tm_set_accessible_label(list, "Snapshots and marks");
    gtk_widget_set_hexpand(GTK_WIDGET(box), FALSE);
    gtk_box_append(box, tm_line_label_new("Snapshots and Marks", "heading sidebar-heading"));
    gtk_box_append(box, list);
    gtk_box_append(box, tm_wrapped_label_new("", "caption dim-label sidebar-note"));
    g_signal_connect(list, "row-activated", G_CALLBACK(show_live), NULL);
    g_signal_connect_object(window, "trace-changed", G_CALLBACK(trace_changed), list,
                            G_CONNECT_SWAPPED);
    return GTK_WIDGET(box);
}
