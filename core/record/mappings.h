/* A process's private anonymous memory, which says what an mprotect or mremap means. */
#pragma once

#include <glib.h>

typedef enum {
    TM_COMMIT_DIRECT,
    TM_COMMIT_ALLOCATOR,
    TM_COMMIT_STACK,
    TM_N_COMMIT_KINDS
} TmCommitKind;

typedef struct {
    guint64 start;
    guint64 end;
    TmCommitKind kind;
    gboolean writable;
} TmMapping;

typedef struct _TmMappings TmMappings;

/* A copy of `original`, or empty if that is NULL. */
TmMappings *tm_mappings_new(TmMappings *original);
void tm_mappings_free(TmMappings *mappings);

/* Gives the lowest part of [start, end) that is in one mapping. */
gboolean tm_mappings_find(TmMappings *mappings, guint64 start, guint64 end, TmMapping *part);

/* Returns whether any of the range was writable. */
gboolean tm_mappings_remove(TmMappings *mappings, guint64 start, guint64 end);

/* Replaces whatever the range held. */
void tm_mappings_set(TmMappings *mappings, TmMapping mapping);
