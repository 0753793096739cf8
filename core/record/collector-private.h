/* The state that collector.c, collect-stacks.c and collect-memory.c share. */
#pragma once

#include "record/collector.h"
#include "record/mappings.h"
#include "record/node-index.h"
#include "record/problems.h"
#include "record/streams.h"

#define TM_LOCATION_CACHE_BITS 15

typedef struct {
    guint64 start;
    guint64 end;
    guint64 bias;
    guint32 module; /* TM_NONE for the preloaded library */
} TmLoadedModule;

typedef struct _TmRecordedThread TmRecordedThread;

/* A realloc or mremap under way. Its old memory ends when it returns, or sooner if another thread
 * is seen to get that memory. */
typedef struct {
    guint32 thread_id;
    TmMapping old;
    gboolean is_remap;
    gboolean is_anonymous;
    gboolean released;
} TmMove;

/* One program: an exec ends it, and begins another. */
typedef struct {
    guint32 number; /* in the session */
    guint32 id;     /* in the trace; TM_NONE until it is announced */
    GPid pid;
    guint n_threads;
    gboolean in_other_namespace; /* its pid means another process here, so probes never get it */
    gboolean main_thread_exited;
    gboolean execing;
    gboolean ended;
    TmTime end;

    TM_VECTOR(TmLoadedModule) modules;
    guint32 code_version; /* unique among processes, and changed by each unload */
    TmMappings *mappings;
    TM_VECTOR(TmMove) moves;
} TmRecordedProcess;

typedef struct {
    guint32 node;
    guint32 path;
    guint32 location;
} TmStackLevel;

struct _TmRecordedThread {
    TmCollector *collector;
    TmRecordedProcess *process;
    guint32 id;
    TM_VECTOR(TmStackLevel) levels; /* of its last stack: entry N is for the outermost N frames */
    TmIds previewed_paths;
    guint32 remembered[TM_N_REMEMBERED];
    guint32 depth;

    /* Each is TM_NONE until it is needed. */
    guint32 malloc_origin;
    guint32 commit_origins[TM_N_COMMIT_KINDS];
    TmIntMap custom_origins; /* by heap and type */
};

typedef struct {
    guint64 address;
    guint32 code_version;
    guint32 location;
} TmCachedLocation;

struct _TmCollector {
    TmProbeContext *context;
    const TmCollectorListener *listener;
    gpointer listener_data;
    TmStreams *streams;
    TmNativeWriter *writer;
    TmNodeIndex nodes;
    GPid root;

    GHashTable *processes; /* by number */
    GHashTable *threads;   /* a set that owns them */
    GHashTable *by_pid;    /* processes that have not ended */
    GHashTable *execing;   /* pids whose next program is yet to announce itself */
    GQueue ended;          /* kept a while for children that are yet to announce themselves */
    GQueue headless;       /* without a known thread, though the process may run on */
    guint n_processes;

    TmStrings *strings;
    TmIntMap heap_names;
    TmIntMap first_builds; /* by path, of modules without a build id */
    guint64 n_cut_stacks;
    guint32 last_code_version;
    TmCachedLocation locations[1 << TM_LOCATION_CACHE_BITS];
};

/* "" if it has none. */
const char *tm_record_text(const TmRecord *record);

/* collect-stacks.c */
void tm_collect_module(TmRecordedThread *thread, const TmRecord *record);
void tm_collect_unload(TmRecordedThread *thread, const TmRecord *record);
/* These fetch the memory that tm_collect_stack() will need for the next records of a thread. */
void tm_preview_begin(gpointer data);
void tm_preview_stack(gpointer data, const TmRecord *record);
/* Applies the record's frames to the thread's stack, and returns its node. */
guint32 tm_collect_stack(TmRecordedThread *thread, const TmRecord *record);
/* The thread's stack without the frames inside the allocator. */
guint32 tm_stack_outside_allocator(const TmRecordedThread *thread);

/* collect-memory.c */
void tm_collect_heap(TmRecordedThread *thread, const TmRecord *record, TmTime time);
void tm_collect_mapping(TmRecordedThread *thread, const TmRecord *record, TmTime time);
void tm_collect_custom_heap(TmRecordedThread *thread, const TmRecord *record, TmTime time);
