/* What the searches for PDBs and for ELF files share. */
#pragma once

#include "symbols/fetch.h"
#include "symbols/path.h"
#include "symbols/search.h"

struct _TmSymbolSearch {
    const TmTrace *trace;
    const TmSymbolOptions *options;
    GPtrArray *places;
    GHashTable *listings; /* folder to its entries, by their names in lower case */
    TmFetcher *fetcher;
    GBytes *zip; /* the trace's own file, once `zip_members` is set */
    GStrv zip_members;

    /* The module in hand. */
    const TmModule *module;
    TmSearchResult *result;
    double from;
    double to;
};

void tm_search_pdb(TmSymbolSearch *search);
void tm_search_elf(TmSymbolSearch *search);

void tm_search_say(TmSymbolSearch *search, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Says why `source` is of no use, unless that is only because it does not exist. */
void tm_search_reject(TmSymbolSearch *search, const char *source, const GError *error);

/* Says that `what` was found in none of the places, and which those are. */
void tm_search_say_absent(TmSymbolSearch *search, const char *what);

/* Whether `place` is to be searched for the module in hand. */
gboolean tm_search_uses(const TmSymbolSearch *search, const TmSymbolPlace *place);

/* The path of `relative` under `folder`, in whichever letter case it exists, or NULL. */
char *tm_search_locate(TmSymbolSearch *search, const char *folder, const char *relative);

/* The server's reply to `request`, or NULL. */
GBytes *tm_search_download(TmSymbolSearch *search, TmSymbolPlace *server, const char *request);

/* Writes `contents` as `relative` in each of the place's caches. Returns a copy's path, or NULL. */
char *tm_search_keep(TmSymbolSearch *search, const TmSymbolPlace *place, const char *relative,
                     GBytes *contents);
