/* What every reader implements, as `const TmFormat tm_format_NAME` (see core/meson.build). */
#pragma once

#include "formats/source.h"
#include "store/trace-builder.h"

typedef struct {
    const char *name;
    /* `head` is the file's first bytes, after gzip, zstd or xz is undone. */
    gboolean (*recognise)(const guint8 *head, gsize length);
    /* Damage becomes a notice. Fail only when nothing is readable, past a limit, or when cancelled;
     * the caller puts the file's name before the message. */
    gboolean (*read)(TmSource *source, TmTraceBuilder *builder, GError **error);
} TmFormat;
