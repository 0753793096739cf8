#include "store/table-builder.h"

#include <string.h>

#include "base/parallel.h"

TmTableBuilder *tm_table_builder_new(TmTableKind kind)
{
    static guint n_tables;
    TmTableBuilder *builder = g_new0(TmTableBuilder, 1);

    builder->table = g_new0(TmTable, 1);
    builder->table->kind = kind;
    builder->table->serial = g_atomic_int_add(&n_tables, 1);
    builder->now = TM_TIME_BEFORE;
    builder->origin_ids =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    return builder;
}

void tm_table_builder_free(TmTableBuilder *builder)
{
    g_clear_pointer(&builder->table, tm_table_free);
    g_hash_table_unref(builder->origin_ids);
    tm_vector_clear(&builder->ended_origins);
    g_free(builder);
}

guint32 tm_table_builder_origin(TmTableBuilder *builder, const TmOrigin *origin)
{
    TmTable *table = builder->table;
    g_autoptr(GBytes) key = g_bytes_new(origin, sizeof *origin);
    gpointer id;

    if (g_hash_table_lookup_extended(builder->origin_ids, key, NULL, &id))
        return GPOINTER_TO_UINT(id);
    g_hash_table_insert(builder->origin_ids, g_steal_pointer(&key),
                        GUINT_TO_POINTER(table->origins.len));
    tm_vector_push(&table->origins, *origin);
    tm_vector_resize(&builder->ended_origins, table->origins.len * TM_N_FREED_BY);
    return table->origins.len - 1;
}

/* How a row ended is part of its site, so that it costs no column and groups like any label. */
static void set_freed_by(TmTableBuilder *builder, guint32 row, TmFreedBy freed_by)
{
    TmTable *table = builder->table;
    TmPair site = table->sites.items.data[table->site.data[row]];
    gsize variant = (gsize)site.second * TM_N_FREED_BY + freed_by;

    if (!builder->ended_origins.data[variant]) {
        TmOrigin ended = table->origins.data[site.second];
        ended.freed_by = freed_by;
        guint32 id = tm_table_builder_origin(builder, &ended);
        builder->ended_origins.data[variant] = id + 1;
    }
    table->site.data[row] =
        tm_table_builder_site(builder, builder->ended_origins.data[variant] - 1, site.first);
}

static inline void add_event(TmTableBuilder *builder, TmTime time, gboolean is_free)
{
    TmTable *table = builder->table;
    guint32 event = tm_edge_event(tm_table_end(table));

    builder->now = CLAMP(time, builder->now, TM_MAX_TIME);
    if (event % 64 == 0)
        tm_vector_push(&table->event_is_free, 0);
    table->event_is_free.data[event / 64] |= (guint64)is_free << (event % 64);
}

guint32 tm_table_builder_begin(TmTableBuilder *builder, TmTime time, guint32 site, guint64 size,
                               guint64 address)
{
    TmTable *table = builder->table;
    guint32 row = tm_table_n_rows(table);

    if (G_UNLIKELY(row == TM_MAX_ROWS)) {
        builder->full = TRUE;
        return TM_NONE;
    }
    if (G_UNLIKELY(size > TM_MAX_TOTAL_SIZE - builder->total_size)) {
        builder->n_oversized++;
        size = 0;
    }
    builder->total_size += size;
    if (G_UNLIKELY(size >= TM_NONE))
        tm_vector_push(&table->huge_sizes, (TmHugeSize){row, (gint64)size});

    add_event(builder, time, FALSE);
    tm_vector_push(&table->site, site);
    tm_vector_push(&table->size, MIN(size, TM_NONE));
    tm_vector_push(&table->free_number, TM_NONE);
    tm_packed_push(&table->alloc_time, builder->now);
    tm_packed_push(&table->address, (gint64)address);
    return row;
}

void tm_table_builder_end(TmTableBuilder *builder, TmTime time, guint32 row, TmFreedBy freed_by)
{
    TmTable *table = builder->table;

    if (G_UNLIKELY(row == TM_NONE))
        return;
    add_event(builder, time, TRUE);
    table->free_number.data[row] = table->freed_row.len;
    tm_vector_push(&table->freed_row, row);
    tm_packed_push(&table->free_time, builder->now);
    if (G_UNLIKELY(freed_by != TM_FREED_BY_FREE))
        set_freed_by(builder, row, freed_by);
}

gboolean tm_table_builder_takes_runs(const TmTableBuilder *builder, gsize n_allocations,
                                     guint64 latest, guint64 largest)
{
    return latest <= (guint64)TM_MAX_TIME && largest < TM_NONE &&
           n_allocations <= TM_MAX_ROWS - tm_table_n_rows(builder->table) &&
           n_allocations * largest <= TM_MAX_TOTAL_SIZE - builder->total_size;
}

/* Sorts the events into the two orders. It does not branch on what an event is, since no such
 * branch would predict: each goes to both, and only one keeps it. */
