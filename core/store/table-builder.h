/* Fills a table from events in time order. A time that runs backward counts as the one before. */
#pragma once

#include "store/table.h"

/* Two events a row must be countable in 32 bits. */
#define TM_MAX_ROWS 2000000000U
/* The sizes of all rows together, so that no sum overflows. */
#define TM_MAX_TOTAL_SIZE ((guint64)1 << 62)
/* About 73 years. */
#define TM_MAX_TIME ((TmTime)1 << 61)

typedef struct {
    TmTable *table;
    TmTime now;
    guint64 total_size;
    guint64 n_oversized; /* rows that were given size 0, since theirs cannot be real */
    gboolean full;       /* rows past TM_MAX_ROWS were refused */
    GHashTable *origin_ids;
    TmIds ended_origins; /* TM_N_FREED_BY entries an origin: the id + 1 of its variant */
} TmTableBuilder;

TmTableBuilder *tm_table_builder_new(TmTableKind kind);
void tm_table_builder_free(TmTableBuilder *builder);

/* Frees the builder. */
TmTable *tm_table_builder_finish(TmTableBuilder *builder);

/* Interns an origin. This hashes, so a reader keeps the id for its thread or heap. */
guint32 tm_table_builder_origin(TmTableBuilder *builder, const TmOrigin *origin);

static inline guint32 tm_table_builder_site(TmTableBuilder *builder, guint32 origin, guint32 stack)
{
    return tm_pairs_intern(&builder->table->sites, stack, origin);
}

/* Begins a lifetime and returns its row; TM_NONE once the table is full. */
guint32 tm_table_builder_begin(TmTableBuilder *builder, TmTime time, guint32 site, guint64 size,
                               guint64 address);

/* Ends a live row. TM_NONE is ignored. */
void tm_table_builder_end(TmTableBuilder *builder, TmTime time, guint32 row, TmFreedBy freed_by);

#define TM_MAX_RUN 512

/* Allocations and frees of one origin, as columns: several times faster than one by one. `ends`
 * can be read 8 bytes past its end. */
typedef struct {
    guint n_events;
    guint32 origin;
    const guint8 *ends; /* 0 for an allocation, or else a TmFreedBy + 1 */
    const guint64 *times;
    const guint64 *addresses;
    const guint64 *sizes; /* from here on by allocation */
    const guint64 *stacks;
    const guint32 *sites; /* instead of the stacks and the origin, or NULL */
} TmRun;

/* Whether runs may hold this many allocations, with no time or size above these. */
gboolean tm_table_builder_takes_runs(const TmTableBuilder *builder, gsize n_allocations,
                                     guint64 latest, guint64 largest);

/* `rows` has each event's row. Returns the number of allocations. */
guint tm_table_builder_append(TmTableBuilder *builder, const TmRun *run, const guint32 *rows);

/* A row of the hard-faults table. */
void tm_table_builder_fault(TmTableBuilder *builder, TmTime time, guint32 site, guint64 size,
                            guint64 address, TmTime io_time);
