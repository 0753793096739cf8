#include "export/line-text.h"

GString *tm_outline_stack_text(const TmOutline *outline, guint32 index)
{
    GString *out = g_string_new(NULL);

    for (; index != TM_NONE; index = tm_outline_parent(outline, index)) {
        if (tm_outline_line(outline, index).kind != TM_LINE_GROUP)
            continue;
        tm_outline_append_name(outline, index, out);
        g_string_append_c(out, '\n');
        if (tm_outline_line(outline, index).tree_depth == 0)
            break;
    }
    return out;
}

void tm_outline_append_label(const TmOutline *outline, guint32 index, GString *out)
{
    const TmView *view = tm_outline_view(outline);
    const TmColumns *details = &tm_table_info(view->table)->row_columns;

    tm_outline_append_name(outline, index, out);
    if (tm_outline_line(outline, index).kind != TM_LINE_SINGLE || !view->keys.len)
        return;
    for (guint i = 0; i < details->len; i++) {
        TmColumn column = details->items[i];

        if (tm_column_info(column)->type != TM_VALUE_TIME ||
            tm_columns_find(&view->columns, column) >= 0 ||
            tm_outline_value(outline, index, column) == TM_NO_VALUE)
            continue;
        g_string_append_printf(out, "  ·  %s ", tm_column_title(column, view->table));
        tm_outline_append_cell(outline, index, column, TM_STYLE_PEOPLE, out);
    }
}
