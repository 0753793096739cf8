/* The inside of a matcher, for matcher.c and row-mask.c. */
#pragma once

#include "analysis/matcher.h"

struct _TmMatcher {
    TmFilterKind kind;
    TM_VECTOR(TmMatcher *) operands; /* an AND without any holds, and an OR does not */
    guint dependences;               /* a bit for each */
    gboolean varies_by_kind;
    gboolean is_aside;

    const TmFilter *term;
    const TmCells *cells;
    TmColumn column;
    const guint8 *by_site;
    /* For a term on sizes that is set aside: it holds in [from, to), or else outside. */
    guint32 sizes_from;
    guint32 sizes_to;
    gboolean holds_outside;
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
