/* Shared by comparison-table.c (rows and input) and table-paint.c. */
#pragma once

#include "compare/browse.h"
#include "tools/compare/comparison-table.h"
#include "views/rows.h"

struct _TmComparisonTable {
    TmScrollable parent;
    TmComparison *comparison; /* may be NULL */
    TmComparisonOrder order;
    TmIdSet expanded;
    TmIds rows;           /* the nodes that are not under a closed one */
    guint32 cursor;       /* a row, or TM_NONE */
    TmLineId place;       /* where the user last put the cursor; 0 is nowhere */
    guint rows_to_reveal; /* from the cursor on, at the next allocation */

    int row_height;
    int figure_widths[TM_N_FIGURES]; /* 0 for those that there is no room for */
    int names_width;
};

static inline const TmCompared *tm_comparison_table_node(TmComparisonTable *self, guint32 row)
{
    return &self->comparison->nodes.data[self->rows.data[row]];
}

/* The totals are as high as the header. */
TmRows tm_comparison_table_rows(TmComparisonTable *self);
void tm_comparison_table_measure(TmComparisonTable *self);

/* TM_N_FIGURES is the column of the names. */
graphene_rect_t tm_comparison_table_header(TmComparisonTable *self, TmFigure figure);
double tm_comparison_table_expander_x(TmComparisonTable *self, guint32 row);
void tm_comparison_table_paint(GtkWidget *widget, GtkSnapshot *snapshot);
