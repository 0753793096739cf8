/* The running kernel's tracepoints. Which ones exist, and where their fields lie, is read from
 * tracefs, since both differ between kernels. */
#pragma once

#include "record/kernel/events.h"

typedef enum {
    TM_FIELD_CALL_SITE,
    TM_FIELD_POINTER,
    TM_FIELD_REQUESTED,
    TM_FIELD_SIZE,
    TM_FIELD_GFP_FLAGS,
    TM_FIELD_NAME,
    TM_FIELD_RCU_HEAD,
    TM_FIELD_PID,
    TM_FIELD_CLONE_FLAGS,
    TM_FIELD_FIRST_NAME,
    TM_FIELD_NEW_NAME,
    TM_FIELD_THREAD,
    TM_FIELD_DEPTH,
    TM_FIELD_CALLERS,
    TM_N_FIELDS,
} TmTracepointField;

typedef struct {
    guint offset;
    guint size; /* 0 if this kernel lacks the field */
} TmFieldPlace;

typedef struct {
    const char *system;
    const char *name;
    TmKernelEventKind kind;
    guint id;
    TmFieldPlace fields[TM_N_FIELDS];
} TmTracepoint;

typedef TM_VECTOR(TmTracepoint) TmTracepoints;

/* The probe on kfree_rcu(), whose blocks are later freed in bulk, past the tracepoints. */
#define TM_KFREE_RCU_FUNCTION "kvfree_call_rcu"
#define TM_KFREE_RCU_PROBE "kfree_rcu"
#define TM_MAX_RCU_HEAD_OFFSET 4096

/* Returns a descriptor of the tracefs folder, or -1. Where it is not mounted, the descriptor is a
 * mount of its own, which nobody else sees and which ends with it. */
int tm_tracefs_open(GError **error);

/* Fails unless the kernel has tracepoints for allocations and frees. */
gboolean tm_tracepoints_find(int tracefs, TmTracepoints *tracepoints, GError **error);

/* Fills `id` and `fields` from the text of a tracepoint's `format` file. */
gboolean tm_tracepoint_parse(TmTracepoint *tracepoint, const char *format);

/* 0 for a field that the kernel or the record lacks. */
guint64 tm_tracepoint_number(const TmTracepoint *tracepoint, TmTracepointField field,
                             const guint8 *record, gsize length);

/* Fills all of `event` but its time, process, thread and chain. */
void tm_tracepoint_decode(const TmTracepoint *tracepoint, const guint8 *record, gsize length,
                          TmStrings *names, TmKernelEvent *event);

/* The block that kvfree_call_rcu() was called for. Until Linux 6.3 the second argument was the
 * offset of the head in the block, which is less than a page; since then it is the block. */
static inline guint64 tm_kfree_rcu_block(guint64 head, guint64 second)
{
    return second < TM_MAX_RCU_HEAD_OFFSET ? head - second : second;
}

static inline gboolean tm_kernel_kind_allocates(TmKernelEventKind kind)
{
    return kind == TM_KERNEL_KMALLOC || kind == TM_KERNEL_CACHE_ALLOC;
}
