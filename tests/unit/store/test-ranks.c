/* Ranks of keys against a sorted copy of them. */
#include <stdlib.h>
#include <string.h>

#include "base/ranks.h"
#include "base/sort.h"

static void read_keys(guint32 first, guint count, guint64 *keys, gconstpointer all)
{
    memcpy(keys, (const guint64 *)all + first, count * sizeof *keys);
}

static int compare_keys(const void *a, const void *b)
{
    return TM_COMPARE(*(const guint64 *)a, *(const guint64 *)b);
}

/* Around a few places, one of which is an end of the numbers. */
static guint64 *random_keys(GRand *random, gsize count, guint spread_bits)
{
    guint64 *keys = g_new(guint64, count);

    for (gsize i = 0; i < count; i++) {
        guint64 bits = (guint64)g_rand_int(random) << 32 | g_rand_int(random);
        guint64 places[] = {0, G_MAXUINT64, (guint64)1 << 22, (guint64)1 << 47};
        keys[i] = places[g_rand_int_range(random, 0, 4)] ^ bits >> (64 - spread_bits);
    }
    return keys;
}

static void check_ranks(const guint64 *keys, gsize count)
{
    g_autofree guint64 *sorted = g_memdup2(keys, count * sizeof *keys);
    g_auto(TmIds) ranks = {};
    g_auto(TmIds) firsts = {};
    gsize n_distinct = 1;

    qsort(sorted, count, sizeof *sorted, compare_keys);
    for (gsize i = 1; i < count; i++)
        if (sorted[i] != sorted[n_distinct - 1])
            sorted[n_distinct++] = sorted[i];

    tm_vector_resize(&ranks, count);
    g_assert_false(tm_rank_keys(&ranks, &firsts, read_keys, keys, n_distinct - 1, NULL));
    g_assert_false(tm_rank_keys(&ranks, &firsts, read_keys, keys, n_distinct / 100, NULL));
    g_assert_true(tm_rank_keys(&ranks, &firsts, read_keys, keys, n_distinct, NULL));
    g_assert_cmpuint(firsts.len, ==, n_distinct);
    for (gsize i = 0; i < count; i++) {
        g_assert_cmphex(sorted[ranks.data[i]], ==, keys[i]);
        g_assert_cmpuint(firsts.data[ranks.data[i]], <=, i);
        g_assert_cmphex(keys[firsts.data[ranks.data[i]]], ==, keys[i]);
    }
}

static void test_dense_and_sparse(void)
{
    static const gsize counts[] = {1, 2, TM_RANK_BATCH, TM_RANK_BATCH * 3 + 1, 150000};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (guint spread_bits = 1; spread_bits <= 64; spread_bits += 7) {
        for (guint i = 0; i < G_N_ELEMENTS(counts); i++) {
            g_autofree guint64 *keys = random_keys(random, counts[i], spread_bits);
            check_ranks(keys, counts[i]);
        }
    }
}

static void test_cancelled(void)
{
    static const guint64 keys[] = {5, 3};
    g_autoptr(GCancellable) cancellable = g_cancellable_new();
    g_auto(TmIds) ranks = {};
    g_auto(TmIds) firsts = {};

    tm_vector_resize(&ranks, G_N_ELEMENTS(keys));
    g_cancellable_cancel(cancellable);
    g_assert_false(tm_rank_keys(&ranks, &firsts, read_keys, keys, 10, cancellable));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/ranks/dense-and-sparse", test_dense_and_sparse);
    g_test_add_func("/ranks/cancelled", test_cancelled);
    return g_test_run();
}
