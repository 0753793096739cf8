/* Turns commits and decommits of page ranges into the rows of the commit table.
 *
 * Committing twice counts once, and a partial decommit splits a row. Since a later event can split
 * an earlier row, rows reach the table only in tm_commit_map_finish(). Calls come in time order,
 * `process` is an index into the trace's processes, and ranges are [start, end). */
#pragma once

#include "store/trace-builder.h"

typedef struct _TmCommitMap TmCommitMap;

TmCommitMap *tm_commit_map_new(void);
void tm_commit_map_free(TmCommitMap *map);

/* Begins a row for each part of the range that is not yet committed. */
void tm_commit_map_commit(TmCommitMap *map, TmTime time, guint32 process, guint32 site,
                          guint64 start, guint64 end);

/* Ends what is committed in the range, and returns how many bytes that was. */
guint64 tm_commit_map_decommit(TmCommitMap *map, TmTime time, guint32 process, guint64 start,
                               guint64 end, TmFreedBy freed_by);

/* Ends all that the process has committed. */
void tm_commit_map_exit(TmCommitMap *map, TmTime time, guint32 process);

/* The site of the row that holds `address` now, or TM_NONE. */
guint32 tm_commit_map_site_at(const TmCommitMap *map, guint32 process, guint64 address);

void tm_commit_map_finish(TmCommitMap *map, TmTraceBuilder *trace);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmCommitMap, tm_commit_map_free)
