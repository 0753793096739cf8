/* Which rows count. Filters never change and belong to no trace. NULL keeps everything. */
#pragma once

#include "analysis/columns.h"

typedef enum {
    TM_FILTER_TERM,
    TM_FILTER_AND,
    TM_FILTER_OR,
    TM_FILTER_NOT,
} TmFilterKind;

/* On a tree column, text with `;` is a run of whole frames: the whole stack (EQUAL), its root end
 * (STARTS_WITH), its inner end (ENDS_WITH) or any part (CONTAINS); a `;` may end it. Other text is
 * held against each frame, and one match is enough. */
typedef enum {
    TM_EQUAL,
    TM_NOT_EQUAL,
    TM_LESS,
    TM_LESS_OR_EQUAL,
    TM_GREATER,
    TM_GREATER_OR_EQUAL,
    TM_CONTAINS,
    TM_STARTS_WITH,
    TM_ENDS_WITH,
    TM_MATCHES, /* a regular expression, anchored at the start */
} TmOperator;

typedef enum {
    TM_CASE_IGNORED,
    TM_CASE_EXACT,
    TM_CASE_PREFERRED, /* ignored only if nothing in the trace matches exactly */
} TmCase;

typedef struct _TmFilter TmFilter;

struct _TmFilter {
    TmFilterKind kind;
    GPtrArray *operands; /* of TmFilter; NULL in a term */

    TmColumn column;
    TmOperator op;
    char *text;
    TmCase letter_case;

    /* Private. */
    gint64 low; /* the numbers that equal `text`, to the digits typed */
    gint64 high;
    GRegex *regex;
    /* A byte per site. In the table that a stack was picked from, this holds under any names. */
    GBytes *sites;
    guint sites_table; /* its serial */
};

/* Numbers may have units; a bare time is seconds. Fails with TM_ERROR_USAGE. */
TmFilter *tm_filter_term(TmColumn column, TmOperator op, const char *text, TmCase letter_case,
                         GError **error);

/* These take over their arguments. With one operand NULL, `and` and `or` give the other. */
TmFilter *tm_filter_and(TmFilter *a, TmFilter *b);
TmFilter *tm_filter_or(TmFilter *a, TmFilter *b);
TmFilter *tm_filter_not(TmFilter *filter);

/* AND or OR of many, none of them NULL. */
TmFilter *tm_filter_join(TmFilterKind kind, TmFilter *const *operands, guint n_operands);

/* Both accept NULL. */
TmFilter *tm_filter_ref(TmFilter *filter);
void tm_filter_unref(TmFilter *filter);

gboolean tm_filter_uses(const TmFilter *filter, TmColumn column);

/* A term's test of one value. `exact` settles TM_CASE_PREFERRED. */
gboolean tm_term_matches_text(const TmFilter *term, const char *text, gboolean exact);
gboolean tm_term_matches_number(const TmFilter *term, gint64 number);

/* Whether it holds for the numbers below (-1), within (0) or above (1) those that it names. */
gboolean tm_term_matches_order(const TmFilter *term, int order);

typedef struct {
    void (*append_term)(GString *out, const TmFilter *term, TmTableKind table);
    const char *not_word; /* each with its spaces */
    const char *and_word;
    const char *or_word;
} TmFilterSpelling;

/* "" for no filter. */
char *tm_filter_spell(const TmFilter *filter, TmTableKind table, const TmFilterSpelling *spelling);

/* Short, for people: "Impacting Type = Transient and Stack under app!main". */
char *tm_filter_describe(const TmFilter *filter, TmTableKind table);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmFilter, tm_filter_unref)
