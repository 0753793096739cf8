/* Looks up the names of a trace's locations on another thread, while the command still runs. */
#pragma once

#include "formats/native/writer.h"

typedef struct _TmNamer TmNamer;

TmNamer *tm_namer_new(TmNativeWriter *writer);

/* Writes the names that are ready and asks for more, without waiting. On the writer's thread. */
void tm_namer_exchange(TmNamer *namer);

/* Waits for every name, writes it, and frees the namer. */
void tm_namer_finish(TmNamer *namer);
