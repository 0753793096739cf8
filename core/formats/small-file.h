/* Files that are read whole and come beside a trace: profiles, suppressions, pool tags. */
#pragma once

#include "base/error.h"

/* The bytes, with a NUL after them. It may be a pipe, and no more than `max_size` is taken from it.
 * The error does not name the file. */
char *tm_read_small_file(const char *path, gsize max_size, gsize *size, GError **error);
