/* Tests a filter's conditions on single rows, 64 rows at a step. */
#include "analysis/matcher-private.h"
#include "base/bits.h"
#include "base/parallel.h"

#define N_TASKS 32

static gboolean is_about_sizes(const TmMatcher *term)
{
    return term->column == TM_COLUMN_SIZE || term->column == TM_COLUMN_SIZE_BUCKET;
}

/* The least size, up to TM_NONE, for which the column's value is above `value`. */
static guint32 least_size_above(TmColumn column, gint64 value)
{
    value = CLAMP(value, -1, TM_NONE);
    if (column == TM_COLUMN_SIZE_BUCKET && value > 0)
        value = tm_bucket_end(tm_bucket_number(value + 1) - 1);
    return MIN(value + 1, TM_NONE);
}

/* Sizes lie below the term's numbers, within them, or above. It holds for one of those three parts,
 * or for all but one. */
static void find_size_intervals(TmMatcher *matcher)
{
    for (gsize i = 0; i < matcher->operands.len; i++)
        find_size_intervals(matcher->operands.data[i]);
    if (!is_about_sizes(matcher))
        return;

    const TmFilter *term = matcher->term;
    guint32 starts[] = {0, least_size_above(matcher->column, MAX(term->low, 0) - 1),
                        least_size_above(matcher->column, term->high), TM_NONE};
    int n_holding = 0;
    for (int order = -1; order <= 1; order++)
        n_holding += tm_term_matches_order(term, order);
    matcher->holds_outside = n_holding > 1;
    for (int order = -1; order <= 1; order++) {
        if (tm_term_matches_order(term, order) != matcher->holds_outside) {
            matcher->sizes_from = starts[order + 1];
            matcher->sizes_to = starts[order + 2];
        }
    }
}

gboolean tm_matcher_set_row_terms_aside(TmMatcher *matcher)
{
    gboolean any = FALSE;

    if (!tm_matcher_depends(matcher, TM_BY_ROW))
        return FALSE;
    if (matcher->kind != TM_FILTER_AND) {
        matcher->is_aside = !matcher->varies_by_kind;
        matcher->dependences *= !matcher->is_aside;
        find_size_intervals(matcher);
        return matcher->is_aside;
    }
    matcher->dependences = 0;
    for (gsize i = 0; i < matcher->operands.len; i++) {
        any |= tm_matcher_set_row_terms_aside(matcher->operands.data[i]);
        matcher->dependences |= matcher->operands.data[i]->dependences;
    }
    return any;
}

/* Up to 64 neighbouring rows. */
typedef struct {
    const TmTable *table;
    guint32 first;
    guint count;
} Rows;

/* Settles all but the sizes that are too large for their column, which it leaves in `open`. */
TM_VECTORIZED static guint64 test_sizes(const TmMatcher *term, const Rows *rows, guint64 *open)
{
    const guint32 *sizes = &rows->table->size.data[rows->first];
    guint64 inside = term->sizes_from < term->sizes_to
                         ? tm_bits_between(sizes, rows->count, term->sizes_from, term->sizes_to - 1)
                         : 0;
    guint64 holding = (term->holds_outside ? ~inside : inside) & *open;

    *open &=
        rows->table->huge_sizes.len ? tm_bits_between(sizes, rows->count, TM_NONE, TM_NONE) : 0;
    return holding & ~*open;
}

/* Those of the `open` rows for which a matcher holds that does not vary by kind. */
static guint64 test_rows(const TmMatcher *matcher, const Rows *rows, guint64 open)
{
    guint64 holding = 0;

    switch (matcher->kind) {
    case TM_FILTER_TERM:
        if (is_about_sizes(matcher))
            holding = test_sizes(matcher, rows, &open);
        for (; open; open &= open - 1) {
            guint32 row = rows->first + __builtin_ctzll(open);
            if (tm_term_holds(matcher, (TmSubject){rows->table->site.data[row], row}))
                holding |= open & -open;
        }
        return holding;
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

static guint64 test_aside(const TmMatcher *matcher, const Rows *rows, guint64 open)
{
    if (matcher->is_aside)
        return test_rows(matcher, rows, open);
    for (gsize i = 0; matcher->kind == TM_FILTER_AND && i < matcher->operands.len; i++)
        open = test_aside(matcher->operands.data[i], rows, open);
    return open;
}

typedef struct {
    const TmMatcher *matcher;
    const TmTable *table;
    guint64 *mask;
    GCancellable *cancellable;
} Masking;

static void mask_part(guint task, gpointer data)
{
    const Masking *job = data;
    guint32 n_rows = tm_table_n_rows(job->table);
    gsize n_words = (n_rows + 63) / 64;
    gsize end = tm_share(n_words, task + 1, N_TASKS);

    if (g_cancellable_is_cancelled(job->cancellable))
        return;
    for (gsize i = tm_share(n_words, task, N_TASKS); i < end; i++) {
        Rows rows = {job->table, i * 64, MIN(64, n_rows - i * 64)};
        job->mask[i] = test_aside(job->matcher, &rows, tm_low_bits(rows.count));
    }
}

void tm_matcher_mask(const TmMatcher *matcher, const TmTable *table, guint64 *mask,
                     GCancellable *cancellable)
{
    tm_parallel(N_TASKS, mask_part, &(Masking){matcher, table, mask, cancellable});
}
