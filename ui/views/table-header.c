#include "views/table-private.h"

#include <math.h>

#include "menus.h"
#include "model/edits.h"
#include "widgets.h"
#include "window.h"

#define EDGE_REACH 4
#define DRAG_THRESHOLD 5
#define NARROWEST_COLUMN 30
#define WIDEST_COLUMN 10000

int tm_table_view_get_width(TmTableView *self, TmColumn column)
{
    return self->chosen_widths[column];
}

void tm_table_view_set_width(TmTableView *self, TmColumn column, int width)
{
    self->chosen_widths[column] = CLAMP(width, NARROWEST_COLUMN, WIDEST_COLUMN);
    gtk_widget_queue_resize(GTK_WIDGET(self));
}

static int position_of(TmTableView *self, TmColumn column)
{
    for (guint i = 0; i < self->n_columns; i++)
        if (self->columns[i].column == column)
            return (int)i;
    return -1;
}

/* The column whose right edge is at `x`, or -1. */
static int edge_at(TmTableView *self, double x)
{
    for (guint i = 0; i + 1 < self->n_columns; i++)
        if (fabs(tm_table_view_column_x(self, i + 1) - x) <= EDGE_REACH)
            return (int)i;
    return -1;
}

guint tm_table_view_drop_place(TmTableView *self, double *x)
{
    double scroll = tm_scrollable_offset(self, GTK_ORIENTATION_HORIZONTAL);
    gboolean among_keys = self->drag.x + scroll < self->gold_x;
    guint position = among_keys ? 0 : self->n_keys,
          end = among_keys ? self->n_keys : self->n_columns;

    *x = among_keys ? -scroll : self->gold_x + TM_GOLD_BAR_WIDTH - scroll;
    /* A title is at the left of its column, however wide that is. */
    for (; position < end && self->drag.x > *x + MIN(self->columns[position].width / 2, 100);
         position++)
        *x += self->columns[position].width;
    return position + !among_keys;
}

/* Places count the columns as they show, with the gold bar as one more. */
static void move_column(TmTableView *self, TmColumn column, guint place)
{
    int from = position_of(self, column);
    gboolean as_key = place <= self->n_keys, was_key = from < (int)self->n_keys;
    guint position = as_key ? place : place - 1;

    if (from < 0)
        return;
    if (as_key == was_key && (guint)from < position)
        position--;
    if (!tm_analysis_place_column(self->analysis, column, as_key,
                                  as_key ? position : position - self->n_keys))
        tm_toast(self, "%s belongs to a group, so it cannot be grouped by",
                 tm_column_title(column, tm_table_view_view(self)->table));
}

static void drag_began(TmTableView *self, double x, double y)
{
    int edge = edge_at(self, x), position = tm_table_view_column_at(self, x);

    self->drag = (TmHeaderDrag){.press_x = x, .x = x};
    if (y >= self->header_height)
        return;
    if (edge >= 0) {
        /* The stretched column gives and takes, so the edge sizes its other neighbour. */
        self->drag.direction = (guint)edge < self->stretched ? 1 : -1;
        self->drag.column = self->columns[self->drag.direction > 0 ? edge : edge + 1];
        self->drag.state = TM_HEADER_RESIZING;
    } else if (position >= 0 && self->columns[position].column) {
        self->drag.column = self->columns[position];
        self->drag.state = TM_HEADER_PRESSED;
    }
}

