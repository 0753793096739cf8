#include "base/sort.h"

#include <string.h>

#include "base/parallel.h"

#define MOST_DIGIT_BITS 11
#define FEW 48
#define MAX_PARTS 4
#define ITEMS_WORTH_A_PART 50000

static guint count_parts(gsize n_items)
{
    return CLAMP(n_items / ITEMS_WORTH_A_PART, 1, MIN(tm_parallel_width(), MAX_PARTS));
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

/* Sorts by one digit. */
typedef struct {
    guint64 *from;
    guint64 *to;
    gsize count;
    guint n_parts;
    guint64 low;
    guint shift;
    gsize mask;
    guint32 places[MAX_PARTS][1 << MOST_DIGIT_BITS];
} Pass;

static void count_digits(guint part, gpointer data)
{
    Pass *pass = data;
    guint32 *restrict counts = memset(pass->places[part], 0, (pass->mask + 1) * sizeof *counts);
    gsize end = tm_share(pass->count, part + 1, pass->n_parts);

    for (gsize i = tm_share(pass->count, part, pass->n_parts); i < end; i++)
        counts[(pass->from[i] - pass->low) >> pass->shift & pass->mask]++;
}

static void move_items(guint part, gpointer data)
{
    Pass *pass = data;
    guint32 *restrict places = pass->places[part];
    const guint64 *from = pass->from;
    guint64 *restrict to = pass->to;
    guint64 low = pass->low;
    guint shift = pass->shift;
    gsize mask = pass->mask;
    gsize end = tm_share(pass->count, part + 1, pass->n_parts);

    for (gsize i = tm_share(pass->count, part, pass->n_parts); i < end; i++)
        to[places[(from[i] - low) >> shift & mask]++] = from[i];
}

static void run_pass(Pass *pass)
{
    guint64 *unsorted = pass->from;
    guint32 place = 0;

    tm_parallel(pass->n_parts, count_digits, pass);
    for (gsize digit = 0; digit <= pass->mask; digit++) {
        for (guint part = 0; part < pass->n_parts; part++) {
            guint32 count = pass->places[part][digit];
            pass->places[part][digit] = place;
            place += count;
        }
    }
    tm_parallel(pass->n_parts, move_items, pass);
    pass->from = pass->to;
    pass->to = unsorted;
}

/* The upper halves differ from `low` by less than `n_bits` hold. Returns where the items are. */
static guint64 *sort_items(guint64 *items, gsize count, TmValues *spare, guint32 low, guint n_bits)
{
    if (count <= FEW || !n_bits) {
        insertion_sort(items, count);
        return items;
    }
    tm_vector_reserve(spare, count);

    guint digit_bits = MIN(g_bit_storage(count), MOST_DIGIT_BITS);
    Pass pass; /* large, and mostly unused */
    pass.from = items;
    pass.to = (guint64 *)spare->data;
    pass.count = count;
    pass.n_parts = count_parts(count);
    pass.low = (guint64)low << 32;
    for (guint bit = 0; bit < n_bits; bit += digit_bits) {
        pass.shift = 32 + bit;
        pass.mask = ((gsize)1 << MIN(digit_bits, n_bits - bit)) - 1;
        run_pass(&pass);
    }
    return pass.from;
}

static guint bits_between(guint64 low, guint64 high)
{
    return low >= high ? 0 : 64 - __builtin_clzll(high - low);
}

void tm_sort_by_high_half(guint64 *items, gsize count, TmValues *spare)
{
    guint32 low = TM_NONE;
    guint32 high = 0;

    for (gsize i = 0; i < count; i++) {
        low = MIN(low, items[i] >> 32);
        high = MAX(high, items[i] >> 32);
    }

    const guint64 *sorted = sort_items(items, count, spare, low, bits_between(low, high));
    if (sorted != items)
        memcpy(items, sorted, count * sizeof *items);
}

/* Unsigned, and in the order that is wanted if `flip` has the sign bit, or all but that. */
static inline guint64 key_of(const gint64 *values, guint32 id, guint64 flip)
{
    return (values ? (guint64)values[id] : id) ^ flip;
}

void tm_sort_ids_toward(TmIds *ids, const gint64 *values, gboolean ascending)
{
    guint64 flip = ascending ? G_MININT64 : G_MAXINT64;
    guint64 low = G_MAXUINT64;
    guint64 high = 0;
    gsize count = ids->len;
    g_auto(TmValues) room = {};
    g_auto(TmValues) spare = {};

    for (gsize i = 0; i < count; i++) {
        low = MIN(low, key_of(values, ids->data[i], flip));
        high = MAX(high, key_of(values, ids->data[i], flip));
    }
    /* Items hold 32 bits of the key above the id, so that the passes read in sequence. */
    for (guint shift = 0, n_bits = bits_between(low, high); shift < n_bits; shift += 32) {
        tm_vector_resize(&room, count);

        guint64 *items = (guint64 *)room.data;
        for (gsize i = 0; i < count; i++)
            items[i] = (key_of(values, ids->data[i], flip) - low) >> shift << 32 | ids->data[i];
        items = sort_items(items, count, &spare, 0, MIN(n_bits - shift, 32));
        for (gsize i = 0; i < count; i++)
            ids->data[i] = (guint32)items[i];
    }
}

void tm_sort_ids(TmIds *ids, const gint64 *values)
{
    tm_sort_ids_toward(ids, values, TRUE);
}
