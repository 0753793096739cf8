#include "store/table-builder.h"

#include <string.h>

#include "base/bits.h"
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

static_assert(TM_MAX_RUN <= TM_PACKED_ROOM);

/* Up to 64 events of a run. */
typedef struct {
    guint count;
    guint64 frees; /* a bit for each */
    const guint64 *times;
    const guint64 *addresses;
    const guint32 *rows;
} Events;

/* A bit for each byte that is not 0. None may be above 0x80. */
static inline guint64 gather_flags(guint64 bytes)
{
    return tm_bits_of_bytes((bytes + TM_EACH_BYTE(0x7f)) >> 7 & TM_EACH_BYTE(1));
}

/* `special` gets those that are no plain frees. */
static inline guint64 find_frees(const guint8 *ends, guint count, guint64 *special)
{
    guint64 frees = 0;

    for (guint i = 0; i < count; i += sizeof(guint64)) {
        guint64 word = tm_load_word(&ends[i]) & tm_low_bits(8 * MIN(count - i, 8));
        frees |= gather_flags(word) << i;
        *special |= gather_flags(word & ~TM_EACH_BYTE(1)) << i;
    }
    return frees;
}

/* Sorts the events into the two orders, and moves `at` past them. One loop for each order needs no
 * branch on what an event is, which would not predict. */
static inline void deal_events(TmTable *table, Events events, TmEdge start, TmEdge *at)
{
    TmTime *restrict alloc_times = tm_packed_room(&table->alloc_time) + (at->allocs - start.allocs);
    gint64 *restrict addresses = tm_packed_room(&table->address) + (at->allocs - start.allocs);
    TmTime *restrict free_times = tm_packed_room(&table->free_time) + (at->frees - start.frees);
    guint32 *restrict free_numbers = table->free_number.data;
    guint32 *restrict freed_rows = table->freed_row.data;
    guint32 event = tm_edge_event(*at);
    gsize number = at->frees;

    table->event_is_free.data[event / 64] |= events.frees << event % 64;
    table->event_is_free.data[event / 64 + 1] |= events.frees >> 1 >> (63 - event % 64);
    for (guint64 left = events.frees ^ tm_low_bits(events.count); left; left &= left - 1) {
        gsize i = (guint)__builtin_ctzll(left);
        *alloc_times++ = (TmTime)events.times[i];
        *addresses++ = (gint64)events.addresses[i];
    }
    for (guint64 left = events.frees; left; left &= left - 1, number++) {
        gsize i = (guint)__builtin_ctzll(left);
        *free_times++ = (TmTime)events.times[i];
        free_numbers[freed_rows[number] = events.rows[i]] = number;
    }
    *at = (TmEdge){event + events.count - number, number};
}

TM_VECTORIZED static void deal_run(TmTable *table, const TmRun *run, const guint64 *times,
                                   const guint32 *rows, guint64 *special)
{
    TmEdge start = tm_table_end(table);
    TmEdge at = start;

    memset(&table->free_number.data[start.allocs], 0xff, run->n_events * sizeof(guint32));
    for (guint i = 0; i < run->n_events; i += 64) {
        guint count = MIN(64, run->n_events - i);
        Events events = {count, find_frees(&run->ends[i], count, &special[i / 64]), &times[i],
                         &run->addresses[i], &rows[i]};
        deal_events(table, events, start, &at);
    }
    tm_packed_commit(&table->alloc_time, at.allocs - start.allocs);
    tm_packed_commit(&table->address, at.allocs - start.allocs);
    tm_packed_commit(&table->free_time, at.frees - start.frees);
    table->free_number.len = at.allocs;
    table->freed_row.len = at.frees;
}

TM_VECTORIZED static gboolean runs_backward(const guint64 *times, gsize count)
{
    guint64 steps = 0;

    for (gsize i = 1; i < count; i++)
        steps |= times[i] - times[i - 1];
    return (gint64)steps < 0;
}

/* Returns the run's own times, or else `mended`. */
static const guint64 *order_times(TmTableBuilder *builder, const TmRun *run, guint64 *mended)
{
    if ((TmTime)run->times[0] >= builder->now && !runs_backward(run->times, run->n_events)) {
        builder->now = (TmTime)run->times[run->n_events - 1];
        return run->times;
    }
    for (guint i = 0; i < run->n_events; i++)
        mended[i] = builder->now = MAX(builder->now, (TmTime)run->times[i]);
    return mended;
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
    guint64 mended[TM_MAX_RUN];
    guint64 special[TM_MAX_RUN / 64] = {};

    tm_vector_reserve(&table->free_number, (gsize)start.allocs + run->n_events);
    tm_vector_reserve(&table->freed_row, (gsize)start.frees + run->n_events);
    tm_vector_reserve(&table->event_is_free, n_words + 1);
    table->event_is_free.len = n_words;

    deal_run(table, run, order_times(builder, run, mended), rows, special);

    guint n_added = table->free_number.len - start.allocs;
    tm_vector_resize(&table->site, table->free_number.len);
    tm_vector_resize(&table->size, table->free_number.len);
    builder->total_size += narrow_sizes(&table->size.data[start.allocs], run->sizes, n_added);
    if (run->sites)
        memcpy(&table->site.data[start.allocs], run->sites, n_added * sizeof *run->sites);
    else
        tm_pairs_intern_all(&table->sites, run->stacks, run->origin, n_added,
                            &table->site.data[start.allocs]);
    for (guint first = 0; first < run->n_events; first += 64) {
        for (guint64 left = special[first / 64]; left; left &= left - 1) {
            guint i = first + __builtin_ctzll(left);
            set_freed_by(builder, rows[i], run->ends[i] - 1);
        }
    }
    return n_added;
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
