#include "base/packed.h"

#include <string.h>

#include "base/bits.h"
#include "base/parallel.h"

/* The most bits that values share as one number, each of which starts at a whole byte. */
#define GROUP_BITS 56

/* The least width from `width` on at which 8, 4, 2 or 1 values are whole bytes, and such a group.
 */
static guint round_width(guint width)
{
    guint step = 1;

    while (step < 8 && width * 8 / step > GROUP_BITS)
        step *= 2;
    return (width + step - 1) / step * step;
}

/* Each store also writes some bytes that the next writes again. */
TM_VECTORIZED static void write_bits(guint8 *restrict out, const gint64 *values,
                                     TmPackedBlock block)
{
    guint64 numbers[TM_PACKED_BLOCK];
    gsize count = TM_PACKED_BLOCK;
    gsize width = block.width;

    for (gsize i = 0; i < count; i++)
        numbers[i] = ((guint64)values[i] - (guint64)block.base) >> block.shift;
    for (; width * 2 <= GROUP_BITS; width *= 2) {
        count /= 2;
        for (gsize i = 0; i < count; i++)
            numbers[i] = numbers[2 * i] | numbers[2 * i + 1] << width;
    }
#pragma GCC unroll 4
    for (gsize i = 0; i < count; i++)
        memcpy(out + i * (width / 8), &(guint64){GUINT64_TO_LE(numbers[i])}, sizeof(guint64));
}

/* Returns the bits in which the values differ. */
TM_VECTORIZED static guint64 survey(const gint64 *values, gint64 *lowest, gint64 *highest)
{
    gint64 low = values[0];
    gint64 high = values[0];
    guint64 differing = 0;

    for (guint i = 0; i < TM_PACKED_BLOCK; i++) {
        low = MIN(low, values[i]);
        high = MAX(high, values[i]);
        differing |= (guint64)(values[i] ^ values[0]);
    }
    *lowest = low;
    *highest = high;
    return differing;
}

static void pack_block(TmPacked *column, const gint64 *values)
{
    gint64 low;
    gint64 high;
    guint64 differing = survey(values, &low, &high);
    TmPackedBlock block = {.base = low, .offset = column->bits.len};

    if (differing) {
        block.shift = __builtin_ctzll(differing);
        guint width = 64 - __builtin_clzll(((guint64)high - (guint64)low) >> block.shift);
        block.width = round_width(width);
        column->bits.len += block.width * TM_PACKED_BLOCK / 8;
        tm_vector_reserve(&column->bits, column->bits.len + sizeof(guint64));
        write_bits(column->bits.data + block.offset, values, block);
    }
    tm_vector_push(&column->blocks, block);
}

void tm_packed_commit(TmPacked *column, gsize n_values)
{
    const gint64 *values = column->tail;

    column->len += n_values;
    for (; column->blocks.len < column->len / TM_PACKED_BLOCK; values += TM_PACKED_BLOCK)
        pack_block(column, values);
    if (values > column->tail)
        memcpy(column->tail, values, column->len % TM_PACKED_BLOCK * sizeof *values);
}

static inline gint64 unpack(const guint8 *bits, TmPackedBlock block, gsize index)
{
    if (!block.width)
        return block.base;

    gsize bit = index % TM_PACKED_BLOCK * block.width;
    guint64 word =
        tm_load_word(bits + block.offset + bit / 8) >> (bit % 8) & tm_low_bits(block.width);
    return (gint64)((guint64)block.base + (word << block.shift));
}

static inline gint64 value_at(const TmPacked *column, gsize index)
{
    if (index / TM_PACKED_BLOCK == column->blocks.len)
        return column->tail[index % TM_PACKED_BLOCK];
    return unpack(column->bits.data, column->blocks.data[index / TM_PACKED_BLOCK], index);
}

/* Splits each of `count` numbers in two of `width` bits. */
G_ALWAYS_INLINE static inline void halve(const guint64 *pairs, guint64 *restrict halves,
                                         gsize count, guint width)
{
    for (gsize i = 0; i < count; i++) {
        halves[2 * i] = pairs[i] & tm_low_bits(width);
        halves[2 * i + 1] = pairs[i] >> width;
    }
}

