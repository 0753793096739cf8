#include "views/rows.h"

#include <math.h>

#include "views/paint.h"

#define INDENT_SHARE 0.35

int tm_row_height(gpointer widget)
{
    return tm_layout_height(tm_text(widget, "X", TM_TEXT_PLAIN, 100)) + 5;
}

void tm_rows_in_sight(TmRows rows, guint32 *first, guint32 *end)
{
    *end = MIN((guint32)ceil((rows.scroll + rows.body_height) / rows.row_height), rows.length);
    *first = MIN((guint32)(rows.scroll / rows.row_height), *end);
}

double tm_rows_y(TmRows rows, guint32 index)
{
    return rows.header_height + (double)index * rows.row_height - rows.scroll;
}

guint32 tm_rows_at(TmRows rows, double y)
{
    double inside = y - rows.header_height;
    double index = (inside + rows.scroll) / rows.row_height;

    return inside >= 0 && inside < rows.body_height && index < rows.length ? (guint32)index
                                                                           : TM_NONE;
}

gint64 tm_rows_stride(TmRows rows, guint key)
{
    int page = MAX(rows.body_height / rows.row_height - 1, 1);

    switch (key) {
    case GDK_KEY_Up:
        return -1;
    case GDK_KEY_Down:
        return 1;
    case GDK_KEY_Page_Up:
        return -page;
    case GDK_KEY_Page_Down:
        return page;
    case GDK_KEY_Home:
        return -(gint64)G_MAXUINT32;
    case GDK_KEY_End:
        return G_MAXUINT32;
    default:
        return 0;
    }
}

TmIndent tm_indent_fit(guint32 least_depth, guint32 most_depth, int column_width)
{
    double room = INDENT_SHARE * column_width;

    if (most_depth * TM_INDENT_STEP <= room)
        return (TmIndent){0, TM_INDENT_STEP};
    return (TmIndent){least_depth, MIN(TM_INDENT_STEP, room / MAX(most_depth - least_depth, 1))};
}

double tm_indent_x(TmIndent indent, guint32 depth)
{
    return round(((double)depth - indent.first_depth) * indent.step);
}

gboolean tm_is_on_expander(double x, double expander_x)
{
    return x >= expander_x - 2 && x < expander_x + TM_EXPANDER_WIDTH;
}
