/* A heaptrack file in runs of whole lines. A second thread decompresses ahead of the reader, and
 * takes the numbers out of the events. */
#pragma once

#include "formats/source.h"

#define TM_MAX_LINE (4 << 20)
/* This many bytes past a run's end may be read, though they mean nothing. */
#define TM_LINES_PADDING 64

#define TM_LINE_IS_FREE 1
#define TM_LINE_IS_EVENT 2
#define TM_LINE_NUMBER_SHIFT 2

typedef struct {
    const char *text;
    gsize n_lines;
    const guint32 *starts; /* and one more; a newline comes before each next one */
    /* For a line that is `+` or `-` and a short number, that number and the flags; else 0. */
    const guint32 *events;
} TmLineRun;

/* Returning FALSE stops the reading. */
typedef gboolean (*TmLinesFunc)(const TmLineRun *run, gpointer data, GError **error);

/* Bytes after the last newline are left out, and `cut_off` tells whether there were any. */
gboolean tm_read_lines(TmSource *source, TmLinesFunc func, gpointer data, gboolean *cut_off,
                       GError **error);
