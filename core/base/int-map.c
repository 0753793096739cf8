#include "base/int-map.h"

/* The slot that holds `key`, or the empty one where it belongs. */
static inline gsize find(const TmIntMap *map, guint64 key)
{
    gsize mask = map->slots.len - 1;
    gsize at = tm_hash(key) & mask;

    while (map->slots.data[at].stored && map->slots.data[at].key != key)
        at = (at + 1) & mask;
    return at;
}

static void grow(TmIntMap *map)
{
    TmIntMap grown = {.count = map->count};
    gsize n_slots = MAX(16, map->slots.len * 2);

    grown.slots.data = tm_vector_grow(NULL, &grown.slots.room, n_slots * sizeof(TmIntSlot));
    grown.slots.len = n_slots;
    for (gsize i = 0; i < map->slots.len; i++)
        if (map->slots.data[i].stored)
            grown.slots.data[find(&grown, map->slots.data[i].key)] = map->slots.data[i];
    tm_int_map_clear(map);
    *map = grown;
}

guint32 tm_int_map_get(const TmIntMap *map, guint64 key)
{
    return map->count ? map->slots.data[find(map, key)].stored - 1 : TM_NONE;
}

guint32 tm_int_map_put(TmIntMap *map, guint64 key, guint32 id)
{
    /* While room costs little, a search for a missing key mostly ends at its first slot. */
    if (G_UNLIKELY(map->count * 8 >= map->slots.len * (map->slots.len < 1024 ? 1 : 5)))
        grow(map);

    TmIntSlot *slot = &map->slots.data[find(map, key)];
    guint32 before = slot->stored - 1;

    map->count += before == TM_NONE;
    *slot = (TmIntSlot){key, id + 1};
    return before;
}

guint32 tm_int_map_take(TmIntMap *map, guint64 key)
{
    if (!map->count)
        return TM_NONE;

    TmIntSlot *slots = map->slots.data;
    gsize mask = map->slots.len - 1;
    gsize hole = find(map, key);
    guint32 before = slots[hole].stored - 1;

    if (before == TM_NONE)
        return TM_NONE;
    /* Close the hole, so that no tombstones pile up under churn. */
    for (gsize at = (hole + 1) & mask; slots[at].stored; at = (at + 1) & mask) {
        if (((at - tm_hash(slots[at].key)) & mask) >= ((at - hole) & mask)) {
            slots[hole] = slots[at];
            hole = at;
        }
    }
    slots[hole].stored = 0;
    map->count--;
    return before;
}

void tm_int_map_list(const TmIntMap *map, TmIds *ids)
{
    for (gsize i = 0; i < map->slots.len; i++)
        if (map->slots.data[i].stored)
            tm_vector_push(ids, map->slots.data[i].stored - 1);
}

void tm_int_map_copy(TmIntMap *copy, const TmIntMap *map)
{
    tm_vector_resize(&copy->slots, map->slots.len);
    for (gsize i = 0; i < map->slots.len; i++)
        copy->slots.data[i] = map->slots.data[i];
    copy->count = map->count;
}

void tm_int_map_clear(TmIntMap *map)
{
    tm_vector_clear(&map->slots);
    map->count = 0;
}
