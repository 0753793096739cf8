/* Puts records in time order. Each processor logs in order, so a file is a few long runs. */
#pragma once

#include "base/vector.h"

/* Neighbouring items, each of which begins with its time as a gint64. */
typedef struct {
    guint8 *start;
    guint8 *end;
} EtlSpan;

typedef TM_VECTOR(gpointer) EtlOrder;

/* For a walk from the start. Items lie scattered, so this also fetches one that comes soon. */
static inline gpointer etl_order_walk(const EtlOrder *order, gsize index)
{
    const gsize ahead = 16;

    if (index + ahead < order->len) {
        __builtin_prefetch(order->data[index + ahead]);
        __builtin_prefetch((char *)order->data[index + ahead] + 48);
    }
    return order->data[index];
}

/* Appends the address of every item, by time; equal times keep the order of the spans. */
void etl_merge(const EtlSpan *spans, gsize n_spans, gsize item_size, EtlOrder *order);
