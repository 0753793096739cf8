#pragma once

#include "window.h"

/* Shows the view in a tab of that title, in place of any earlier one, so that tabs do not pile up
 * and the user's own stay as they are. An empty range is the whole trace; `frame` may be NULL. */
void tm_show_in_tab(TmWindow *window, const char *title, const TmView *view, TmRange range,
                    const char *frame);

/* Opens the heaviest path of the panel that was just shown. */
void tm_open_heaviest_stack(TmWindow *window);

/* Gives `filter`, which may be NULL, to every panel that still has `stale`, and selects `frame`. */
void tm_replace_filter(TmWindow *window, const TmFilter *stale, TmFilter *filter,
                       const char *frame);

/* Heap, commit or pool: the first of them that the trace has, or else TM_N_TABLES. */
TmTableKind tm_main_lifetime_table(const TmTrace *trace);
