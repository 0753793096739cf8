/* What the window offers beside graphs and tables: recording, symbols, findings, comparison. */
#pragma once

#include "window.h"

/* Called once for each window, before it has a trace. */
void tm_tools_attach(TmWindow *window);
