/* A tab that holds two traces, ranges or snapshots against each other. Each call adds one. */
#pragma once

#include "window.h"

/* The selection or the zoomed range, against the highlight or as much time beside it.
 * Where there is not as much, its second half against its first. */
void tm_compare_ranges(TmWindow *window);

/* The file is the baseline. */
void tm_compare_with_file(TmWindow *window, const char *path);

/* A NULL baseline is the start of the trace. */
void tm_compare_marks(TmWindow *window, const TmMark *baseline, const TmMark *mark);
