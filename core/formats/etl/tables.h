/* Turns memory events into rows. Each table takes its own events, in time order. */
#pragma once

#include "formats/etl/images.h"
#include "formats/etl/pool-tags.h"

typedef struct {
    TmTraceBuilder *builder;
    const EtlScan *scan;
    EtlSystem *system;
    EtlImages *images;
} EtlContext;

typedef struct _EtlCommits EtlCommits;

EtlCommits *etl_commits_new(const EtlContext *context);
void etl_commits_add(EtlCommits *commits, const EtlEvent *event);
void etl_commits_exit(EtlCommits *commits, guint32 process, TmTime time);
void etl_commits_finish(EtlCommits *commits);
void etl_commits_free(EtlCommits *commits);

typedef struct _EtlHeaps EtlHeaps;

EtlHeaps *etl_heaps_new(const EtlContext *context);
void etl_heaps_add(EtlHeaps *heaps, const EtlEvent *event);
void etl_heaps_exit(EtlHeaps *heaps, guint32 process, TmTime time);
void etl_heaps_free(EtlHeaps *heaps);

typedef struct _EtlPool EtlPool;

/* `tags` may be NULL. */
EtlPool *etl_pool_new(const EtlContext *context, const EtlPoolTags *tags);
void etl_pool_add(EtlPool *pool, const EtlEvent *event);
void etl_pool_free(EtlPool *pool);

typedef struct _EtlResident EtlResident;

EtlResident *etl_resident_new(const EtlContext *context);
void etl_resident_add(EtlResident *resident, const EtlEvent *event);
void etl_resident_free(EtlResident *resident);

void etl_add_hard_faults(const EtlContext *context);

/* An event can be logged just after its process's end; what it allocates goes at once. */
static inline gboolean etl_has_exited(const EtlContext *context, guint32 process, TmTime time)
{
    return context->builder->trace->processes.data[process].end < time;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EtlCommits, etl_commits_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EtlHeaps, etl_heaps_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EtlPool, etl_pool_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EtlResident, etl_resident_free)
