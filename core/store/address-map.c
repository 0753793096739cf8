#include "store/address-map.h"

void tm_address_map_put(TmAddressMap *map, guint64 address, guint32 row)
{
    guint32 index = map->spare;

    if (map->count++ < map->entries.len) {
        map->spare = map->entries.data[index].next;
    } else {
        index = map->entries.len;
        tm_vector_resize(&map->entries, (gsize)index + 1);
    }
    map->entries.data[index] = (TmAddressEntry){
        row, tm_int_map_put(&map->regions, address >> TM_ADDRESS_REGION_BITS, index),
        (guint8)address};
}

guint32 tm_address_map_take(TmAddressMap *map, guint64 address)
{
    TmAddressEntry *entries = map->entries.data;
    guint64 region = address >> TM_ADDRESS_REGION_BITS;
    guint32 index = tm_int_map_get(&map->regions, region);
    guint32 newer = TM_NONE;

    for (; index != TM_NONE && entries[index].offset != (guint8)address;
         index = entries[index].next)
        newer = index;
    if (index == TM_NONE)
        return TM_NONE;
    if (newer != TM_NONE)
        entries[newer].next = entries[index].next;
    else if (entries[index].next != TM_NONE)
        tm_int_map_put(&map->regions, region, entries[index].next);
    else
        tm_int_map_take(&map->regions, region);
    entries[index].next = map->spare;
    map->spare = index;
    map->count--;
    return entries[index].row;
}

void tm_address_map_foreach(const TmAddressMap *map, TmAddressFunc func, gpointer data)
{
    const TmAddressEntry *entries = map->entries.data;

    for (gsize i = 0; i < map->regions.slots.len; i++) {
        TmIntSlot slot = map->regions.slots.data[i];
        for (guint32 index = slot.stored - 1; index != TM_NONE; index = entries[index].next)
            func(slot.key << TM_ADDRESS_REGION_BITS | entries[index].offset, entries[index].row,
                 data);
    }
}

void tm_address_map_clear(TmAddressMap *map)
{
    tm_int_map_clear(&map->regions);
    tm_vector_clear(&map->entries);
    map->count = 0;
}
