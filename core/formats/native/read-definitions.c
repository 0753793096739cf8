/* The chunks that describe a trace rather than its events: stacks, names, marks and notices. */
#include "formats/native/reader.h"

#define MAX_INLINE_DEPTH 4096
#define NODES_AT_ONCE 2048

static void read_module(TmTraceBuilder *builder, TmCursor *in)
{
    TmTrace *trace = builder->trace;
    gsize id = trace->stacks.modules.len;
    TmModule module = {.kind = tm_get_id(in, TM_MODULE_PE + 1)};

    module.name = tm_get_text(in, trace->strings);
    module.path = tm_get_text(in, trace->strings);
    module.identity = tm_get_text(in, trace->strings);
    in->damaged = in->damaged || tm_stacks_module(&trace->stacks, &module) != id;
}

static void read_location(TmTraceBuilder *builder, TmCursor *in)
{
    TmStacks *stacks = &builder->trace->stacks;
    gsize id = stacks->locations.len;
    guint32 module = tm_get_id(in, stacks->modules.len);
    guint64 offset = tm_get_number(in);

    in->damaged = in->damaged || tm_stacks_location(stacks, module, offset) != id;
}

static void read_nodes(TmTraceBuilder *builder, TmCursor *in)
{
    TmStacks *stacks = &builder->trace->stacks;
    TmCursor columns[2];
    guint64 distances[NODES_AT_ONCE];
    guint64 locations[NODES_AT_ONCE];

    tm_get_columns(in, columns, G_N_ELEMENTS(columns));
    while (!in->damaged && tm_cursor_more(&columns[0])) {
        gsize n_distances = tm_get_numbers(&columns[0], distances, NODES_AT_ONCE);
        gsize n = tm_get_numbers(&columns[1], locations, n_distances);
        gsize i = 0;
        for (gsize node = stacks->nodes.items.len;
             i < n && distances[i] - 1 < node && locations[i] < stacks->locations.len &&
             node < G_MAXINT32;
             i++, node++)
            tm_stacks_append_node(stacks, node - distances[i], locations[i]);
        in->damaged = i < n_distances || columns[0].damaged;
    }
}

static void read_names(TmTraceBuilder *builder, TmCursor *in)
{
    TmNames *names = builder->trace->names;
    guint32 location = tm_get_id(in, builder->trace->stacks.locations.len);
    guint32 allocated_type = tm_get_text(in, names->strings);
    guint32 function_offset = tm_get_number(in);
    guint32 n_symbols = tm_get_id(in, MAX_INLINE_DEPTH);
    g_autofree TmSymbol *symbols = g_new(TmSymbol, n_symbols + 1);

    for (guint32 i = 0; i < n_symbols; i++) {
        symbols[i].function = tm_get_text(in, names->strings);
        symbols[i].file = tm_get_text(in, names->strings);
        symbols[i].line = tm_get_number(in);
    }
    if (in->damaged)
        return;
    tm_names_set_symbols(names, location, symbols, n_symbols);
    tm_names_edit(names, location)->allocated_type = allocated_type;
    tm_names_edit(names, location)->function_offset = function_offset;
}

static void read_mark(TmTraceBuilder *builder, TmCursor *in)
{
    TmMark mark = {.time = tm_get_signed(in)};

    mark.name = tm_get_text(in, builder->trace->strings);
    mark.is_snapshot = tm_get_number(in) != 0;
    if (!in->damaged)
        tm_vector_push(&builder->trace->marks, mark);
}

static void read_fact(TmTraceBuilder *builder, TmCursor *in)
{
    TmFact fact = {.name = tm_get_text(in, builder->trace->strings)};

    fact.value = tm_get_text(in, builder->trace->strings);
    if (!in->damaged)
        tm_vector_push(&builder->trace->facts, fact);
}

static void read_notice(TmTraceBuilder *builder, TmCursor *in)
{
    /* Each notice is looked up among the earlier ones. */
    const gsize max_notices = 256;
    TmTrace *trace = builder->trace;
    const char *name = tm_trace_text(trace, tm_get_text(in, trace->strings));
    guint64 count = tm_get_number(in);
    const char *text = tm_trace_text(trace, tm_get_text(in, trace->strings));

    in->damaged |= trace->notices.len >= max_notices;
    if (!in->damaged)
        tm_trace_builder_notice(builder, name, count, "%s", text);
}

static void read_chunk(gpointer state, TmTraceBuilder *builder, const char *type, TmCursor *in)
{
    static const struct {
        const char *type;
        void (*read)(TmTraceBuilder *builder, TmCursor *in);
    } records[] = {
        {"MODS", read_module}, {"LOCS", read_location}, {"NODE", read_nodes},  {"NAME", read_names},
        {"MARK", read_mark},   {"FACT", read_fact},     {"NOTE", read_notice},
    };

    for (guint i = 0; i < G_N_ELEMENTS(records); i++)
        while (tm_chunk_is(type, records[i].type) && tm_cursor_more(in))
            records[i].read(builder, in);
}

static gboolean is_operator_new(const TmNames *names, guint32 location)
{
    TmLocationNames known = tm_names_get(names, location);

    if (!known.n_symbols)
        return FALSE;

    guint32 outermost = names->symbols.data[known.first_symbol + known.n_symbols - 1].function;
    return g_str_has_prefix(tm_strings_get(names->strings, outermost), "operator new");
}

/* A program's own operator new is an allocator's entry like any other, but only names tell it.
 * Each of its nodes becomes a twin of its caller. */
static void hide_operator_new(gpointer state, TmTraceBuilder *builder)
{
    TmStacks *stacks = &builder->trace->stacks;
    TmPair *nodes = stacks->nodes.items.data;
    g_autofree guint8 *hidden = g_malloc(stacks->locations.len);
    gboolean any = FALSE;

    for (guint32 location = 0; location < stacks->locations.len; location++)
        any |= hidden[location] = is_operator_new(builder->trace->names, location);
    for (gsize node = 1; any && node < stacks->nodes.items.len; node++)
        if (hidden[nodes[node].second] && nodes[node].first != TM_NO_STACK)
            nodes[node] = nodes[nodes[node].first];
}

const TmChunkReader tm_definition_chunks = {
    .types = "MODSLOCSNODENAMEMARKFACTNOTE",
    .read = read_chunk,
    .end = hide_operator_new,
};
