#include "symbols/search.h"

#include "symbols/elf/module.h"

struct _TmSymbolSearch {
    const TmTrace *trace;
};

TmSymbolSearch *tm_symbol_search_new(const TmTrace *trace, const TmSymbolOptions *options,
                                     GCancellable *cancellable, GError **error)
{
    return g_memdup2(&(TmSymbolSearch){trace}, sizeof(TmSymbolSearch));
}

void tm_symbol_search_free(TmSymbolSearch *search)
{
    g_free(search);
}

gboolean tm_symbol_search_covers_elf(const TmSymbolSearch *search)
{
    return FALSE;
}

TmSymbolFile *tm_symbol_search_open(TmSymbolSearch *search, const TmModule *module, double from,
                                    double to, char **origin, GString *problems)
{
    if (module->kind != TM_MODULE_ELF || !module->identity)
        return NULL;

    TmElfModule *elf = tm_elf_module_new(tm_trace_text(search->trace, module->identity));
    tm_elf_module_add_installed(elf, tm_trace_text(search->trace, module->path), NULL);
    *origin = g_strdup(tm_elf_module_origin(elf));
    return tm_elf_module_as_file(elf);
}
