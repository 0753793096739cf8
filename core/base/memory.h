/* Large blocks of memory, for vectors.
 *
 * Past a budget they are mapped from nameless files in the user's cache folder, which the kernel
 * can write out, so that a trace larger than memory slows the program and not the machine. The
 * budget is TIDEMARK_MEMORY, or two thirds of what the machine or its control group had available
 * at first. */
#pragma once

#include "base/error.h"

/* Sizes are multiples of this. */
#define TM_MEMORY_UNIT ((gsize)2 << 20)

/* New bytes are zero. `data` is NULL where `size` is 0. Ends the program if nothing can be had. */
gpointer tm_memory_grow(gpointer data, gsize size, gsize new_size);
void tm_memory_release(gpointer data, gsize size);

/* Fails if a limit on address space, or the disk, leaves no room to grow by half. A load asks this
 * as it goes, so that it ends with an error instead. */
gboolean tm_memory_check(GError **error);
