/* What the code for one type of chunk implements. reader.c lists the types. */
#pragma once

#include "formats/native/encoding.h"
#include "store/trace-builder.h"

/* Ids in the file are those of the trace, but must be checked: read a stack with
 * tm_get_id(in, trace->stacks.nodes.items.len), and a process with trace->processes.len. */
typedef struct {
    /* The four-character types that it reads, run together: "POOLKMOD". */
    const char *types;
    /* Called before its first chunk. May be NULL. */
    gpointer (*begin)(TmTraceBuilder *builder);
    /* Chunks come in file order. Setting `in->damaged` ends the load there, with a notice. */
    void (*read)(gpointer state, TmTraceBuilder *builder, const char *type, TmCursor *in);
    /* Called after the last chunk if begin() was, even when the load fails. Frees the state. */
    void (*end)(gpointer state, TmTraceBuilder *builder);
} TmChunkReader;

static inline gboolean tm_chunk_is(const char *type, const char *wanted)
{
    return memcmp(type, wanted, 4) == 0;
}
