/* What a reader fills. It appends to the trace's own vectors, strings, stacks and names directly.
 */
#pragma once

#include "store/table-builder.h"
#include "store/trace.h"

typedef struct {
    TmTrace *trace;
    TmTableBuilder *tables[TM_N_TABLES];
    guint64 n_unknown_frees;
} TmTraceBuilder;

TmTraceBuilder *tm_trace_builder_new(const char *path, const char *format);
void tm_trace_builder_free(TmTraceBuilder *builder);

/* Counts missing stacks, orders marks and samples, and makes `duration` cover every event.
 * The builder must still be freed. */
TmTrace *tm_trace_builder_finish(TmTraceBuilder *builder, GError **error);

TmTableBuilder *tm_trace_builder_table(TmTraceBuilder *builder, TmTableKind kind);

static inline guint32 tm_trace_builder_string(TmTraceBuilder *builder, const char *text)
{
    return tm_strings_intern(builder->trace->strings, text, -1);
}

/* Adds a process that spans the whole trace, and returns its index. */
guint32 tm_trace_builder_process(TmTraceBuilder *builder, gint64 pid, const char *name);

/* Adds `count` to the notice of this name; 0 adds nothing. The first text given stays. */
void tm_trace_builder_notice(TmTraceBuilder *builder, const char *name, guint64 count,
                             const char *format, ...) G_GNUC_PRINTF(4, 5);

static inline void tm_trace_builder_unknown_free(TmTraceBuilder *builder)
{
    builder->n_unknown_frees++;
}

void tm_trace_builder_fact(TmTraceBuilder *builder, const char *name, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmTraceBuilder, tm_trace_builder_free)
