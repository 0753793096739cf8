#include "store/table.h"

#include <stdlib.h>
#include <string.h>

#include "base/parallel.h"

#include "base/sort.h"

void tm_table_free(TmTable *table)
{
    tm_vector_clear(&table->origins);
    tm_pairs_clear(&table->sites);
    tm_vector_clear(&table->site);
    tm_vector_clear(&table->size);
    tm_vector_clear(&table->free_number);
    tm_packed_clear(&table->alloc_time);
    tm_packed_clear(&table->address);
    tm_packed_clear(&table->io_time);
    tm_vector_clear(&table->huge_sizes);
    tm_vector_clear(&table->latest_free);
    tm_vector_clear(&table->freed_row);
    tm_packed_clear(&table->free_time);
    tm_vector_clear(&table->event_is_free);
    g_free(table);
}

static int compare_rows(const void *a, const void *b)
{
    return TM_COMPARE(((const TmHugeSize *)a)->row, ((const TmHugeSize *)b)->row);
}

gint64 tm_table_huge_size(const TmTable *table, guint32 row)
{
    TmHugeSize wanted = {.row = row};
    const TmHugeSize *found = bsearch(&wanted, table->huge_sizes.data, table->huge_sizes.len,
                                      sizeof wanted, compare_rows);
    return found->size;
}

TmTime tm_table_alloc_time(const TmTable *table, guint32 row)
{
    return tm_packed_get(&table->alloc_time, row);
}

TmTime tm_table_free_time(const TmTable *table, guint32 row)
{
    guint32 number = table->free_number.data[row];

    return number == TM_NONE ? TM_TIME_NEVER : tm_packed_get(&table->free_time, number);
}

TmEdge tm_table_edge_at(const TmTable *table, TmTime time)
{
    TmEdge edge;

    tm_table_edges_at(table, &time, 1, &edge);
    return edge;
}

void tm_table_edges_at(const TmTable *table, const TmTime *times, gsize n_times, TmEdge *edges)
{
    g_autofree guint32 *counts = g_new(guint32, 2 * n_times);

    tm_packed_count_below(&table->alloc_time, times, n_times, counts);
    tm_packed_count_below(&table->free_time, times, n_times, counts + n_times);
    for (gsize i = 0; i < n_times; i++)
        edges[i] = (TmEdge){counts[i], counts[n_times + i]};
}

/* A bit for each free among `n` events that lie in one word. */
static inline guint64 frees_among(const TmTable *table, guint32 event, guint32 n)
{
    return table->event_is_free.data[event / 64] >> event % 64 & G_MAXUINT64 >> (64 - n);
}

TM_VECTORIZED TmEdge tm_table_skip(const TmTable *table, TmEdge from, guint32 n_events)
{
    guint32 n_frees = 0;

    for (guint32 event = tm_edge_event(from), end = event + n_events, n; event < end; event += n) {
        n = MIN(64 - event % 64, end - event);
        n_frees += __builtin_popcountll(frees_among(table, event, n));
#pragma GCC unroll 4
        for (; end - event - n >= 64; n += 64)
            n_frees += __builtin_popcountll(table->event_is_free.data[(event + n) / 64]);
    }
    return (TmEdge){from.allocs + n_events - n_frees, from.frees + n_frees};
}

TM_VECTORIZED void tm_table_list_events(const TmTable *table, TmEdge from, guint32 n_events,
                                        guint32 *restrict rows, gint8 *restrict signs)
{
    const guint32 *freed = &table->freed_row.data[from.frees];
    guint32 event = tm_edge_event(from);

    memset(signs, 1, n_events);
    for (guint32 end = event + n_events, n; event < end; event += n, rows += n, signs += n) {
        n = MIN(64 - event % 64, end - event);
        guint64 frees = frees_among(table, event, n);
        for (guint64 allocs = frees ^ G_MAXUINT64 >> (64 - n); allocs; allocs &= allocs - 1)
            rows[(guint)__builtin_ctzll(allocs)] = from.allocs++;
        for (; frees; frees &= frees - 1) {
            rows[(guint)__builtin_ctzll(frees)] = *freed++;
            signs[(guint)__builtin_ctzll(frees)] = -1;
        }
    }
}
