/* An analysis's graph over time: drag selects, Ctrl+wheel zooms, and hovering reads values out. */
#pragma once

#include "views/chart.h"

#define TM_TYPE_GRAPH_VIEW (tm_graph_view_get_type())
G_DECLARE_FINAL_TYPE(TmGraphView, tm_graph_view, TM, GRAPH_VIEW, GtkWidget)

GtkWidget *tm_graph_view_new(TmAnalysis *analysis);
void tm_graph_view_show_resident_size(TmGraphView *self, gboolean shown);
TmChartScene tm_graph_view_get_scene(TmGraphView *self);

/* The markup that shows beside the pointer, or NULL. */
char *tm_graph_view_readout(TmGraphView *self);
