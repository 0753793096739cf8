/* The parts of the .etl reader that stand alone. tests/e2e/test_etl*.py read whole traces. */

#include "formats/etl/history.h"
#include "formats/etl/log-file.h"
#include "formats/etl/merge.h"
#include "formats/etl/xpress.h"
#include "formats/open.h"
#include "xpress-encode.h"

static void assert_decodes(const char *packed, gsize packed_size, const char *plain)
{
    g_autofree guint8 *out = g_malloc(strlen(plain));
    gboolean intact;
    gsize size = tm_xpress_decode((const guint8 *)packed, packed_size, out, strlen(plain), &intact);

    g_assert_true(intact);
    g_assert_cmpmem(out, size, plain, strlen(plain));
}

static void test_xpress_by_hand(void)
{
    g_autoptr(GString) repeated = g_string_new(NULL);

    for (guint i = 0; i < 100; i++)
        g_string_append(repeated, "abc");
    assert_decodes("\x3f\0\0\0abcdefghijklmnopqrstuvwxyz", 30, "abcdefghijklmnopqrstuvwxyz");
    assert_decodes("\xff\xff\xff\x1f"
                   "abc\x17\0\x0f\xff\x26\x01",
                   13, repeated->str);
}

static void fill_with_repeats(GRand *random, TmBytes *plain)
{
    static const int longest[] = {4, 12, 30, 300, 70000};

    tm_vector_push(plain, 0);
    for (int n_parts = g_rand_int_range(random, 1, 60); n_parts > 0; n_parts--) {
        for (int n = g_rand_int_range(random, 1, 70); n > 0; n--)
            tm_vector_push(plain, g_rand_int(random));
        gsize distance =
            g_rand_int_range(random, 1, (int)MIN(plain->len, 1 + n_parts * n_parts) + 1);
        for (int n = g_rand_int_range(random, 0, longest[g_rand_int(random) % 41 / 10]); n > 0; n--)
            tm_vector_push(plain, plain->data[plain->len - distance]);
    }
}

static void test_xpress_round_trip(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (guint round = 0; round < 400; round++) {
        g_auto(TmBytes) plain = {};
        g_auto(TmBytes) packed = {};
        gboolean intact;

        fill_with_repeats(random, &plain);
        xpress_encode(plain.data, plain.len, &packed);
        g_autofree guint8 *out = g_malloc(plain.len + 1);
        gsize size = tm_xpress_decode(packed.data, packed.len, out, plain.len, &intact);
        g_assert_true(intact);
        g_assert_cmpmem(out, size, plain.data, plain.len);

        out[plain.len - 1] = ~plain.data[plain.len - 1];
        tm_xpress_decode(packed.data, packed.len, out, plain.len - 1, &intact);
        g_assert_false(intact);
        g_assert_cmpuint(out[plain.len - 1], !=, plain.data[plain.len - 1]);

        size = tm_xpress_decode(packed.data, packed.len / 2, out, plain.len, &intact);
        g_assert_cmpuint(size, <, plain.len);
        g_assert_cmpmem(out, size, plain.data, size);
    }
}

static void test_merge_is_a_stable_sort(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);

    for (guint round = 0; round < 200; round++) {
        gint64 times[500];
        EtlOrder order = {};
        gsize split = g_rand_int_range(random, 0, G_N_ELEMENTS(times));

        for (gsize i = 0; i < G_N_ELEMENTS(times); i++)
            times[i] = i && g_rand_int(random) % (round + 1) ? times[i - 1] + g_rand_int(random) % 2
                                                             : g_rand_int_range(random, -20, 20);
        EtlSpan spans[] = {{(guint8 *)times, (guint8 *)(times + split)},
                           {(guint8 *)(times + split), (guint8 *)(times + G_N_ELEMENTS(times))}};
        etl_merge(spans, 2, sizeof *times, &order);

        g_assert_cmpuint(order.len, ==, G_N_ELEMENTS(times));
        for (gsize i = 1; i < order.len; i++) {
            const gint64 *before = order.data[i - 1];
            const gint64 *after = order.data[i];
            g_assert_true(*before < *after || (*before == *after && before < after));
        }
        tm_vector_clear(&order);
    }
}

