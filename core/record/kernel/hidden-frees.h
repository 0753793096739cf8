/* The frees that have no tracepoint: kfree_rcu(), and kmem_cache_free_bulk(), which network
 * drivers' buffers and memory maps' nodes go through. Without them those blocks look like leaks.
 *
 * A small BPF program on each function copies the blocks' addresses into the rings. */
#pragma once

#include "record/kernel/perf-rings.h"

/* Each sample of `source` is then raw data: a 32-bit length, and 64-bit addresses. The probes last
 * as long as the rings. */
gboolean tm_hidden_frees_watch(TmPerfRings *rings, guint32 source, GError **error);
