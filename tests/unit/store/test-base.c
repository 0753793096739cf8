/* The containers against plain arrays, and units against known text. */
#include "base/int-map.h"
#include "base/packed.h"
#include "base/pairs.h"
#include "base/sort.h"
#include "base/strings.h"
#include "base/units.h"

static gint64 random_bits(GRand *random, guint n_bits)
{
    guint64 bits = (guint64)g_rand_int(random) << 32 | g_rand_int(random);

    return n_bits ? (gint64)(bits >> (64 - n_bits)) : 0;
}

static void test_packed_widths(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_auto(TmValues) values = {};
    TmPacked column = {};
    gint64 run[TM_PACKED_READ];
    guint64 low = 0, high = 0, found = 0;

    for (guint n_bits = 0; n_bits <= 64; n_bits++) {
        for (guint shift = 0; shift < 30; shift += 7) {
            /* Some blocks straddle 0, or the point where the sign turns. */
            gint64 base = shift == 14 ? -3 : shift == 21 ? G_MAXINT64 - 3 : random_bits(random, 64);
            for (guint i = 0; i < TM_PACKED_BLOCK * 2 + 1; i++) {
                tm_vector_push(&values, (gint64)((guint64)base +
                                                 ((guint64)random_bits(random, n_bits) << shift)));
                tm_packed_push(&column, values.data[values.len - 1]);
            }
        }
    }
    for (gsize i = 0; i < values.len; i++) {
        if (i % TM_PACKED_READ == 0) {
            guint64 a = values.data[i] + random_bits(random, 1);
            guint64 b = values.data[MIN(i + 5, values.len - 1)] - random_bits(random, 1);
            low = i % 3 ? MIN(a, b) : 0;
            high = i % 5 ? MAX(a, b) : G_MAXUINT64;
            found = tm_packed_between(&column, i, low, high);
            tm_packed_read(&column, i, run);
        }
        g_assert_cmpint(found >> i % TM_PACKED_READ & 1, ==,
                        (guint64)values.data[i] >= low && (guint64)values.data[i] <= high);
        g_assert_cmpint(run[i % TM_PACKED_READ], ==, values.data[i]);
        g_assert_cmpint(tm_packed_get(&column, i), ==, values.data[i]);
    }
    tm_packed_clear(&column);
}

static void test_packed_search(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_auto(TmValues) values = {};
    TmPacked column = {};

    for (gint64 value = -1; values.len < 3000;
         value += values.len / 400 % 2 * random_bits(random, 2)) {
        gint64 limits[] = {g_rand_int_range(random, -2, (gint32)value + 3), value, G_MAXINT64};
        guint32 counts[G_N_ELEMENTS(limits)];
        tm_packed_count_below(&column, limits, G_N_ELEMENTS(limits), counts);
        for (gsize i = 0; i < G_N_ELEMENTS(limits); i++) {
            gsize below = 0;
            while (below < values.len && values.data[below] < limits[i])
                below++;
            g_assert_cmpuint(counts[i], ==, below);
        }
        tm_vector_push(&values, value);
        tm_packed_push(&column, value);
    }
    tm_packed_clear(&column);
}

static void test_sort_is_stable(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);

    for (guint n_bits = 0; n_bits <= 64; n_bits++) {
        g_auto(TmIds) ids = {};
        g_auto(TmValues) values = {};
        gsize length = g_rand_int_range(random, 0, n_bits % 2 ? 60 : 3000);
        gboolean ascending = n_bits % 3 != 0;
        /* Enough for several threads. */
        length += n_bits % 20 ? 0 : 200000;
        tm_vector_resize(&ids, length);
        tm_vector_resize(&values, length);
        for (gsize i = 0; i < length; i++) {
            ids.data[i] = i;
            values.data[i] = random_bits(random, n_bits);
        }
        tm_sort_ids_toward(&ids, values.data, ascending);
        for (gsize i = 1; i < ids.len; i++) {
            gint64 before = values.data[ids.data[i - 1]];
            g_assert_true(before == values.data[ids.data[i]]
                              ? ids.data[i - 1] < ids.data[i]
                              : (before < values.data[ids.data[i]]) == ascending);
        }
    }
}

