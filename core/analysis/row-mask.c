/* Tests a filter's conditions on single rows, 64 rows at a step. */
#include "analysis/matcher-private.h"
#include "base/bits.h"
#include "base/parallel.h"

#define N_TASKS 32

static void prepare_tests(TmMatcher *matcher, const TmTable *table, TmKind kind)
{
    for (gsize i = 0; i < matcher->operands.len; i++)
        prepare_tests(matcher->operands.data[i], table, kind);
    if (matcher->kind == TM_FILTER_TERM)
        matcher->row_test = tm_row_test_new(matcher->term, table, kind);
}

gboolean tm_matcher_set_row_terms_aside(TmMatcher *matcher, const TmTable *table)
{
    gboolean any = FALSE;

    if (!tm_matcher_depends(matcher, TM_BY_ROW))
        return FALSE;
    if (matcher->kind == TM_FILTER_AND) {
        matcher->dependences = 0;
        for (gsize i = 0; i < matcher->operands.len; i++) {
            any |= tm_matcher_set_row_terms_aside(matcher->operands.data[i], table);
            matcher->dependences |= matcher->operands.data[i]->dependences;
        }
        return any;
    }
    if (!matcher->varies_by_kind)
        matcher->aside = TM_ALL_KINDS;
    else if (matcher->column == TM_COLUMN_IMPACTING_SIZE)
        matcher->aside = tm_row_test_kinds(matcher->term);
    if (!matcher->aside)
        return FALSE;
    matcher->dependences = 0;
    prepare_tests(matcher, table, __builtin_ctz(matcher->aside));
    return TRUE;
}

typedef struct {
    const TmTable *table;
    TmRowWord word;
    TmKind kind;
} Rows;

/* Those of the `open` rows for which it holds. */
static guint64 test_rows(const TmMatcher *matcher, const Rows *rows, guint64 open)
{
    guint64 holding = 0;

    switch (matcher->kind) {
    case TM_FILTER_TERM:
        if (matcher->row_test)
            holding = tm_row_test_run(matcher->row_test, rows->word, &open);
        for (; open; open &= open - 1) {
            guint32 row = rows->word.first + __builtin_ctzll(open);
            if (tm_term_holds(matcher, (TmSubject){rows->table->site.data[row], row, rows->kind}))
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

static guint64 test_aside(const TmMatcher *matcher, const TmTable *table, TmRowWord word,
                          guint64 open)
{
    if (matcher->aside)
        return test_rows(matcher, &(Rows){table, word, __builtin_ctz(matcher->aside)}, open);
    for (gsize i = 0; matcher->kind == TM_FILTER_AND && i < matcher->operands.len; i++)
        open = test_aside(matcher->operands.data[i], table, word, open);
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
        TmRowWord word = {i * 64, MIN(64, n_rows - i * 64)};
        job->mask[i] = test_aside(job->matcher, job->table, word, tm_low_bits(word.count));
    }
}

void tm_matcher_mask(const TmMatcher *matcher, const TmTable *table, guint64 *mask,
                     GCancellable *cancellable)
{
    tm_parallel(N_TASKS, mask_part, &(Masking){matcher, table, mask, cancellable});
}
