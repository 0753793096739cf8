/* "Symbols 3/4" in the header bar, which opens the list of modules. It does the loading, for two
 * actions that it gives the window: "load-symbols", and "load-local-symbols" without servers. */
#pragma once

#include "window.h"

GtkWidget *tm_symbols_indicator_new(TmWindow *window);
