/* The values of a text or tree column, for each origin, site or kind as the column depends. */
#pragma once

#include "analysis/columns.h"
#include "analysis/stack-tags.h"

typedef struct {
    const TmStrings *texts;
    const TmTree *tree;
    const guint32 *values;

    /* What it owns of the above. */
    TmStrings *own_texts;
    TmTree *own_tree;
    TmIds own_values;
} TmTextColumn;

/* Built on first use, and owned by the trace. Not for `stack-tag`. */
const TmTextColumn *tm_text_column_get(TmTrace *trace, TmTableKind table, TmColumn column);

TmTextColumn *tm_text_column_new_tags(TmTrace *trace, TmTableKind table, const TmStackTags *tags);
void tm_text_column_free(TmTextColumn *column);