static void dragged(TmTableView *self, double dx, double dy)
{
    TmHeaderDrag *drag = &self->drag;

    drag->x = drag->press_x + dx;
    if (drag->state == TM_HEADER_PRESSED && fabs(dx) >= DRAG_THRESHOLD)
        drag->state = TM_HEADER_MOVING;
    if (drag->state == TM_HEADER_RESIZING)
        tm_table_view_set_width(self, drag->column.column,
                                drag->column.width + drag->direction * (int)dx);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void drag_ended(TmTableView *self)
{
    double x;

    if (self->drag.state == TM_HEADER_PRESSED)
        tm_analysis_sort(self->analysis, self->drag.column.column);
    else if (self->drag.state == TM_HEADER_MOVING)
        move_column(self, self->drag.column.column, tm_table_view_drop_place(self, &x));
    self->drag.state = TM_HEADER_IDLE;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void pointer_moved(TmTableView *self, double x, double y)
{
    gboolean resizes =
        self->drag.state == TM_HEADER_RESIZING ||
        (self->drag.state == TM_HEADER_IDLE && y < self->header_height && edge_at(self, x) >= 0);

    if (resizes != (gtk_widget_get_cursor(GTK_WIDGET(self)) != NULL))
        gtk_widget_set_cursor_from_name(GTK_WIDGET(self), resizes ? "col-resize" : NULL);
}

#define N_SUBMENUS 2

static void add_column_menu(GMenu *menu, const char *label, TmTableKind table, gboolean keys)
{
    g_autoptr(GMenu) columns = g_menu_new();

    for (TmColumn column = TM_COLUMN_NONE + 1; column < TM_N_COLUMNS; column++) {
        const TmColumnInfo *info = tm_column_info(column);
        g_autofree char *action =
            g_strconcat(keys ? "panel.key-" : "panel.column-", info->name, NULL);

        if (tm_table_has_column(table, column) && !(keys && info->depends == TM_BY_GROUP))
            tm_menu_add(columns, tm_column_title(column, table), action, NULL);
    }
    g_menu_append_submenu(menu, label, G_MENU_MODEL(columns));
}

/* GTK 4.8 never frees the page of a submenu, but it does free the items that leave it. */
static void free_menu(gpointer data)
{
    g_autoptr(GMenuModel) menu = data;

    for (int i = 0; i < N_SUBMENUS; i++) {
        g_autoptr(GMenuModel) submenu = g_menu_model_get_item_link(menu, i, G_MENU_LINK_SUBMENU);
        g_menu_remove_all(G_MENU(submenu));
    }
}

void tm_table_view_header_menu(TmTableView *self, double x)
{
    TmTableKind table = tm_table_view_view(self)->table;
    int position = tm_table_view_column_at(self, x);
    TmColumn column = position < 0 ? TM_COLUMN_NONE : self->columns[position].column;
    GMenu *menu = g_object_get_data(G_OBJECT(self), tm_table_info(table)->name);

    if (!menu) {
        menu = g_menu_new();
        add_column_menu(menu, "_Group By", table, TRUE);
        add_column_menu(menu, "_Show Column", table, FALSE);
        g_object_set_data_full(G_OBJECT(self), tm_table_info(table)->name, menu, free_menu);
    }
    /* The item after the submenus is for the last column that was clicked. */
    if (g_menu_model_get_n_items(G_MENU_MODEL(menu)) > N_SUBMENUS)
        g_menu_remove(menu, N_SUBMENUS);
    if (column) {
        g_autofree char *label = g_strconcat("Remove ", tm_column_title(column, table), NULL);
        tm_menu_add(menu, label, "panel.remove-column", tm_column_info(column)->name);
    }
    tm_popup_menu(self, G_MENU_MODEL(menu), x, self->header_height);
}

static void focus_header(TmTableView *self, int position)
{
    int first = self->columns[0].column ? 0 : 1;

    if (first >= (int)self->n_columns)
        return;
    const TmTableColumn *column = &self->columns[CLAMP(position, first, (int)self->n_columns - 1)];
    g_autofree char *label = g_strconcat(
        tm_column_title(column->column, tm_table_view_view(self)->table), " column header", NULL);
    self->focused_header = column->column;
    tm_set_accessible_label(self, label);
    tm_scrollable_reveal(self, GTK_ORIENTATION_HORIZONTAL, column->x, column->x + column->width);
}

gboolean tm_table_view_header_key(TmTableView *self, guint key, GdkModifierType modifiers)
{
    TmColumn column = self->focused_header;
    int position = position_of(self, column);
    int step = key == GDK_KEY_Left ? -1 : key == GDK_KEY_Right;

    if (key == GDK_KEY_Home || position < 0) {
        focus_header(self, 0);
    } else if (step && (modifiers & GDK_CONTROL_MASK)) {
        int place = position + (position >= (int)self->n_keys) + (step > 0 ? 2 : -1);
        move_column(self, column, MAX(place, 0));
    } else if (step) {
        focus_header(self, position + step);
    } else if (key == GDK_KEY_Return || key == GDK_KEY_space) {
        tm_analysis_sort(self->analysis, column);
    } else if (key == GDK_KEY_Delete) {
        focus_header(self, position + (position + 1 < (int)self->n_columns ? 1 : -1));
        tm_analysis_remove_column(self->analysis, column);
    } else if (tm_is_menu_key(key, modifiers)) {
        tm_table_view_header_menu(self, tm_table_view_column_x(self, position) + TM_CELL_PADDING);
    } else if (key == GDK_KEY_Down || key == GDK_KEY_Escape) {
        tm_table_view_focus(self, FALSE);
    } else {
        return GDK_EVENT_PROPAGATE;
    }
    gtk_widget_queue_draw(GTK_WIDGET(self));
    return GDK_EVENT_STOP;
}

void tm_table_view_listen_to_header(TmTableView *self)
{
    tm_listen(self, gtk_gesture_drag_new(), "drag-begin", drag_began, "drag-update", dragged,
              "drag-end", drag_ended, NULL);
    tm_listen(self, gtk_event_controller_motion_new(), "motion", pointer_moved, NULL);
}
