/* Frames that only pass on a request for memory, as far as their names tell. */
#pragma once

#include <glib.h>

/* The C and C++ runtimes, malloc's replacements, and Windows' own libraries. */
gboolean tm_module_is_runtime(const char *module);

gboolean tm_frame_is_wrapper(const char *module, const char *function);

/* Whether it is where a program starts, which is above everything and so explains little. */
gboolean tm_frame_is_entry(const char *function);
