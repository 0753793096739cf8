/* A suppression file, which is held against the frames of a small trace. */
#include "findings/suppressions.h"
#include "formats/open.h"
#include "fuzz.h"

static const char heaptrack[] = "v 10400 3\nI 1000 1000\ns 8 /bin/app\ns 4 main\ns 5 app.c\n"
                                "s 7 aaaaaab\ni 1000 1 2 3 a\ni 1010 1 4 3 14\ni 2000 1\n"
                                "t 1 0\nt 2 1\nt 3 0\na 10 2\na 20 3\n+ 0\n+ 1\nc a\n";

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    static TmTrace *plain;
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;

    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    if (!plain)
        plain = tm_trace_open(fuzz_file(heaptrack, strlen(heaptrack)), NULL, NULL, NULL);

    const char *path = fuzz_file(data, size);
    g_autoptr(TmTrace) trace = tm_suppressions_load(plain, path, warnings, &error);
    g_assert_true(trace ? !error : error && g_str_has_prefix(error->message, path));
    if (!trace)
        return 0;

    g_autoptr(TmStrings) patterns = tm_strings_new();
    g_auto(TmIds) pattern_of_site = {};
    tm_suppressions_apply(trace, TM_TABLE_HEAP, patterns, &pattern_of_site);
    for (gsize site = 0; site < pattern_of_site.len; site++)
        g_assert_true(
            g_utf8_validate(tm_strings_get(patterns, pattern_of_site.data[site]), -1, NULL));
    return 0;
}
