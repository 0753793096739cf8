/* Finds the symbol file of each of one trace's modules. */
#pragma once

#include "symbols/load.h"
#include "symbols/symbol-file.h"

typedef struct _TmSymbolSearch TmSymbolSearch;

typedef struct {
    TmSymbolFile *file; /* or NULL */
    char *origin;
    gboolean is_complete; /* a PDB, or DWARF: no other file would say more */
    GString *problems;    /* a sentence for each */
    gboolean has_failed;  /* a file was unusable or a server failed; not only was nothing there */
} TmSearchResult;

TmSymbolSearch *tm_symbol_search_new(const TmTrace *trace, const TmSymbolOptions *options,
                                     GCancellable *cancellable, GError **error);
void tm_symbol_search_free(TmSymbolSearch *search);

/* Whether the user named any place that could hold an ELF module's debug file. */
gboolean tm_symbol_search_covers_elf(const TmSymbolSearch *search);

/* `result` starts zeroed. Progress runs from `from` to `to` in a download. */
void tm_symbol_search_open(TmSymbolSearch *search, const TmModule *module, double from, double to,
                           TmSearchResult *result);

void tm_search_result_clear(TmSearchResult *result);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmSymbolSearch, tm_symbol_search_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TmSearchResult, tm_search_result_clear)
