/* Functions, inlined calls and lines from DWARF. Each unit and function is indexed on first use. */
#pragma once

#include <libelf.h>

#include "symbols/symbol-file.h"

typedef struct _TmDwarfIndex TmDwarfIndex;

/* NULL if the file has no readable DWARF. `shared` is dwz's file, or NULL. Both must outlive the
 * index. */
TmDwarfIndex *tm_dwarf_index_new(Elf *elf, Elf *shared);
void tm_dwarf_index_free(TmDwarfIndex *index);

/* Fills in frames and the allocated type. Returns whether the outermost function's name came from
 * a mangled symbol, so that the symbol table has none better. */
gboolean tm_dwarf_index_find(TmDwarfIndex *index, guint64 address, TmFound *found);
