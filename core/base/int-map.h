/* A hash map from 64-bit keys to ids, for paths where GHashTable's calls cost too much. */
#pragma once

#include "base/vector.h"

typedef struct __attribute__((packed, aligned(4))) {
    guint64 key;
    guint32 stored; /* the id + 1; 0 in an empty slot */
} TmIntSlot;

/* A zeroed map is empty. */
typedef struct {
    TM_VECTOR(TmIntSlot) slots;
    gsize count;
} TmIntMap;

static inline guint64 tm_hash(guint64 key)
{
    key *= 0x9e3779b97f4a7c15;
    key ^= key >> 32;
    key *= 0xd6e8feb86659fd93;
    return key ^ (key >> 32);
}

/* Each returns the id that the key had before the call, or TM_NONE. */
guint32 tm_int_map_get(const TmIntMap *map, guint64 key);
guint32 tm_int_map_put(TmIntMap *map, guint64 key, guint32 id);
guint32 tm_int_map_take(TmIntMap *map, guint64 key);

/* For a key that will be looked up soon. Unless it is inlined at once, gcc drops such a call. */
G_ALWAYS_INLINE static inline void tm_int_map_prefetch(const TmIntMap *map, guint64 key)
{
    if (map->slots.len)
        __builtin_prefetch(&map->slots.data[tm_hash(key) & (map->slots.len - 1)]);
}

/* Appends every id, in no particular order. */
void tm_int_map_list(const TmIntMap *map, TmIds *ids);

/* `copy` must be empty. */
void tm_int_map_copy(TmIntMap *copy, const TmIntMap *map);
void tm_int_map_clear(TmIntMap *map);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TmIntMap, tm_int_map_clear)
