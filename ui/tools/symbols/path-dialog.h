/* Configure Symbol Paths. Each change is saved at once. */
#pragma once

#include "window.h"

void tm_path_dialog_show(TmWindow *window);
