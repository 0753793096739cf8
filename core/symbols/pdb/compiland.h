/* What a PDB holds for one object file: procedures, inlined calls, lines and allocation sites. */
#pragma once

#include "symbols/pdb/types.h"
#include "symbols/symbol-file.h"

typedef struct _TmCompiland TmCompiland;

/* `file_names` is the text of the PDB's /names stream. The slices must outlive the result. */
TmCompiland *tm_compiland_new(TmSlice symbols, TmSlice lines, TmSlice file_names);
void tm_compiland_free(TmCompiland *compiland);

/* `address` is a tm_pdb_address() in the call instruction's last byte. If there is a line but no
 * procedure, `found` gets one frame without a function. */
void tm_compiland_find(const TmCompiland *compiland, TmPdbTypes *types, guint64 address,
                       TmFound *found);
