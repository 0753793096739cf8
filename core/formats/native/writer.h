/* Writes a native trace. For one thread.
 *
 * Definitions (processes, modules, stacks) reach the file before any chunk that is written after
 * them, so a file cut anywhere is complete up to the cut. The first failure to write is kept, and
 * all later writing does nothing. */
#pragma once

#include "base/error.h"
#include "base/units.h"
#include "formats/native/encoding.h"
#include "store/names.h"
#include "store/stacks.h"

typedef struct _TmNativeWriter TmNativeWriter;

/* An existing file gives G_IO_ERROR_EXISTS, unless `overwrite`. `mode` is as for open(). */
TmNativeWriter *tm_native_writer_new(const char *path, gboolean overwrite, int mode,
                                     GError **error);
/* Marks the trace as whole, and reports the first failure. The writer must still be freed. */
gboolean tm_native_writer_finish(TmNativeWriter *writer, TmTime duration, GError **error);
void tm_native_writer_free(TmNativeWriter *writer);

/* Writes all that is buffered. */
void tm_native_writer_flush(TmNativeWriter *writer);
gboolean tm_native_writer_failed(const TmNativeWriter *writer);
guint64 tm_native_writer_n_bytes(const TmNativeWriter *writer);
guint64 tm_native_writer_n_events(const TmNativeWriter *writer);

/* Appends a chunk of at most TM_NATIVE_MAX_CHUNK bytes; about 1 MB is best. `type` is four
 * characters, listed in reader.c. `n_events` is only for the count that progress shows. */
void tm_native_writer_chunk(TmNativeWriter *writer, const char *type, const TmBytes *content,
                            guint64 n_events);

/* Stacks. Ids are the same when the file is read. Modules, locations and nodes are interned with
 * tm_stacks_location() and tm_stacks_node() on these stacks; the writer stores what is new. */
TmStacks *tm_native_writer_stacks(TmNativeWriter *writer);
const TmStrings *tm_native_writer_strings(const TmNativeWriter *writer);
/* A recording looks up names for the locations of TM_MODULE_ELF modules by itself. */
guint32 tm_native_writer_module(TmNativeWriter *writer, TmModuleKind kind, const char *name,
                                const char *path, const char *identity);
/* Stores what `names` has on `location`. */
void tm_native_writer_names(TmNativeWriter *writer, guint32 location, const TmNames *names);
/* For a location of which only the function is known. */
void tm_native_writer_function(TmNativeWriter *writer, guint32 location, const char *function);

typedef struct {
    gint64 pid;
    gint64 parent_pid; /* -1 where unknown */
    const char *name;
    const char *command_line;
    TmTime start;    /* may be TM_TIME_BEFORE */
    gboolean forked; /* it holds blocks that its parent allocated */
} TmNativeProcess;

/* Adds a process and returns its id, which is its index in the trace. An exec is a new process. */
guint32 tm_native_writer_process(TmNativeWriter *writer, const TmNativeProcess *process);
/* The last process with this pid that began at or before `time`, else its first, else TM_NONE. */
guint32 tm_native_writer_find_process(const TmNativeWriter *writer, gint64 pid, TmTime time);

void tm_native_writer_mark(TmNativeWriter *writer, TmTime time, const char *name,
                           gboolean is_snapshot);
void tm_native_writer_fact(TmNativeWriter *writer, const char *name, const char *value);
/* As tm_trace_builder_notice(). */
void tm_native_writer_notice(TmNativeWriter *writer, const char *name, guint64 count,
                             const char *format, ...) G_GNUC_PRINTF(4, 5);
/* The text of each notice so far. */
GStrv tm_native_writer_list_notices(const TmNativeWriter *writer);

/* Heap and commit events, in time order. */

typedef struct {
    TmSpace space;
    guint32 process;
    guint32 thread;
    guint32 heap;      /* tells a process's custom heaps apart */
    const char *label; /* a custom heap's name, or the commit kind */
    const char *type;  /* what is allocated, or NULL */
} TmNativeOrigin;

/* Equal origins get equal ids. */
guint32 tm_native_writer_origin(TmNativeWriter *writer, const TmNativeOrigin *origin);

void tm_native_writer_allocate(TmNativeWriter *writer, TmTime time, guint32 origin, guint64 address,
                               guint64 size, guint32 stack);
/* `kind` is TM_EVENT_FREE or TM_EVENT_REALLOC_FREE. */
void tm_native_writer_release(TmNativeWriter *writer, TmEventKind kind, TmTime time, guint32 origin,
                              guint64 address);
void tm_native_writer_decommit(TmNativeWriter *writer, TmEventKind kind, TmTime time,
                               guint32 origin, guint64 address, guint64 size);
/* TM_EVENT_DESTROY ends the origin's heap, and TM_EVENT_EXIT its process. */
void tm_native_writer_end(TmNativeWriter *writer, TmEventKind kind, TmTime time, guint32 origin);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmNativeWriter, tm_native_writer_free)
