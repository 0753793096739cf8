#include "trace-options.h"

#include "cli.h"
#include "formats/open.h"

void cli_trace_options_add(CliTraceOptions *options, GOptionContext *context)
{
    const GOptionEntry entries[] = {
        {"pool-tags", 0, 0, G_OPTION_ARG_FILENAME, &options->pool_tags,
         "Name the module of each pool tag from this pooltag.txt", "FILE"},
        {NULL},
    };

    g_option_context_add_main_entries(context, entries, NULL);
}

void cli_trace_options_clear(CliTraceOptions *options)
{
    g_free(options->symbols);
    g_free(options->pool_tags);
}

TmTrace *cli_open_trace(const char *path, const CliTraceOptions *options, GError **error)
{
    TmOpenOptions open_options = {.pool_tags = options->pool_tags};
    TmTrace *trace = tm_trace_open(path, &open_options, NULL, error);

    for (gsize i = 0; trace && i < trace->notices.len; i++) {
        const TmNotice *notice = &trace->notices.data[i];
        cli_say("%s: notice %s (%" G_GUINT64_FORMAT "): %s", path,
                tm_trace_text(trace, notice->name), notice->count,
                tm_trace_text(trace, notice->text));
    }
    return trace;
}
