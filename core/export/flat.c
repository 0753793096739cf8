/* A listing as CSV, JSON or folded stacks. */
#include "export/paths.h"
#include "export/sink.h"
#include "export/text.h"

typedef struct {
    const TmRows *rows;
    TmColumns columns;
    TmPaths paths;
    GString *cell;
    TmSink sink;
} Writer;

TmColumns tm_export_columns(const TmView *view)
{
    TmColumns columns = view->keys;

    for (guint i = 0; i < view->columns.len; i++)
        if (tm_columns_find(&view->keys, view->columns.items[i]) < 0)
            tm_columns_add(&columns, view->columns.items[i]);
    return columns;
}

static void start(Writer *writer, const TmRows *rows, GOutputStream *out)
{
    *writer = (Writer){rows, tm_export_columns(rows->view), .cell = g_string_new(NULL),
                       .sink = tm_sink_new(out)};
    tm_paths_init(&writer->paths, rows);
}

static gboolean has_line(Writer *writer, gsize line)
{
    return line < tm_listing_length(writer->rows->listing) && tm_sink_drain(&writer->sink);
}

static gboolean finish(Writer *writer, GError **error)
{
    tm_paths_clear(&writer->paths);
    g_string_free(writer->cell, TRUE);
    return tm_sink_finish(&writer->sink, error);
}

/* The cell's text, or NULL once a path has been read into `paths`. */
static const char *read_cell(Writer *writer, gsize line, TmColumn column, TmStyle style)
{
    gint64 value = tm_listing_value(writer->rows->listing, line, column);

    if (value == TM_NO_VALUE)
        return "";
    if (column == writer->paths.column && value != 0) {
        tm_paths_read(&writer->paths, value);
        return NULL;
    }
    g_string_truncate(writer->cell, 0);
    tm_cells_append(writer->rows->cells, column, value, style, writer->cell);
    return writer->cell->str;
}

gboolean tm_export_csv(const TmRows *rows, const TmCsvOptions *options, GOutputStream *out,
                       GError **error)
{
    Writer writer;

    start(&writer, rows, out);
    GString *text = writer.sink.text;
    for (guint i = 0; i < writer.columns.len; i++) {
        TmColumn column = writer.columns.items[i];
        tm_append_csv_field(text,
                            options->as_wpa ? tm_column_title(column, rows->view->table)
                                            : tm_column_info(column)->name,
                            options->separator);
        g_string_append_c(text, i + 1 < writer.columns.len ? options->separator : '\n');
    }
    for (gsize line = 0; has_line(&writer, line); line++) {
        for (guint i = 0; i < writer.columns.len; i++) {
            const char *cell = read_cell(&writer, line, writer.columns.items[i], options->style);
            if (!cell)
                tm_paths_append(&writer.paths, tm_append_csv_part, options->separator,
                                options->as_wpa ? '/' : ';', text);
            else if (!*cell && writer.columns.len == 1)
                g_string_append(text, "\"\""); /* readers skip an empty line */
            else
                tm_append_csv_field(text, cell, options->separator);
            g_string_append_c(text, i + 1 < writer.columns.len ? options->separator : '\n');
        }
    }
    return finish(&writer, error);
}

static gboolean encode_json(GString *out, const char *text, char separator)
{
    tm_append_json_string(out, text);
    return FALSE;
}

static void append_json_cell(Writer *writer, gsize line, TmColumn column)
{
    const char *cell = read_cell(writer, line, column, TM_STYLE_PLAIN);
    GString *text = writer->sink.text;

    if (column == writer->paths.column) {
        g_string_append_c(text, '[');
        if (!cell)
            tm_paths_append(&writer->paths, encode_json, '\0', ',', text);
        g_string_append_c(text, ']');
    } else if (!*cell) {
        g_string_append(text, "null");
    } else if (tm_column_info(column)->type != TM_VALUE_TEXT && tm_text_is_number(cell)) {
        g_string_append(text, cell);
    } else {
        tm_append_json_string(text, cell);
    }
}

gboolean tm_export_json(const TmRows *rows, GOutputStream *out, GError **error)
{
    Writer writer;

    start(&writer, rows, out);
    GString *text = writer.sink.text;
    g_string_append_c(text, '[');
    for (gsize line = 0; has_line(&writer, line); line++) {
        g_string_append(text, line ? ",\n{" : "\n{");
        for (guint i = 0; i < writer.columns.len; i++) {
            g_string_append(text, i ? ",\"" : "\"");
            g_string_append(text, tm_column_info(writer.columns.items[i])->name);
            g_string_append(text, "\":");
            append_json_cell(&writer, line, writer.columns.items[i]);
        }
        g_string_append_c(text, '}');
    }
    g_string_append(text, "\n]\n");
    return finish(&writer, error);
}

/* The format has no escapes, so a semicolon in a name, as in Rust's [u8; 4], becomes a colon. */
static gboolean encode_folded(GString *out, const char *text, char separator)
{
    gsize from = out->len;

    tm_append_printable(out, *text ? text : "[none]");
    g_strdelimit(out->str + from, ";", ':');
    return FALSE;
}

gboolean tm_export_folded(const TmRows *rows, GOutputStream *out, GError **error)
{
    const TmColumns *keys = &rows->view->keys;
    Writer writer;

    start(&writer, rows, out);
    GString *text = writer.sink.text;
    for (gsize line = 0; has_line(&writer, line); line++) {
        gint64 weight = tm_listing_value(rows->listing, line, rows->view->columns.items[0]);
        if (weight == 0 || weight == TM_NO_VALUE)
            continue;
        for (guint i = 0; i < keys->len; i++) {
            const char *cell = read_cell(&writer, line, keys->items[i], TM_STYLE_PEOPLE);
            if (cell)
                encode_folded(text, cell, '\0');
            else
                tm_paths_append(&writer.paths, encode_folded, '\0', ';', text);
            g_string_append_c(text, i + 1 < keys->len ? ';' : ' ');
        }
        tm_append_integer(text, weight);
        g_string_append_c(text, '\n');
    }
    return finish(&writer, error);
}
