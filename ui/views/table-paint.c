#include "views/table-private.h"

#include <math.h>

#include "export/line-text.h"

typedef struct {
    TmTableView *table;
    GtkSnapshot *snapshot;
    TmPalette palette;
    GString *text;
    double width;
    double gold_x;
    TmIndent indent;
} Painter;

/* The painter's text, in the middle of the box's height. Returns its width. */
static int paint_text(const Painter *painter, graphene_rect_t box, TmTextStyle style,
                      gboolean flush_right, double alpha)
{
    if (!painter->text->len || box.size.width < 8 || box.origin.x > painter->width)
        return 0;
    PangoLayout *layout = tm_text(painter->table, painter->text->str, style, box.size.width);
    int width = tm_layout_width(layout);

    tm_paint_layout(painter->snapshot, layout, tm_fade(painter->palette.text, alpha),
                    box.origin.x + (flush_right ? box.size.width - width : 0),
                    box.origin.y + floorf((box.size.height - tm_layout_height(layout)) / 2));
    return width;
}

static graphene_rect_t cell_box(const Painter *painter, guint position, double y, double height)
{
    return GRAPHENE_RECT_INIT(tm_table_view_column_x(painter->table, position) + TM_CELL_PADDING, y,
                              painter->table->columns[position].width - 2 * TM_CELL_PADDING,
                              height);
}

static gboolean is_number(TmColumn column)
{
    return tm_column_info(column)->type != TM_VALUE_TEXT &&
           tm_column_info(column)->type != TM_VALUE_TREE;
}

static void paint_size_bar(const Painter *painter, graphene_rect_t box, TmColumn column,
                           gint64 value)
{
    double largest = (double)tm_outline_largest(painter->table->outline, column);
    double room = box.size.width + TM_CELL_PADDING;
    double length = ceil(MIN(fabs((double)value) / MAX(largest, 1), 1) * room);
    GdkRGBA colour =
        column != TM_COLUMN_IMPACTING_SIZE
            ? tm_fade(painter->palette.text, 0.1)
            : tm_fade(value > 0 ? painter->palette.growth : painter->palette.shrinkage, 0.25);

    tm_paint_box(painter->snapshot, colour, box.origin.x - TM_CELL_PADDING / 2.0 + room - length,
                 box.origin.y + 2, length, box.size.height - 4);
}

/* Index TM_NONE is the total. */
static void paint_values(const Painter *painter, guint32 index, double y, double height)
{
    TmTableView *table = painter->table;

    for (guint i = table->n_keys; i < table->n_columns; i++) {
        TmColumn column = table->columns[i].column;
        const TmColumnInfo *info = tm_column_info(column);
        graphene_rect_t box = cell_box(painter, i, y, height);
        gint64 value = tm_outline_value(table->outline, index, column);

        if (value == TM_NO_VALUE)
            continue;
        if (index != TM_NONE && info->sums && info->type == TM_VALUE_BYTES)
            paint_size_bar(painter, box, column, value);
        tm_outline_append_cell(table->outline, index, column, TM_STYLE_PEOPLE,
                               g_string_truncate(painter->text, 0));
        paint_text(painter, box, index == TM_NONE ? TM_TEXT_BOLD : TM_TEXT_PLAIN, is_number(column),
                   info->sums && value == 0 ? 0.5 : 1);
    }
}

/* A group that the graph draws has a dot of its colour. */
static const GdkRGBA *colour_of(const Painter *painter, TmLineId id)
{
    const TmGraph *graph = painter->table->analysis->results.graph;

    for (gsize s = 0; graph && s < graph->series.len; s++)
        if (graph->series.data[s].id == id)
            return &painter->palette.series[graph->series.data[s].colour];
    return NULL;
}

