/* An append-only column of integers. Each block stores only the bits in which its values differ. */
#pragma once

#include "base/vector.h"

#define TM_PACKED_BLOCK 128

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
    gint64 tail[TM_PACKED_BLOCK];
} TmPacked;

void tm_packed_flush(TmPacked *column);

static inline void tm_packed_push(TmPacked *column, gint64 value)
{
    column->tail[column->len++ % TM_PACKED_BLOCK] = value;
    if (G_UNLIKELY(column->len % TM_PACKED_BLOCK == 0))
        tm_packed_flush(column);
}

void tm_packed_append(TmPacked *column, const gint64 *values, gsize n_values);
gint64 tm_packed_get(const TmPacked *column, gsize index);

/* For each limit, how many values of an ascending column are less. Many at once take little longer
 * than one, since their cache misses overlap. */
void tm_packed_count_below(const TmPacked *column, const gint64 *limits, gsize n_limits,
                           guint32 *counts);
void tm_packed_clear(TmPacked *column);
