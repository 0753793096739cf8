#include "store/block-map.h"

#include "base/parallel.h"
#include "base/sort.h"

#define FEWEST_PLACE_BITS 2
/* More would cost more memory than they save time. */
#define MOST_PLACE_BITS 20
#define PLACES_PER_SPILLED 32
#define AHEAD 48

static void make_places(TmBlockMap *map, guint bits)
{
    *map = (TmBlockMap){map->trace, map->table, .place_bits = bits};
    tm_vector_resize(&map->places, (gsize)1 << bits);
}

void tm_block_map_init(TmBlockMap *map, TmTraceBuilder *trace, TmTableKind kind)
{
    *map = (TmBlockMap){trace, tm_trace_builder_table(trace, kind)};
    make_places(map, FEWEST_PLACE_BITS);
}

void tm_block_map_clear(TmBlockMap *map)
{
    tm_vector_clear(&map->places);
    tm_address_map_clear(&map->spilled);
}

/* Neighbours get neighbouring places, so that the map is as kind to caches as the heap was. */
static inline TmBlockPlace *place_of(const TmBlockMap *map, guint64 address)
{
    guint64 unit = address / 16;
    guint64 scatter = (unit >> map->place_bits) * 0x9e3779b1;

    return &map->places.data[(unit + scatter) & (map->places.len - 1)];
}

static void put(TmBlockMap *map, guint64 address, guint32 row)
{
    TmBlockPlace *place = place_of(map, address);

    if (place->stored) {
        place->n_spilled++;
        tm_address_map_put(&map->spilled, address, row);
    } else {
        *place = (TmBlockPlace){address, row + 1, place->n_spilled};
    }
}

static guint32 take(TmBlockMap *map, guint64 address)
{
    TmBlockPlace *place = place_of(map, address);
    guint32 row = place->stored - 1;

    if (place->stored && place->address == address) {
        place->stored = 0;
        return row;
    }
    row = place->n_spilled ? tm_address_map_take(&map->spilled, address) : TM_NONE;
    place->n_spilled -= row != TM_NONE;
    return row;
}

static void foreach_block(const TmBlockMap *map, TmAddressFunc func, gpointer data)
{
    for (gsize i = 0; i < map->places.len; i++)
        if (map->places.data[i].stored)
            func(map->places.data[i].address, map->places.data[i].stored - 1, data);
    tm_address_map_foreach(&map->spilled, func, data);
}

static void put_again(guint64 address, guint32 row, gpointer map)
{
    put(map, address, row);
}

static void grow_if_crowded(TmBlockMap *map)
{
    if (map->spilled.count <= 8 + map->places.len / PLACES_PER_SPILLED ||
        map->place_bits >= MOST_PLACE_BITS)
        return;

    TmBlockMap old = *map;
    make_places(map, old.place_bits + 2);
    foreach_block(&old, put_again, map);
    tm_block_map_clear(&old);
}

void tm_block_map_alloc(TmBlockMap *map, TmTime time, guint32 site, guint64 size, guint64 address)
{
    if (G_UNLIKELY(tm_block_map_try_free(map, time, address, TM_FREED_BY_FREE)))
        tm_trace_builder_notice(map->trace, "missed-frees", 1,
                                "Blocks whose address was handed out again with no free in the "
                                "trace. Each ends where its address was reused.");

    guint32 row = tm_table_builder_begin(map->table, time, site, size, address);
    if (G_LIKELY(row != TM_NONE))
        put(map, address, row);
    grow_if_crowded(map);
}

gboolean tm_block_map_try_free(TmBlockMap *map, TmTime time, guint64 address, TmFreedBy freed_by)
{
    guint32 row = take(map, address);

    tm_table_builder_end(map->table, time, row, freed_by);
    return row != TM_NONE;
}

void tm_block_map_free(TmBlockMap *map, TmTime time, guint64 address, TmFreedBy freed_by)
{
    if (!tm_block_map_try_free(map, time, address, freed_by))
        tm_trace_builder_unknown_free(map->trace);
}

/* The row of an event whose block may be spilled; TM_NONE if it needs a notice. */
static guint32 pair_slowly(TmBlockMap *map, guint64 address, gboolean is_free, guint32 next_row)
{
    guint32 live = take(map, address);

    if (is_free)
        return live;
    put(map, address, live == TM_NONE ? next_row : live);
    return live == TM_NONE ? next_row : TM_NONE;
}

/* It does not branch on what an event is, since no such branch would predict. */
TM_VECTORIZED static guint pair_events(TmBlockMap *map, const TmRun *run, guint32 *restrict rows)
{
    const TmBlockMap places = *map;
    const guint8 *ends = run->ends;
    const guint64 *addresses = run->addresses;
    guint32 next_row = tm_table_n_rows(map->table->table);
    gsize n_events = run->n_events;
    TmBlockPlace *found[TM_MAX_RUN + AHEAD];

    /* No prefetch here: GCC drops those from a loop that it vectorizes. */
    for (gsize i = 0; i < n_events; i++)
        found[i] = place_of(&places, addresses[i]);
    for (gsize i = 0; i < AHEAD; i++)
        found[n_events + i] = places.places.data;
    for (gsize i = 0; i < MIN(AHEAD, n_events); i++)
        __builtin_prefetch(found[i]);
    for (gsize i = 0; map->spilled.count > places.places.len / 4 && i < n_events; i++)
        tm_address_map_prefetch(&map->spilled, addresses[i]);
    for (gsize i = 0; i < n_events; i++) {
        TmBlockPlace *place = found[i];
        __builtin_prefetch(found[i + AHEAD]);
        guint64 if_allocation = -(guint64)!ends[i];
        guint64 misfit = (((place->address ^ addresses[i]) | !place->stored) & ~if_allocation) |
                         ((place->stored | place->n_spilled) & if_allocation);
        if (G_LIKELY(!misfit)) {
            guint32 stored = (next_row + 1) & if_allocation;
            rows[i] = (place->stored | stored) - 1;
            place->address = addresses[i];
            place->stored = stored;
        } else {
            rows[i] = pair_slowly(map, addresses[i], ends[i], next_row);
            if (rows[i] == TM_NONE)
                return i;
        }
        next_row -= if_allocation;
    }
    return n_events;
}

guint tm_block_map_apply(TmBlockMap *map, TmRun *run)
{
    guint32 rows[TM_MAX_RUN];

    run->n_events = pair_events(map, run, rows);
    grow_if_crowded(map);
    return run->n_events ? tm_table_builder_append(map->table, run, rows) : 0;
}

static void list_row(guint64 address, guint32 row, gpointer rows)
{
    tm_vector_push((TmIds *)rows, row);
}

void tm_block_map_free_all(TmBlockMap *map, TmTime time, TmFreedBy freed_by)
{
    g_auto(TmIds) rows = {};

    foreach_block(map, list_row, &rows);
    tm_block_map_clear(map);
    make_places(map, FEWEST_PLACE_BITS);
    /* In row order, so that every later scan of these frees reads the columns in sequence. */
    tm_sort_ids(&rows, NULL);
    for (gsize i = 0; i < rows.len; i++)
        tm_table_builder_end(map->table, time, rows.data[i], freed_by);
}