static void paint_name(const Painter *painter, guint32 index, double y)
{
    TmTableView *table = painter->table;
    TmLine line = tm_outline_line(table->outline, index);
    const GdkRGBA *colour = colour_of(painter, line.id);
    double x = tm_table_view_expander_x(table, index, painter->indent),
           middle = y + floor(table->row_height / 2.0);

    if (line.kind == TM_LINE_GROUP)
        tm_paint_arrow(painter->snapshot, tm_fade(painter->palette.text, 0.6),
                       x + TM_EXPANDER_WIDTH / 2.0, middle,
                       line.expanded ? GTK_ARROW_DOWN : GTK_ARROW_RIGHT);
    x += TM_EXPANDER_WIDTH;
    if (colour) {
        tm_paint_rounded(painter->snapshot, *colour, x, middle - 4, 9, 9, 3);
        x += 14;
    }
    tm_outline_append_label(table->outline, index, g_string_truncate(painter->text, 0));
    paint_text(painter, GRAPHENE_RECT_INIT(x, y, painter->gold_x - x - 4, table->row_height),
               line.key == TM_COLUMN_STACK ? TM_TEXT_FRAME : TM_TEXT_PLAIN, FALSE,
               line.kind == TM_LINE_GROUP ? 1 : 0.8);
}

static void paint_row(const Painter *painter, guint32 index)
{
    TmTableView *table = painter->table;
    GtkWidget *widget = GTK_WIDGET(table);
    TmLine line = tm_outline_line(table->outline, index);
    double y = tm_table_view_row_y(table, index);

    if (tm_id_set_has(&table->analysis->query.selected, line.id))
        tm_paint_box(
            painter->snapshot,
            tm_fade(painter->palette.selection, gtk_widget_has_focus(widget) ? 0.26 : 0.16), 0, y,
            painter->width, table->row_height);
    else if (index == table->hovered)
        tm_paint_box(painter->snapshot, tm_fade(painter->palette.text, 0.05), 0, y, painter->width,
                     table->row_height);
    if (index == table->cursor && gtk_widget_has_focus(widget) && !table->focused_header)
        tm_paint_box(painter->snapshot, painter->palette.selection, 0, y, 3, table->row_height);
    paint_name(painter, index, y);
    paint_values(painter, index, y, table->row_height);
}

/* Deep in a stack, the first whole row names the groups that have scrolled away above it. */
static void paint_ancestors(const Painter *painter, guint32 index)
{
    TmTableView *table = painter->table;
    const TmColumns *keys = &tm_table_view_view(table)->keys;
    TmLine line = tm_outline_line(table->outline, index);
    int end = line.key ? tm_columns_find(keys, line.key) : (int)keys->len - 1;
    double y = tm_table_view_row_y(table, index);

    for (guint32 above = line.parent; above != TM_NONE; above = line.parent) {
        line = tm_outline_line(table->outline, above);
        int position = tm_columns_find(keys, line.key);
        if (position >= end || tm_table_view_row_y(table, above + 1) > table->header_height)
            continue;
        tm_outline_append_name(table->outline, above, g_string_truncate(painter->text, 0));
        paint_text(painter, cell_box(painter, position, y, table->row_height), TM_TEXT_PLAIN, FALSE,
                   0.55);
        end = position;
    }
}

static void paint_title(const Painter *painter, guint position)
{
    TmTableView *table = painter->table;
    const TmView *view = tm_table_view_view(table);
    TmColumn column = table->columns[position].column;
    graphene_rect_t box = cell_box(painter, position, 0, table->header_height);
    gboolean flush_right = position >= table->n_keys && is_number(column);
    gboolean sorts = column == (view->sort ? view->sort : TM_COLUMN_SIZE);
    double left = box.origin.x - TM_CELL_PADDING, width = table->columns[position].width;

    g_string_assign(painter->text, column ? tm_column_title(column, view->table) : "Row");
    int text_width = paint_text(painter, box, TM_TEXT_BOLD, flush_right, sorts ? 0.9 : 0.6);
    if (sorts)
        tm_paint_arrow(painter->snapshot, painter->palette.text,
                       box.origin.x +
                           (flush_right ? box.size.width - text_width - 9 : text_width + 9.0),
                       table->header_height / 2.0, view->ascending ? GTK_ARROW_UP : GTK_ARROW_DOWN);
    if (position + 1 != table->n_keys)
        tm_paint_box(painter->snapshot, tm_fade(painter->palette.text, 0.12), left + width - 1, 5,
                     1, table->header_height - 10);
    if (column && column == table->focused_header && gtk_widget_has_focus(GTK_WIDGET(table)))
        tm_paint_frame(painter->snapshot, painter->palette.selection,
                       GRAPHENE_RECT_INIT(left, 1, width, table->header_height - 2), 5, 2);
}

