/* The text files of /proc, /sys and tracefs. Each call gives NULL, with errno set, on failure. */
#pragma once

#include <glib.h>

/* The rest of an open file, which is then closed. `fd` may be -1. */
char *tm_read_text(int fd);

/* `folder` is a descriptor or AT_FDCWD. */
char *tm_read_text_at(int folder, const char *format, ...) G_GNUC_PRINTF(2, 3);
