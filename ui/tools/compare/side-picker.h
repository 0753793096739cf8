/* One side of a comparison: a trace, and all of it, a range, a moment or a mark.
 *
 * Signals:
 *   changed ()  by the user, or because a trace has loaded or got more names */
#pragma once

#include "compare/compare.h"
#include "window.h"

#define TM_TYPE_SIDE_PICKER (tm_side_picker_get_type())
G_DECLARE_FINAL_TYPE(TmSidePicker, tm_side_picker, TM, SIDE_PICKER, GtkBox)

/* `role` names its parts for screen readers. From now on it follows the window's symbols. */
void tm_side_picker_attach(TmSidePicker *self, TmWindow *window, const char *role);

/* Its trace is NULL while a file loads, or if that failed. */
TmSide tm_side_picker_get(TmSidePicker *self);
gboolean tm_side_picker_is_loading(TmSidePicker *self);

/* Why there is no trace, or what that of another file cannot tell. May be NULL. */
const char *tm_side_picker_get_warning(TmSidePicker *self);

void tm_side_picker_set(TmSidePicker *self, TmSide side);
void tm_side_picker_load(TmSidePicker *self, const char *path);
