#include "views/table-private.h"

#include "menus.h"
#include "model/edits.h"
#include "widgets.h"

static TmLine line_at(TmTableView *self, guint32 index)
{
    return tm_outline_line(self->outline, index);
}

static void select_span(TmTableView *self, guint32 first, guint32 last)
{
    for (guint32 i = first; i <= last; i++)
        tm_id_set_put(&self->analysis->query.selected, line_at(self, i).id, TRUE);
    tm_analysis_series_changed(self->analysis);
}

/* With Ctrl the selection stays as it is, and with Shift it reaches from the anchor. */
static void go_to_row(TmTableView *self, guint32 index, GdkModifierType modifiers)
{
    TmAnalysis *analysis = self->analysis;
    TmLineId id = line_at(self, index).id;

    if (!(modifiers & GDK_SHIFT_MASK) || !tm_id_set_has(&analysis->query.selected, self->anchor))
        self->anchor = modifiers & GDK_SHIFT_MASK ? analysis->cursor : id;
    if (modifiers & GDK_CONTROL_MASK) {
        analysis->cursor = id;
        analysis->cursor_moves++;
        tm_analysis_series_changed(analysis);
    } else {
        tm_analysis_select(analysis, id);
    }
    guint32 anchor =
        modifiers & GDK_SHIFT_MASK ? tm_outline_find(self->outline, self->anchor) : TM_NONE;
    if (anchor != TM_NONE)
        select_span(self, MIN(anchor, index), MAX(anchor, index));
    self->cursor = analysis->cursor_hint = index;
}

static void toggle_selection(TmTableView *self, guint32 index)
{
    TmIdSet *selected = &self->analysis->query.selected;
    TmLineId id = line_at(self, index).id;

    tm_id_set_put(selected, id, !tm_id_set_has(selected, id));
    tm_analysis_series_changed(self->analysis);
}

/* Leaves a margin, so that the allocation and the free both lie inside. */
static void zoom_to_single(TmTableView *self, guint32 index)
{
    TmAnalysis *analysis = self->analysis;
    const TmTable *table = analysis->trace->tables[analysis->query.view.table];
    guint32 row = line_at(self, index).subject.row;
    TmTime start = tm_table_alloc_time(table, row);
    TmTime end = MIN(tm_table_free_time(table, row), analysis->trace->duration);
    TmTime margin = MAX((end - start) / 4, TM_MICROSECOND);
    TmRange wide = {start - margin, end + margin};

    if (!tm_table_info(table->kind)->timeless)
        tm_timeline_jump(analysis->timeline,
                         (TmRange){tm_range_time_at(wide, 0.1), tm_range_time_at(wide, 0.9)});
}

static void activate_row(TmTableView *self, guint32 index)
{
    TmLine line = line_at(self, index);

    if (line.kind == TM_LINE_GROUP)
        tm_analysis_expand(self->analysis, line.id,
                           !tm_id_set_has(&self->analysis->query.expanded, line.id));
    else if (line.kind == TM_LINE_SINGLE)
        zoom_to_single(self, index);
}

static gboolean is_on_expander(TmTableView *self, guint32 index, double x)
{
    double left = tm_table_view_expander_x(self, index, tm_table_view_indent(self));

    return line_at(self, index).kind == TM_LINE_GROUP && tm_is_on_expander(x, left);
}

static void pressed(TmTableView *self, int n_presses, double x, double y, GtkGestureSingle *gesture)
{
    GdkModifierType modifiers =
        gtk_event_controller_get_current_event_state(GTK_EVENT_CONTROLLER(gesture));
    guint32 index = tm_rows_at(tm_table_view_rows(self), y);

    tm_table_view_focus(self, FALSE);
    if (gtk_gesture_single_get_current_button(gesture) == GDK_BUTTON_SECONDARY) {
        if (index != TM_NONE &&
            !tm_id_set_has(&self->analysis->query.selected, line_at(self, index).id))
            go_to_row(self, index, 0);
        else if (index != TM_NONE)
            go_to_row(self, index, GDK_CONTROL_MASK);
        if (y < self->header_height)
            tm_table_view_header_menu(self, x);
        else
            tm_popup_menu(self, tm_menu("rows"), x, y);
    } else if (index == TM_NONE) {
        if (y >= self->header_height)
            tm_analysis_select(self->analysis, 0);
    } else if (is_on_expander(self, index, x) || (n_presses == 2 && index == self->cursor)) {
        activate_row(self, index);
    } else {
        go_to_row(self, index, modifiers);
        if ((modifiers & GDK_CONTROL_MASK) && !(modifiers & GDK_SHIFT_MASK))
            toggle_selection(self, index);
    }
}

