/* Rows by address, for any number of live blocks. Neighbours share one entry of a hash map and a
 * short list, so that a heap which is filled or emptied in order is kind to caches here too. */
#pragma once

#include "base/int-map.h"

#define TM_ADDRESS_REGION_BITS 8

typedef struct __attribute__((packed)) {
    guint32 row;
    guint32 next;  /* of the same region, or the next spare one; TM_NONE at the end */
    guint8 offset; /* in the region */
} TmAddressEntry;

/* A zeroed map is empty. */
typedef struct {
    TmIntMap regions; /* to the newest of their entries */
    TM_VECTOR(TmAddressEntry) entries;
    guint32 spare; /* valid while there are more entries than `count` */
    gsize count;
} TmAddressMap;

/* The address must not be in the map. */
void tm_address_map_put(TmAddressMap *map, guint64 address, guint32 row);

/* TM_NONE if it is not there. */
guint32 tm_address_map_take(TmAddressMap *map, guint64 address);

typedef void (*TmAddressFunc)(guint64 address, guint32 row, gpointer data);

void tm_address_map_foreach(const TmAddressMap *map, TmAddressFunc func, gpointer data);
void tm_address_map_clear(TmAddressMap *map);

G_ALWAYS_INLINE static inline void tm_address_map_prefetch(const TmAddressMap *map, guint64 address)
{
    tm_int_map_prefetch(&map->regions, address >> TM_ADDRESS_REGION_BITS);
}
