/* Gives a trace the names that it lacks, from symbol files on this machine and on a symbol path. */
#pragma once

#include "base/error.h"
#include "store/trace.h"

typedef enum {
    TM_SYMBOLS_IN_TRACE, /* the trace's own names are all that there is, or all that is needed */
    TM_SYMBOLS_LOADED,
    TM_SYMBOLS_MISSING,
} TmSymbolsState;

typedef struct {
    guint32 module; /* in the trace's stacks */
    TmSymbolsState state;
    char *detail;        /* plain UTF-8: the file that was loaded, or why none was */
    gboolean has_failed; /* a file was unusable or a server failed; not only was nothing there */
    guint32 n_locations;
    guint32 n_named;
} TmModuleSymbols;

typedef struct {
    /* Folders, srv*, cache* and debuginfod* elements between semicolons; NULL for none.
     * $_NT_SYMBOL_PATH is searched after it. */
    const char *path;
    /* Leaves the path's servers out, so that the call never waits for the network. */
    gboolean offline;
    /* Called on the loading thread, before each module and during downloads. May be NULL. */
    void (*progress)(double fraction, const char *module_name, gpointer data);
    gpointer progress_data;
} TmSymbolOptions;

/* Blocks. Returns a new reference: to `trace` itself if nothing new was found, else to the same
 * trace with more names. Fails only when cancelled or when the path is malformed (TM_ERROR_USAGE).
 * If `modules` is not NULL, it gets an array of TmModuleSymbols, one for each module in the stacks,
 * those with the most locations first; free it with g_array_unref(). */
TmTrace *tm_symbols_load(TmTrace *trace, const TmSymbolOptions *options, GArray **modules,
                         GCancellable *cancellable, GError **error);
