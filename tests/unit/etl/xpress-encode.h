#pragma once

#include "base/vector.h"

/* Replaces `out` with the input, compressed as plain LZ77 of MS-XCA. */
void xpress_encode(const guint8 *input, gsize size, TmBytes *out);
