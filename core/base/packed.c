#include "base/packed.h"

#include <string.h>

#include "base/parallel.h"

/* A value is read with one 64-bit load that may start 7 bits early. */
#define WIDEST_UNALIGNED 57

/* Each store also writes the bits that are not yet a whole byte, which the next writes again. */
TM_VECTORIZED static void write_bits(guint8 *restrict out, const gint64 *values,
                                     TmPackedBlock block)
{
    guint64 numbers[TM_PACKED_BLOCK];
    gsize count = TM_PACKED_BLOCK;
    guint width = block.width;
    guint64 word = 0;
    guint filled = 0;

    for (gsize i = 0; i < count; i++)
        numbers[i] = ((guint64)values[i] - (guint64)block.base) >> block.shift;
    for (; width * 2 < WIDEST_UNALIGNED; width *= 2) {
        count /= 2;
        for (gsize i = 0; i < count; i++)
            numbers[i] = numbers[2 * i] | numbers[2 * i + 1] << width;
    }
    for (gsize i = 0; i < count; i++) {
        word |= numbers[i] << filled;
        filled += width;
        memcpy(out, &(guint64){GUINT64_TO_LE(word)}, sizeof word);
        out += filled / 8;
        word = filled == 64 ? 0 : word >> (filled & ~7U);
        filled %= 8;
    }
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

void tm_packed_flush(TmPacked *column)
{
    const gint64 *values = column->tail;
    gint64 low;
    gint64 high;
    guint64 differing = survey(values, &low, &high);
    TmPackedBlock block = {.base = low, .offset = column->bits.len};

    if (differing) {
        block.shift = __builtin_ctzll(differing);
        guint width = 64 - __builtin_clzll(((guint64)high - (guint64)low) >> block.shift);
        block.width = width > WIDEST_UNALIGNED ? 64 : width;
        column->bits.len += block.width * TM_PACKED_BLOCK / 8;
        tm_vector_reserve(&column->bits, column->bits.len + sizeof(guint64));
        write_bits(column->bits.data + block.offset, values, block);
    }
    tm_vector_push(&column->blocks, block);
}

void tm_packed_append(TmPacked *column, const gint64 *values, gsize n_values)
{
    while (n_values) {
        gsize filled = column->len % TM_PACKED_BLOCK;
        gsize n = MIN(n_values, TM_PACKED_BLOCK - filled);
        memcpy(&column->tail[filled], values, n * sizeof *values);
        column->len += n;
        values += n;
        n_values -= n;
        if (filled + n == TM_PACKED_BLOCK)
            tm_packed_flush(column);
    }
}

static inline gint64 value_at(const TmPacked *column, gsize index)
{
    if (index / TM_PACKED_BLOCK == column->blocks.len)
        return column->tail[index % TM_PACKED_BLOCK];

    TmPackedBlock block = column->blocks.data[index / TM_PACKED_BLOCK];
    if (!block.width)
        return block.base;

    gsize bit = index % TM_PACKED_BLOCK * block.width;
    guint64 word;
    memcpy(&word, column->bits.data + block.offset + bit / 8, sizeof word);
    word = GUINT64_FROM_LE(word) >> (bit % 8) & G_MAXUINT64 >> (64 - block.width);
    return (gint64)((guint64)block.base + (word << block.shift));
}

gint64 tm_packed_get(const TmPacked *column, gsize index)
{
    return value_at(column, index);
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
