#include "base/sort.h"

#define DIGIT_BITS 11
#define N_DIGITS (1 << DIGIT_BITS)
#define FEW 48

static inline gint64 value_of(const gint64 *values, guint32 id)
{
    return values ? values[id] : id;
}

static void insertion_sort(TmIds *ids, const gint64 *values)
{
    for (gsize i = 1; i < ids->len; i++) {
        guint32 id = ids->data[i];
        gsize at = i;
        for (; at > 0 && value_of(values, ids->data[at - 1]) > value_of(values, id); at--)
            ids->data[at] = ids->data[at - 1];
        ids->data[at] = id;
    }
}

/* Items hold 32 bits of the value above the id, so that the passes read in sequence. */
static void sort_by_bits(TmIds *ids, const gint64 *values, gint64 low, guint shift, guint n_bits)
{
    g_auto(TmValues) items = {};
    g_auto(TmValues) spare = {};

    tm_vector_resize(&items, ids->len);
    tm_vector_resize(&spare, ids->len);
    guint64 *from = (guint64 *)items.data;
    guint64 *to = (guint64 *)spare.data;
    for (gsize i = 0; i < ids->len; i++)
        from[i] =
            ((guint64)value_of(values, ids->data[i]) - (guint64)low) >> shift << 32 | ids->data[i];

    for (guint bit = 32; bit < 32 + n_bits; bit += DIGIT_BITS) {
        guint32 starts[N_DIGITS + 1] = {};
        for (gsize i = 0; i < ids->len; i++)
            starts[(from[i] >> bit) % N_DIGITS + 1]++;
        for (guint digit = 0; digit < N_DIGITS; digit++)
            starts[digit + 1] += starts[digit];
        for (gsize i = 0; i < ids->len; i++)
            to[starts[(from[i] >> bit) % N_DIGITS]++] = from[i];
        guint64 *sorted = to;
        to = from;
        from = sorted;
    }
    for (gsize i = 0; i < ids->len; i++)
        ids->data[i] = (guint32)from[i];
}

void tm_sort_ids(TmIds *ids, const gint64 *values)
{
    if (ids->len <= FEW) {
        insertion_sort(ids, values);
        return;
    }

    gint64 low = G_MAXINT64;
    gint64 high = G_MININT64;
    for (gsize i = 0; i < ids->len; i++) {
        low = MIN(low, value_of(values, ids->data[i]));
        high = MAX(high, value_of(values, ids->data[i]));
    }

    guint n_bits = low == high ? 0 : 64 - __builtin_clzll((guint64)high - (guint64)low);
    for (guint shift = 0; shift < n_bits; shift += 32)
        sort_by_bits(ids, values, low, shift, MIN(32, n_bits - shift));
}
