/* Pool tags: the slab cache of a block, or else the function that allocated it.
 *
 * Most kernels name the cache only when a block is freed. A call site's blocks therefore share a
 * tag, which is named as well as can be at first, and renamed when the first of them is freed. */
#pragma once

#include "formats/native/pool-chunks.h"
#include "record/kernel/events.h"
#include "record/kernel/frames.h"

typedef struct _TmPoolTags TmPoolTags;

/* `slab_folder` is /sys/kernel/slab, and `slabinfo` is /proc/slabinfo. */
TmPoolTags *tm_pool_tags_new(TmPoolWriter *writer, const char *slab_folder, const char *slabinfo);
void tm_pool_tags_free(TmPoolTags *tags);

/* Looks again for caches, as after a module was loaded. */
void tm_pool_tags_list_caches(TmPoolTags *tags);

/* The tag of an allocation. `cache` is "" unless the event names it. */
guint32 tm_pool_tags_get(TmPoolTags *tags, const TmKernelEvent *event, const TmKernelCaller *caller,
                         guint64 call_site, const char *cache);

/* A block with this tag was freed into this cache. */
void tm_pool_tags_learn(TmPoolTags *tags, guint32 tag, const char *cache);

/* How many allocations may be reclaimable, although their tag does not say so. */
guint64 tm_pool_tags_n_doubtful(const TmPoolTags *tags);
