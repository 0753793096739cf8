/* The .etl files inside a zip, as PerfView and Visual Studio save them. */
#pragma once

#include "formats/etl/log-file.h"
#include "formats/source.h"

gboolean etl_zip_recognise(const guint8 *head, gsize length);

/* Appends an EtlFile for each member that is one, whatever its name. Fails if there is none.
 * Progress goes from 0 to `share`. */
gboolean etl_zip_read(GBytes *bytes, GPtrArray *files, TmSource *source, double share,
                      TmTraceBuilder *builder, GError **error);
