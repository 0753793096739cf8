#include "store/table-builder.h"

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

void tm_table_builder_fault(TmTableBuilder *builder, TmTime time, guint32 site, guint64 size,
                            guint64 address, TmTime io_time)
{
    guint32 row = tm_table_builder_begin(builder, time, site, size, address);

    if (row == TM_NONE)
        return;
    tm_packed_push(&builder->table->io_time, CLAMP(io_time, 0, TM_MAX_TIME));
    tm_table_builder_end(builder, time, row, TM_FREED_BY_FREE);
}

TmTable *tm_table_builder_finish(TmTableBuilder *builder)
{
    TmTable *table = builder->table;

    for (guint32 row = 0; row < tm_table_n_rows(table); row++)
        if (table->free_number.data[row] == TM_NONE)
            set_freed_by(builder, row, TM_FREED_NEVER);
    tm_vector_reserve(&table->freed_row, table->freed_row.len + 1);
    tm_pairs_seal(&table->sites);
    builder->table = NULL;
    tm_table_builder_free(builder);
    return table;
}
