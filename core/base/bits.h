/* Sets of up to 64 neighbouring items as the bits of a word, the first item lowest. */
#pragma once

#include <string.h>

#include <glib.h>

/* `count` is from 1 to 64. */
static inline guint64 tm_low_bits(guint count)
{
    return G_MAXUINT64 >> (64 - count);
}

/* The values that lie in [low, high], where low <= high. For TM_VECTORIZED callers. */
G_ALWAYS_INLINE static inline guint64 tm_bits_between(const guint32 *values, guint count,
                                                      guint32 low, guint32 high)
{
    guint8 flags[64];
    guint64 bits = 0;

    if (G_UNLIKELY(count < 64)) {
        for (guint i = 0; i < count; i++)
            bits |= (guint64)(values[i] - low <= high - low) << i;
        return bits;
    }
    for (guint i = 0; i < 64; i++)
        flags[i] = values[i] - low <= high - low;
#pragma GCC unroll 8
    for (guint i = 0; i < 64; i += sizeof(guint64)) {
        guint64 word;
        memcpy(&word, &flags[i], sizeof word);
        bits |= GUINT64_FROM_LE(word) * 0x0102040810204080 >> 56 << i;
    }
    return bits;
}
