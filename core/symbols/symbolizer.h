/* Names locations one at a time, keeping each module's symbol file open. For one thread. */
#pragma once

#include <gio/gio.h>

#include "store/names.h"
#include "store/stacks.h"

typedef struct _TmSymbolizer TmSymbolizer;

/* Looks only on this machine: at each module's own path, and for debug files by build id.
 * A file whose build id differs from the module's is never used. */
TmSymbolizer *tm_symbolizer_new_local(void);
void tm_symbolizer_free(TmSymbolizer *symbolizer);

/* Writes what can be found about `location` into `names`. `strings` holds the modules' text. */
void tm_symbolizer_name(TmSymbolizer *symbolizer, const TmStacks *stacks, const TmStrings *strings,
                        guint32 location, TmNames *names);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmSymbolizer, tm_symbolizer_free)
