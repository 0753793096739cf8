/* Text that starts with `<` is read as a profile and as stack tags; other text is a query. */
#include "formats/profiles/profile.h"
#include "formats/profiles/query.h"
#include "fuzz.h"

static void read_as_files(const char *path)
{
    TmProfile *profile = tm_profile_load(path, NULL);

    g_clear_pointer(&profile, tm_profile_free);
    tm_stack_tags_unref(tm_stack_tags_load(path, NULL));
}

static void read_as_query(const char *text, TmTableKind table)
{
    g_autoptr(TmFilter) filter = NULL;
    g_autoptr(TmFilter) again = NULL;
    g_autoptr(GError) error = NULL;

    if (!tm_query_text_parse(text, table, &filter, &error))
        return;

    /* Printing adds brackets, which may take a query past the limit of nesting. */
    g_autofree char *printed = tm_query_text_print(filter, table);
    if (!tm_query_text_parse(printed, table, &again, &error)) {
        g_assert_true(g_str_has_suffix(error->message, "nesting"));
        return;
    }

    g_autofree char *reprinted = tm_query_text_print(again, table);
    g_assert_cmpstr(printed, ==, reprinted);
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);

    if (size && data[0] == '<')
        read_as_files(fuzz_file(data, size));
    else if (text)
        read_as_query(text, size % TM_N_TABLES);
    return 0;
}
