#include "symbols/spans.h"

#include "base/sort.h"

void tm_spans_sort(TmSpans *spans)
{
    gsize n_sorted = 1;

    while (n_sorted < spans->len && spans->data[n_sorted - 1].start <= spans->data[n_sorted].start)
        n_sorted++;
    if (n_sorted >= spans->len)
        return;

    g_auto(TmIds) order = {};
    g_auto(TmValues) starts = {};
    TmSpans sorted = {};
    for (gsize i = 0; i < spans->len; i++) {
        tm_vector_push(&order, i);
        /* Kernel addresses have the top bit set, and the sort is signed. */
        tm_vector_push(&starts, (gint64)(spans->data[i].start ^ (guint64)G_MININT64));
    }
    tm_sort_ids(&order, starts.data);
    for (gsize i = 0; i < order.len; i++)
        tm_vector_push(&sorted, spans->data[order.data[i]]);
    tm_vector_clear(spans);
    *spans = sorted;
}

const TmSpan *tm_spans_before(const TmSpans *spans, guint64 address)
{
    gsize low = 0;
    gsize high = spans->len;

    while (low < high) {
        gsize middle = low + (high - low) / 2;
        if (spans->data[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? &spans->data[low - 1] : NULL;
}

const TmSpan *tm_spans_holding(const TmSpans *spans, guint64 address)
{
    const TmSpan *span = tm_spans_before(spans, address);

    return span && address < span->end ? span : NULL;
}
