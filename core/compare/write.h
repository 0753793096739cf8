/* Writes a comparison for people, spreadsheets, scripts and flamegraph.pl. */
#pragma once

#include "compare/compare.h"

typedef enum {
    TM_COMPARISON_TEXT, /* a tree of what changed */
    TM_COMPARISON_CSV,  /* these three have a row per deepest group */
    TM_COMPARISON_JSON,
    TM_COMPARISON_FOLDED, /* a path, the baseline and the value, in the last of the columns */
} TmComparisonFormat;

typedef struct {
    TmComparisonFormat format;
    TmColumns columns; /* count, size or both: each gives baseline, value and difference */
    TmColumn sort;     /* count or size: the largest change in it comes first */
    gboolean reverse;
    gsize limit;         /* rows, or in text the lines under each; 0 is none */
    gboolean whole_tree; /* text leaves out no change for being slight */
} TmComparisonStyle;

/* Leaves `out` open. */
gboolean tm_comparison_write(const TmComparison *comparison, const TmComparisonStyle *style,
                             GOutputStream *out, GError **error);
