/* An ELF module's symbols, put together from the binary and its separate debug file. */
#pragma once

#include "symbols/symbol-file.h"

typedef struct _TmElfModule TmElfModule;

/* Starts with no file. `build_id` is hexadecimal, or "" for a binary without one. */
TmElfModule *tm_elf_module_new(const char *build_id);
TmSymbolFile *tm_elf_module_as_file(TmElfModule *module);

/* Takes what the file adds, if it is of the same build or is the missing dwz file. */
gboolean tm_elf_module_add(TmElfModule *module, const char *path, GError **error);

/* Adds the binary at `path`, and looks for its debug file by build id and by .gnu_debuglink.
 * The error is about the binary; a debug file may have been found all the same. */
gboolean tm_elf_module_add_installed(TmElfModule *module, const char *path, GError **error);

/* The debug file's name as the binary gives it, or NULL. */
const char *tm_elf_module_debug_link(const TmElfModule *module);

/* The build id of the dwz file that the DWARF needs and still lacks, or NULL. */
const char *tm_elf_module_missing_shared_id(const TmElfModule *module);

gboolean tm_elf_module_has_dwarf(const TmElfModule *module);

/* The file that gives the names, or NULL if there is none. */
const char *tm_elf_module_origin(const TmElfModule *module);

/* .build-id/ab/cdef.debug, or NULL if `build_id` is none. */
char *tm_build_id_path(const char *build_id);
