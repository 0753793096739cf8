/* Shared by table-view.c (layout), table-paint.c, table-rows.c and table-header.c (input). */
#pragma once

#include "views/paint.h"
#include "views/rows.h"
#include "views/table-view.h"

/* Without keys, a first column of TM_COLUMN_NONE holds the rows' numbers. */
typedef struct {
    TmColumn column;
    int x; /* before scrolling */
    int width;
} TmTableColumn;

typedef enum {
    TM_HEADER_IDLE,
    TM_HEADER_PRESSED,
    TM_HEADER_MOVING,
    TM_HEADER_RESIZING,
} TmHeaderState;

typedef struct {
    TmHeaderState state;
    TmTableColumn column; /* as it was at the press */
    int direction;        /* of the edge that resizes it: 1 right, -1 left */
    double press_x;
    double x;
} TmHeaderDrag;

struct _TmTableView {
    TmScrollable parent;
    TmAnalysis *analysis;
    TmOutline *outline; /* the one that shows; may be NULL */
    guint32 cursor;     /* an index, or TM_NONE */
    TmLineId anchor;    /* where a Shift selection starts */
    guint cursor_moves_seen;

    TmTableColumn columns[TM_N_COLUMNS + 1];
    guint n_columns;
    guint n_keys;
    guint stretched; /* the column that takes the spare width */
    int chosen_widths[TM_N_COLUMNS];
    int gold_x;
    int row_height;
    int header_height;
    int footer_height; /* 0 where there is no room for totals */

    guint32 hovered;
    TmColumn focused_header; /* TM_COLUMN_NONE while the keyboard is on the rows */
    TmHeaderDrag drag;
};

const TmView *tm_table_view_view(TmTableView *self);
guint32 tm_table_view_length(TmTableView *self);
int tm_table_view_body_height(TmTableView *self);
TmRows tm_table_view_rows(TmTableView *self);

/* The rows in sight are [*first, *end). Coordinates below are the widget's. */
void tm_table_view_rows_in_sight(TmTableView *self, guint32 *first, guint32 *end);
double tm_table_view_row_y(TmTableView *self, guint32 index);
double tm_table_view_column_x(TmTableView *self, guint position);
int tm_table_view_column_at(TmTableView *self, double x);
TmIndent tm_table_view_indent(TmTableView *self);
double tm_table_view_expander_x(TmTableView *self, guint32 index, TmIndent indent);

/* Where a dragged header would go. The gold bar counts as a place among the columns. */
guint tm_table_view_drop_place(TmTableView *self, double *x);

void tm_table_view_paint(GtkWidget *widget, GtkSnapshot *snapshot);
void tm_table_view_listen_to_rows(TmTableView *self);
void tm_table_view_listen_to_header(TmTableView *self);
gboolean tm_table_view_header_key(TmTableView *self, guint key, GdkModifierType modifiers);
void tm_table_view_header_menu(TmTableView *self, double x);
