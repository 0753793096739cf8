#pragma once

#include <glib.h>

gboolean tm_is_mangled(const char *symbol);

/* A C, C++ or Rust symbol as frames show it: the qualified name with its template arguments, and
 * no return type, parameters, ABI tags, version or suffix of a compiler-made clone. */
char *tm_demangle(const char *symbol);
