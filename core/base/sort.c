#include "base/sort.h"

#include <string.h>

#define MOST_DIGIT_BITS 11
#define FEW 48

static inline gint64 value_of(const gint64 *values, guint32 id)
{
    return values ? values[id] : id;
}

static void insertion_sort(guint64 *items, gsize count)
{
    for (gsize i = 1; i < count; i++) {
        guint64 item = items[i];
        gsize at = i;
        for (; at > 0 && items[at - 1] >> 32 > item >> 32; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

static void sort_by_digit(const guint64 *from, guint64 *restrict to, gsize count, guint64 low,
                          guint shift, guint n_bits)
{
    guint32 starts[(1 << MOST_DIGIT_BITS) + 1];
    gsize mask = ((gsize)1 << n_bits) - 1;

    memset(starts, 0, (mask + 2) * sizeof *starts);
    for (gsize i = 0; i < count; i++)
        starts[((from[i] - low) >> shift & mask) + 1]++;
    for (gsize digit = 0; digit < mask; digit++)
        starts[digit + 1] += starts[digit];
    for (gsize i = 0; i < count; i++)
        to[starts[(from[i] - low) >> shift & mask]++] = from[i];
}

void tm_sort_by_high_half(guint64 *items, gsize count, TmValues *spare)
{
    guint32 low = TM_NONE;
    guint32 high = 0;

    if (count <= FEW) {
        insertion_sort(items, count);
        return;
    }
    for (gsize i = 0; i < count; i++) {
        low = MIN(low, items[i] >> 32);
        high = MAX(high, items[i] >> 32);
    }
    if (low == high)
        return;
    tm_vector_reserve(spare, count);

    guint n_bits = g_bit_storage(high - low);
    guint digit_bits = MIN(g_bit_storage(count), MOST_DIGIT_BITS);
    guint64 *from = items;
    guint64 *to = (guint64 *)spare->data;
    for (guint bit = 0; bit < n_bits; bit += digit_bits) {
        sort_by_digit(from, to, count, (guint64)low << 32, 32 + bit, MIN(digit_bits, n_bits - bit));
        guint64 *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
}

/* Items hold 32 bits of the value above the id, so that the passes read in sequence. */
static void sort_by_bits(TmIds *ids, const gint64 *values, gint64 low, guint shift)
{
    g_auto(TmValues) room = {};
    g_auto(TmValues) spare = {};

    tm_vector_resize(&room, ids->len);

    guint64 *items = (guint64 *)room.data;
    for (gsize i = 0; i < ids->len; i++)
        items[i] =
            ((guint64)value_of(values, ids->data[i]) - (guint64)low) >> shift << 32 | ids->data[i];
    tm_sort_by_high_half(items, ids->len, &spare);
    for (gsize i = 0; i < ids->len; i++)
        ids->data[i] = (guint32)items[i];
}

void tm_sort_ids(TmIds *ids, const gint64 *values)
{
    gint64 low = G_MAXINT64;
    gint64 high = G_MININT64;

    for (gsize i = 0; i < ids->len; i++) {
        low = MIN(low, value_of(values, ids->data[i]));
        high = MAX(high, value_of(values, ids->data[i]));
    }

    guint n_bits = low >= high ? 0 : 64 - __builtin_clzll((guint64)high - (guint64)low);
    for (guint shift = 0; shift < n_bits; shift += 32)
        sort_by_bits(ids, values, low, shift);
}
