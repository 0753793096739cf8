/* A bit for each row that meets a filter's conditions on single rows. Rows are tested when they are
 * first asked about, so that a new filter costs what its range does. Any thread may ask. */
#pragma once

#include <stdatomic.h>

#include "analysis/matcher.h"

typedef struct {
    const TmMatcher *matcher;
    const TmTable *table;
    TmSpan span;
    TM_VECTOR(_Atomic guint64) words; /* these two by 64 rows */
    TM_VECTOR(atomic_bool) known;
    TM_VECTOR(guint64) by_kind; /* by 64 rows and then kind; empty if kinds make no difference */
} TmRowMask;

static inline guint tm_rows_in_word(const TmTable *table, gsize word)
{
    return CLAMP(tm_table_n_rows(table) - word * 64, 1, 64);
}

/* The rows that overlap `span`, and meet the conditions of `matcher` that must hold and that look
 * at single rows. The matcher, which must outlive the mask, then answers as if a row met them. NULL
 * if there is nothing to test. */
TmRowMask *tm_row_mask_new(TmMatcher *matcher, const TmTable *table, TmSpan span,
                           GCancellable *cancellable);
void tm_row_mask_free(TmRowMask *mask);

/* Tests all rows now, on all processors. */
void tm_row_mask_fill(const TmRowMask *mask, GCancellable *cancellable);

/* About how many rows it keeps, from a sample. */
gsize tm_row_mask_estimate(const TmRowMask *mask);

guint64 tm_row_mask_test_word(const TmRowMask *mask, gsize index);

static inline guint64 tm_row_mask_word(const TmRowMask *mask, gsize index)
{
    if (G_UNLIKELY(!atomic_load_explicit(&mask->known.data[index], memory_order_acquire)))
        return tm_row_mask_test_word(mask, index);
    return atomic_load_explicit(&mask->words.data[index], memory_order_relaxed);
}

/* NULL has every row. */
static inline gboolean tm_row_mask_has(const TmRowMask *mask, guint32 row)
{
    return !mask || tm_row_mask_word(mask, row / 64) >> row % 64 & 1;
}

/* Whether it keeps some rows only as some kinds. The calls above then tell too little. */
static inline gboolean tm_row_mask_varies_by_kind(const TmRowMask *mask)
{
    return mask && mask->by_kind.len;
}

static inline TmKinds tm_row_mask_kinds(const TmRowMask *mask, guint32 row)
{
    TmKinds kinds = 0;

    if (!tm_row_mask_varies_by_kind(mask))
        return tm_row_mask_has(mask, row) * TM_ALL_KINDS;
    for (TmKind kind = 0; kind < TM_N_KINDS; kind++)
        kinds |= (mask->by_kind.data[(gsize)row / 64 * TM_N_KINDS + kind] >> row % 64 & 1) << kind;
    return kinds;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmRowMask, tm_row_mask_free)
