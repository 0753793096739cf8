/* Names addresses as llvm-symbolizer does, so that tests and benchmarks can compare the two.
 *
 *     name-addresses elf|pdb FILE IDENTITY [SYMBOL-PATH] < RETURN-ADDRESSES
 *
 * Prints a line for each address: the offset into its function and the allocated type, then
 * function, file and line of each frame from the innermost, all between tabs. */
#include <stdio.h>

#include "store/trace-builder.h"
#include "symbols/load.h"

static TmTrace *read_addresses(TmModuleKind kind, const char *path, const char *identity,
                               TmIds *locations)
{
    g_autoptr(TmTraceBuilder) builder = tm_trace_builder_new("/nonexistent/trace", "addresses");
    TmTrace *trace = builder->trace;
    g_autofree char *name = g_path_get_basename(path);
    TmModule module = {
        .kind = kind,
        .name = tm_strings_intern(trace->strings, name, -1),
        .path = tm_strings_intern(trace->strings, path, -1),
        .identity = tm_strings_intern(trace->strings, identity, -1),
        .pdb_path = tm_strings_intern(trace->strings, path, -1),
    };
    guint32 id = tm_stacks_module(&trace->stacks, &module);
    char line[64];

    while (fgets(line, sizeof line, stdin))
        tm_vector_push(locations,
                       tm_stacks_location(&trace->stacks, id, g_ascii_strtoull(line, NULL, 0)));
    return tm_trace_builder_finish(builder, NULL);
}

static void print_location(const TmNames *names, guint32 location)
{
    TmLocationNames known = tm_names_get(names, location);

    printf("%u\t%s", known.function_offset, tm_strings_get(names->strings, known.allocated_type));
    for (guint32 i = 0; i < known.n_symbols; i++) {
        const TmSymbol *symbol = &names->symbols.data[known.first_symbol + i];
        printf("\t%s\t%s\t%u", tm_strings_get(names->strings, symbol->function),
               tm_strings_get(names->strings, symbol->file), symbol->line);
    }
    putchar('\n');
}

int main(int argc, char **argv)
{
    g_return_val_if_fail(argc == 4 || argc == 5, 2);

    g_auto(TmIds) locations = {};
    g_autoptr(GArray) modules = NULL;
    g_autoptr(GError) error = NULL;
    TmModuleKind kind = g_str_equal(argv[1], "elf") ? TM_MODULE_ELF : TM_MODULE_PE;
    g_autoptr(TmTrace) bare = read_addresses(kind, argv[2], argv[3], &locations);
    g_autoptr(TmTrace) named =
        tm_symbols_load(bare, &(TmSymbolOptions){.path = argv[4]}, &modules, NULL, &error);
    if (!named) {
        fprintf(stderr, "%s\n", error->message);
        return 1;
    }

    for (gsize i = 0; i < locations.len; i++)
        print_location(named->names, locations.data[i]);
    for (guint i = 0; i < modules->len; i++)
        fprintf(stderr, "%s\n", g_array_index(modules, TmModuleSymbols, i).detail);
    return 0;
}
