/* The options of every command that opens a trace. */
#pragma once

#include "store/trace.h"

typedef struct {
    char *symbols;
    char *pool_tags;
    char **suppressions;
    gboolean shows_no_names; /* set by the command: symbols are then loaded only for --symbols */
} CliTraceOptions;

void cli_trace_options_add(CliTraceOptions *options, GOptionContext *context);
void cli_trace_options_clear(CliTraceOptions *options);

/* Opens the trace, loads its symbols, and says its notices on standard error. */
TmTrace *cli_open_trace(const char *path, const CliTraceOptions *options, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CliTraceOptions, cli_trace_options_clear)
