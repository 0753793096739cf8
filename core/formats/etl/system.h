/* The traced machine: its processes, threads, files and volumes, at any moment of the trace. */
#pragma once

#include "formats/etl/history.h"
#include "formats/etl/scan.h"

typedef struct {
    char *nt_prefix;
    char *dos_prefix;
} EtlVolume;

typedef struct {
    TmTraceBuilder *builder;
    const EtlOrder *records;
    EtlHistory processes;    /* pid to process */
    EtlHistory process_keys; /* a process's kernel object or page directory, to the process */
    EtlHistory threads;      /* tid to pid */
    EtlHistory files;        /* a file's key to a place in `records` */
    TmIds file_paths;        /* by place in `records`, once asked for */
    TM_VECTOR(EtlVolume) volumes;
    TmIds exits; /* processes, in the order in which they ended */
} EtlSystem;

/* Adds the trace's processes and marks. Rundowns come last, so this precedes every table. */
void etl_system_init(EtlSystem *system, const EtlOrder *records, TmTraceBuilder *builder);
void etl_system_clear(EtlSystem *system);

/* An index into the trace's processes; one is added for a pid that no record describes. */
guint32 etl_system_process(EtlSystem *system, guint32 pid, TmTime time);
guint32 etl_system_thread_process(EtlSystem *system, guint32 tid, TmTime time);

/* The process that a page's 48-bit owner field stands for, or TM_NONE. */
guint32 etl_system_page_owner(const EtlSystem *system, guint64 key, TmTime time);

/* Paths are ids in the trace's strings, with a drive letter where known. An unknown file has 0. */
guint32 etl_system_path(EtlSystem *system, const char *nt_path);
guint32 etl_system_file_path(EtlSystem *system, guint64 key, TmTime time);

/* The origin of an event's rows, without labels. */
static inline TmOrigin etl_origin(guint32 process, const EtlEvent *event)
{
    return (TmOrigin){.process = process, .thread = event->tid == TM_NONE ? 0 : event->tid};
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EtlSystem, etl_system_clear)
