/* Panels one above the other on one timeline. Its actions have the prefix "tab". */
#pragma once

#include "panel/panel.h"

#define TM_TYPE_TAB (tm_tab_get_type())
G_DECLARE_FINAL_TYPE(TmTab, tm_tab, TM, TAB, GtkBox)

TmTab *tm_tab_new(TmTrace *trace);
TmTimeline *tm_tab_get_timeline(TmTab *self);
void tm_tab_rename_trace(TmTab *self, TmTrace *trace);

/* Of TmPanel, from the top. */
const GPtrArray *tm_tab_get_panels(TmTab *self);

/* The one that last had the focus, which shortcuts act on. NULL in an empty tab. */
TmPanel *tm_tab_get_active_panel(TmTab *self);

/* With every line closed, for the caller to open. */
TmPanel *tm_tab_add_closed_panel(TmTab *self, const TmPreset *preset);
TmPanel *tm_tab_add_panel(TmTab *self, const TmPreset *preset);
TmPanel *tm_tab_add_table(TmTab *self, TmTableKind table);

/* Brings a panel of the table into sight, adding one if there is none. */
TmPanel *tm_tab_show_table(TmTab *self, TmTableKind table);

void tm_tab_close_panel(TmTab *self, TmPanel *panel);
void tm_tab_move_panel(TmTab *self, TmPanel *panel, int places);
void tm_tab_toggle_maximized(TmTab *self, TmPanel *panel);

/* With the same panels, lines and range. */
TmTab *tm_tab_duplicate(TmTab *self);
