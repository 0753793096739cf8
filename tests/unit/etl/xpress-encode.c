#include "xpress-encode.h"

#include <string.h>

#define WINDOW 8192
#define HASH_BITS 13

static void put(TmBytes *out, guint64 value, guint n_bytes)
{
    for (guint i = 0; i < n_bytes; i++)
        tm_vector_push(out, value >> i * 8);
}

static void put_match(TmBytes *out, gsize distance, gsize length, gsize *nibble_at)
{
    put(out, (distance - 1) << 3 | MIN(length - 3, 7), 2);
    if (length >= 10 && *nibble_at) {
        out->data[*nibble_at] |= MIN(length - 10, 15) << 4;
        *nibble_at = 0;
    } else if (length >= 10) {
        *nibble_at = out->len;
        put(out, MIN(length - 10, 15), 1);
    }
    if (length >= 25)
        put(out, MIN(length - 25, 255), 1);
    if (length >= 280 && length - 3 <= G_MAXUINT16)
        put(out, length - 3, 2);
    else if (length >= 280)
        put(out, (length - 3) << 16, 6);
}

void xpress_encode(const guint8 *input, gsize size, TmBytes *out)
{
    guint32 latest[1 << HASH_BITS] = {};
    gsize nibble_at = 0;
    gsize flags_at = 0;

    out->len = 0;
    for (gsize at = 0, n_flags = 0;; n_flags++) {
        if (n_flags % 32 == 0) {
            flags_at = out->len;
            put(out, G_MAXUINT32, 4);
        }
        if (at == size)
            return;

        guint32 start = 0;
        memcpy(&start, input + at, MIN(3, size - at));
        guint32 *slot = &latest[start * 2654435761U >> (32 - HASH_BITS)];
        gsize length = 0;
        while (*slot < at && at - *slot <= WINDOW && at + length < size &&
               input[*slot + length] == input[at + length])
            length++;
        if (length >= 3) {
            put_match(out, at - *slot, length, &nibble_at);
        } else {
            out->data[flags_at + 3 - n_flags % 32 / 8] &= ~(0x80 >> n_flags % 8);
            put(out, input[at], length = 1);
        }
        *slot = at;
        at += length;
    }
}
