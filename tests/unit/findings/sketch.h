/* Makes a trace from blocks given in any order, with stacks written as "main;f;libc.so.6!malloc".
 */
#pragma once

#include "store/trace-builder.h"

#define KB ((gint64)1 << 10)
#define MB ((gint64)1 << 20)

typedef struct _Sketch Sketch;

typedef struct {
    TmTableKind table;
    guint32 process;   /* the first is 0 */
    const char *label; /* the commit kind, a custom heap's name, or the pool tag; may be NULL */
    const char *stack; /* frames without a module are in "app" */
} SketchSite;

/* Times are rounded down to a multiple of `tick`. `salt` moves all code addresses. */
Sketch *sketch_new(TmTime duration, TmTime tick, guint salt);
guint32 sketch_process(Sketch *sketch, const char *name, TmTime start, TmTime end);
guint32 sketch_site(Sketch *sketch, SketchSite site);

/* A block that outlasts its process is left at exit, or never freed if that has no end. */
void sketch_block(Sketch *sketch, guint32 site, gint64 size, TmTime from, TmTime to);
void sketch_block_at(Sketch *sketch, guint32 site, gint64 size, TmTime from, TmTime to,
                     guint64 address);

/* Frees the sketch. */
TmTrace *sketch_finish(Sketch *sketch);
