#include "sketch.h"

#include <string.h>

#include "base/sort.h"

typedef struct {
    TmTableKind table;
    guint32 site;
    guint32 process;
} Site;

typedef struct {
    Site site;
    gint64 size;
    guint64 address;
    guint32 row;
    TmFreedBy freed_by;
} Block;

struct _Sketch {
    TmTraceBuilder *builder;
    TmTime tick;
    guint salt;
    TM_VECTOR(Site) sites;
    TM_VECTOR(Block) blocks;
    TmValues times; /* of each block's two events */
};

Sketch *sketch_new(TmTime duration, TmTime tick, guint salt)
{
    Sketch *sketch = g_new0(Sketch, 1);

    *sketch = (Sketch){tm_trace_builder_new("sketch", "sketch"), tick, salt};
    sketch->builder->trace->duration = duration;
    return sketch;
}

guint32 sketch_process(Sketch *sketch, const char *name, TmTime start, TmTime end)
{
    TmTrace *trace = sketch->builder->trace;
    guint32 process =
        tm_trace_builder_process(sketch->builder, 100 + sketch->salt + trace->processes.len, name);

    trace->processes.data[process].start = start;
    trace->processes.data[process].end = end;
    return process;
}

static guint32 add_frame(Sketch *sketch, guint32 caller, const char *frame)
{
    TmTrace *trace = sketch->builder->trace;
    const char *bang = strchr(frame, '!');
    g_autofree char *module_name = bang ? g_strndup(frame, bang - frame) : g_strdup("app");
    TmModule module = {.name = tm_trace_builder_string(sketch->builder, module_name)};
    TmSymbol symbol = {tm_strings_intern(trace->names->strings, bang ? bang + 1 : frame, -1)};
    guint32 location = tm_stacks_location(&trace->stacks, tm_stacks_module(&trace->stacks, &module),
                                          symbol.function * 64 + sketch->salt);

    tm_names_set_symbols(trace->names, location, &symbol, 1);
    return tm_stacks_node(&trace->stacks, caller, location);
}

guint32 sketch_site(Sketch *sketch, SketchSite site)
{
    static const TmLabel labels[] = {TM_LABEL_COMMIT_KIND, TM_LABEL_HANDLE, TM_LABEL_POOL_TAG};
    static const char *const defaults[] = {"direct", "malloc", "None"};
    TmTableBuilder *table = tm_trace_builder_table(sketch->builder, site.table);
    TmOrigin origin = {site.process, .nested = site.table == TM_TABLE_HEAP && site.label};
    g_auto(GStrv) frames = g_strsplit(site.stack, ";", -1);
    guint32 stack = TM_NO_STACK;

    origin.labels[labels[site.table]] =
        tm_trace_builder_string(sketch->builder, site.label ? site.label : defaults[site.table]);
    for (char **frame = frames; *frame; frame++)
        stack = add_frame(sketch, stack, *frame);
    stack = tm_table_builder_site(table, tm_table_builder_origin(table, &origin), stack);
    tm_vector_push(&sketch->sites, (Site){site.table, stack, site.process});
    return sketch->sites.len - 1;
}

void sketch_block_at(Sketch *sketch, guint32 site, gint64 size, TmTime from, TmTime to,
                     guint64 address)
{
    const TmTrace *trace = sketch->builder->trace;
    Block block = {sketch->sites.data[site], size, address};
    TmTime exit = trace->processes.data[block.site.process].end;

    if (to > MIN(exit, trace->duration)) {
        to = exit;
        block.freed_by = TM_FREED_BY_EXIT;
    }
    tm_vector_push(&sketch->blocks, block);
    tm_vector_push(&sketch->times, from);
    tm_vector_push(&sketch->times, to);
}

void sketch_block(Sketch *sketch, guint32 site, gint64 size, TmTime from, TmTime to)
{
    sketch_block_at(sketch, site, size, from, to, 0);
}

TmTrace *sketch_finish(Sketch *sketch)
{
    g_autoptr(TmTraceBuilder) builder = sketch->builder;
    g_auto(TmIds) events = {};

    for (guint32 event = 0; event < sketch->times.len; event++)
        if (sketch->times.data[event] != TM_TIME_NEVER)
            tm_vector_push(&events, event);
    tm_sort_ids(&events, sketch->times.data);
    for (gsize i = 0; i < events.len; i++) {
        Block *block = &sketch->blocks.data[events.data[i] / 2];
        TmTableBuilder *table = builder->tables[block->site.table];
        TmTime time = sketch->times.data[events.data[i]] / sketch->tick * sketch->tick;
        if (events.data[i] % 2)
            tm_table_builder_end(table, time, block->row, block->freed_by);
        else
            block->row =
                tm_table_builder_begin(table, time, block->site.site, block->size, block->address);
    }
    tm_vector_clear(&sketch->sites);
    tm_vector_clear(&sketch->blocks);
    tm_vector_clear(&sketch->times);
    g_free(sketch);
    return tm_trace_builder_finish(builder, NULL);
}
