/* The inside of a matcher, for matcher.c and row-mask.c. */
#pragma once

#include "analysis/matcher.h"
#include "analysis/row-test.h"

struct _TmMatcher {
    TmFilterKind kind;
    TM_VECTOR(TmMatcher *) operands; /* an AND without any holds, and an OR does not */
    guint dependences;               /* a bit for each */
    gboolean varies_by_kind;
    TmKinds aside; /* where it is set aside: the kinds as which it holds for the rows that pass */

    const TmFilter *term;
    const TmCells *cells;
    TmColumn column;
    const guint8 *by_site;
    TmRowTest *row_test;
    TmBytes by_value; /* for texts and tree nodes */
};

static inline gboolean tm_term_holds(const TmMatcher *matcher, TmSubject subject)
{
    if (matcher->by_site)
        return matcher->by_site[subject.site];

    gint64 value = tm_cells_value(matcher->cells, matcher->column, subject);
    return matcher->by_value.len ? matcher->by_value.data[value]
                                 : tm_term_matches_number(matcher->term, value);
}
