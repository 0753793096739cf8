#include "graph-explorer.h"

#include "analysis/columns.h"
#include "views/overview.h"
#include "widgets.h"

static void show_drag_icon(GtkWidget *card, GdkDrag *drag, GtkDragSource *source)
{
    g_autoptr(GdkPaintable) icon = gtk_widget_paintable_new(card);

    gtk_drag_source_set_icon(source, icon, 0, 0);
}

static GtkWidget *new_row(TmTrace *trace, TmTableKind table)
{
    const TmTableInfo *info = tm_table_info(table);
    GtkBox *titles = GTK_BOX(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6));
    GtkBox *box = GTK_BOX(gtk_box_new(GTK_ORIENTATION_VERTICAL, 4));
    GtkLabel *peak = g_object_new(GTK_TYPE_LABEL, "css-classes",
                                  (const char *[]){"caption", "dim-label", "numeric", NULL}, NULL);
    GtkWidget *thumbnail = tm_overview_new(peak);
    GtkWidget *row =
        g_object_new(GTK_TYPE_LIST_BOX_ROW, "child", box, "tooltip-text", info->title, NULL);
    g_autoptr(GdkContentProvider) content = gdk_content_provider_new_typed(G_TYPE_UINT, table);
    GtkDragSource *drag = g_object_new(GTK_TYPE_DRAG_SOURCE, "content", content, NULL);

    gtk_box_append(titles, g_object_new(GTK_TYPE_LABEL, "label", info->short_title, "xalign", 0.0,
                                        "hexpand", TRUE, NULL));
    gtk_box_append(titles, GTK_WIDGET(peak));
    gtk_box_append(box, GTK_WIDGET(titles));
    gtk_box_append(box, thumbnail);
    gtk_widget_set_hexpand(row, FALSE);
    tm_overview_set_table(TM_OVERVIEW(thumbnail), trace, table);
    g_object_set_data(G_OBJECT(row), "thumbnail", thumbnail);
    tm_set_accessible_label(row, info->title);
    gtk_actionable_set_action_target(GTK_ACTIONABLE(row), "s", info->name);
    gtk_actionable_set_action_name(GTK_ACTIONABLE(row), "win.show-table");
    g_signal_connect_swapped(drag, "drag-begin", G_CALLBACK(show_drag_icon), box);
    gtk_widget_add_controller(row, GTK_EVENT_CONTROLLER(drag));
    return row;
}

void tm_graph_explorer_fill(GtkListBox *list, TmTrace *trace)
{
    tm_list_box_clear(list);
    for (TmTableKind table = 0; table < TM_N_TABLES; table++)
        if (trace->tables[table])
            gtk_list_box_append(list, new_row(trace, table));
}

void tm_graph_explorer_follow(GtkListBox *list, TmTimeline *timeline)
{
    GtkListBoxRow *row;

    for (int i = 0; (row = gtk_list_box_get_row_at_index(list, i)); i++)
        tm_overview_set_timeline(g_object_get_data(G_OBJECT(row), "thumbnail"), timeline);
}
