/* The presets that the drop-downs offer: built in, the user's own, and those of opened profiles. */
#pragma once

#include "formats/profiles/profile.h"

/* Copies, fitted to the trace. The table's default comes first. */
GPtrArray *tm_presets_list(const TmTrace *trace, TmTableKind table);
TmPreset *tm_presets_default(const TmTrace *trace, TmTableKind table);

/* For as long as the program runs. */
void tm_presets_offer(const TmPreset *preset);

gboolean tm_presets_is_saved(TmTableKind table, const char *name);

/* Reads the user's file in the background. */
void tm_presets_reload(void);

/* Both take over `preset`, rewrite the user's file in the background, and tell the window of
 * `owner` how it went. A file that they cannot read stays as it is. */
void tm_presets_save(gpointer owner, TmPreset *preset);
void tm_presets_delete(gpointer owner, TmPreset *preset);
