#include "record/mappings.h"

#define N_PAGES 64

/* Holds random changes against an array with an entry for each page. */
static void test_against_pages(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    TmMappings *mappings = tm_mappings_new(NULL);
    TmMapping pages[N_PAGES] = {};

    for (guint step = 0; step < 5000; step++) {
        guint start = g_rand_int_range(random, 0, N_PAGES);
        guint end = g_rand_int_range(random, (int)start, N_PAGES + 1);
        TmMapping mapping = {start, end, g_rand_int_range(random, 0, 2), g_rand_boolean(random)};
        gboolean removes = g_rand_int_range(random, 0, 3) == 0;
        gboolean any_writable = FALSE;

        for (guint page = start; page < end; page++) {
            any_writable |= pages[page].writable;
            pages[page] = removes ? (TmMapping){} : mapping;
        }
        if (removes)
            g_assert_cmpint(tm_mappings_remove(mappings, start, end), ==, any_writable);
        else
            tm_mappings_set(mappings, mapping);

        TmMappings *copy = tm_mappings_new(mappings);
        for (guint page = 0; page < N_PAGES; page++) {
            TmMapping found = {};
            g_assert_cmpint(tm_mappings_find(copy, page, page + 1, &found), ==, !!pages[page].end);
            g_assert_cmpint(found.kind, ==, pages[page].kind);
            g_assert_cmpint(found.writable, ==, pages[page].writable);
        }
        tm_mappings_free(copy);
    }
    tm_mappings_free(mappings);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/mappings/against-pages", test_against_pages);
    return g_test_run();
}
