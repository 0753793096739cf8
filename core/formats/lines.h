/* A text file in runs of whole lines. A second thread decompresses ahead of the parser. */
#pragma once

#include "formats/source.h"

#define TM_MAX_LINE (4 << 20)
/* This many bytes past a run's end may be read, though they mean nothing. */
#define TM_LINES_PADDING 16

/* [start, end) ends with a newline. Returning FALSE stops the reading. */
typedef gboolean (*TmLinesFunc)(const char *start, const char *end, gpointer data, GError **error);

/* Bytes after the last newline are left out, and `cut_off` tells whether there were any. */
gboolean tm_read_lines(TmSource *source, TmLinesFunc func, gpointer data, gboolean *cut_off,
                       GError **error);
