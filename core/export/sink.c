#include "export/sink.h"

#define WRITE_SIZE (1 << 18)

TmSink tm_sink_new(GOutputStream *stream)
{
    return (TmSink){g_string_sized_new(2 * WRITE_SIZE), stream};
}

static void flush(TmSink *sink)
{
    if (!sink->error)
        g_output_stream_write_all(sink->stream, sink->text->str, sink->text->len, NULL, NULL,
                                  &sink->error);
    g_string_truncate(sink->text, 0);
}

gboolean tm_sink_drain(TmSink *sink)
{
    if (sink->text->len >= WRITE_SIZE)
        flush(sink);
    return !sink->error;
}

gboolean tm_sink_finish(TmSink *sink, GError **error)
{
    flush(sink);
    g_string_free(sink->text, TRUE);
    if (!sink->error)
        return TRUE;
    g_propagate_error(error, sink->error);
    return FALSE;
}
