/* A perf buffer on each processor. It is all file descriptors, so the kernel is as it was before
 * once they close, however the process ends. */
#pragma once

#include <linux/perf_event.h>

#include "base/error.h"
#include "base/vector.h"

typedef struct _TmPerfRings TmPerfRings;

/* Each ring gets `size` bytes, a power of two, or less if that much memory may not be locked.
 * Records are timed by CLOCK_MONOTONIC. With `tasks`, forks and renames are reported too. */
TmPerfRings *tm_perf_rings_new(gsize size, gboolean tasks, GError **error);
void tm_perf_rings_free(TmPerfRings *rings);

/* Samples every occurrence of an event, in `pid` and its descendants from its next exec, or with
 * -1 in all processes from now. A sample begins with a TmPerfSample; attr's sample_type adds. */
gboolean tm_perf_rings_add(TmPerfRings *rings, struct perf_event_attr attr, GPid pid,
                           guint32 source, GError **error);

typedef struct {
    guint64 id;
    guint32 pid;
    guint32 thread;
    guint64 time;
} TmPerfSample;

/* The `source` that was added for a sample's id. */
guint32 tm_perf_rings_source(const TmPerfRings *rings, guint64 id);

/* The processor of the nth ring, or -1 past the last. */
int tm_perf_rings_cpu(const TmPerfRings *rings, gsize n);

/* The descriptor of a source's event on a processor. */
int tm_perf_rings_event(const TmPerfRings *rings, guint32 source, int cpu);

/* Closes `fd` with the rings. Returns whether it is a descriptor at all. */
gboolean tm_perf_rings_hold(TmPerfRings *rings, int fd);

/* Ends the events of one source. */
void tm_perf_rings_stop(TmPerfRings *rings, guint32 source);

/* These two are for one thread, which may be another than the rest's. The wait ends when a ring is
 * a quarter full, an event with `wakeup_events` occurs, or the time is up. It returns FALSE once
 * `cancellable` fires. */
gboolean tm_perf_rings_wait(TmPerfRings *rings, int milliseconds, GCancellable *cancellable);
void tm_perf_rings_drain(TmPerfRings *rings, TmBytes *records);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmPerfRings, tm_perf_rings_free)
