/* Numbers the distinct keys of many items in ascending order, without sorting the items. Keys that
 * lie close together, as addresses do, share a word of bits, so that little is hashed or sorted. */
#pragma once

#include <gio/gio.h>

#include "base/vector.h"

#define TM_RANK_BATCH 512
#define TM_MOST_RANKS 60000000

/* Gives the keys of `count` items from `first`, which is a multiple of TM_RANK_BATCH. There is room
 * for a whole batch. Several threads call it at once. It may read what `ranks` held for these
 * items before. */
typedef void (*TmKeysFunc)(guint32 first, guint count, guint64 *keys, gconstpointer data);

/* `ranks` has an element for each item, which becomes the number of distinct keys below its own.
 * `firsts` gets the first item of each rank. FALSE when cancelled, or if there are more than `most`
 * ranks, which may be TM_MOST_RANKS at most. */
gboolean tm_rank_keys(TmIds *ranks, TmIds *firsts, TmKeysFunc read_keys, gconstpointer data,
                      gsize most, GCancellable *cancellable);
