#include "analysis/row-mask.h"

#include "analysis/matcher-private.h"
#include "base/bits.h"
#include "base/parallel.h"

#define N_TASKS 32
#define N_SAMPLES 256

static void prepare_tests(TmMatcher *matcher, const TmTable *table)
{
    for (gsize i = 0; i < matcher->operands.len; i++)
        prepare_tests(matcher->operands.data[i], table);
    for (TmKind kind = 0; matcher->kind == TM_FILTER_TERM && kind < TM_N_KINDS; kind++)
        if (matcher->varies_by_kind ? tm_impacting_size(kind, 1) != 0 : kind == 0)
            matcher->row_tests[kind] = tm_row_test_new(matcher->term, table, kind);
}

/* Returns whether any of them has to be tested by kind. */
static gboolean set_terms_aside(TmMatcher *matcher, const TmTable *table)
{
    gboolean any = FALSE;

    if (!tm_matcher_depends(matcher, TM_BY_ROW))
        return FALSE;
    matcher->dependences = 0;
    if (matcher->kind == TM_FILTER_AND) {
        for (gsize i = 0; i < matcher->operands.len; i++) {
            any |= set_terms_aside(matcher->operands.data[i], table);
            matcher->dependences |= matcher->operands.data[i]->dependences;
        }
        return any;
    }

    TmKinds alike =
        matcher->column == TM_COLUMN_IMPACTING_SIZE ? tm_row_test_kinds(matcher->term) : 0;
    matcher->aside = alike ? alike : TM_ALL_KINDS;
    matcher->is_tested_by_kind = matcher->varies_by_kind && !alike;
    prepare_tests(matcher, table);
    return matcher->is_tested_by_kind;
}

typedef struct {
    const TmTable *table;
    TmRowWord word;
    TmKind kind;
} Rows;

static inline gboolean holds_for_first(const TmMatcher *term, const Rows *rows, guint64 open)
{
    guint32 row = rows->word.first + __builtin_ctzll(open);

    return tm_term_holds(term, (TmSubject){rows->table->site.data[row], row, rows->kind});
}

static guint64 test_term(const TmMatcher *term, const Rows *rows, guint64 open)
{
    const TmRowTest *test = term->row_tests[term->varies_by_kind ? rows->kind : 0];
    guint64 holding = test ? tm_row_test_run(test, rows->word, &open) : 0;

    /* It asks about the kind, or about an impacting size that is 0 as this kind. */
    if (term->varies_by_kind && !test)
        return open && holds_for_first(term, rows, open) ? open : 0;
    for (; open; open &= open - 1)
        if (holds_for_first(term, rows, open))
            holding |= open & -open;
    return holding;
}

/* Those of the `open` rows for which it holds. */
static guint64 test_rows(const TmMatcher *matcher, const Rows *rows, guint64 open)
{
    guint64 holding = 0;

    switch (matcher->kind) {
    case TM_FILTER_TERM:
        return test_term(matcher, rows, open);
    case TM_FILTER_NOT:
        return open & ~test_rows(matcher->operands.data[0], rows, open);
    case TM_FILTER_AND:
        for (gsize i = 0; open && i < matcher->operands.len; i++)
            open = test_rows(matcher->operands.data[i], rows, open);
        return open;
    default:
        for (gsize i = 0; open != holding && i < matcher->operands.len; i++)
            holding |= test_rows(matcher->operands.data[i], rows, open & ~holding);
        return holding;
    }
}

/* Tests what is tested by kind as `kind`, or for TM_N_KINDS all else that is set aside. */
static guint64 test_aside(const TmMatcher *matcher, const Rows *rows, guint64 open)
{
    if (matcher->aside && matcher->is_tested_by_kind)
        return rows->kind == TM_N_KINDS ? open : test_rows(matcher, rows, open);
    if (matcher->aside && rows->kind == TM_N_KINDS)
        return test_rows(matcher, &(Rows){rows->table, rows->word, __builtin_ctz(matcher->aside)},
                         open);
    for (gsize i = 0; matcher->kind == TM_FILTER_AND && i < matcher->operands.len; i++)
        open = test_aside(matcher->operands.data[i], rows, open);
    return open;
}

