/* A term on a number that differs from row to row, tested for 64 rows at a step. It settles most
 * rows from the table's columns as they are stored, and leaves the others open. */
#pragma once

#include "analysis/filter.h"
#include "analysis/kinds.h"

/* Up to 64 rows, from a multiple of 64. */
typedef struct {
    gsize first;
    gsize count;
} TmRowWord;

typedef struct _TmRowTest TmRowTest;

/* NULL for a column that has no such test. `kind` matters only to impacting-size. */
TmRowTest *tm_row_test_new(const TmFilter *term, const TmTable *table, TmKind kind);
void tm_row_test_free(TmRowTest *test);

/* The kinds as which a term on impacting-size can hold, if it then holds for the same rows as each
 * of them; or else 0. */
TmKinds tm_row_test_kinds(const TmFilter *term);

/* Returns the rows for which it holds, of those that it takes out of `open`. */
guint64 tm_row_test_run(const TmRowTest *test, TmRowWord rows, guint64 *open);
