/* The framing and the values of a native trace, as docs/native-format.md describes them. */
#pragma once

#include <string.h>

#include "base/strings.h"

#define TM_NATIVE_MAGIC "TIDEMARK\r\n\x1a\n"
#define TM_NATIVE_MAGIC_SIZE 12
#define TM_NATIVE_VERSION 1
/* The most that one chunk holds once it is decompressed. */
#define TM_NATIVE_MAX_CHUNK (64U << 20)
/* All chunks together may expand to one such chunk plus this many times their stored size. */
#define TM_NATIVE_MAX_RATIO 1000
#define TM_NATIVE_MAX_EVENTS (1U << 18) /* in one chunk */
#define TM_MAX_NUMBER_SIZE 10

/* Numbers are little-endian. A zstd frame of `stored_size` bytes follows. */
typedef struct {
    char type[4];
    guint32 stored_size;
    guint32 size;
} TmChunkHeader;

/* What an origin's events belong to. */
typedef enum {
    TM_SPACE_MALLOC,
    TM_SPACE_CUSTOM_HEAP,
    TM_SPACE_COMMIT,
    TM_N_SPACES,
} TmSpace;

typedef enum {
    TM_EVENT_ALLOCATE,
    TM_EVENT_FREE,
    TM_EVENT_REALLOC_FREE,
    TM_EVENT_ORIGIN, /* the events that follow are this origin's */
    TM_EVENT_DESTROY,
    TM_EVENT_EXIT,
} TmEventKind;

typedef enum {
    TM_EVENT_COLUMN_KIND,
    TM_EVENT_COLUMN_TIME,
    TM_EVENT_COLUMN_ADDRESS,
    TM_EVENT_COLUMN_SIZE,
    TM_EVENT_COLUMN_STACK,
    TM_EVENT_COLUMN_ORIGIN,
    TM_N_EVENT_COLUMNS,
} TmEventColumn;

/* Writing. A number is LEB128; a signed one is zigzagged first; text is a length and bytes. */

static inline void tm_put_number(TmBytes *out, guint64 value)
{
    tm_vector_reserve(out, out->len + TM_MAX_NUMBER_SIZE);

    guint8 *at = out->data + out->len;
    for (; value >= 0x80; value >>= 7)
        *at++ = value | 0x80;
    *at++ = value;
    out->len = at - out->data;
}

static inline void tm_put_signed(TmBytes *out, gint64 value)
{
    tm_put_number(out, (guint64)value << 1 ^ (guint64)(value >> 63));
}

static inline void tm_put_bytes(TmBytes *out, const void *bytes, gsize length)
{
    tm_vector_reserve(out, out->len + length + 1);
    if (length)
        memcpy(out->data + out->len, bytes, length);
    out->len += length;
}

/* NULL is "". */
static inline void tm_put_text(TmBytes *out, const char *text)
{
    gsize length = text ? strlen(text) : 0;

    tm_put_number(out, length);
    tm_put_bytes(out, text, length);
}

/* Reading. A read past the end gives 0 and sets `damaged`, so one check can follow many reads. */

typedef struct {
    const guint8 *at;
    const guint8 *end;
    gboolean damaged;
} TmCursor;

static inline gboolean tm_cursor_more(const TmCursor *in)
{
    return in->at < in->end && !in->damaged;
}

static inline guint64 tm_get_number(TmCursor *in)
{
    guint64 value = 0;

    for (guint shift = 0; G_LIKELY(in->at < in->end && shift < 64); shift += 7) {
        guint8 byte = *in->at++;
        value |= (guint64)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    in->damaged = TRUE;
    return 0;
}

/* Takes `room` numbers, or all that are left and whole, and returns how many. */
gsize tm_get_numbers(TmCursor *in, guint64 *out, gsize room);

static inline gint64 tm_unzigzag(guint64 value)
{
    return (gint64)(value >> 1 ^ -(value & 1));
}

static inline gint64 tm_get_signed(TmCursor *in)
{
    return tm_unzigzag(tm_get_number(in));
}

/* A number that must be less than `count`. */
static inline guint32 tm_get_id(TmCursor *in, gsize count)
{
    guint64 id = tm_get_number(in);

    in->damaged |= id >= count;
    return id < count ? id : 0;
}

/* A length, and that many bytes. */
static inline TmCursor tm_get_part(TmCursor *in)
{
    guint32 length = tm_get_id(in, G_MAXUINT32);

    if (length > (gsize)(in->end - in->at)) {
        in->damaged = TRUE;
        length = 0;
    }
    in->at += length;
    return (TmCursor){in->at - length, in->at};
}

/* Returns the text's id in `strings`. */
static inline guint32 tm_get_text(TmCursor *in, TmStrings *strings)
{
    TmCursor text = tm_get_part(in);

    return tm_strings_intern(strings, (const char *)text.at, text.end - text.at);
}

/* Splits a chunk that is `n` lengths followed by `n` columns. */
static inline void tm_get_columns(TmCursor *in, TmCursor *columns, guint n)
{
    TmCursor lengths = *in;

    for (guint i = 0; i < n; i++)
        tm_get_number(in);
    for (guint i = 0; i < n; i++) {
        guint32 length = tm_get_id(&lengths, in->end - in->at + 1);
        columns[i] = (TmCursor){in->at, in->at + length};
        in->at += length;
    }
    in->damaged |= lengths.damaged;
}
