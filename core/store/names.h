/* What is known about each location: from the trace's own file, or from symbols loaded later. */
#pragma once

#include "base/strings.h"

/* Text fields are ids in the names' own strings. */
typedef struct {
    guint32 function; /* 0 where unknown */
    guint32 file;
    guint32 line;
} TmSymbol;

typedef struct {
    /* Innermost first: each symbol was inlined into the next. */
    guint32 first_symbol;
    guint32 n_symbols;
    /* The type that the call at this location allocates, where debug information says so. */
    guint32 allocated_type;
    /* How far the location lies into its function; nameless frames merge by this. */
    guint32 function_offset;
} TmLocationNames;

typedef struct {
    TmStrings *strings;
    TM_VECTOR(TmSymbol) symbols;
    TM_VECTOR(TmLocationNames) locations;
    TmIds suppressions; /* leak patterns that the user added */
} TmNames;

TmNames *tm_names_new(void);
TmNames *tm_names_copy(const TmNames *names);
void tm_names_free(TmNames *names);

/* All zero for a location that nothing is known about. */
TmLocationNames tm_names_get(const TmNames *names, guint32 location);

/* Valid until the next edit. */
TmLocationNames *tm_names_edit(TmNames *names, guint32 location);

/* Replaces the location's symbols. */
void tm_names_set_symbols(TmNames *names, guint32 location, const TmSymbol *symbols, guint n);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmNames, tm_names_free)
