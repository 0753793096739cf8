#include "tools/compare/table-private.h"

#include <math.h>

#include "views/paint.h"

#define NARROWEST_NAMES 300
#define ARROW_WIDTH 14

typedef struct {
    TmComparisonTable *table;
    GtkSnapshot *snapshot;
    TmPalette palette;
    GString *text;
    int width;
    gint64 largest_change;
} Painter;

TmRows tm_comparison_table_rows(TmComparisonTable *self)
{
    int header_height = self->row_height + 4;

    return (TmRows){self->rows.len, self->row_height, header_height,
                    MAX(gtk_widget_get_height(GTK_WIDGET(self)) - 2 * header_height, 0),
                    tm_scrollable_offset(self, GTK_ORIENTATION_VERTICAL)};
}

void tm_comparison_table_measure(TmComparisonTable *self)
{
    static const TmFigure first_to_go[] = {TM_FIGURE_BASELINE_COUNT, TM_FIGURE_COUNT,
                                           TM_FIGURE_COUNT_DIFFERENCE};
    int number_width = tm_layout_width(tm_text(self, "+000,000,000", TM_TEXT_PLAIN, 1000));

    self->row_height = tm_row_height(self);
    self->names_width = gtk_widget_get_width(GTK_WIDGET(self)) - TM_GOLD_BAR_WIDTH;
    for (TmFigure figure = 0; figure < TM_N_FIGURES; figure++) {
        int title_width =
            tm_layout_width(tm_text(self, tm_figure_title(figure), TM_TEXT_BOLD, 1000));
        self->figure_widths[figure] =
            MAX(number_width, title_width + ARROW_WIDTH) + 2 * TM_CELL_PADDING;
        self->names_width -= self->figure_widths[figure];
    }
    for (guint i = 0; i < G_N_ELEMENTS(first_to_go) && self->names_width < NARROWEST_NAMES; i++) {
        self->names_width += self->figure_widths[first_to_go[i]];
        self->figure_widths[first_to_go[i]] = 0;
    }
}

graphene_rect_t tm_comparison_table_header(TmComparisonTable *self, TmFigure figure)
{
    int x = self->names_width + TM_GOLD_BAR_WIDTH,
        height = tm_comparison_table_rows(self).header_height;

    if (figure == TM_N_FIGURES)
        return GRAPHENE_RECT_INIT(0, 0, self->names_width, height);
    for (TmFigure before = 0; before < figure; before++)
        x += self->figure_widths[before];
    return GRAPHENE_RECT_INIT(x, 0, self->figure_widths[figure], height);
}

double tm_comparison_table_expander_x(TmComparisonTable *self, guint32 row)
{
    guint32 depth = tm_comparison_table_node(self, row)->depth, least = depth, most = depth;
    guint32 first, end;

    tm_rows_in_sight(tm_comparison_table_rows(self), &first, &end);
    for (guint32 i = first; i < end; i++) {
        least = MIN(least, tm_comparison_table_node(self, i)->depth);
        most = MAX(most, tm_comparison_table_node(self, i)->depth);
    }
    return 2 + tm_indent_x(tm_indent_fit(least, most, self->names_width), depth);
}

/* The painter's text, in a span of a row. Returns its width. */
static int paint_text(const Painter *painter, double left, double right, double y,
                      TmTextStyle style, gboolean flush_right, double alpha)
{
    if (right - left < TM_CELL_PADDING)
        return 0;
    PangoLayout *layout = tm_text(painter->table, painter->text->str, style, right - left);

    tm_paint_layout(painter->snapshot, layout, tm_fade(painter->palette.text, alpha),
                    flush_right ? right - tm_layout_width(layout) : left,
                    y + floor((painter->table->row_height - tm_layout_height(layout)) / 2.0));
    return tm_layout_width(layout);
}

static void paint_change_bar(const Painter *painter, gint64 change, double right, double y)
{
    double room = painter->table->figure_widths[TM_FIGURE_SIZE_DIFFERENCE] - TM_CELL_PADDING;
    double length = ceil(room * fabs((double)change) / (double)MAX(painter->largest_change, 1));

    tm_paint_box(painter->snapshot,
                 tm_fade(change > 0 ? painter->palette.growth : painter->palette.shrinkage, 0.3),
                 right - TM_CELL_PADDING / 2.0 - length, y + 2, length,
                 painter->table->row_height - 4);
}

static void paint_figures(const Painter *painter, const TmCompared *node, double y)
{
    TmComparisonTable *table = painter->table;
    gboolean is_row = node->parent != TM_NONE;
    double right = table->names_width + TM_GOLD_BAR_WIDTH;

    for (TmFigure figure = 0; figure < TM_N_FIGURES; figure++) {
        double left = right;
        gint64 value = tm_figure_value(node, figure);

        right += table->figure_widths[figure];
        tm_append_figure(g_string_truncate(painter->text, 0), node, figure);
        if (is_row && figure == TM_FIGURE_SIZE_DIFFERENCE)
            paint_change_bar(painter, value, right, y);
        paint_text(painter, left + TM_CELL_PADDING, right - TM_CELL_PADDING, y,
                   is_row ? TM_TEXT_PLAIN : TM_TEXT_BOLD, TRUE, value ? 1 : 0.55);
    }
}

