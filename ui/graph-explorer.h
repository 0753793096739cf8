/* The sidebar's list of a trace's tables. Activating one runs "win.show-table"; dragging one
 * carries its TmTableKind as a guint. */
#pragma once

#include <gtk/gtk.h>

#include "model/timeline.h"
#include "store/trace.h"

void tm_graph_explorer_fill(GtkListBox *list, TmTrace *trace);

/* The thumbnails mark this timeline's range. It may be NULL. */
void tm_graph_explorer_follow(GtkListBox *list, TmTimeline *timeline);
