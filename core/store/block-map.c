#include "store/block-map.h"

#include "base/sort.h"

void tm_block_map_init(TmBlockMap *map, TmTraceBuilder *trace, TmTableKind kind)
{
    *map = (TmBlockMap){trace, tm_trace_builder_table(trace, kind)};
}

void tm_block_map_clear(TmBlockMap *map)
{
    tm_int_map_clear(&map->live);
}

void tm_block_map_alloc(TmBlockMap *map, TmTime time, guint32 site, guint64 size, guint64 address)
{
    guint32 next_row = tm_table_n_rows(map->table->table);

    if (G_UNLIKELY(map->table->full))
        return;

    guint32 unfreed = tm_int_map_put(&map->live, address, next_row);
    if (G_UNLIKELY(unfreed != TM_NONE)) {
        tm_table_builder_end(map->table, time, unfreed, TM_FREED_BY_FREE);
        tm_trace_builder_notice(map->trace, "missed-frees", 1,
                                "Blocks whose address was handed out again with no free in the "
                                "trace. Each ends where its address was reused.");
    }
    if (G_UNLIKELY(tm_table_builder_begin(map->table, time, site, size, address) == TM_NONE))
        tm_int_map_take(&map->live, address);
}

gboolean tm_block_map_try_free(TmBlockMap *map, TmTime time, guint64 address, TmFreedBy freed_by)
{
    guint32 row = tm_int_map_take(&map->live, address);

    tm_table_builder_end(map->table, time, row, freed_by);
    return row != TM_NONE;
}

void tm_block_map_free(TmBlockMap *map, TmTime time, guint64 address, TmFreedBy freed_by)
{
    if (!tm_block_map_try_free(map, time, address, freed_by))
        tm_trace_builder_unknown_free(map->trace);
}

void tm_block_map_free_all(TmBlockMap *map, TmTime time, TmFreedBy freed_by)
{
    g_auto(TmIds) rows = {0};

    tm_int_map_list(&map->live, &rows);
    tm_int_map_clear(&map->live);
    /* In row order, so that every later scan of these frees reads the columns in sequence. */
    tm_sort_ids(&rows, NULL);
    for (gsize i = 0; i < rows.len; i++)
        tm_table_builder_end(map->table, time, rows.data[i], freed_by);
}
