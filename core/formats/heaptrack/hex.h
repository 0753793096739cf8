/* The numbers of a heaptrack line. Nearly all of a file is these, so digits go eight at a time. */
#pragma once

#include <glib.h>
#include <string.h>

#define TM_EACH_BYTE(byte) (0x0101010101010101ULL * (byte))

/* The top bit of each byte tells whether it lies in [low, high]. All bytes must be ASCII. */
static inline guint64 tm_bytes_between(guint64 bytes, guint8 low, guint8 high)
{
    return (bytes + TM_EACH_BYTE(0x80 - low)) & ~(bytes + TM_EACH_BYTE(0x7f - high));
}

static inline gboolean tm_take_long_hex(const char **cursor, guint64 *value)
{
    guint n_digits = 0;

    for (*value = 0; g_ascii_isxdigit(**cursor); (*cursor)++, n_digits++)
        *value = *value << 4 | ((**cursor & 15) + (**cursor >> 6) * 9);
    return n_digits <= 16;
}

/* Takes a space and a number. It may look 8 bytes past the space. */
static inline gboolean tm_take_hex(const char **cursor, guint64 *value)
{
    guint64 bytes;

    if (**cursor != ' ')
        return FALSE;
    memcpy(&bytes, ++*cursor, sizeof bytes);
    bytes = GUINT64_FROM_LE(bytes);

    guint64 ascii = bytes & TM_EACH_BYTE(0x7f);
    guint64 letters = tm_bytes_between(ascii | TM_EACH_BYTE(0x20), 'a', 'f') & TM_EACH_BYTE(0x80);
    guint64 others = (~(tm_bytes_between(ascii, '0', '9') | letters) | bytes) & TM_EACH_BYTE(0x80);
    if (G_UNLIKELY(!others))
        return tm_take_long_hex(cursor, value);

    guint n_digits = __builtin_ctzll(others) / 8;
    if (G_UNLIKELY(!n_digits))
        return FALSE;

    guint64 digits =
        GUINT64_SWAP_LE_BE((bytes & TM_EACH_BYTE(15)) + (letters >> 7) * 9) >> (64 - 8 * n_digits);
    digits = (digits | digits >> 4) & 0x00ff00ff00ff00ff;
    digits = (digits | digits >> 8) & 0x0000ffff0000ffff;
    *value = (digits | digits >> 16) & 0xffffffff;
    *cursor += n_digits;
    return TRUE;
}