G_ALWAYS_INLINE static inline guint64 overlapping(const TmRowMask *mask, TmRowWord rows)
{
    const TmTable *table = mask->table;
    TmSpan span = mask->span;

    if (rows.first >= span.to.allocs ||
        (span.from.frees && table->latest_free.data[rows.first / 64] < span.from.frees))
        return 0;

    guint64 begun = tm_low_bits(CLAMP(span.to.allocs - rows.first, 1, rows.count));
    return rows.first >= span.from.allocs
               ? begun
               : begun & tm_bits_between(&table->free_number.data[rows.first], rows.count,
                                         span.from.frees, TM_NONE);
}

/* Threads that test a word at the same time store the same. */
TM_VECTORIZED guint64 tm_row_mask_test_word(const TmRowMask *mask, gsize index)
{
    Rows rows = {mask->table, {index * 64, tm_rows_in_word(mask->table, index)}, TM_N_KINDS};
    guint64 word = overlapping(mask, rows.word);

    if (word && mask->matcher) {
        word = test_aside(mask->matcher, &rows, word);
        for (rows.kind = 0; mask->by_kind.len && rows.kind < TM_N_KINDS; rows.kind++)
            mask->by_kind.data[index * TM_N_KINDS + rows.kind] =
                test_aside(mask->matcher, &rows, word);
    }
    atomic_store_explicit(&mask->words.data[index], word, memory_order_relaxed);
    atomic_store_explicit(&mask->known.data[index], TRUE, memory_order_release);
    return word;
}

static gboolean tests_rows_singly(const TmMatcher *matcher, gboolean is_aside)
{
    is_aside |= matcher->aside != 0;
    for (gsize i = 0; i < matcher->operands.len; i++)
        if (tests_rows_singly(matcher->operands.data[i], is_aside))
            return TRUE;
    return is_aside && matcher->kind == TM_FILTER_TERM && !matcher->varies_by_kind &&
           !matcher->row_tests[0];
}

typedef struct {
    const TmRowMask *mask;
    GCancellable *cancellable;
} Filling;

static void fill_part(guint task, gpointer data)
{
    const Filling *job = data;
    gsize end = tm_share(job->mask->words.len, task + 1, N_TASKS);

    if (g_cancellable_is_cancelled(job->cancellable))
        return;
    for (gsize i = tm_share(job->mask->words.len, task, N_TASKS); i < end; i++)
        tm_row_mask_word(job->mask, i);
}

void tm_row_mask_fill(const TmRowMask *mask, GCancellable *cancellable)
{
    tm_parallel(N_TASKS, fill_part, &(Filling){mask, cancellable});
}

TmRowMask *tm_row_mask_new(TmMatcher *matcher, const TmTable *table, TmSpan span,
                           GCancellable *cancellable)
{
    if (!tm_matcher_depends(matcher, TM_BY_ROW))
        matcher = NULL;
    if (!matcher && tm_span_covers(span, tm_span_of_table(table)))
        return NULL;

    TmRowMask *mask = g_new(TmRowMask, 1);
    *mask = (TmRowMask){matcher, table, span};
    tm_vector_resize(&mask->words, (tm_table_n_rows(table) + 63) / 64);
    tm_vector_resize(&mask->known, mask->words.len);
    if (matcher && set_terms_aside(matcher, table))
        tm_vector_resize(&mask->by_kind, mask->words.len * TM_N_KINDS);
    /* What may take long is done now, while it can be cancelled. */
    if (mask->by_kind.len || (matcher && tests_rows_singly(matcher, FALSE)))
        tm_row_mask_fill(mask, cancellable);
    return mask;
}

void tm_row_mask_free(TmRowMask *mask)
{
    tm_vector_clear(&mask->words);
    tm_vector_clear(&mask->known);
    tm_vector_clear(&mask->by_kind);
    g_free(mask);
}

gsize tm_row_mask_estimate(const TmRowMask *mask)
{
    gsize n_kept = 0;

    for (guint i = 0; mask->words.len && i < N_SAMPLES; i++)
        n_kept +=
            __builtin_popcountll(tm_row_mask_word(mask, tm_share(mask->words.len, i, N_SAMPLES)));
    return n_kept * mask->words.len / N_SAMPLES;
}
