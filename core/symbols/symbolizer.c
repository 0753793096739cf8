#include "symbols/symbolizer.h"

#include "symbols/elf/module.h"

struct _TmSymbolizer {
    GPtrArray *files; /* by module; NULL until first needed */
};

TmSymbolizer *tm_symbolizer_new_local(void)
{
    TmSymbolizer *symbolizer = g_new(TmSymbolizer, 1);

    symbolizer->files = g_ptr_array_new_with_free_func((GDestroyNotify)tm_symbol_file_free);
    return symbolizer;
}

void tm_symbolizer_free(TmSymbolizer *symbolizer)
{
    g_ptr_array_unref(symbolizer->files);
    g_free(symbolizer);
}

void tm_symbolizer_name(TmSymbolizer *symbolizer, const TmStacks *stacks, const TmStrings *strings,
                        guint32 location, TmNames *names)
{
    const TmLocation *place = &stacks->locations.data[location];
    const TmModule *module = &stacks->modules.data[place->module];
    GPtrArray *files = symbolizer->files;
    TmFound found;

    if (module->kind != TM_MODULE_ELF)
        return;
    if (place->module >= files->len)
        g_ptr_array_set_size(files, (int)place->module + 1);
    if (!files->pdata[place->module]) {
        TmElfModule *elf = tm_elf_module_new(tm_strings_get(strings, module->identity));
        tm_elf_module_add_installed(elf, tm_strings_get(strings, module->path), NULL);
        files->pdata[place->module] = tm_elf_module_as_file(elf);
    }
    tm_symbol_file_find(files->pdata[place->module], place->offset, &found);
    tm_found_store(&found, names, location);
}
