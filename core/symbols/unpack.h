/* PDBs inside archives: a trace's zip, or the one-file CAB that stores call name.pd_. */
#pragma once

#include "base/error.h"

gboolean tm_is_cab(GBytes *bytes);

/* The paths of a zip's members in order, with forward slashes. Empty for any other file. */
GStrv tm_list_zip(GBytes *bytes);

/* The member at `index` of a zip or a CAB. */
GBytes *tm_unpack(GBytes *bytes, guint index, GError **error);
