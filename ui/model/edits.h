/* What the user does to an analysis, from whichever widget. */
#pragma once

#include "model/analysis.h"

/* Moves the cursor to the line, and selects it alone. 0 selects nothing. */
void tm_analysis_select(TmAnalysis *self, TmLineId id);
void tm_analysis_expand(TmAnalysis *self, TmLineId id, gboolean expanded);

/* Whether the graph draws a line. Enabling one of the legend leaves its siblings as they look. */
void tm_analysis_enable(TmAnalysis *self, TmLineId id, gboolean enabled);
void tm_analysis_disable_all(TmAnalysis *self);

/* The cursor's index in the outline, or TM_NONE. */
guint32 tm_analysis_cursor_index(TmAnalysis *self);

/* Opens and selects what a preset asks for; with no `expand`, the heaviest groups. */
void tm_analysis_open(TmAnalysis *self, TmFilter *expand, TmFilter *select);

/* Moves the cursor down the heaviest path. */
void tm_analysis_descend(TmAnalysis *self, guint steps);

/* A command that ends with the cursor on its `line`, if that is not 0, has this as its `done`. */
void tm_command_go_to_line(TmCommand *command, TmAnalysis *self, const TmQuery *query);

/* Selects the end of a stack (frames joined by `;`), or a frame. */
void tm_analysis_reveal_stack(TmAnalysis *self, const char *stack);

/* The same trace under other names. */
void tm_analysis_rename(TmAnalysis *self, TmTrace *trace);

/* Sorts by the column, or the other way round if it already does. */
void tm_analysis_sort(TmAnalysis *self, TmColumn column);

/* Puts a column left (`as_key`) or right of the gold bar. FALSE if it cannot be a key. */
gboolean tm_analysis_place_column(TmAnalysis *self, TmColumn column, gboolean as_key,
                                  guint position);
void tm_analysis_remove_column(TmAnalysis *self, TmColumn column);
