/* What the fuzz targets share. */
#pragma once

#include <glib.h>

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size);

/* Gives the path of a file in memory that holds the bytes until the next call. */
const char *fuzz_file(const void *data, gsize size);

/* Opens the bytes as a trace, and asks of each table what the window asks first. */
void fuzz_open_trace(const guint8 *data, gsize size);
