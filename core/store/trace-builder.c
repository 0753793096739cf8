#include "store/trace-builder.h"

#include <string.h>

#include "base/sort.h"

TmTraceBuilder *tm_trace_builder_new(const char *path, const char *format)
{
    TmTraceBuilder *builder = g_new0(TmTraceBuilder, 1);
    TmTrace *trace = builder->trace = g_atomic_rc_box_new0(TmTrace);

    trace->path = g_strdup(path);
    trace->format = format;
    trace->strings = tm_strings_new();
    trace->names = tm_names_new();
    tm_stacks_init(&trace->stacks, tm_trace_builder_string(builder, "?"));
    return builder;
}

void tm_trace_builder_free(TmTraceBuilder *builder)
{
    for (guint kind = 0; kind < TM_N_TABLES; kind++)
        g_clear_pointer(&builder->tables[kind], tm_table_builder_free);
    g_clear_pointer(&builder->trace, tm_trace_unref);
    g_free(builder);
}

TmTableBuilder *tm_trace_builder_table(TmTraceBuilder *builder, TmTableKind kind)
{
    if (!builder->tables[kind])
        builder->tables[kind] = tm_table_builder_new(kind);
    return builder->tables[kind];
}

guint32 tm_trace_builder_process(TmTraceBuilder *builder, gint64 pid, const char *name)
{
    TmProcess process = {
        .pid = pid,
        .parent_pid = -1,
        .name = tm_trace_builder_string(builder, name),
        .start = TM_TIME_BEFORE,
        .end = TM_TIME_NEVER,
    };

    tm_vector_push(&builder->trace->processes, process);
    return builder->trace->processes.len - 1;
}

void tm_trace_builder_notice(TmTraceBuilder *builder, const char *name, guint64 count,
                             const char *format, ...)
{
    TmTrace *trace = builder->trace;
    va_list arguments;

    if (!count)
        return;
    for (gsize i = 0; i < trace->notices.len; i++) {
        if (strcmp(tm_trace_text(trace, trace->notices.data[i].name), name) == 0) {
            trace->notices.data[i].count += count;
            return;
        }
    }
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    tm_vector_push(&trace->notices, (TmNotice){tm_trace_builder_string(builder, name),
                                               tm_trace_builder_string(builder, text), count});
}

void tm_trace_builder_fact(TmTraceBuilder *builder, const char *name, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    tm_vector_push(&builder->trace->facts, (TmFact){tm_trace_builder_string(builder, name),
                                                    tm_trace_builder_string(builder, value)});
}

static guint64 count_rows_without_stack(const TmTable *table)
{
    gboolean any = FALSE;
    guint64 count = 0;

    for (guint32 site = 0; site < tm_table_n_sites(table); site++)
        any |= tm_table_site_stack(table, site) == TM_NO_STACK;
    for (guint32 row = 0; any && row < tm_table_n_rows(table); row++)
        count += tm_table_site_stack(table, table->site.data[row]) == TM_NO_STACK;
    return count;
}

static void finish_table(TmTraceBuilder *builder, TmTableKind kind)
{
    TmTrace *trace = builder->trace;

    trace->duration = MAX(trace->duration, builder->tables[kind]->now);
    tm_trace_builder_notice(builder, "impossible-sizes", builder->tables[kind]->n_oversized,
                            "Allocations too large to be real, which points to a damaged file. "
                            "They count as 0 bytes.");
    trace->tables[kind] = tm_table_builder_finish(g_steal_pointer(&builder->tables[kind]));
    if (kind <= TM_TABLE_POOL)
        tm_trace_builder_notice(builder, "missing-stacks",
                                count_rows_without_stack(trace->tables[kind]),
                                "Allocations that have no stack in the trace.");
}

/* Marks and samples both begin with their time. */
static int compare_times(gconstpointer a, gconstpointer b, gpointer unused)
{
    return TM_COMPARE(*(const TmTime *)a, *(const TmTime *)b);
}

static void order_by_time(TmTrace *trace, gpointer items, gsize n_items, gsize item_size)
{
    for (gsize i = 0; i < n_items; i++) {
        TmTime *time = (TmTime *)((char *)items + i * item_size);
        *time = CLAMP(*time, 0, TM_MAX_TIME);
        trace->duration = MAX(trace->duration, *time);
    }
    if (n_items)
        g_qsort_with_data(items, (int)n_items, item_size, compare_times, NULL);
}

/* A few bytes of a file can stand for any number of frames, since stacks share their inlines. */
static gboolean check_depths(const TmTrace *trace, GError **error)
{
    const TmStacks *stacks = &trace->stacks;
    g_auto(TmIds) depths = {};

    tm_vector_resize(&depths, stacks->nodes.items.len);
    for (guint32 node = 1; node < depths.len; node++) {
        guint32 location = tm_stacks_node_location(stacks, node);
        gsize depth = (gsize)depths.data[tm_stacks_caller(stacks, node)] +
                      MAX(tm_names_get(trace->names, location).n_symbols, 1);
        if (depth > TM_MAX_STACK_DEPTH)
            return tm_fail(error, TM_ERROR_LIMIT, "a stack has more than %d frames",
                           TM_MAX_STACK_DEPTH);
        depths.data[node] = depth;
    }
    return TRUE;
}

TmTrace *tm_trace_builder_finish(TmTraceBuilder *builder, GError **error)
{
    TmTrace *trace = builder->trace;

    trace->duration = CLAMP(trace->duration, 0, TM_MAX_TIME);
    tm_stacks_seal(&trace->stacks);
    if (!check_depths(trace, error))
        return NULL;
    for (guint kind = 0; kind < TM_N_TABLES; kind++) {
        const TmTableBuilder *table = builder->tables[kind];
        if (table && table->full) {
            g_set_error(error, TM_ERROR, TM_ERROR_LIMIT, "a table has more than %u rows",
                        TM_MAX_ROWS);
            return NULL;
        }
        if (table && tm_table_n_rows(table->table))
            finish_table(builder, kind);
    }
    tm_trace_builder_notice(builder, "unknown-frees", builder->n_unknown_frees,
                            "Frees of blocks that the trace did not see allocated. Their size is "
                            "unknown, so no number includes them.");
    order_by_time(trace, trace->marks.data, trace->marks.len, sizeof(TmMark));
    order_by_time(trace, trace->resident_samples.data, trace->resident_samples.len,
                  sizeof(TmResidentSample));
    return g_steal_pointer(&builder->trace);
}