static void hover(TmTableView *self, guint32 index)
{
    if (index != self->hovered)
        gtk_widget_queue_draw(GTK_WIDGET(self));
    self->hovered = index;
}

static void pointer_moved(TmTableView *self, double x, double y)
{
    hover(self, tm_rows_at(tm_table_view_rows(self), y));
}

static void pointer_left(TmTableView *self)
{
    hover(self, TM_NONE);
}

static void act_on_key(TmCommand *command, TmAnalysis *analysis, const TmQuery *query)
{
    TmTableView *self = command->owner;
    guint key = (guint)command->numbers[0];
    GdkModifierType modifiers = (GdkModifierType)command->numbers[1];
    gint64 stride = tm_rows_stride(tm_table_view_rows(self), key),
           last = (gint64)tm_table_view_length(self) - 1;
    guint32 cursor = self->cursor;

    if (last < 0)
        return;
    if (stride) {
        gint64 index = (cursor == TM_NONE ? -1 : (gint64)cursor) + stride;
        go_to_row(self, CLAMP(index, 0, last), modifiers);
    } else if (key == GDK_KEY_a) {
        select_span(self, 0, last);
    } else if (cursor == TM_NONE) {
        go_to_row(self, 0, 0);
    } else if (key == GDK_KEY_space) {
        toggle_selection(self, cursor);
    } else if (key != GDK_KEY_Left || line_at(self, cursor).expanded) {
        activate_row(self, cursor);
    } else if (line_at(self, cursor).parent != TM_NONE) {
        go_to_row(self, line_at(self, cursor).parent, 0);
    }
}

static gboolean key_pressed(TmTableView *self, guint key, guint code, GdkModifierType modifiers)
{
    gboolean control = (modifiers & GDK_CONTROL_MASK) != 0;
    GtkWidget *widget = GTK_WIDGET(self);

    if (self->focused_header)
        return tm_table_view_header_key(self, key, modifiers);
    if (key == GDK_KEY_Right || key == GDK_KEY_asterisk || key == GDK_KEY_KP_Multiply) {
        tm_analysis_descend(self->analysis,
                            key == GDK_KEY_Right && !(modifiers & GDK_SHIFT_MASK) ? 1 : G_MAXUINT);
    } else if (tm_rows_stride(tm_table_view_rows(self), key) || key == GDK_KEY_Left ||
               key == GDK_KEY_Return || key == GDK_KEY_KP_Enter || key == GDK_KEY_space ||
               (key == GDK_KEY_a && control)) {
        /* Keys typed ahead act on the rows that the earlier keys lead to. */
        tm_analysis_enqueue(
            self->analysis,
            (TmCommand){.done = act_on_key, .numbers = {key, modifiers}, .owner = self});
    } else if (key == GDK_KEY_Escape) {
        tm_analysis_select(self->analysis, 0);
    } else if (key == GDK_KEY_period && !control) {
        gtk_widget_activate_action(widget, "panel.draw", "s", "toggle");
    } else if (tm_is_menu_key(key, modifiers)) {
        double y = self->cursor == TM_NONE ? 0 : tm_table_view_row_y(self, self->cursor + 1);
        tm_popup_menu(self, tm_menu("rows"), self->gold_x / 3.0,
                      CLAMP(y, 0, gtk_widget_get_height(widget)));
    } else {
        return GDK_EVENT_PROPAGATE;
    }
    return GDK_EVENT_STOP;
}

void tm_table_view_listen_to_rows(TmTableView *self)
{
    GtkGesture *click = gtk_gesture_click_new();

    gtk_gesture_single_set_button(GTK_GESTURE_SINGLE(click), 0);
    tm_listen(self, click, "pressed", pressed, NULL);
    tm_listen(self, gtk_event_controller_motion_new(), "motion", pointer_moved, "leave",
              pointer_left, NULL);
    tm_listen(self, gtk_event_controller_key_new(), "key-pressed", key_pressed, NULL);
    tm_listen(self, gtk_event_controller_focus_new(), "enter", gtk_widget_queue_draw, "leave",
              gtk_widget_queue_draw, NULL);
}