/* Undoes write_bits() for `n_groups` of its numbers, a constant so that the loops unroll. */
G_ALWAYS_INLINE static inline void read_bits(const guint8 *bits, TmPackedBlock block,
                                             gsize n_groups, gint64 *restrict values)
{
    guint64 numbers[2 * TM_PACKED_READ]; /* `count` of them lie at [count, 2 * count) */
    gsize width = block.width * (TM_PACKED_READ / n_groups);

#pragma GCC unroll 8
    for (gsize i = 0; i < n_groups; i++)
        numbers[n_groups + i] = tm_load_word(bits + i * (width / 8)) & tm_low_bits(width);
#pragma GCC unroll 3
    for (gsize count = n_groups; count < TM_PACKED_READ; count *= 2)
        halve(&numbers[count], &numbers[2 * count], count, width /= 2);
    for (gsize i = 0; i < TM_PACKED_READ; i++)
        values[i] = (gint64)((guint64)block.base + (numbers[TM_PACKED_READ + i] << block.shift));
}

TM_VECTORIZED void tm_packed_read(const TmPacked *column, gsize first, gint64 *restrict values)
{
    if (first / TM_PACKED_BLOCK == column->blocks.len) {
        memcpy(values, &column->tail[first % TM_PACKED_BLOCK], TM_PACKED_READ * sizeof *values);
        return;
    }

    TmPackedBlock block = column->blocks.data[first / TM_PACKED_BLOCK];
    if (!block.width) {
        for (gsize i = 0; i < TM_PACKED_READ; i++)
            values[i] = block.base;
        return;
    }

    const guint8 *bits =
        column->bits.data + block.offset + first % TM_PACKED_BLOCK / 8 * block.width;
    if (block.width * 8 <= GROUP_BITS)
        read_bits(bits, block, TM_PACKED_READ / 8, values);
    else if (block.width * 4 <= GROUP_BITS)
        read_bits(bits, block, TM_PACKED_READ / 4, values);
    else if (block.width * 2 <= GROUP_BITS)
        read_bits(bits, block, TM_PACKED_READ / 2, values);
    else
        read_bits(bits, block, TM_PACKED_READ, values);
}

gint64 tm_packed_get(const TmPacked *column, gsize index)
{
    return value_at(column, index);
}

void tm_packed_gather(const TmPacked *column, const guint32 *indexes, gsize count,
                      gint64 *restrict values)
{
    for (gsize i = 0; i < count; i++) {
        if (indexes[i] / TM_PACKED_BLOCK == column->blocks.len)
            continue;

        TmPackedBlock block = column->blocks.data[indexes[i] / TM_PACKED_BLOCK];
        if (block.width)
            __builtin_prefetch(column->bits.data + block.offset +
                               indexes[i] % TM_PACKED_BLOCK * block.width / 8);
    }
    for (gsize i = 0; i < count; i++)
        values[i] = value_at(column, indexes[i]);
}

void tm_packed_count_below(const TmPacked *column, const gint64 *limits, gsize n_limits,
                           guint32 *restrict counts)
{
    const TmPackedBlock *blocks = column->blocks.data;

    /* A block's base is its first value. First to the last block that begins below the limit. */
    memset(counts, 0, n_limits * sizeof *counts);
    for (gsize left = column->blocks.len; left > 1; left -= left / 2)
        for (gsize i = 0; i < n_limits; i++)
            counts[i] += left / 2 & -(gsize)(blocks[counts[i] + left / 2].base < limits[i]);
    for (gsize i = 0; i < n_limits; i++)
        counts[i] *= TM_PACKED_BLOCK;

    /* The tail may follow that block. */
    for (gsize step = TM_PACKED_BLOCK; step && column->len; step /= 2) {
        for (gsize i = 0; i < n_limits; i++) {
            gsize next = MIN(counts[i] + step, column->len);
            counts[i] += (next - counts[i]) & -(gsize)(value_at(column, next - 1) < limits[i]);
        }
    }
}

void tm_packed_clear(TmPacked *column)
{
    tm_vector_clear(&column->blocks);
    tm_vector_clear(&column->bits);
    column->len = 0;
}
