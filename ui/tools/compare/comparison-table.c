#include "tools/compare/table-private.h"

#include "widgets.h"

#define ROWS_OF_CONTEXT 4

G_DEFINE_FINAL_TYPE(TmComparisonTable, tm_comparison_table, TM_TYPE_SCROLLABLE)

static guint cursor_moved;

const TmCompared *tm_comparison_table_get_cursor(TmComparisonTable *self)
{
    return self->cursor == TM_NONE ? NULL : tm_comparison_table_node(self, self->cursor);
}

static void size_allocate(GtkWidget *widget, int width, int height, int baseline)
{
    TmComparisonTable *self = TM_COMPARISON_TABLE(widget);

    tm_comparison_table_measure(self);
    tm_scrollable_configure(
        self, GTK_ORIENTATION_VERTICAL, tm_scrollable_offset(self, GTK_ORIENTATION_VERTICAL),
        (double)self->rows.len * self->row_height, tm_comparison_table_rows(self).body_height);
    if (self->rows_to_reveal && self->cursor != TM_NONE)
        tm_scrollable_reveal(self, GTK_ORIENTATION_VERTICAL,
                             (double)self->cursor * self->row_height,
                             ((double)self->cursor + self->rows_to_reveal) * self->row_height);
    self->rows_to_reveal = 0;
}

/* Screen readers see one widget, so its name is the row that the cursor is on. */
static void speak_cursor(TmComparisonTable *self)
{
    const TmCompared *node = tm_comparison_table_get_cursor(self);
    g_autoptr(GString) text = g_string_new(node ? node->name : "Comparison");

    if (node) {
        tm_append_change(g_string_append(text, ", "), node);
        g_string_append_printf(text, ", level %u%s", node->depth + 1,
                               tm_id_set_has(&self->expanded, node->id) ? ", expanded" : "");
    }
    tm_set_accessible_label(self, text->str);
}

/* Lists the rows anew, with the cursor on a node (0: none). */
static void show_node(TmComparisonTable *self, guint32 node)
{
    const TmCompared *nodes = self->comparison ? self->comparison->nodes.data : NULL;

    for (guint32 above = node; nodes && above && (above = nodes[above].parent);)
        tm_id_set_put(&self->expanded, nodes[above].id, TRUE);
    self->rows.len = 0;
    self->cursor = TM_NONE;
    if (self->comparison)
        tm_comparison_flatten(self->comparison, &self->expanded, self->order, &self->rows);
    for (guint32 row = 0; row < self->rows.len; row++)
        if (self->rows.data[row] == node)
            self->cursor = row;
    self->rows_to_reveal = MAX(self->rows_to_reveal, 1);
    speak_cursor(self);
    /* With a mere allocation, a scroll bar that appears would leave the tab undrawn. */
    gtk_widget_queue_resize(GTK_WIDGET(self));
    gtk_widget_queue_draw(GTK_WIDGET(self));
    g_signal_emit(self, cursor_moved, 0);
}

static void go_to_node(TmComparisonTable *self, guint32 node)
{
    self->place = self->comparison->nodes.data[node].id;
    show_node(self, node);
}

void tm_comparison_table_set(TmComparisonTable *self, TmComparison *comparison)
{
    guint32 node = comparison ? tm_comparison_find(comparison, self->place) : 0;

    g_clear_pointer(&self->comparison, tm_comparison_unref);
    self->comparison = comparison ? tm_comparison_ref(comparison) : NULL;
    if (comparison && !node) {
        tm_id_set_clear(&self->expanded);
        node = tm_comparison_main_culprit(comparison);
        if (comparison->nodes.data[node].n_children)
            tm_id_set_put(&self->expanded, comparison->nodes.data[node].id, TRUE);
        self->rows_to_reveal = ROWS_OF_CONTEXT;
    }
    show_node(self, node);
}

void tm_comparison_table_reveal(TmComparisonTable *self, TmLineId id)
{
    guint32 node = self->comparison ? tm_comparison_find(self->comparison, id) : 0;

    if (node)
        go_to_node(self, node);
}

static gboolean is_open(TmComparisonTable *self, const TmCompared *node)
{
    return node->n_children && tm_id_set_has(&self->expanded, node->id);
}

static void toggle(TmComparisonTable *self, guint32 row)
{
    const TmCompared *node = tm_comparison_table_node(self, row);

    tm_id_set_put(&self->expanded, node->id, node->n_children && !is_open(self, node));
    go_to_node(self, self->rows.data[row]);
}

/* By the figure, or the other way round if it already is. */
static void sort(TmComparisonTable *self, TmFigure figure)
{
    self->order = (TmComparisonOrder){figure, figure == self->order.figure && !self->order.reverse};
    show_node(self, self->cursor == TM_NONE ? 0 : self->rows.data[self->cursor]);
}

/* The names lie left of the first figure, and the order wraps around. */
static void sort_by_neighbour(TmComparisonTable *self, int step)
{
    TmFigure figure = self->order.figure;

    do
        figure = (figure + TM_N_FIGURES + 1 + step) % (TM_N_FIGURES + 1);
    while (figure != TM_N_FIGURES && !self->figure_widths[figure]);
    sort(self, figure);
}

