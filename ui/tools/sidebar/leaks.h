/* What was never freed, and the files that say which of it is accepted. */
#pragma once

#include "window.h"

/* Opens the Leaks preset, grouped by pattern where the trace has suppressions. */
void tm_show_leaks(TmWindow *window);
void tm_show_leaks_of(TmWindow *window, TmTableKind table);

/* Adds the file's patterns to the open trace, and shows its leaks. */
void tm_load_suppressions(TmWindow *window, const char *path);
