/* What the kernel reported, in one form for perf's buffers and for the boot trace. */
#pragma once

#include "base/int-map.h"
#include "base/strings.h"
#include "base/units.h"

typedef enum {
    TM_KERNEL_KMALLOC,
    TM_KERNEL_CACHE_ALLOC,
    TM_KERNEL_OTHER_ALLOC, /* not recorded, but it shows that the address had been freed */
    TM_KERNEL_FREE,
    TM_KERNEL_MODULE_LOAD,
    TM_KERNEL_MODULE_FREE,
    TM_KERNEL_NEW_PROCESS,
    TM_KERNEL_NEW_THREAD,
    TM_KERNEL_RENAME,
} TmKernelEventKind;

typedef struct {
    TmTime time;
    union {
        guint64 address;
        guint32 subject; /* the thread that is new or renamed */
    };
    guint32 pid; /* TM_NONE where only the thread is known */
    guint32 thread;
    guint32 size;
    guint32 requested;
    guint32 chain;
    guint32 name; /* of the cache, module or thread */
    guint8 kind;
    guint8 reclaimable;
} TmKernelEvent;

/* Events that wait to be put in time order, since each processor reports its own. */
typedef struct {
    TM_VECTOR(TmKernelEvent) events;
    TmStrings *names;
    /* Each chain of return addresses: its length, then its addresses, innermost first. */
    TM_VECTOR(guint64) addresses;
    TmIds chain_starts;
    TmIntMap chain_ids;
} TmKernelEvents;

typedef void (*TmKernelEventFunc)(const TmKernelEvent *event, gpointer data);

void tm_kernel_events_init(TmKernelEvents *events);
void tm_kernel_events_clear(TmKernelEvents *events);

/* Hands over the events before `limit` in time order, and forgets them. */
void tm_kernel_events_release(TmKernelEvents *events, TmTime limit, TmKernelEventFunc func,
                              gpointer data);

/* Interns the part of a stack that begins at `call_site`; what is inside that is the allocator and
 * the tracer. A stack without the call site gives just the call site. */
guint32 tm_kernel_events_chain(TmKernelEvents *events, guint64 call_site, const guint64 *stack,
                               gsize depth);

static inline const guint64 *tm_kernel_events_get_chain(const TmKernelEvents *events, guint32 chain,
                                                        gsize *depth)
{
    const guint64 *start = events->addresses.data + events->chain_starts.data[chain];

    *depth = *start;
    return start + 1;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TmKernelEvents, tm_kernel_events_clear)
