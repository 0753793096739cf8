#include "export/text.h"

#include <string.h>

#include "base/strings.h"

#define DIGITS "0123456789"
#define COLUMN_GAP 2

gboolean tm_text_is_number(const char *text)
{
    const char *at = text + (*text == '-');
    gsize whole = strspn(at, DIGITS);

    if (whole == 0 || (whole > 1 && *at == '0'))
        return FALSE;
    at += whole;
    if (*at == '.' && g_ascii_isdigit(at[1]))
        at += 1 + strspn(at + 1, DIGITS);
    return *at == '\0';
}

static gboolean starts_formula(const char *text)
{
    text += strspn(text, " \"");
    return *text && strchr("=+-@", *text);
}

gboolean tm_append_csv_part(GString *out, const char *text, char separator)
{
    gsize start = out->len;
    gboolean needs_quotes = FALSE;

    if (starts_formula(text) && !tm_text_is_number(text))
        g_string_append_c(out, '\'');
    tm_append_printable(out, text);
    for (gsize i = start; i < out->len; i++) {
        char c = out->str[i];
        needs_quotes |= c == separator || c == '"';
        if (c == '"')
            g_string_insert_c(out, (gssize)++i, '"');
        /* In many locales a spreadsheet starts a cell at each semicolon, quoted or not. */
        else if (c == ';' && starts_formula(out->str + i + 1))
            g_string_insert_c(out, (gssize)++i, '\'');
    }
    return needs_quotes;
}

void tm_append_csv_field(GString *out, const char *text, char separator)
{
    gsize start = out->len;

    if (tm_append_csv_part(out, text, separator)) {
        g_string_insert_c(out, (gssize)start, '"');
        g_string_append_c(out, '"');
    }
}

void tm_append_json_string(GString *out, const char *text)
{
    g_string_append_c(out, '"');
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (c == '"' || c == '\\')
            g_string_append_c(out, '\\');
        if (g_unichar_iscntrl(c))
            g_string_append_printf(out, "\\u%04x", c);
        else
            g_string_append_unichar(out, c);
    }
    g_string_append_c(out, '"');
}

typedef struct {
    TmAlign align;
    gsize width;
} Column;

struct _TmTextTable {
    TM_VECTOR(Column) columns;
    GString *cells; /* each ends in NUL */
    gsize n_cells;
};

static gsize display_width(const char *text)
{
    gsize width = 0;

    for (; *text; text = g_utf8_next_char(text)) {
        gunichar c = g_utf8_get_char(text);
        width += c < 0x80 ? 1 : g_unichar_iszerowidth(c) ? 0 : 1 + g_unichar_iswide(c);
    }
    return width;
}

TmTextTable *tm_text_table_new(void)
{
    TmTextTable *table = g_new0(TmTextTable, 1);

    table->cells = g_string_new(NULL);
    return table;
}

void tm_text_table_add_column(TmTextTable *table, const char *title, TmAlign align)
{
    tm_vector_push(&table->columns, (Column){align});
    tm_text_table_add_cell(table, title);
}

void tm_text_table_add_cell(TmTextTable *table, const char *text)
{
    Column *column = &table->columns.data[table->n_cells++ % table->columns.len];
    gsize start = table->cells->len;

    tm_append_printable(table->cells, text);
    gsize width = display_width(table->cells->str + start);
    column->width = MAX(column->width, width);
    g_string_append_c(table->cells, '\0');
}

void tm_text_table_append(const TmTextTable *table, GString *out)
{
    const char *cell = table->cells->str;
    gsize owed = 0; /* spaces, which are only written if text follows them */

    for (gsize i = 0; i < table->n_cells; i++, cell += strlen(cell) + 1) {
        const Column *column = &table->columns.data[i % table->columns.len];
        gsize padding = column->width - display_width(cell);

        owed += column->align == TM_ALIGN_RIGHT ? padding : 0;
        for (; *cell && owed; owed--)
            g_string_append_c(out, ' ');
        g_string_append(out, cell);
        owed += COLUMN_GAP + (column->align == TM_ALIGN_LEFT ? padding : 0);
        if ((i + 1) % table->columns.len == 0) {
            g_string_append_c(out, '\n');
            owed = 0;
        }
    }
}

void tm_text_table_free(TmTextTable *table)
{
    tm_vector_clear(&table->columns);
    g_string_free(table->cells, TRUE);
    g_free(table);
}