static void header_pressed(TmComparisonTable *self, double x)
{
    for (TmFigure figure = 0; figure <= TM_N_FIGURES; figure++) {
        graphene_rect_t box = tm_comparison_table_header(self, figure);
        if (x >= box.origin.x && x < box.origin.x + box.size.width)
            sort(self, figure);
    }
}

static void pressed(TmComparisonTable *self, int n_presses, double x, double y)
{
    TmRows rows = tm_comparison_table_rows(self);
    guint32 row = tm_rows_at(rows, y);

    gtk_widget_grab_focus(GTK_WIDGET(self));
    if (y < rows.header_height)
        header_pressed(self, x);
    if (row == TM_NONE)
        return;
    if (n_presses == 2 || tm_is_on_expander(x, tm_comparison_table_expander_x(self, row)))
        toggle(self, row);
    else
        go_to_node(self, self->rows.data[row]);
}

static gboolean key_pressed(TmComparisonTable *self, guint key, guint code,
                            GdkModifierType modifiers)
{
    const TmCompared *node = tm_comparison_table_get_cursor(self);

    if (!node || (modifiers & GDK_ALT_MASK))
        return GDK_EVENT_PROPAGATE;
    guint32 index = self->rows.data[self->cursor];
    gint64 stride = tm_rows_stride(tm_comparison_table_rows(self), key);
    gboolean control = (modifiers & GDK_CONTROL_MASK) != 0;
    if (control && (key == GDK_KEY_Left || key == GDK_KEY_Right))
        sort_by_neighbour(self, key == GDK_KEY_Left ? -1 : 1);
    else if (control && (key == GDK_KEY_Up || key == GDK_KEY_Down))
        sort(self, self->order.figure);
    else if (stride)
        go_to_node(self,
                   self->rows.data[CLAMP(self->cursor + stride, 0, (gint64)self->rows.len - 1)]);
    else if (key == GDK_KEY_asterisk || key == GDK_KEY_KP_Multiply ||
             (key == GDK_KEY_Right && (modifiers & GDK_SHIFT_MASK)))
        go_to_node(self, tm_comparison_descend(self->comparison, index, &self->expanded));
    else if (key == GDK_KEY_Right)
        go_to_node(self, node->n_children ? node->first_child : index);
    else if (key == GDK_KEY_Left && !is_open(self, node))
        go_to_node(self, node->parent ? node->parent : index);
    else if (key == GDK_KEY_Left || key == GDK_KEY_Return || key == GDK_KEY_KP_Enter)
        toggle(self, self->cursor);
    else
        return GDK_EVENT_PROPAGATE;
    return GDK_EVENT_STOP;
}

static gboolean query_tooltip(GtkWidget *widget, int x, int y, gboolean by_keyboard,
                              GtkTooltip *tooltip)
{
    TmComparisonTable *self = TM_COMPARISON_TABLE(widget);
    guint32 row = by_keyboard || x < self->names_width
                      ? TM_NONE
                      : tm_rows_at(tm_comparison_table_rows(self), y);
    g_autoptr(GString) text = g_string_new(NULL);

    if (row == TM_NONE)
        return FALSE;
    const TmCompared *node = tm_comparison_table_node(self, row);
    tm_append_count(text, node->baseline.bytes);
    tm_append_count(g_string_append(text, " → "), node->value.bytes);
    gtk_tooltip_set_text(tooltip, g_string_append(text, " bytes")->str);
    return TRUE;
}

static void finalize(GObject *object)
{
    TmComparisonTable *self = TM_COMPARISON_TABLE(object);

    g_clear_pointer(&self->comparison, tm_comparison_unref);
    tm_id_set_clear(&self->expanded);
    tm_ids_clear(&self->rows);
    G_OBJECT_CLASS(tm_comparison_table_parent_class)->finalize(object);
}

static void tm_comparison_table_class_init(TmComparisonTableClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->finalize = finalize;
    cursor_moved = g_signal_new("cursor-moved", TM_TYPE_COMPARISON_TABLE, G_SIGNAL_RUN_LAST, 0,
                                NULL, NULL, NULL, G_TYPE_NONE, 0);
    gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_TREE_GRID);
    gtk_widget_class_set_css_name(widget_class, "outline");
    widget_class->query_tooltip = query_tooltip;
    widget_class->size_allocate = size_allocate;
    widget_class->snapshot = tm_comparison_table_paint;
}

static void tm_comparison_table_init(TmComparisonTable *self)
{
    self->cursor = TM_NONE;
    self->order.figure = TM_FIGURE_SIZE_DIFFERENCE;
    tm_comparison_table_measure(self);
    gtk_widget_set_has_tooltip(GTK_WIDGET(self), TRUE);
    tm_listen(self, gtk_gesture_click_new(), "pressed", pressed, NULL);
    tm_listen(self, gtk_event_controller_key_new(), "key-pressed", key_pressed, NULL);
    tm_listen(self, gtk_event_controller_focus_new(), "enter", gtk_widget_queue_draw, "leave",
              gtk_widget_queue_draw, NULL);
}
