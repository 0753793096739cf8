/* How the window words an outline's lines. */
#pragma once

#include "analysis/outline.h"

/* The names from the line up to the top of its stack, one a line. */
GString *tm_outline_stack_text(const TmOutline *outline, guint32 index);

/* A line's name; for a single row, also the times that the view has no column for. */
void tm_outline_append_label(const TmOutline *outline, guint32 index, GString *out);