static void test_int_map(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    g_auto(TmIntMap) map = {};
    guint32 stored[512] = {};

    for (guint32 step = 0; step < 100000; step++) {
        guint64 key = random_bits(random, 9);
        gboolean takes = g_rand_boolean(random);
        g_assert_cmpuint(tm_int_map_get(&map, key << 40), ==, stored[key] - 1);
        g_assert_cmpuint(takes ? tm_int_map_take(&map, key << 40)
                               : tm_int_map_put(&map, key << 40, step),
                         ==, stored[key] - 1);
        stored[key] = takes ? 0 : step + 1;
    }
}

static void test_pairs(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    g_auto(TmPairs) pairs = {};
    guint32 stored[64][64] = {};
    guint32 n_seen = 0;

    for (guint step = 0; step < 10000; step++) {
        guint32 first = random_bits(random, 6);
        guint32 second = random_bits(random, 6);
        if (!stored[first][second])
            stored[first][second] = ++n_seen;
        g_assert_cmpuint(tm_pairs_intern(&pairs, first, second), ==, stored[first][second] - 1);
    }
}

static void test_vector_grows_zeroed(void)
{
    g_auto(TmIds) ids = {};

    for (gsize length = 1; length < 5000000; length = length * 3 + 1) {
        gsize before = ids.len;
        tm_vector_resize(&ids, length);
        for (gsize i = 0; i < length; i++) {
            g_assert_true(ids.data[i] == (i < before ? i : 0));
            ids.data[i] = i;
        }
    }
}

static void test_units_print(void)
{
    g_autoptr(GString) out = g_string_new("");

    tm_append_bytes(out, 10 << 20);
    tm_append_bytes(g_string_append_c(out, '|'), -1536);
    tm_append_bytes(g_string_append_c(out, '|'), 1023);
    tm_append_count(g_string_append_c(out, '|'), -1234567);
    tm_append_seconds(g_string_append_c(out, '|'), 1500000001);
    tm_append_duration(g_string_append_c(out, '|'), 250 * TM_MILLISECOND);
    tm_append_printable(g_string_append_c(out, '|'), "é\x1b[1m\xc2\x9b");
    g_assert_cmpstr(out->str, ==,
                    "10 MB|-1.50 KB|1023 B|-1,234,567|1.500000001|250 ms|é\\x1b[1m\\x9b");
}

static void test_units_parse(void)
{
    static const char *const refused[] = {"", "s", "1,5", "1.5 parsecs", "nan", "1e30", "1 2"};
    gint64 value;

    g_assert_true(tm_parse_time(" 250 MS ", TM_SECOND, &value, NULL));
    g_assert_cmpint(value, ==, 250000000);
    g_assert_true(tm_parse_time("86399.123456789", TM_SECOND, &value, NULL));
    g_assert_cmpint(value, ==, 86399123456789);
    g_assert_true(tm_parse_bytes("1.5mb", &value, NULL));
    g_assert_cmpint(value, ==, 1572864);
    g_assert_true(tm_parse_integer("0XFFFFFA8000000000", &value, NULL));
    g_assert_cmphex(value, ==, 0xfffffa8000000000);
    for (guint i = 0; i < G_N_ELEMENTS(refused); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_false(tm_parse_time(refused[i], TM_SECOND, &value, &error));
        g_assert_error(error, TM_ERROR, TM_ERROR_USAGE);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/base/packed-widths", test_packed_widths);
    g_test_add_func("/base/packed-search", test_packed_search);
    g_test_add_func("/base/sort-is-stable", test_sort_is_stable);
    g_test_add_func("/base/int-map", test_int_map);
    g_test_add_func("/base/pairs", test_pairs);
    g_test_add_func("/base/vector-grows-zeroed", test_vector_grows_zeroed);
    g_test_add_func("/base/units-print", test_units_print);
    g_test_add_func("/base/units-parse", test_units_parse);
    return g_test_run();
}