static void paint_row(const Painter *painter, guint32 row)
{
    TmComparisonTable *table = painter->table;
    const TmCompared *node = tm_comparison_table_node(table, row);
    gboolean has_focus = gtk_widget_has_focus(GTK_WIDGET(table));
    double x = tm_comparison_table_expander_x(table, row);
    double y = tm_rows_y(tm_comparison_table_rows(table), row);

    if (row == table->cursor) {
        tm_paint_box(painter->snapshot,
                     tm_fade(painter->palette.selection, has_focus ? 0.26 : 0.16), 0, y,
                     painter->width, table->row_height);
        tm_paint_box(painter->snapshot, painter->palette.selection, 0, y, has_focus ? 3 : 0,
                     table->row_height);
    }
    if (node->n_children)
        tm_paint_arrow(painter->snapshot, tm_fade(painter->palette.text, 0.6),
                       x + TM_EXPANDER_WIDTH / 2.0, y + floor(table->row_height / 2.0),
                       tm_id_set_has(&table->expanded, node->id) ? GTK_ARROW_DOWN
                                                                 : GTK_ARROW_RIGHT);
    g_string_assign(painter->text, node->name);
    paint_text(painter, x + TM_EXPANDER_WIDTH, table->names_width - 4, y,
               node->key == TM_COLUMN_STACK ? TM_TEXT_FRAME : TM_TEXT_PLAIN, FALSE, 1);
    paint_figures(painter, node, y);
}

/* The painter's text, with an arrow if the rows are in its order. */
static void paint_title(const Painter *painter, TmFigure figure)
{
    TmComparisonOrder order = painter->table->order;
    graphene_rect_t box = tm_comparison_table_header(painter->table, figure);
    gboolean is_names = figure == TM_N_FIGURES, sorts = figure == order.figure;
    double left = box.origin.x + TM_CELL_PADDING,
           right = box.origin.x + box.size.width - TM_CELL_PADDING;
    int width = paint_text(painter, left, right - (is_names ? ARROW_WIDTH : 0), 2, TM_TEXT_BOLD,
                           !is_names, sorts ? 0.9 : 0.6);

    if (sorts && width)
        tm_paint_arrow(painter->snapshot, painter->palette.text,
                       is_names ? left + width + 9 : right - width - 9, box.size.height / 2,
                       order.reverse != is_names ? GTK_ARROW_UP : GTK_ARROW_DOWN);
}

static void paint_rims(const Painter *painter)
{
    TmComparisonTable *table = painter->table;
    const TmComparison *comparison = table->comparison;
    TmRows rows = tm_comparison_table_rows(table);
    int rim = rows.header_height, bottom = rim + rows.body_height;
    GdkRGBA rule = tm_fade(painter->palette.text, 0.12);

    g_string_truncate(painter->text, 0);
    for (guint i = 0; i < comparison->keys.len; i++)
        g_string_append_printf(painter->text, "%s%s", i ? " › " : "",
                               tm_column_title(comparison->keys.items[i], comparison->table));
    paint_title(painter, TM_N_FIGURES);
    for (TmFigure figure = 0; figure < TM_N_FIGURES; figure++) {
        g_string_assign(painter->text, tm_figure_title(figure));
        paint_title(painter, figure);
    }
    g_string_assign(painter->text, "Total");
    paint_text(painter, TM_CELL_PADDING, table->names_width, bottom + 2, TM_TEXT_BOLD, FALSE, 0.55);
    paint_figures(painter, comparison->nodes.data, bottom + 2);

    double sizes_x = tm_comparison_table_header(table, TM_FIGURE_BASELINE_SIZE).origin.x;
    tm_paint_box(painter->snapshot, rule, 0, rim - 1, painter->width, 1);
    tm_paint_box(painter->snapshot, rule, 0, bottom, painter->width, 1);
    tm_paint_box(painter->snapshot, rule, sizes_x, 0, 1, bottom + rim);
    tm_paint_box(painter->snapshot, painter->palette.gold, table->names_width, 0, TM_GOLD_BAR_WIDTH,
                 bottom + rim);
}

void tm_comparison_table_paint(GtkWidget *widget, GtkSnapshot *snapshot)
{
    TmComparisonTable *self = TM_COMPARISON_TABLE(widget);
    g_autoptr(GString) text = g_string_new(NULL);
    Painter painter = {self, snapshot, tm_palette_of(self), text, gtk_widget_get_width(widget)};
    TmRows rows = tm_comparison_table_rows(self);
    guint32 first, end;

    if (!self->comparison)
        return;
    for (gsize row = 0; row < self->rows.len; row++)
        painter.largest_change =
            MAX(painter.largest_change,
                ABS(tm_compared_difference(tm_comparison_table_node(self, row)).bytes));
    tm_rows_in_sight(rows, &first, &end);
    gtk_snapshot_push_clip(
        snapshot, &GRAPHENE_RECT_INIT(0, rows.header_height, painter.width, rows.body_height));
    for (guint32 row = first; row < end; row++)
        paint_row(&painter, row);
    gtk_snapshot_pop(snapshot);
    paint_rims(&painter);
    if (!self->rows.len)
        tm_paint_placeholder(snapshot, self, "Nothing on either side");
}
