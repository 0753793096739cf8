#include "formats/open.h"

#include "format-list.h"
#include "formats/format.h"

#define DECLARE_FORMAT(name) extern const TmFormat tm_format_##name;
#define LIST_FORMAT(name) &tm_format_##name,

TM_EACH_FORMAT(DECLARE_FORMAT)
static const TmFormat *const formats[] = {TM_EACH_FORMAT(LIST_FORMAT) NULL};

static const TmFormat *recognise(const TmSource *source, GError **error)
{
    gsize length;
    const guint8 *head = tm_source_head(source, &length);

    for (const TmFormat *const *format = formats; *format; format++)
        if ((*format)->recognise(head, length))
            return *format;
    g_set_error_literal(error, TM_ERROR, TM_ERROR_FORMAT,
                        "not a trace that Tidemark reads: it is no .tidemark recording, heaptrack "
                        "file or Windows .etl, or too little of one is left");
    return NULL;
}

static TmTrace *read_trace(const char *path, const TmOpenOptions *options,
                           GCancellable *cancellable, GError **error)
{
    g_autoptr(TmSource) source = tm_source_open(path, options, cancellable, error);
    const TmFormat *format = source ? recognise(source, error) : NULL;
    if (!format)
        return NULL;

    g_autoptr(TmTraceBuilder) builder = tm_trace_builder_new(path, format->name);
    if (!format->read(source, builder, error))
        return NULL;
    if (tm_source_damage(source))
        tm_trace_builder_notice(
            builder, "damaged-file", 1,
            "The file cannot be read to its end: %s. What comes before is shown.",
            tm_source_damage(source));
    return tm_trace_builder_finish(builder, error);
}

TmTrace *tm_trace_open(const char *path, const TmOpenOptions *options, GCancellable *cancellable,
                       GError **error)
{
    TmTrace *trace = read_trace(path, options, cancellable, error);

    if (!trace) {
        g_autofree char *name = g_filename_display_name(path);
        g_prefix_error(error, "%s: ", name);
    }
    return trace;
}