static TmEdge deal_events(TmTableBuilder *builder, const TmRun *run, const guint32 *rows)
{
    TmTable *table = builder->table;
    TmEdge start = tm_table_end(table);
    guint32 *restrict free_numbers = table->free_number.data;
    guint32 *restrict freed_rows = &table->freed_row.data[start.frees];
    const guint8 *ends = run->ends;
    TmTime alloc_times[TM_MAX_RUN];
    TmTime free_times[TM_MAX_RUN];
    gint64 addresses[TM_MAX_RUN];
    TmTime now = builder->now;
    gsize n_frees = 0;

    for (gsize i = 0, n = run->n_events; i < n; i++) {
        gsize is_free = ends[i] != 0;
        now = MAX(now, (TmTime)run->times[i]);
        alloc_times[i - n_frees] = free_times[n_frees] = now;
        addresses[i - n_frees] = (gint64)run->addresses[i];
        free_numbers[rows[i]] = (start.frees + n_frees) | (is_free - 1);
        freed_rows[n_frees] = rows[i];
        n_frees += is_free;
    }
    builder->now = now;
    tm_packed_append(&table->alloc_time, alloc_times, run->n_events - n_frees);
    tm_packed_append(&table->address, addresses, run->n_events - n_frees);
    tm_packed_append(&table->free_time, free_times, n_frees);
    return (TmEdge){run->n_events - n_frees, n_frees};
}

/* Notes which events are frees, and how those ended that were no plain ones. */
static void mark_frees(TmTableBuilder *builder, const TmRun *run, const guint32 *rows, gsize event)
{
    const guint64 ones = 0x0101010101010101;
    guint64 *words = builder->table->event_is_free.data;

    for (guint i = 0, n; i < run->n_events; i += n, event += n) {
        guint64 ends;
        n = MIN(MIN(sizeof ends, run->n_events - i), 64 - event % 64);
        memcpy(&ends, &run->ends[i], sizeof ends);
        ends = GUINT64_FROM_LE(ends) & G_MAXUINT64 >> (64 - 8 * n);
        words[event / 64] |=
            ((ends + 0x7f * ones) >> 7 & ones) * 0x0102040810204080 >> 56 << event % 64;
        for (guint j = i; G_UNLIKELY(ends & ~ones) && j < i + n; j++)
            if (run->ends[j] > TM_FREED_BY_FREE + 1)
                set_freed_by(builder, rows[j], run->ends[j] - 1);
    }
}

TM_VECTORIZED static guint64 narrow_sizes(guint32 *restrict out, const guint64 *sizes, gsize count)
{
    guint64 total = 0;

    for (gsize i = 0; i < count; i++) {
        out[i] = sizes[i];
        total += sizes[i];
    }
    return total;
}

guint tm_table_builder_append(TmTableBuilder *builder, const TmRun *run, const guint32 *rows)
{
    TmTable *table = builder->table;
    TmEdge start = tm_table_end(table);
    gsize n_words = ((gsize)tm_edge_event(start) + run->n_events + 63) / 64;

    tm_vector_reserve(&table->free_number, (gsize)start.allocs + run->n_events);
    tm_vector_reserve(&table->freed_row, (gsize)start.frees + run->n_events);

    TmEdge added = deal_events(builder, run, rows);
    table->free_number.len += added.allocs;
    table->freed_row.len += added.frees;
    tm_vector_resize(&table->site, table->free_number.len);
    tm_vector_resize(&table->size, table->free_number.len);
    tm_vector_resize(&table->event_is_free, n_words);
    builder->total_size += narrow_sizes(&table->size.data[start.allocs], run->sizes, added.allocs);
    tm_pairs_intern_all(&table->sites, run->stacks, run->origin, added.allocs,
                        &table->site.data[start.allocs]);
    mark_frees(builder, run, rows, tm_edge_event(start));
    return added.allocs;
}

void tm_table_builder_fault(TmTableBuilder *builder, TmTime time, guint32 site, guint64 size,
                            guint64 address, TmTime io_time)
{
    guint32 row = tm_table_builder_begin(builder, time, site, size, address);

    if (row == TM_NONE)
        return;
    tm_packed_push(&builder->table->io_time, CLAMP(io_time, 0, TM_MAX_TIME));
    tm_table_builder_end(builder, time, row, TM_FREED_BY_FREE);
}

TM_VECTORIZED static guint32 highest_of(const guint32 *values, gsize count)
{
    guint32 highest = 0;

    for (gsize i = 0; i < count; i++)
        highest = MAX(highest, values[i]);
    return highest;
}

TmTable *tm_table_builder_finish(TmTableBuilder *builder)
{
    TmTable *table = builder->table;

    for (guint32 first = 0; first < tm_table_n_rows(table); first += 64) {
        guint32 end = MIN(first + 64, tm_table_n_rows(table));
        guint32 latest = highest_of(&table->free_number.data[first], end - first);
        tm_vector_push(&table->latest_free, latest);
        for (guint32 row = first; latest == TM_NONE && row < end; row++)
            if (table->free_number.data[row] == TM_NONE)
                set_freed_by(builder, row, TM_FREED_NEVER);
    }
    tm_vector_reserve(&table->freed_row, table->freed_row.len + 1);
    tm_pairs_seal(&table->sites);
    builder->table = NULL;
    tm_table_builder_free(builder);
    return table;
}
