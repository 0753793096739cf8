/* Text on its way to a stream, in large writes. */
#pragma once

#include <gio/gio.h>

typedef struct {
    GString *text;
    GOutputStream *stream;
    GError *error;
} TmSink;

TmSink tm_sink_new(GOutputStream *stream);

/* Call between records. FALSE once a write has failed. */
gboolean tm_sink_drain(TmSink *sink);

/* Writes the rest and frees the sink. */
gboolean tm_sink_finish(TmSink *sink, GError **error);
