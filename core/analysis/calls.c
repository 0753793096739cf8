#include "analysis/calls.h"

#define BATCH 256

/* The labels of each location's frames, outermost first. */
typedef struct {
    TmIds starts;
    TmIds labels;
} LocationFrames;

/* Among the strings of the trace's names; 0 if there is none. */
static guint32 function_name(const TmTrace *trace, guint32 location, guint32 symbol)
{
    TmLocationNames known = tm_names_get(trace->names, location);

    return known.n_symbols ? trace->names->symbols.data[known.first_symbol + symbol].function : 0;
}

static guint32 add_frame(TmCalls *calls, const TmTrace *trace, guint32 location, guint32 symbol)
{
    TmLocation place = trace->stacks.locations.data[location];
    TmLocationNames known = tm_names_get(trace->names, location);
    const char *module = tm_trace_text(trace, trace->stacks.modules.data[place.module].name);
    guint32 name = function_name(trace, location, symbol);
    guint32 function =
        name ? tm_strings_intern(calls->parts, tm_strings_get(trace->names->strings, name), -1)
             : tm_strings_printf(calls->parts, "0x%" G_GINT64_MODIFIER "x",
                                 place.offset - known.function_offset);
    g_autofree char *text = g_strconcat(module, "!", tm_strings_get(calls->parts, function), NULL);

    /* A `;` joins frames in reports and filters, and Rust has it in array types. */
    guint32 label = tm_strings_intern(calls->labels, g_strdelimit(text, ";", ':'), -1);
    if (label == calls->frames.len)
        tm_vector_push(&calls->frames, (TmFrame){tm_strings_intern(calls->parts, module, -1),
                                                 function, location, symbol});
    return label;
}

static void name_locations(TmCalls *calls, const TmTrace *trace, LocationFrames *frames)
{
    /* By module and function. Many locations share one, and C++ names take long to hash. */
    g_auto(TmIntMap) labels = {};

    for (guint32 location = 0; location < trace->stacks.locations.len; location++) {
        tm_vector_push(&frames->starts, frames->labels.len);
        for (guint32 symbol = tm_location_n_frames(trace, location); symbol-- > 0;) {
            guint32 name = function_name(trace, location, symbol);
            guint64 key = (guint64)trace->stacks.locations.data[location].module << 32 | name;
            if (!name || tm_int_map_get(&labels, key) == TM_NONE)
                tm_int_map_put(&labels, key, add_frame(calls, trace, location, symbol));
            tm_vector_push(&frames->labels, tm_int_map_get(&labels, key));
        }
    }
    tm_vector_push(&frames->starts, frames->labels.len);
}

/* Stacks that go on from an earlier batch's would each wait for memory several times in a row. */
static void prefetch_batch(const TmStacks *stacks, const LocationFrames *frames,
                           const TmPairs *draft, const guint32 *node_of_stack, gsize first)
{
    TmPair coming[BATCH];
    gsize count = 0;

    for (gsize stack = first; stack < MIN(first + BATCH, stacks->nodes.items.len); stack++) {
        coming[count] = stacks->nodes.items.data[stack];
        count += coming[count].first < first;
    }
    for (gsize i = 0; i < count; i++)
        coming[i] = (TmPair){node_of_stack[coming[i].first],
                             frames->labels.data[frames->starts.data[coming[i].second]]};
    tm_pairs_prefetch(draft, coming, count);
}

/* Gives the draft's node for each site of each table, one table after another. */
static void merge_stacks(const TmTrace *trace, const LocationFrames *frames, TmPairs *draft,
                         TmIds *site_nodes)
{
    gsize n_stacks = trace->stacks.nodes.items.len;
    g_auto(TmIds) node_of_stack = {};

    tm_vector_resize(&node_of_stack, n_stacks);
    for (guint32 stack = 1; stack < n_stacks; stack++) {
        if (stack % BATCH == 0)
            prefetch_batch(&trace->stacks, frames, draft, node_of_stack.data, stack);

        guint32 node = node_of_stack.data[tm_stacks_caller(&trace->stacks, stack)];
        const guint32 *start = &frames->starts.data[tm_stacks_node_location(&trace->stacks, stack)];
        for (guint32 i = start[0]; i < start[1]; i++)
            node = tm_pairs_intern(draft, node, frames->labels.data[i]);
        node_of_stack.data[stack] = node;
    }
    for (guint kind = 0; kind < TM_N_TABLES; kind++) {
        const TmTable *table = trace->tables[kind];
        for (guint32 site = 0; table && site < tm_table_n_sites(table); site++)
            tm_vector_push(site_nodes, node_of_stack.data[tm_table_site_stack(table, site)]);
    }
}

static gpointer build_calls(TmTrace *trace, guint unused)
{
    TmCalls *calls = g_new0(TmCalls, 1);
    LocationFrames frames = {};
    g_auto(TmIds) site_nodes = {};
    TmPairs draft;

    calls->labels = tm_strings_new();
    calls->parts = tm_strings_new();
    tm_vector_push(&calls->frames, (TmFrame){.location = TM_NONE});
    name_locations(calls, trace, &frames);
    tm_tree_draft_init(&draft, 0);
    merge_stacks(trace, &frames, &draft, &site_nodes);
    calls->tree = tm_tree_new(&draft, calls->labels, &site_nodes);

    const guint32 *next = site_nodes.data;
    for (guint kind = 0; kind < TM_N_TABLES; kind++)
        for (guint32 site = 0; trace->tables[kind] && site < tm_table_n_sites(trace->tables[kind]);
             site++)
            tm_vector_push(&calls->node_of_site[kind], *next++);
    tm_vector_clear(&frames.starts);
    tm_vector_clear(&frames.labels);
    return calls;
}

static void free_calls(gpointer data)
{
    TmCalls *calls = data;

    tm_tree_free(calls->tree);
    tm_strings_free(calls->labels);
    tm_strings_free(calls->parts);
    tm_vector_clear(&calls->frames);
    for (guint kind = 0; kind < TM_N_TABLES; kind++)
        tm_vector_clear(&calls->node_of_site[kind]);
    g_free(calls);
}

const TmCalls *tm_calls_get(TmTrace *trace)
{
    static const TmDerivation derivation = {build_calls, free_calls, .uses_names = TRUE};

    return tm_trace_derive(trace, &derivation, 0);
}
