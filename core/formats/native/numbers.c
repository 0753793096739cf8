/* Reads many numbers at once. */
#include "base/bits.h"
#include "base/parallel.h"
#include "formats/native/encoding.h"

#define CONTINUATION_BITS 0x8080808080808080
#define STRIDE 64

/* A bit for each of STRIDE bytes that ends a number. */
static inline guint64 find_ends(const guint8 *bytes)
{
    guint64 ends = 0;

#pragma GCC unroll 8
    for (guint i = 0; i < STRIDE; i += sizeof(guint64))
        ends |= (~tm_load_word(bytes + i) & CONTINUATION_BITS) * 0x0002040810204081 >> 56 << i;
    return ends;
}

/* Gives each number as the 8 bytes from its start, until few bytes or little room are left. With
 * their ends found first, no number waits for the one before it. */
TM_VECTORIZED static gsize cut_numbers(TmCursor *in, guint64 *restrict out, gsize room)
{
    const guint8 *start = in->at;
    gsize count = 0;

    for (const guint8 *bytes = start; (in->end - bytes) / 2 >= STRIDE && room - count >= STRIDE;
         bytes += STRIDE) {
        for (guint64 ends = find_ends(bytes); ends; ends &= ends - 1) {
            out[count++] = tm_load_word(start);
            start = bytes + 1 + (guint)__builtin_ctzll(ends);
        }
    }
    in->at = start;
    return count;
}

/* Turns such words into their numbers. Returns FALSE if any goes on past its word. */
TM_VECTORIZED static gboolean squeeze_numbers(guint64 *words, gsize count)
{
    guint64 unended = 0;

    for (gsize i = 0; i < count; i++) {
        guint64 ends = ~words[i] & CONTINUATION_BITS;
        guint64 word = words[i] & (ends ^ (ends - 1)) & ~CONTINUATION_BITS;
        unended |= ~ends & (ends - 1);
        word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
        word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
        words[i] = (word & 0x000000000fffffff) | (word & 0x0fffffff00000000) >> 4;
    }
    return !(unended >> 63);
}

gsize tm_get_numbers(TmCursor *in, guint64 *out, gsize room)
{
    TmCursor start = *in;
    gsize count = cut_numbers(in, out, room);

    if (!squeeze_numbers(out, count)) {
        *in = start;
        count = 0;
    }
    while (tm_cursor_more(in) && count < room)
        out[count++] = tm_get_number(in);
    return count - (count && in->damaged);
}
