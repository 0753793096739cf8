/* Shared by comparison-table.c (rows and input) and table-paint.c. */
#pragma once

#include "compare/figures.h"
#include "tools/compare/comparison-table.h"

#define TM_COMPARISON_EXPANDER_WIDTH 20

struct _TmComparisonTable {
    TmScrollable parent;
    TmComparison *comparison; /* may be NULL */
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

/* The header and the totals are as high as this. */
static inline int tm_comparison_table_rim(TmComparisonTable *self)
{
    return self->row_height + 4;
}

int tm_comparison_table_body_height(TmComparisonTable *self);
void tm_comparison_table_measure(TmComparisonTable *self);
double tm_comparison_table_expander_x(TmComparisonTable *self, guint32 row);
void tm_comparison_table_paint(GtkWidget *widget, GtkSnapshot *snapshot);
