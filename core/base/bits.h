/* Sets of up to 64 neighbouring items as the bits of a word, the first item lowest. */
#pragma once

#include <string.h>

#include <glib.h>

#define TM_EACH_BYTE(byte) (0x0101010101010101ULL * (byte))

/* `count` is from 1 to 64. */
static inline guint64 tm_low_bits(guint count)
{
    return G_MAXUINT64 >> (64 - count);
}

/* Eight bytes, the first lowest. */
static inline guint64 tm_load_word(const void *at)
{
    guint64 word;

    memcpy(&word, at, sizeof word);
    return GUINT64_FROM_LE(word);
}

/* The bytes must each be 0 or 1. */
static inline guint64 tm_bits_of_bytes(guint64 bytes)
{
    return bytes * 0x0102040810204080 >> 56;
}

/* `flags` are 64 bytes, each 0 or 1. */
G_ALWAYS_INLINE static inline guint64 tm_bits_of_flags(const guint8 *flags)
{
    guint64 bits = 0;

#pragma GCC unroll 8
    for (guint i = 0; i < 64; i += sizeof(guint64))
        bits |= tm_bits_of_bytes(tm_load_word(&flags[i])) << i;
    return bits;
}

/* Which of 64 bytes are `wanted`. This and the next are for TM_VECTORIZED callers. */
G_ALWAYS_INLINE static inline guint64 tm_bits_equal(const guint8 *bytes, guint8 wanted)
{
    guint8 flags[64];

    for (guint i = 0; i < 64; i++)
        flags[i] = bytes[i] == wanted;
    return tm_bits_of_flags(flags);
}

/* The values that lie in [low, high], where low <= high. */
G_ALWAYS_INLINE static inline guint64 tm_bits_between(const guint32 *values, guint count,
                                                      guint32 low, guint32 high)
{
    guint8 flags[64];

    if (G_UNLIKELY(count < 64)) {
        guint64 bits = 0;
        for (guint i = 0; i < count; i++)
            bits |= (guint64)(values[i] - low <= high - low) << i;
        return bits;
    }
    for (guint i = 0; i < 64; i++)
        flags[i] = values[i] - low <= high - low;
    return tm_bits_of_flags(flags);
}
