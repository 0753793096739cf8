#include <stdio.h>

#include "cli.h"
#include "trace-options.h"

int cli_info(int argc, char **argv)
{
    g_auto(CliTraceOptions) options = {0};
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) context =
        cli_options_new("TRACE", "Says what a trace holds.",
                        "Example:\n  tidemark-cli info app.tidemark\n", (GOptionEntry[]){{NULL}});

    cli_trace_options_add(&options, context);
    if (!cli_options_parse(context, &argc, &argv, 1, &error))
        return cli_fail(error);

    g_autoptr(TmTrace) trace = cli_open_trace(argv[1], &options, &error);
    if (!trace)
        return cli_fail(error);
    for (gsize i = 0; i < trace->facts.len; i++)
        printf("%s: %s\n", tm_trace_text(trace, trace->facts.data[i].name),
               tm_trace_text(trace, trace->facts.data[i].value));
    return 0;
}
