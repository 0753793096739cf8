/* An append-only column of integers. Each block stores only the bits in which its values differ. */
#pragma once

#include "base/vector.h"

#define TM_PACKED_BLOCK 128
#define TM_PACKED_ROOM 512
#define TM_PACKED_READ 64

typedef struct {
    gint64 base;
    guint64 offset : 48; /* into `bits`, in bytes */
    guint64 width : 8;
    guint64 shift : 8;
} TmPackedBlock;

/* A zeroed column is empty. */
typedef struct {
    gsize len;
    TM_VECTOR(TmPackedBlock) blocks;
    TmBytes bits;
    gint64 tail[TM_PACKED_BLOCK + TM_PACKED_ROOM];
} TmPacked;

/* Where up to TM_PACKED_ROOM further values may be written. */
static inline gint64 *tm_packed_room(TmPacked *column)
{
    return &column->tail[column->len % TM_PACKED_BLOCK];
}

/* Appends that many of the values that were written there. */
void tm_packed_commit(TmPacked *column, gsize n_values);

static inline void tm_packed_push(TmPacked *column, gint64 value)
{
    *tm_packed_room(column) = value;
    if (G_LIKELY((column->len + 1) % TM_PACKED_BLOCK))
        column->len++;
    else
        tm_packed_commit(column, 1);
}

gint64 tm_packed_get(const TmPacked *column, gsize index);

/* The same for many, whose cache misses then overlap. */
void tm_packed_gather(const TmPacked *column, const guint32 *indexes, gsize count, gint64 *values);

/* TM_PACKED_READ values, from a multiple of that. Those past the end are of no use. */
void tm_packed_read(const TmPacked *column, gsize first, gint64 *values);

/* A bit for each of those values that lies in [low, high] as an unsigned number. */
guint64 tm_packed_between(const TmPacked *column, gsize first, guint64 low, guint64 high);

/* For each limit, how many values of an ascending column are less. Many at once take little longer
 * than one, since their cache misses overlap. */
void tm_packed_count_below(const TmPacked *column, const gint64 *limits, gsize n_limits,
                           guint32 *counts);
void tm_packed_clear(TmPacked *column);
