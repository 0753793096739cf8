/* What an ELF file and a PDB have in common: they name a module's addresses. For one thread. */
#pragma once

#include "base/error.h"
#include "store/names.h"

/* Inlining deeper than this is cut off; real code stays below 100. */
#define TM_MAX_INLINE_DEPTH 256

/* Text lives as long as the symbol file, and is NULL where unknown. */
typedef struct {
    const char *function;
    const char *file;
    guint32 line;
} TmFoundFrame;

typedef struct {
    TmFoundFrame frames[TM_MAX_INLINE_DEPTH]; /* outermost first */
    guint n_frames;
    const char *allocated_type;
    guint32 function_offset;
} TmFound;

typedef struct _TmSymbolFile TmSymbolFile;

struct _TmSymbolFile {
    /* `found` starts empty. `return_address` is above 0. */
    void (*find)(TmSymbolFile *file, guint64 return_address, TmFound *found);
    void (*free)(TmSymbolFile *file);
};

void tm_symbol_file_free(TmSymbolFile *file);
void tm_symbol_file_find(TmSymbolFile *file, guint64 return_address, TmFound *found);

/* Whether `found` says more about the location than `names` does. */
gboolean tm_found_improves(const TmFound *found, const TmNames *names, guint32 location);

/* Writes those parts of `found` that say more. */
void tm_found_store(const TmFound *found, TmNames *names, guint32 location);

/* A private, writable mapping. Paths come from traces, so a pipe or a device is refused. */
GBytes *tm_map_regular_file(const char *path, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmSymbolFile, tm_symbol_file_free)
