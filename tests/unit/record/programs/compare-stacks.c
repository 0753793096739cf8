/* `compare-stacks TRACE TALLY` prints how many heap rows the trace has, and how many of them have
 * a stack that libunwind-oracle.c did not see. The first process, which starts the oracle, is left
 * out. */
#include <stdio.h>

#include "formats/open.h"
#include "stack-tally.h"

/* The reader hides a program's own operator new, which libunwind shows. */
static void find_operators_new(const TmTrace *trace, TmIds *locations)
{
    const TmNames *names = trace->names;

    for (guint32 location = 0; location < trace->stacks.locations.len; location++) {
        TmLocationNames known = tm_names_get(names, location);
        for (guint32 i = known.first_symbol; i < known.first_symbol + known.n_symbols; i++)
            if (g_str_has_prefix(tm_strings_get(names->strings, names->symbols.data[i].function),
                                 "operator new"))
                tm_vector_push(locations, location);
    }
}

static gboolean take(atomic_int *tally, guint64 hash)
{
    atomic_int *counter = tally_counter(tally, hash);

    if (*counter <= 0)
        return FALSE;
    --*counter;
    return TRUE;
}

int main(int argc, char **argv)
{
    g_autoptr(TmTrace) trace = argc == 3 ? tm_trace_open(argv[1], NULL, NULL, NULL) : NULL;
    atomic_int *tally = trace ? tally_open(argv[2]) : NULL;

    if (!tally || !trace->tables[TM_TABLE_HEAP])
        return 1;

    const TmTable *heap = trace->tables[TM_TABLE_HEAP];
    const TmStacks *stacks = &trace->stacks;
    const TmLocation *locations = stacks->locations.data;
    g_autofree guint64 *hashes = g_new0(guint64, stacks->nodes.items.len);
    g_auto(TmIds) hidden = {};
    guint32 n_rows = 0;
    guint32 n_different = 0;

    find_operators_new(trace, &hidden);
    for (guint32 node = 1; node < stacks->nodes.items.len; node++)
        hashes[node] = tally_hash(hashes[tm_stacks_caller(stacks, node)],
                                  locations[tm_stacks_node_location(stacks, node)].offset);
    for (guint32 row = 0; row < tm_table_n_rows(heap); row++) {
        if (tm_table_site_origin(heap, heap->site.data[row])->process == 0)
            continue;
        n_rows++;

        guint64 hash = hashes[tm_table_site_stack(heap, heap->site.data[row])];
        gboolean seen = take(tally, hash);
        for (gsize i = 0; i < hidden.len && !seen; i++)
            seen = take(tally, tally_hash(hash, locations[hidden.data[i]].offset));
        n_different += !seen;
    }
    printf("%u %u\n", n_rows, n_different);
    return 0;
}
