/* The numbers of a heaptrack line. Nearly all of a file is these, so digits go eight at a time. */
#pragma once

#include "base/bits.h"

/* The top bit of each byte tells whether it lies in [low, high]. All bytes must be ASCII. */
static inline guint64 tm_bytes_between(guint64 bytes, guint8 low, guint8 high)
{
    return (bytes + TM_EACH_BYTE(0x80 - low)) & ~(bytes + TM_EACH_BYTE(0x7f - high));
}

/* These two mark bytes by their top bits. */
static inline guint64 tm_hex_letters(guint64 bytes)
{
    return tm_bytes_between((bytes & TM_EACH_BYTE(0x7f)) | TM_EACH_BYTE(0x20), 'a', 'f') &
           TM_EACH_BYTE(0x80);
}

static inline guint64 tm_hex_others(guint64 bytes, guint64 letters)
{
    return (~(tm_bytes_between(bytes & TM_EACH_BYTE(0x7f), '0', '9') | letters) | bytes) &
           TM_EACH_BYTE(0x80);
}

/* The digits must end in the top byte, with zero bytes before them. */
static inline guint64 tm_hex_value(guint64 bytes, guint64 letters)
{
    guint64 digits = (bytes & TM_EACH_BYTE(15)) + (letters >> 7 | letters >> 4);

    digits = (digits << 4 | digits >> 8) & 0x00ff00ff00ff00ff;
    digits = (digits << 8 | digits >> 16) & 0x0000ffff0000ffff;
    return (digits << 16 | digits >> 32) & 0xffffffff;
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
    if (**cursor != ' ')
        return FALSE;

    guint64 bytes = tm_load_word(++*cursor);
    guint64 letters = tm_hex_letters(bytes);
    guint64 others = tm_hex_others(bytes, letters);
    if (G_UNLIKELY(!others))
        return tm_take_long_hex(cursor, value);

    guint n_digits = __builtin_ctzll(others) / 8;
    if (G_UNLIKELY(!n_digits))
        return FALSE;
    *value = tm_hex_value(bytes << (64 - 8 * n_digits), letters << (64 - 8 * n_digits));
    *cursor += n_digits;
    return TRUE;
}
