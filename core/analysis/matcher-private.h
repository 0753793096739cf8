/* The inside of a matcher, for matcher.c and row-mask.c. */
#pragma once

#include "analysis/matcher.h"
#include "analysis/row-test.h"

struct _TmMatcher {
    TmFilterKind kind;
    TM_VECTOR(TmMatcher *) operands; /* an AND without any holds, and an OR does not */
    guint dependences;               /* a bit for each */
    gboolean varies_by_kind;
    TmKinds aside; /* where a mask has it: the kinds as which it may hold for the mask's rows */
    gboolean is_tested_by_kind; /* there; else it holds for the same rows as each of those */

    const TmFilter *term;
    const TmCells *cells;
    TmColumn column;
    const guint8 *by_site;
    TmRowTest *row_tests[TM_N_KINDS]; /* only the first, unless it varies by kind */
    TmBytes by_value;                 /* for texts and tree nodes */
};

static inline gboolean tm_term_holds(const TmMatcher *matcher, TmSubject subject)
{
    if (matcher->by_site)
        return matcher->by_site[subject.site];

    gint64 value = tm_cells_value(matcher->cells, matcher->column, subject);
    return matcher->by_value.len ? matcher->by_value.data[value]
                                 : tm_term_matches_number(matcher->term, value);
}
