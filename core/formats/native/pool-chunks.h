/* Writes the chunks of the pool table, as docs/kernel.md describes them. */
#pragma once

#include "formats/native/writer.h"

typedef struct _TmPoolWriter TmPoolWriter;

TmPoolWriter *tm_pool_writer_new(TmNativeWriter *file);
void tm_pool_writer_flush(TmPoolWriter *writer);
void tm_pool_writer_free(TmPoolWriter *writer);

/* A process as the kernel names it. The reader merges it with the recorded process that it is. */
guint32 tm_pool_writer_task(TmPoolWriter *writer, gint64 pid, gint64 parent_pid, const char *name,
                            TmTime start);

/* Tags are numbered from 0. Writing one again renames it, for the blocks before that too, since
 * most kernels name a block's cache only when it is freed. */
void tm_pool_writer_tag(TmPoolWriter *writer, guint32 tag, const char *name, const char *kind,
                        gboolean paged);

guint32 tm_pool_writer_site(TmPoolWriter *writer, guint32 task, guint32 thread, guint32 stack,
                            guint32 tag, const char *owner);

/* In time order. */
void tm_pool_writer_allocate(TmPoolWriter *writer, TmTime time, guint32 site, guint64 address,
                             guint64 size);
void tm_pool_writer_release(TmPoolWriter *writer, TmTime time, guint64 address);
