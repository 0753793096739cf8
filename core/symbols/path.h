/* A symbol path, as a list of places to search in order. */
#pragma once

#include "base/error.h"

typedef struct {
    char *location; /* a folder, a file or a URL */
    char *shown;    /* the same for messages, without a password */
    gboolean is_server;
    gboolean has_pdbs;
    gboolean has_elf;
    gboolean is_optional; /* a cache or a guess: no need to say that it does not exist */
    gboolean is_down;     /* a server that did not answer is not asked again */
    GStrv caches;         /* folders that get a copy of what is found; a server has at least one */
} TmSymbolPlace;

/* An empty array of TmSymbolPlace. */
GPtrArray *tm_symbol_places_new(void);

/* A folder that may hold PDBs. */
void tm_symbol_places_add_guess(GPtrArray *places, const char *folder);

/* `text` may be NULL. In $_NT_SYMBOL_PATH (`is_for_windows`) only debuginfod* stands for ELF. */
gboolean tm_symbol_places_add_path(GPtrArray *places, const char *text, gboolean is_for_windows,
                                   GError **error);
