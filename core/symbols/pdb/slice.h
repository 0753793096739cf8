/* Bounds-checked views of a PDB's bytes. Whatever lies outside reads as zero, or as empty. */
#pragma once

#include <glib.h>
#include <string.h>

typedef struct {
    const guint8 *data;
    gsize size;
} TmSlice;

static inline TmSlice tm_slice(TmSlice whole, gsize offset, gsize size)
{
    return offset < whole.size ? (TmSlice){whole.data + offset, MIN(size, whole.size - offset)}
                               : (TmSlice){};
}

static inline TmSlice tm_slice_from(TmSlice whole, gsize offset)
{
    return tm_slice(whole, offset, G_MAXSIZE);
}

static inline guint8 tm_slice_u8(TmSlice slice, gsize offset)
{
    return offset < slice.size ? slice.data[offset] : 0;
}

static inline guint16 tm_slice_u16(TmSlice slice, gsize offset)
{
    guint16 value = 0;

    if (slice.data && offset + sizeof value <= slice.size)
        memcpy(&value, slice.data + offset, sizeof value);
    return GUINT16_FROM_LE(value);
}

static inline guint32 tm_slice_u32(TmSlice slice, gsize offset)
{
    guint32 value = 0;

    if (slice.data && offset + sizeof value <= slice.size)
        memcpy(&value, slice.data + offset, sizeof value);
    return GUINT32_FROM_LE(value);
}

/* The string at `offset`, or "" if it does not end within the slice. */
static inline const char *tm_slice_text(TmSlice slice, gsize offset)
{
    TmSlice rest = tm_slice_from(slice, offset);

    return rest.size > 0 && memchr(rest.data, 0, rest.size) ? (const char *)rest.data : "";
}

/* In a table of `stride`-byte rows that is sorted by its first 32 bits: the last row whose key is
 * at most `key`, or an empty slice. */
static inline TmSlice tm_slice_row_before(TmSlice table, gsize stride, guint32 key)
{
    gsize low = 0;
    gsize high = table.size / stride;

    while (low < high) {
        gsize middle = low + (high - low) / 2;
        if (tm_slice_u32(table, middle * stride) <= key)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? tm_slice(table, (low - 1) * stride, stride) : (TmSlice){};
}

/* A CodeView symbol or type. */
typedef struct {
    guint16 kind; /* 0 past the end */
    TmSlice body;
    gsize next; /* the offset of the record after it */
} TmRecord;

static inline TmRecord tm_slice_record(TmSlice records, gsize offset)
{
    gsize length = tm_slice_u16(records, offset);

    if (length < 2)
        return (TmRecord){};
    return (TmRecord){tm_slice_u16(records, offset + 2), tm_slice(records, offset + 4, length - 2),
                      offset + 2 + length};
}

/* Symbols say where they are by section number and offset. This is the two as one number. */
static inline guint64 tm_pdb_address(guint16 section, guint32 offset)
{
    return (guint64)section << 32 | offset;
}
