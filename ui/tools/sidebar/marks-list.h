/* The sidebar's snapshots and marks. It is hidden for a trace without any. */
#pragma once

#include "window.h"

GtkWidget *tm_marks_list_new(TmWindow *window);
