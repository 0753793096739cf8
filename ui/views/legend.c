#include "views/legend.h"

#include "menus.h"
#include "model/edits.h"
#include "widgets.h"

/* Lines come heaviest first, and the table has the rest. */
#define MAX_ROWS 100
#define INDENT 10
/* The same in every panel, so that their time axes line up. */
#define WIDTH 200

typedef struct {
    GtkListBoxRow *row;
    GtkWidget *expander;
    GtkWidget *check;
    GtkWidget *label;
    TmLegendLine line; /* without its name */
    int colour;
} Row;

struct _TmLegend {
    AdwBin parent;
    TmAnalysis *analysis;
    GtkListBox *list;
    GtkWidget *resident_check;
    Row rows[MAX_ROWS];
    guint n_rows;
    gboolean updating;
};

G_DEFINE_FINAL_TYPE(TmLegend, tm_legend, ADW_TYPE_BIN)

static Row *row_of(TmLegend *self, gpointer widget)
{
    GtkWidget *row = widget ? gtk_widget_get_ancestor(widget, GTK_TYPE_LIST_BOX_ROW) : NULL;

    return row ? &self->rows[gtk_list_box_row_get_index(GTK_LIST_BOX_ROW(row))] : NULL;
}

static void expander_clicked(TmLegend *self, GtkWidget *button)
{
    const TmLegendLine *line = &row_of(self, button)->line;

    tm_analysis_expand(self->analysis, line->id, !line->expanded);
}

static void check_toggled(TmLegend *self, GtkCheckButton *check)
{
    if (!self->updating)
        tm_analysis_enable(self->analysis, row_of(self, check)->line.id,
                           gtk_check_button_get_active(check));
}

static void add_row(TmLegend *self)
{
    Row *row = &self->rows[self->n_rows++];
    GtkBox *box = GTK_BOX(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 2));

    *row =
        (Row){g_object_new(GTK_TYPE_LIST_BOX_ROW, "child", box, NULL),
              g_object_new(GTK_TYPE_BUTTON, "has-frame", FALSE, "focusable", FALSE, NULL),
              g_object_new(GTK_TYPE_CHECK_BUTTON, "focusable", FALSE, NULL),
              g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, "ellipsize", PANGO_ELLIPSIZE_END, NULL)};
    gtk_box_append(box, row->expander);
    gtk_box_append(box, row->check);
    gtk_box_append(box, row->label);
    gtk_list_box_append(self->list, GTK_WIDGET(row->row));
    g_signal_connect_swapped(row->expander, "clicked", G_CALLBACK(expander_clicked), self);
    g_signal_connect_swapped(row->check, "toggled", G_CALLBACK(check_toggled), self);
}

static void show_line(Row *row, const TmLegendLine *line, int colour)
{
    g_autofree char *style = g_strdup_printf("series-%d", colour);
    g_autofree char *draw = g_strconcat("Draw ", line->name, NULL);

    gtk_label_set_text(GTK_LABEL(row->label), line->name);
    gtk_widget_set_tooltip_text(row->label, line->name);
    gtk_widget_set_tooltip_text(row->check, draw);
    tm_set_accessible_label(row->row, line->name);
    tm_set_accessible_label(row->check, draw);
    tm_set_accessible_label(row->expander, line->expanded ? "Collapse" : "Expand");
    gtk_button_set_icon_name(GTK_BUTTON(row->expander),
                             line->expanded ? "pan-down-symbolic" : "pan-end-symbolic");
    gtk_widget_set_margin_start(row->expander, (int)line->depth * INDENT);
    gtk_widget_set_child_visible(row->expander, line->expandable);
    gtk_widget_set_opacity(row->expander, line->expandable);
    gtk_widget_set_css_classes(row->check, (const char *[]){style, NULL});
    gtk_check_button_set_active(GTK_CHECK_BUTTON(row->check), line->enabled);
    row->line = *line;
    row->colour = colour;
}

