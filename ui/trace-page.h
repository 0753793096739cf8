/* What a trace holds and what it cannot tell: its advice, notices and facts. */
#pragma once

#include <gtk/gtk.h>

#include "store/trace.h"

GtkWidget *tm_trace_page_new(const TmTrace *trace);
