/* A table of lifetimes, as flat columns.
 *
 * Rows are numbered in the order of allocation, and frees in their own order. A moment in the
 * trace is then two counts (a TmEdge), and equal timestamps keep their order. What many rows share
 * is kept once: a row has a site, and a site is a stack and an origin. */
#pragma once

#include "base/packed.h"
#include "base/pairs.h"
#include "base/units.h"

typedef enum {
    TM_TABLE_COMMIT,
    TM_TABLE_HEAP,
    TM_TABLE_POOL,
    TM_TABLE_RESIDENT,    /* a row is a page, from its snapshot until the next */
    TM_TABLE_HARD_FAULTS, /* a row begins and ends at one moment */
    TM_N_TABLES,
} TmTableKind;

/* Text that rows carry. Each table uses its own few. */
typedef enum {
    TM_LABEL_COMMIT_KIND,
    TM_LABEL_HANDLE,
    TM_LABEL_ALLOCATED_TYPE,
    TM_LABEL_POOL_TAG,
    TM_LABEL_POOL_TAG_MODULE,
    TM_LABEL_POOL_KIND,
    TM_LABEL_PAGED,
    TM_LABEL_PAGE_CATEGORY,
    TM_LABEL_PAGE_LIST,
    TM_LABEL_PATH,
    TM_LABEL_SNAPSHOT,
    TM_N_LABELS,
} TmLabel;

typedef enum {
    TM_FREED_BY_FREE,
    TM_FREED_BY_REALLOC,
    TM_FREED_BY_DESTROY,
    TM_FREED_BY_EXIT,
    TM_FREED_NEVER,
    TM_N_FREED_BY,
} TmFreedBy;

/* Who allocated, and from what. */
typedef struct {
    guint32 process;             /* an index into the trace's processes */
    guint32 thread;              /* the system's id; 0 where unknown */
    guint32 labels[TM_N_LABELS]; /* ids in the trace's strings */
    guint32 nested;              /* TRUE for a custom heap, whose blocks lie inside other memory */
    guint32 freed_by;            /* set by the builder; readers leave it 0 */
} TmOrigin;

/* The time of what already existed when the trace began. */
#define TM_TIME_BEFORE ((TmTime) - 1)
#define TM_TIME_NEVER G_MAXINT64

/* Half open: [from, to). */
typedef struct {
    TmTime from;
    TmTime to;
} TmRange;

/* A position between two events: how many allocations and frees lie before it. */
typedef struct {
    guint32 allocs;
    guint32 frees;
} TmEdge;

typedef struct {
    guint32 row;
    gint64 size;
} TmHugeSize;

typedef struct {
    TmTableKind kind;
    guint serial; /* no two tables of a run share one */
    TM_VECTOR(TmOrigin) origins;
    TmPairs sites; /* (stack node, origin) */

    /* By row. */
    TmIds site;
    TmIds size;        /* TM_NONE: look in huge_sizes */
    TmIds free_number; /* TM_NONE: never freed */
    TmPacked alloc_time;
    TmPacked address;
    TmPacked io_time; /* hard faults only */
    TM_VECTOR(TmHugeSize) huge_sizes;

    TmIds latest_free; /* the highest free number of each 64 rows */

    /* By free number. */
    TmIds freed_row;
    TmPacked free_time;

    /* How the two orders interleave: a bit per event, set for a free. */
    TM_VECTOR(guint64) event_is_free;
} TmTable;

void tm_table_free(TmTable *table);

static inline guint32 tm_table_n_rows(const TmTable *table)
{
    return table->site.len;
}

static inline guint32 tm_table_n_sites(const TmTable *table)
{
    return table->sites.items.len;
}

static inline guint32 tm_table_site_stack(const TmTable *table, guint32 site)
{
    return table->sites.items.data[site].first;
}

static inline const TmOrigin *tm_table_site_origin(const TmTable *table, guint32 site)
{
    return &table->origins.data[table->sites.items.data[site].second];
}

/* Declared pure, so that a loop which may call it still keeps the columns' addresses at hand. */
[[gnu::pure, gnu::cold]] gint64 tm_table_huge_size(const TmTable *table, guint32 row);

static inline gint64 tm_table_size(const TmTable *table, guint32 row)
{
    guint32 size = table->size.data[row];
    return G_LIKELY(size != TM_NONE) ? size : tm_table_huge_size(table, row);
}

TmTime tm_table_alloc_time(const TmTable *table, guint32 row);

/* TM_TIME_NEVER for a row that is never freed. */
TmTime tm_table_free_time(const TmTable *table, guint32 row);

/* The edge before the first event at or after `time`. */
TmEdge tm_table_edge_at(const TmTable *table, TmTime time);

/* The same for many times, which is quicker than one by one. */
void tm_table_edges_at(const TmTable *table, const TmTime *times, gsize n_times, TmEdge *edges);

/* The edge `n_events` after `from`. */
TmEdge tm_table_skip(const TmTable *table, TmEdge from, guint32 n_events);

/* The rows of the `n_events` after `from`, and 1 for each that begins there or -1 if it ends. */
void tm_table_list_events(const TmTable *table, TmEdge from, guint32 n_events, guint32 *rows,
                          gint8 *signs);

static inline TmEdge tm_table_end(const TmTable *table)
{
    return (TmEdge){table->site.len, table->freed_row.len};
}

static inline guint32 tm_edge_event(TmEdge edge)
{
    return edge.allocs + edge.frees;
}

/* Moves `edge` past the next event and returns its row. */
static inline guint32 tm_table_step(const TmTable *table, TmEdge *edge, gboolean *is_free)
{
    guint32 event = tm_edge_event(*edge);

    *is_free = (gboolean)(table->event_is_free.data[event / 64] >> (event % 64) & 1);
    /* No branch, since none would predict. The builder leaves room to read past the last free. */
    guint32 row =
        edge->allocs ^ ((edge->allocs ^ table->freed_row.data[edge->frees]) & -(guint32)*is_free);
    edge->frees += *is_free;
    edge->allocs += !*is_free;
    return row;
}
