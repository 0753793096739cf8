/* The geometry that the tables of an analysis and of a comparison share. */
#pragma once

#include <gtk/gtk.h>

#define TM_GOLD_BAR_WIDTH 3
#define TM_EXPANDER_WIDTH 20
#define TM_CELL_PADDING 8
#define TM_INDENT_STEP 12.0

/* Rows of one height, which scroll below a header. Coordinates are the widget's. */
typedef struct {
    guint32 length;
    int row_height;
    int header_height;
    int body_height;
    double scroll;
} TmRows;

/* For the widget's font. */
int tm_row_height(gpointer widget);

/* Those in sight are [*first, *end). */
void tm_rows_in_sight(TmRows rows, guint32 *first, guint32 *end);
double tm_rows_y(TmRows rows, guint32 index);

/* TM_NONE if there is none. */
guint32 tm_rows_at(TmRows rows, double y);

/* How many rows a key moves the cursor, which may be past either end; 0 for other keys. */
gint64 tm_rows_stride(TmRows rows, guint key);

/* Stacks run deep, so the levels in sight share the room that there is for indenting. */
typedef struct {
    guint32 first_depth;
    double step;
} TmIndent;

TmIndent tm_indent_fit(guint32 least_depth, guint32 most_depth, int column_width);
double tm_indent_x(TmIndent indent, guint32 depth);

gboolean tm_is_on_expander(double x, double expander_x);
