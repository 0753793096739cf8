/* The names of DWARF functions and types, qualified as the source would write them. */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>

typedef struct _TmDwarfNames TmDwarfNames;

typedef struct {
    const char *name; /* NULL where unknown */
    gboolean is_from_symbol;
    /* T, for a function that is called `allocate` and returns T*. */
    const char *allocated_type;
} TmDwarfFunction;

TmDwarfNames *tm_dwarf_names_new(void);
void tm_dwarf_names_free(TmDwarfNames *names);

/* `code` is a function, or an inlined call of one. The result lives as long as `names`. */
const TmDwarfFunction *tm_dwarf_names_function(TmDwarfNames *names, Dwarf_Die *code);
