/* The sidebar's findings, which follow the window's trace. It gives the window the action
 * "focus-findings". */
#pragma once

#include "window.h"

GtkWidget *tm_findings_list_new(TmWindow *window);
