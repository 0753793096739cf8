/* Stacks as a trace recorded them: code addresses, before any names. */
#pragma once

#include "base/int-map.h"
#include "base/pairs.h"

typedef enum {
    TM_MODULE_OTHER, /* no symbols can be looked up: an unknown address, or names from the file */
    TM_MODULE_ELF,
    TM_MODULE_PE,
} TmModuleKind;

/* An image file, whichever processes loaded it. Text fields are ids in the trace's strings. */
typedef struct {
    TmModuleKind kind;
    guint32 name; /* what frames show: libc.so.6, ntdll.dll */
    guint32 path;
    guint32 identity; /* ELF: the build id; PE: the PDB's GUID and age, as in a symbol store */
    guint32 pdb_path;
} TmModule;

/* A return address. `offset` is an RVA for PE, and the address less the load bias for ELF. */
typedef struct {
    guint64 offset;
    guint32 module;
} TmLocation;

/* Module 0, named "?", takes the addresses that lie in no image. */
#define TM_UNKNOWN_MODULE 0
/* Node 0 is the root of every stack; by itself it is the missing stack. */
#define TM_NO_STACK 0
/* Inlined frames count. */
#define TM_MAX_STACK_DEPTH 100000

typedef struct {
    TM_VECTOR(TmModule) modules;
    TM_VECTOR(TmLocation) locations;
    /* Node 0 and then (caller's node, location) pairs. A caller precedes its callees. */
    TmPairs nodes;

    /* Only while the trace is being read. */
    GHashTable *module_ids;
    TM_VECTOR(TmIntMap) location_ids; /* per module */
} TmStacks;

void tm_stacks_init(TmStacks *stacks, guint32 unknown_name);
void tm_stacks_seal(TmStacks *stacks);
void tm_stacks_clear(TmStacks *stacks);

/* Each of these gives equal ids for equal arguments. */
guint32 tm_stacks_module(TmStacks *stacks, const TmModule *module);
guint32 tm_stacks_location(TmStacks *stacks, guint32 module, guint64 offset);

static inline guint32 tm_stacks_node(TmStacks *stacks, guint32 caller, guint32 location)
{
    return tm_pairs_intern(&stacks->nodes, caller, location);
}

/* For files that number their nodes themselves: a new node, without looking for an equal one. */
static inline guint32 tm_stacks_append_node(TmStacks *stacks, guint32 caller, guint32 location)
{
    tm_vector_push(&stacks->nodes.items, (TmPair){caller, location});
    return stacks->nodes.items.len - 1;
}

static inline guint32 tm_stacks_caller(const TmStacks *stacks, guint32 node)
{
    return stacks->nodes.items.data[node].first;
}

static inline guint32 tm_stacks_node_location(const TmStacks *stacks, guint32 node)
{
    return stacks->nodes.items.data[node].second;
}
