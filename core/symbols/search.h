/* Finds the symbol file of each of one trace's modules. */
#pragma once

#include "symbols/load.h"
#include "symbols/symbol-file.h"

typedef struct _TmSymbolSearch TmSymbolSearch;

TmSymbolSearch *tm_symbol_search_new(const TmTrace *trace, const TmSymbolOptions *options,
                                     GCancellable *cancellable, GError **error);
void tm_symbol_search_free(TmSymbolSearch *search);

/* Whether the user named any place that could hold an ELF module's debug file. */
gboolean tm_symbol_search_covers_elf(const TmSymbolSearch *search);

/* The module's symbols, and in `origin` where they are from; or NULL. Either way `problems` gets
 * a sentence for each thing that went wrong. Progress runs from `from` to `to` in a download. */
TmSymbolFile *tm_symbol_search_open(TmSymbolSearch *search, const TmModule *module, double from,
                                    double to, char **origin, GString *problems);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmSymbolSearch, tm_symbol_search_free)
