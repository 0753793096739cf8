#include "export/text.h"

#include <string.h>

#include "base/strings.h"

#define DIGITS "0123456789"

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
