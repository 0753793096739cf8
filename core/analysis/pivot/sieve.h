/* A view's filter as a pivot applies it: a matcher for classes, and a mask for single rows. */
#pragma once

#include "analysis/row-mask.h"

typedef struct {
    TmFilter *filter; /* the view's, and what its table adds */
    TmMatcher *matcher;
    TmRowMask *mask;
} TmSieve;

/* It keeps only rows that overlap `span`. `cells` must outlive it. After a cancellation it is only
 * good for clearing. */
void tm_sieve_init(TmSieve *sieve, const TmView *view, TmCells *cells, TmSpan span,
                   GCancellable *cancellable);
void tm_sieve_clear(TmSieve *sieve);

/* Whether a view's filter looks at nothing but kinds and the numbers of single rows. */
gboolean tm_view_filters_only_rows(const TmView *view);

/* The kinds as which a sieve of such a view keeps the rows of its mask; 0 if that depends on the
 * row. */
TmKinds tm_sieve_kinds(const TmSieve *sieve);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TmSieve, tm_sieve_clear)
