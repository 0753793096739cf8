#pragma once

#include <glib.h>

/* An MSVC symbol's qualified name, spelled as a PDB's procedure records spell it: with template
 * arguments, without return type or parameters. What cannot be read comes back unchanged.
 * On 32-bit x86 even C names are decorated, as in _name, _name@8 and @name@8. */
char *tm_undecorate(const char *symbol, gboolean is_x86);
