/* Address ranges with an id each, for finding the one that holds an address. */
#pragma once

#include "base/vector.h"

typedef struct {
    guint64 start;
    guint64 end;
    guint64 id;
} TmSpan;

typedef TM_VECTOR(TmSpan) TmSpans;

/* By start; spans that start together keep their order. */
void tm_spans_sort(TmSpans *spans);

/* The last span to start at or before `address`, or NULL. */
const TmSpan *tm_spans_before(const TmSpans *spans, guint64 address);

/* The same, if it also ends after `address`. */
const TmSpan *tm_spans_holding(const TmSpans *spans, guint64 address);