/* Rows are reused and left alone where they can be, since this runs on every zoom. */
static void follow_analysis(TmLegend *self)
{
    const TmGraph *graph = self->analysis->results.graph;
    guint n_lines = graph ? MIN(graph->legend.len, MAX_ROWS) : 0;

    gtk_widget_set_visible(self->resident_check, self->analysis->results.resident_size != NULL);
    self->updating = TRUE;
    while (self->n_rows > n_lines)
        gtk_list_box_remove(self->list, GTK_WIDGET(self->rows[--self->n_rows].row));
    for (guint i = 0; i < n_lines; i++) {
        const TmLegendLine *line = &graph->legend.data[i];
        int colour = line->series < 0 ? -1 : (int)graph->series.data[line->series].colour;
        Row *row = &self->rows[i];
        gboolean is_new = i == self->n_rows;

        if (is_new)
            add_row(self);
        if (is_new || row->line.id != line->id || row->line.expanded != line->expanded ||
            row->line.enabled != line->enabled || row->line.expandable != line->expandable ||
            row->colour != colour)
            show_line(row, line, colour);
        if (tm_id_set_has(&self->analysis->query.selected, line->id))
            gtk_widget_set_state_flags(GTK_WIDGET(row->row), GTK_STATE_FLAG_SELECTED, FALSE);
        else
            gtk_widget_unset_state_flags(GTK_WIDGET(row->row), GTK_STATE_FLAG_SELECTED);
    }
    self->updating = FALSE;
}

static void row_activated(TmLegend *self, GtkListBoxRow *row)
{
    tm_analysis_select(self->analysis, row_of(self, row)->line.id);
}

static void right_clicked(TmLegend *self, int n_presses, double x, double y)
{
    Row *row = row_of(self, gtk_widget_pick(GTK_WIDGET(self), x, y, GTK_PICK_DEFAULT));

    if (row && !tm_id_set_has(&self->analysis->query.selected, row->line.id))
        tm_analysis_select(self->analysis, row->line.id);
    tm_popup_menu(self, tm_menu("legend"), x, y);
}

static gboolean key_pressed(TmLegend *self, guint key, guint code, GdkModifierType modifiers)
{
    Row *row = row_of(self, gtk_widget_get_focus_child(GTK_WIDGET(self->list)));

    if (tm_is_menu_key(key, modifiers))
        tm_popup_menu(self, tm_menu("legend"), INDENT, INDENT);
    else if (row && (key == GDK_KEY_Left || key == GDK_KEY_Right))
        tm_analysis_expand(self->analysis, row->line.id, key == GDK_KEY_Right);
    else if (row && (key == GDK_KEY_space || key == GDK_KEY_period))
        tm_analysis_enable(self->analysis, row->line.id, !row->line.enabled);
    else
        return GDK_EVENT_PROPAGATE;
    return GDK_EVENT_STOP;
}

void tm_legend_focus(TmLegend *self)
{
    if (self->n_rows)
        gtk_widget_grab_focus(GTK_WIDGET(self->rows[0].row));
}

GtkWidget *tm_legend_new(TmAnalysis *analysis)
{
    TmLegend *self = g_object_new(TM_TYPE_LEGEND, "width-request", WIDTH, NULL);

    self->analysis = analysis;
    g_signal_connect_object(analysis, "updated", G_CALLBACK(follow_analysis), self,
                            G_CONNECT_SWAPPED);
    return GTK_WIDGET(self);
}

static void tm_legend_class_init(TmLegendClass *class)
{
    gtk_widget_class_set_css_name(GTK_WIDGET_CLASS(class), "legend");
}

static void tm_legend_init(TmLegend *self)
{
    GtkBox *box = GTK_BOX(gtk_box_new(GTK_ORIENTATION_VERTICAL, 0));
    GtkGesture *right_click = gtk_gesture_click_new();
    GtkEventController *keys = gtk_event_controller_key_new();

    self->list = g_object_new(GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE, NULL);
    tm_set_accessible_label(self->list, "Legend");
    g_signal_connect_swapped(self->list, "row-activated", G_CALLBACK(row_activated), self);
    self->resident_check =
        g_object_new(GTK_TYPE_CHECK_BUTTON, "label", "Resident size", "action-name",
                     "panel.resident-size", "visible", FALSE, NULL);
    gtk_widget_add_css_class(self->resident_check, "resident-check");
    gtk_box_append(box, GTK_WIDGET(self->list));
    gtk_box_append(box, self->resident_check);
    adw_bin_set_child(ADW_BIN(self), g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", box,
                                                  "hscrollbar-policy", GTK_POLICY_NEVER, NULL));
    gtk_gesture_single_set_button(GTK_GESTURE_SINGLE(right_click), GDK_BUTTON_SECONDARY);
    gtk_event_controller_set_propagation_phase(keys, GTK_PHASE_CAPTURE);
    tm_listen(self, right_click, "pressed", right_clicked, NULL);
    tm_listen(self, keys, "key-pressed", key_pressed, NULL);
}
