/* Microsoft's program database. Only the parts that hold the addresses asked for are read. */
#pragma once

#include "symbols/symbol-file.h"

/* Fails unless the PDB's GUID and age, written as in a symbol store, are `identity` in any letter
 * case. NULL takes any PDB. */
TmSymbolFile *tm_pdb_open(GBytes *bytes, const char *identity, GError **error);
