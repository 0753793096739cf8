/* Puts records in time order. Each processor logs in order, so a file is a few long runs. */
#pragma once

#include "base/vector.h"

/* Neighbouring items, each of which begins with its time as a gint64. */
typedef struct {
    guint8 *start;
    guint8 *end;
} EtlSpan;

typedef TM_VECTOR(gpointer) EtlOrder;

/* Appends the address of every item, by time; equal times keep the order of the spans. */
void etl_merge(const EtlSpan *spans, gsize n_spans, gsize item_size, EtlOrder *order);
