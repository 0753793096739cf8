/* The lines of a table as they stand, for a spreadsheet or the clipboard. */
#include "export/export.h"
#include "export/text.h"

typedef struct {
    const TmOutline *outline;
    const TmCsvOptions *options;
    GString *cell;
    TmIds frames;
} Writer;

/* The line at or above `index` that holds the key's value, or TM_NONE. */
static guint32 line_of_key(const TmOutline *outline, guint32 index, TmColumn key)
{
    while (index != TM_NONE && tm_outline_line(outline, index).key != key)
        index = tm_outline_parent(outline, index);
    return index;
}

static void read_path(Writer *writer, guint32 index, TmColumn key)
{
    writer->frames.len = 0;
    for (; index != TM_NONE && tm_outline_line(writer->outline, index).key == key;
         index = tm_outline_parent(writer->outline, index))
        tm_vector_push(&writer->frames, index);
    for (gsize i = writer->frames.len; i-- > 0;) {
        tm_outline_append_name(writer->outline, writer->frames.data[i], writer->cell);
        if (i)
            g_string_append_c(writer->cell, writer->options->as_wpa ? '/' : ';');
    }
}

static void read_key(Writer *writer, guint32 index, TmColumn key)
{
    guint32 holder = line_of_key(writer->outline, index, key);

    if (holder == TM_NONE)
        return;

    TmLine line = tm_outline_line(writer->outline, holder);
    const TmCells *cells = tm_outline_cells(writer->outline);
    if (writer->options->style == TM_STYLE_PEOPLE) {
        g_string_append_printf(writer->cell, "%*s", (int)line.tree_depth, "");
        tm_outline_append_name(writer->outline, holder, writer->cell);
    } else if (tm_column_info(key)->type == TM_VALUE_TREE) {
        read_path(writer, holder, key);
    } else if (line.group.value != TM_NO_VALUE) {
        tm_cells_append(cells, key, line.group.value, TM_STYLE_PLAIN, writer->cell);
    }
}

static void append_cell(Writer *writer, guint32 index, TmColumn column, gboolean is_key,
                        GString *out)
{
    TmValueType type = tm_column_info(column)->type;
    char separator = writer->options->separator;

    g_string_truncate(writer->cell, 0);
    if (is_key)
        read_key(writer, index, column);
    else
        tm_outline_append_cell(writer->outline, index, column, writer->options->style,
                               writer->cell);
    /* "-10 MB" is ours, and no formula. */
    if (type == TM_VALUE_TEXT || type == TM_VALUE_TREE || strchr(writer->cell->str, separator))
        tm_append_csv_field(out, writer->cell->str, separator);
    else
        g_string_append(out, writer->cell->str);
}

void tm_export_outline(const TmOutline *outline, const TmIdSet *only, const TmCsvOptions *options,
                       GString *out)
{
    const TmView *view = tm_outline_view(outline);
    g_autoptr(GString) cell = g_string_new(NULL);
    Writer writer = {outline, options, cell};
    TmColumns columns = tm_export_columns(view);

    for (guint i = 0; i < columns.len; i++) {
        tm_append_csv_field(out, tm_column_title(columns.items[i], view->table),
                            options->separator);
        g_string_append_c(out, i + 1 < columns.len ? options->separator : '\n');
    }
    for (guint32 index = 0; index < tm_outline_length(outline); index++) {
        if (only && !tm_id_set_has(only, tm_outline_line(outline, index).id))
            continue;
        for (guint i = 0; i < columns.len; i++) {
            append_cell(&writer, index, columns.items[i], i < view->keys.len, out);
            g_string_append_c(out, i + 1 < columns.len ? options->separator : '\n');
        }
    }
    tm_vector_clear(&writer.frames);
}