static void test_clock_rounds_to_nearest(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    static const guint64 frequencies[] = {10000000, 2337949, 14318180, 3400000000};

    for (guint round = 0; round < 10000; round++) {
        EtlClock clock = {g_rand_int(random), frequencies[round % 4]};
        gint64 ticks = (gint64)g_rand_int(random) << round % 18;
        __int128 exact =
            ((__int128)ticks * TM_SECOND * 2 + clock.frequency) / (clock.frequency * 2);
        g_assert_cmpint(etl_clock_time(&clock, clock.origin + ticks), ==, (gint64)exact);
        g_assert_cmpint(etl_clock_time(&clock, clock.origin - ticks), ==, -(gint64)exact);
    }
    g_assert_cmpint(etl_clock_time(&(EtlClock){G_MININT64, 1}, G_MAXINT64), ==, TM_MAX_TIME);
}

static void test_history_of_a_reused_id(void)
{
    EtlHistory history = {};

    etl_history_add(&history, 7, 100, ETL_ENDS, 1);
    etl_history_add(&history, 7, 200, ETL_BEGINS, 2);
    etl_history_add(&history, 7, 300, ETL_ENDS, 2);
    etl_history_add(&history, 7, 900, ETL_HOLDS, 3);
    g_assert_cmpuint(etl_history_at(&history, 7, 0), ==, 1);
    g_assert_cmpuint(etl_history_at(&history, 7, 100), ==, 1);
    g_assert_cmpuint(etl_history_at(&history, 7, 110), ==, TM_NONE);
    g_assert_cmpuint(etl_history_near(&history, 7, 110), ==, 1);
    g_assert_cmpuint(etl_history_near(&history, 7, 190), ==, 2);
    g_assert_cmpuint(etl_history_at(&history, 7, 250), ==, 2);
    g_assert_cmpuint(etl_history_at(&history, 7, 400), ==, 3);
    g_assert_cmpuint(etl_history_near(&history, 8, 400), ==, TM_NONE);
    etl_history_clear(&history);
}

typedef struct {
    GCancellable *cancellable;
    double cancel_at;
    double last;
} Watcher;

static void watch(double fraction, gpointer data)
{
    Watcher *watcher = data;

    g_assert_cmpfloat(fraction, >=, watcher->last);
    watcher->last = fraction;
    if (fraction >= watcher->cancel_at)
        g_cancellable_cancel(watcher->cancellable);
}

static void test_progress_and_cancel(void)
{
    g_autofree char *path =
        g_build_filename(g_getenv("TIDEMARK_CORPUS"), "perfview", "diaghub-etls.zip", NULL);

    if (!path || !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        g_test_skip("no corpus");
        return;
    }
    for (guint step = 0; step < 4; step++) {
        g_autoptr(GCancellable) cancellable = g_cancellable_new();
        g_autoptr(GError) error = NULL;
        Watcher watcher = {cancellable, step * 0.4};
        g_autoptr(TmTrace) trace =
            tm_trace_open(path, &(TmOpenOptions){NULL, watch, &watcher}, cancellable, &error);

        if (watcher.cancel_at <= 1) {
            g_assert_error(error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
        } else {
            g_assert_nonnull(trace);
            g_assert_cmpfloat(watcher.last, ==, 1);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/etl/xpress/by-hand", test_xpress_by_hand);
    g_test_add_func("/etl/xpress/round-trip", test_xpress_round_trip);
    g_test_add_func("/etl/merge", test_merge_is_a_stable_sort);
    g_test_add_func("/etl/clock", test_clock_rounds_to_nearest);
    g_test_add_func("/etl/history", test_history_of_a_reused_id);
    g_test_add_func("/etl/progress-and-cancel", test_progress_and_cancel);
    return g_test_run();
}
