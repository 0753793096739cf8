/* Names from a PDB's type and id streams, which are read on first use. */
#pragma once

#include "symbols/pdb/msf.h"

typedef struct _TmPdbTypes TmPdbTypes;

TmPdbTypes *tm_pdb_types_new(TmMsf *msf);
void tm_pdb_types_free(TmPdbTypes *types);

/* Each returns NULL where there is no name, as for void. Text lives as long as `types`. */
const char *tm_pdb_types_type_name(TmPdbTypes *types, guint32 type);
const char *tm_pdb_types_function_name(TmPdbTypes *types, guint32 id);
