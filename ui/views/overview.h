/* A table's total over the whole trace, with a timeline's range marked on it. */
#pragma once

#include <gtk/gtk.h>

#include "model/timeline.h"
#include "store/trace.h"

#define TM_TYPE_OVERVIEW (tm_overview_get_type())
G_DECLARE_FINAL_TYPE(TmOverview, tm_overview, TM, OVERVIEW, GtkWidget)

/* `peak`, if not NULL, is given the table's peak once that is known. */
GtkWidget *tm_overview_new(GtkLabel *peak);
void tm_overview_set_table(TmOverview *self, TmTrace *trace, TmTableKind table);

/* `timeline` may be NULL. */
void tm_overview_set_timeline(TmOverview *self, TmTimeline *timeline);

/* Lets the pointer and the arrow keys move the range and its edges. */
void tm_overview_make_draggable(TmOverview *self);
