/* Plain LZ77 of MS-XCA, which compresses the buffers of an .etl file. */
#pragma once

#include <glib.h>

/* Returns how many bytes it wrote. `intact` tells whether the whole input was valid and fitted. */
gsize tm_xpress_decode(const guint8 *input, gsize input_size, guint8 *output, gsize output_size,
                       gboolean *intact);
