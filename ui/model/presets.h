/* The presets that the drop-downs offer: built in, the user's own, and those of opened profiles. */
#pragma once

#include "formats/profiles/profile.h"

/* Copies, fitted to the trace. The table's default comes first. */
GPtrArray *tm_presets_list(const TmTrace *trace, TmTableKind table);
TmPreset *tm_presets_default(const TmTrace *trace, TmTableKind table);

/* For as long as the program runs. */
void tm_presets_offer(const TmPreset *preset);

gboolean tm_presets_is_saved(TmTableKind table, const char *name);

/* Both rewrite the user's file, and leave one that they cannot read as it is. */
gboolean tm_presets_save(const TmPreset *preset, GError **error);
gboolean tm_presets_delete(TmTableKind table, const char *name, GError **error);
