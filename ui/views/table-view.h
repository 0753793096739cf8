/* An analysis's outline as a table with a gold bar. Put it in a GtkScrolledWindow.
 *
 * It draws its own rows: replacing the items of a GtkColumnView takes longer than a zoom may. */
#pragma once

#include "model/analysis.h"
#include "views/scrollable.h"

#define TM_TYPE_TABLE_VIEW (tm_table_view_get_type())
G_DECLARE_FINAL_TYPE(TmTableView, tm_table_view, TM, TABLE_VIEW, TmScrollable)

GtkWidget *tm_table_view_new(TmAnalysis *analysis);

/* Gives the keyboard to the rows or to the headers. */
void tm_table_view_focus(TmTableView *self, gboolean headers);

/* The width that the user gave a column, or 0. */
int tm_table_view_get_width(TmTableView *self, TmColumn column);
void tm_table_view_set_width(TmTableView *self, TmColumn column, int width);
