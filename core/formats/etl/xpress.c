#include "formats/etl/xpress.h"

#include "formats/etl/record.h"

/* Where both sides have room to spare, copies go in whole steps and may overshoot. */
#define STEP 32

typedef struct {
    const guint8 *at;
    const guint8 *end;
    const guint8 *spare_nibble;
} Input;

/* The length of a match whose three length bits are all set; 0 if the input ends first. */
static inline guint64 long_length(Input *in)
{
    guint nibble;

    if (in->spare_nibble) {
        nibble = *in->spare_nibble >> 4;
        in->spare_nibble = NULL;
    } else if (in->at < in->end) {
        in->spare_nibble = in->at++;
        nibble = *in->spare_nibble & 15;
    } else {
        return 0;
    }
    if (nibble < 15)
        return nibble + 10;
    if (in->at == in->end)
        return 0;
    if (*in->at++ < 255)
        return in->at[-1] + 25;
    if (in->end - in->at < 2)
        return 0;
    guint64 length = etl_le16(in->at);
    in->at += 2;
    if (length)
        return length + 3;
    if (in->end - in->at < 4)
        return 0;
    in->at += 4;
    return (guint64)etl_le32(in->at - 4) + 3;
}

static inline void copy_match(guint8 *out, gsize room, gsize distance, gsize length)
{
    const guint8 *from = out - distance;

    if (room >= length + STEP && distance >= STEP) {
        for (gsize i = 0; i < length; i += STEP)
            memcpy(out + i, from + i, STEP);
    } else if (room >= length + STEP && distance >= 8) {
        for (gsize i = 0; i < length; i += 8)
            memcpy(out + i, from + i, 8);
    } else {
        for (gsize i = 0; i < length; i++)
            out[i] = from[i];
    }
}

gsize tm_xpress_decode(const guint8 *input, gsize input_size, guint8 *output, gsize output_size,
                       gboolean *intact)
{
    Input in = {input, input + input_size};
    gsize written = 0;

    *intact = FALSE;
    while (in.end - in.at >= 4) {
        /* A set bit below the 32 flags marks their end. */
        const guint64 used_up = (guint64)1 << 63;
        guint64 flags = (guint64)etl_le32(in.at) << 32 | 1U << 31;

        for (in.at += 4;; flags <<= 1) {
            gsize wanted = __builtin_clzll(flags);
            gsize available = MIN((gsize)(in.end - in.at), output_size - written);
            gsize n_literals = MIN(wanted, available);

            if (G_LIKELY(available >= STEP))
                memcpy(output + written, in.at, STEP);
            else if (n_literals)
                memcpy(output + written, in.at, n_literals);
            in.at += n_literals;
            written += n_literals;
            flags <<= wanted;
            if (n_literals == wanted && flags == used_up)
                break;
            if (n_literals < wanted || in.end - in.at < 2) {
                *intact = in.at == in.end;
                return written;
            }

            guint match = etl_le16(in.at);
            in.at += 2;
            gsize distance = (match >> 3) + 1;
            guint64 length = (match & 7) < 7 ? (match & 7) + 3 : long_length(&in);
            if (!length || distance > written || length > output_size - written)
                return written;
            copy_match(output + written, output_size - written, distance, length);
            written += length;
        }
    }
    *intact = in.at == in.end;
    return written;
}
