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

/* What a preset cannot say: open and selected lines, heights and widths. A group that is
 * incomplete or damaged restores what it can. */
void tm_panel_save_place(TmPanel *self, GKeyFile *places, const char *group);
void tm_panel_restore_place(TmPanel *self, GKeyFile *places, const char *group);

/* Takes the same from a panel with the same preset. */
void tm_panel_copy_place(TmPanel *self, TmPanel *original);

/* A step that Undo Filter takes back. `filter` may be NULL, and is not taken over. */
void tm_panel_set_filter(TmPanel *self, TmFilter *filter);
void tm_panel_focus(TmPanel *self);
