/* Asks what to record, shows the recording's progress, and opens its trace. */
#pragma once

#include "window.h"

/* A window has one such dialog at a time. */
void tm_record_dialog_show(TmWindow *window);

/* The path of memory-test-app, if it lies beside this program; otherwise NULL. */
char *tm_find_demo(void);
void tm_record_demo(TmWindow *window);
