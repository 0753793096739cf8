/* One table of a trace: a header, a legend beside a graph, and the table below them.
 * Its actions have the prefix "panel". */
#pragma once

#include <adwaita.h>

#include "model/analysis.h"

#define TM_TYPE_PANEL (tm_panel_get_type())
G_DECLARE_FINAL_TYPE(TmPanel, tm_panel, TM, PANEL, GtkBox)

/* Every line is closed, until tm_analysis_open(). */
TmPanel *tm_panel_new(TmTrace *trace, TmTimeline *timeline, const TmPreset *preset);
TmAnalysis *tm_panel_get_analysis(TmPanel *self);

/* How it is set up now. */
TmPreset *tm_panel_to_preset(TmPanel *self);

/* A step that Undo Filter takes back. `filter` may be NULL, and is not taken over. */
void tm_panel_set_filter(TmPanel *self, TmFilter *filter);
void tm_panel_focus(TmPanel *self);
