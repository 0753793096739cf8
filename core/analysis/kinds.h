/* How a lifetime lies to a range: Allocated and Freed, Inside or Outside. */
#pragma once

#include "store/table.h"

typedef enum {
    TM_AIFI,
    TM_AIFO,
    TM_AOFI,
    TM_AOFO,
    TM_N_KINDS,
    TM_OUT_OF_RANGE = TM_N_KINDS,
} TmKind;

/* A bit per kind. */
typedef guint8 TmKinds;
#define TM_ALL_KINDS 0xf

/* A range as positions among a table's events. */
typedef struct {
    TmEdge from;
    TmEdge to;
} TmSpan;

static inline TmSpan tm_span_of_table(const TmTable *table)
{
    return (TmSpan){.to = tm_table_end(table)};
}

/* Whether each row that overlaps `inner` overlaps `outer`. */
static inline gboolean tm_span_covers(TmSpan outer, TmSpan inner)
{
    return outer.from.frees <= inner.from.frees && outer.to.allocs >= inner.to.allocs;
}

/* For a row that is known to overlap the span. It does not branch. */
static inline TmKind tm_kind_within(TmSpan span, guint32 row, guint32 free_number)
{
    return (row < span.from.allocs) * 2U + (free_number >= span.to.frees);
}

static inline TmKind tm_span_kind(TmSpan span, guint32 row, guint32 free_number)
{
    if (row >= span.to.allocs || free_number < span.from.frees)
        return TM_OUT_OF_RANGE;
    return tm_kind_within(span, row, free_number);
}

static inline gint64 tm_impacting_size(TmKind kind, gint64 size)
{
    return kind == TM_AIFO ? size : kind == TM_AOFI ? -size : 0;
}