static void paint_moving_title(const Painter *painter)
{
    TmTableView *table = painter->table;
    const char *title =
        tm_column_title(table->drag.column.column, tm_table_view_view(table)->table);
    double width = tm_layout_width(tm_text(table, title, TM_TEXT_BOLD, 1000)) + 2 * TM_CELL_PADDING;
    double left = round(table->drag.x - width / 2), x;

    tm_table_view_drop_place(table, &x);
    tm_paint_box(painter->snapshot, painter->palette.selection, x - 1, 0, 3,
                 gtk_widget_get_height(GTK_WIDGET(table)));
    tm_paint_rounded(painter->snapshot, tm_fade(painter->palette.card, 0.9), left, 1, width,
                     table->header_height - 2, 5);
    tm_paint_frame(painter->snapshot, painter->palette.selection,
                   GRAPHENE_RECT_INIT(left, 1, width, table->header_height - 2), 5, 1);
    g_string_assign(painter->text, title);
    paint_text(painter, GRAPHENE_RECT_INIT(left + TM_CELL_PADDING, 0, width, table->header_height),
               TM_TEXT_BOLD, FALSE, 1);
}

static void paint_footer(const Painter *painter)
{
    TmTableView *table = painter->table;
    double y = table->header_height + tm_table_view_body_height(table);

    tm_paint_box(painter->snapshot, tm_fade(painter->palette.text, 0.12), 0, y, painter->width, 1);
    g_string_assign(painter->text, "Total");
    paint_text(painter, cell_box(painter, 0, y, table->footer_height), TM_TEXT_BOLD, FALSE, 0.6);
    paint_values(painter, TM_NONE, y, table->footer_height);
}

void tm_table_view_paint(GtkWidget *widget, GtkSnapshot *snapshot)
{
    TmTableView *self = TM_TABLE_VIEW(widget);
    const GError *error = self->analysis->results.error;
    g_autoptr(GString) text = g_string_new(NULL);
    Painter painter = {self,
                       snapshot,
                       tm_palette_of(self),
                       text,
                       gtk_widget_get_width(widget),
                       self->gold_x - tm_scrollable_offset(self, GTK_ORIENTATION_HORIZONTAL),
                       tm_table_view_indent(self)};
    guint32 first, end;

    tm_table_view_rows_in_sight(self, &first, &end);
    gtk_snapshot_push_clip(snapshot, &GRAPHENE_RECT_INIT(0, self->header_height, painter.width,
                                                         tm_table_view_body_height(self)));
    for (guint32 index = first; index < end; index++)
        paint_row(&painter, index);
    if (first + 1 < end)
        paint_ancestors(&painter, first + (tm_table_view_row_y(self, first) < self->header_height));
    gtk_snapshot_pop(snapshot);

    for (guint i = 0; i < self->n_columns; i++)
        paint_title(&painter, i);
    tm_paint_box(snapshot, tm_fade(painter.palette.text, 0.12), 0, self->header_height - 1,
                 painter.width, 1);
    if (self->outline && self->footer_height)
        paint_footer(&painter);
    tm_paint_box(snapshot, painter.palette.gold, painter.gold_x, 0, TM_GOLD_BAR_WIDTH,
                 gtk_widget_get_height(widget));
    if (error || (self->outline && !tm_table_view_length(self)))
        tm_paint_placeholder(snapshot, self,
                             error ? error->message
                             : tm_table_view_view(self)->filter
                                 ? "Nothing in this range passes the filter"
                                 : "Nothing in this range");
    if (self->drag.state == TM_HEADER_MOVING)
        paint_moving_title(&painter);
}
