#include "export/text-table.h"

#include <string.h>

#include "base/strings.h"

#define COLUMN_GAP 2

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
