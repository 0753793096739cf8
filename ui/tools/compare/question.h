/* What a comparison page asks, and the answer that another thread works out. */
#pragma once

#include "compare/compare.h"

typedef struct {
    const char *title;
    TmColumn key; /* what stands in the place of the stack; TM_COLUMN_NONE changes nothing */
    TmStackMode stack_mode;
} TmGrouping;

/* The nth of those that suit the table, or NULL. */
const TmGrouping *tm_grouping_nth(TmTableKind table, guint n);

/* It owns all that it points to, but the grouping. */
typedef struct {
    TmSide sides[2]; /* unused if `comparison` is given */
    TmTableKind table;
    const TmGrouping *grouping;
    TmMeasure measure;
    TmLineId flame_focus;
    char *csv_path; /* to write that, and lay no flame out */

    TmComparison *comparison;
    TmFlame *flame;
} TmQuestion;

/* For a TmJobType; `data` is a TmQuestion. */
void tm_question_answer(gpointer data, GCancellable *cancellable, GError **error);
void tm_question_free(gpointer data);
