/* The numbers of a compared line, and how they are worded. */
#pragma once

#include "compare/compare.h"

typedef enum {
    TM_FIGURE_BASELINE_COUNT,
    TM_FIGURE_COUNT,
    TM_FIGURE_COUNT_DIFFERENCE,
    TM_FIGURE_BASELINE_SIZE,
    TM_FIGURE_SIZE,
    TM_FIGURE_SIZE_DIFFERENCE,
    TM_N_FIGURES,
} TmFigure;

const char *tm_figure_title(TmFigure figure);
gint64 tm_figure_value(const TmCompared *node, TmFigure figure);
gboolean tm_figure_is_difference(TmFigure figure);

/* A difference above zero has a plus sign. */
void tm_append_figure(GString *out, const TmCompared *node, TmFigure figure);

/* "1 KB → 3 KB (+2 KB), count 1 → 3 (+2)" */
void tm_append_change(GString *out, const TmCompared *node);
