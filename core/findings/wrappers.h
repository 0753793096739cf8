/* Frames that only pass on a request for memory, as far as their names tell. */
#pragma once

#include <glib.h>

gboolean tm_frame_is_wrapper(const char *module, const char *function);

/* Whether it is where a program starts, which is above everything and so explains little. */
gboolean tm_frame_is_entry(const char *function);
