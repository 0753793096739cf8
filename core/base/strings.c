#include "base/strings.h"

#include <string.h>

struct _TmStrings {
    GStringChunk *storage;
    GPtrArray *texts;
    TmIds lengths;
    GHashTable *ids;
};

TmStrings *tm_strings_new(void)
{
    TmStrings *strings = g_new0(TmStrings, 1);

    strings->storage = g_string_chunk_new(16384);
    strings->texts = g_ptr_array_new();
    strings->ids = g_hash_table_new(g_str_hash, g_str_equal);
    tm_strings_intern(strings, "", 0);
    return strings;
}

void tm_strings_free(TmStrings *strings)
{
    g_hash_table_unref(strings->ids);
    g_ptr_array_unref(strings->texts);
    tm_vector_clear(&strings->lengths);
    g_string_chunk_free(strings->storage);
    g_free(strings);
}

guint32 tm_strings_find(const TmStrings *strings, const char *text)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(strings->ids, text)) - 1;
}

guint32 tm_strings_intern(TmStrings *strings, const char *text, gssize length)
{
    if (!text)
        return 0;

    g_autofree char *valid = g_utf8_make_valid(text, length);
    guint32 id = tm_strings_find(strings, valid);
    if (id != TM_NONE)
        return id;

    char *stored = g_string_chunk_insert(strings->storage, valid);
    g_ptr_array_add(strings->texts, stored);
    tm_vector_push(&strings->lengths, strlen(stored));
    g_hash_table_insert(strings->ids, stored, GUINT_TO_POINTER(strings->texts->len));
    return strings->texts->len - 1;
}

guint32 tm_strings_printf(TmStrings *strings, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return tm_strings_intern(strings, text, -1);
}

const char *tm_strings_get(const TmStrings *strings, guint32 id)
{
    return strings->texts->pdata[id];
}

gsize tm_strings_length(const TmStrings *strings, guint32 id)
{
    return strings->lengths.data[id];
}

guint32 tm_strings_count(const TmStrings *strings)
{
    return strings->texts->len;
}

void tm_append_printable(GString *out, const char *text)
{
    for (const guchar *at = (const guchar *)text; *at; at++) {
        gboolean is_c1_control = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;
        if (is_c1_control)
            at++;
        if (is_c1_control || g_ascii_iscntrl(*at))
            g_string_append_printf(out, "\\x%02x", *at);
        else
            g_string_append_c(out, (char)*at);
    }
}
