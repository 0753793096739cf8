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

/* Undoes write_bits() for `n_groups` of its numbers, a constant so that the loops unroll. */
G_ALWAYS_INLINE static inline void read_groups(const guint8 *bits, guint value_width,
                                               gsize n_groups, guint32 *restrict numbers)
{
    guint64 groups[TM_PACKED_READ]; /* at each step, `count` of them lie at [count, 2 * count) */
    gsize width = value_width * (TM_PACKED_READ / n_groups);

#pragma GCC unroll 8
    for (gsize i = 0; i < n_groups; i++)
        groups[n_groups + i] = tm_load_word(bits + i * (width / 8)) & tm_low_bits(width);
#pragma GCC unroll 2
    for (gsize count = n_groups; count < TM_PACKED_READ / 2; count *= 2) {
        width /= 2;
        for (gsize i = 0; i < count; i++) {
            groups[2 * (count + i)] = groups[count + i] & tm_low_bits(width);
            groups[2 * (count + i) + 1] = groups[count + i] >> width;
        }
    }
    /* Two at a time, so that none has to change its place in a vector. */
#pragma GCC unroll 8
    for (gsize i = 0; i < TM_PACKED_READ / 2; i++) {
        guint64 first = groups[TM_PACKED_READ / 2 + i] & tm_low_bits(value_width);
        guint64 second = groups[TM_PACKED_READ / 2 + i] >> value_width;
        guint64 both =
            G_BYTE_ORDER == G_LITTLE_ENDIAN ? second << 32 | first : first << 32 | second;
        memcpy(&numbers[2 * i], &both, sizeof both);
    }
}

static inline gboolean is_narrow(const TmPacked *column, gsize index)
{
    return index / TM_PACKED_BLOCK < column->blocks.len &&
           column->blocks.data[index / TM_PACKED_BLOCK].width * 2 <= GROUP_BITS;
}

/* TM_PACKED_READ numbers of a narrow block, as they are stored. */
G_ALWAYS_INLINE static inline void read_numbers(const TmPacked *column, gsize first,
                                                guint32 *restrict numbers)
{
    TmPackedBlock block = column->blocks.data[first / TM_PACKED_BLOCK];

    if (!block.width) {
        memset(numbers, 0, TM_PACKED_READ * sizeof *numbers);
        return;
    }

    const guint8 *bits =
        column->bits.data + block.offset + first % TM_PACKED_BLOCK / 8 * block.width;
    /* Readers mostly go on, and use the bits faster than the processor would fetch them. */
#pragma GCC unroll 3
    for (gsize line = 0; line < 3; line++)
        __builtin_prefetch(bits + 2048 + line * 64);
    if (block.width * 8 <= GROUP_BITS)
        read_groups(bits, block.width, TM_PACKED_READ / 8, numbers);
    else if (block.width * 4 <= GROUP_BITS)
        read_groups(bits, block.width, TM_PACKED_READ / 4, numbers);
    else
        read_groups(bits, block.width, TM_PACKED_READ / 2, numbers);
}

TM_VECTORIZED void tm_packed_read(const TmPacked *column, gsize first, gint64 *restrict values)
{
    guint32 numbers[TM_PACKED_READ];

    if (!is_narrow(column, first)) {
        for (gsize i = 0; i < TM_PACKED_READ; i++)
            values[i] = value_at(column, first + i);
        return;
    }

    TmPackedBlock block = column->blocks.data[first / TM_PACKED_BLOCK];
    read_numbers(column, first, numbers);
#pragma GCC unroll 8
    for (gsize i = 0; i < TM_PACKED_READ; i++)
        values[i] = (gint64)((guint64)block.base + ((guint64)numbers[i] << block.shift));
}

/* Whether its values are in the same order as its numbers, if taken as unsigned. */
static inline gboolean is_on_one_side(TmPackedBlock block)
{
    return block.base >= 0 || (block.width + block.shift < 63 &&
                               block.base <= -((gint64)1 << (block.width + block.shift)));
}

TM_VECTORIZED guint64 tm_packed_between(const TmPacked *column, gsize first, guint64 low,
                                        guint64 high)
{
    if (!is_narrow(column, first) ||
        !is_on_one_side(column->blocks.data[first / TM_PACKED_BLOCK])) {
        guint64 found = 0;
        for (gsize i = 0; i < TM_PACKED_READ; i++)
            found |= (guint64)((guint64)value_at(column, first + i) - low <= high - low) << i;
        return found;
    }

    TmPackedBlock block = column->blocks.data[first / TM_PACKED_BLOCK];
    guint64 base = block.base;
    guint64 least = low > base ? ((low - base - 1) >> block.shift) + 1 : 0;
    guint64 most = MIN((high - base) >> block.shift, ((guint64)1 << block.width) - 1);
    guint32 numbers[TM_PACKED_READ];

    if (high < base || least > most)
        return 0;
    read_numbers(column, first, numbers);
    return tm_bits_between(numbers, TM_PACKED_READ, least, most);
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
