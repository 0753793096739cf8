/* A filter made ready for one table: each text is tested once, not once a row. */
#pragma once

#include "analysis/cells.h"
#include "analysis/view.h"

typedef struct _TmMatcher TmMatcher;

/* NULL, which keeps everything, for a NULL filter. */
TmMatcher *tm_matcher_new(const TmFilter *filter, const TmView *view, TmCells *cells);
void tm_matcher_free(TmMatcher *matcher);

/* Whether any of its terms depends on this. */
gboolean tm_matcher_depends(const TmMatcher *matcher, TmDependence dependence);

/* The kinds as which the subject is kept. Its own `kind` is ignored. */
TmKinds tm_matcher_kinds(const TmMatcher *matcher, TmSubject subject);

/* Whether a term asks for the subject's heap by its handle. */
gboolean tm_matcher_picks_heap(const TmMatcher *matcher, TmSubject subject);

/* A term's test of one of a column's texts. A process also goes by its name alone. */
gboolean tm_term_matches_name(const TmFilter *term, TmColumn column, const char *text,
                              gboolean exact);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmMatcher, tm_matcher_free)
