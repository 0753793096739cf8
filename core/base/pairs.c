#include "base/pairs.h"

#include "base/int-map.h"

#define BATCH 256

static inline gsize hash_pair(TmPair pair)
{
    return tm_hash((guint64)pair.first << 32 | pair.second);
}

/* Both tables store an id + 1, so that 0 is empty. */
static guint32 *find_slot(const TmPairs *pairs, TmPair pair)
{
    gsize mask = pairs->slots.len - 1;

    for (gsize at = hash_pair(pair);; at++) {
        guint32 *slot = &pairs->slots.data[at & mask];
        if (!*slot)
            return slot;
        TmPair held = pairs->items.data[*slot - 1];
        if (held.first == pair.first && held.second == pair.second)
            return slot;
    }
}

static void grow(TmPairs *pairs)
{
    g_auto(TmIds) old = pairs->slots;
    gsize n_slots = MAX(64, old.len * 4);

    pairs->slots = (TmIds){.len = n_slots};
    pairs->slots.data = tm_vector_grow(NULL, &pairs->slots.room, n_slots * sizeof(guint32));
    /* In batches, so that the cache misses overlap. No two of the pairs are equal. */
    for (gsize next = 0; next < old.len;) {
        guint32 stored[BATCH];
        gsize places[BATCH];
        gsize count = 0;
        for (; next < old.len && count < BATCH; next++) {
            stored[count] = old.data[next];
            count += stored[count] != 0;
        }
        for (gsize i = 0; i < count; i++) {
            places[i] = hash_pair(pairs->items.data[stored[i] - 1]) & (n_slots - 1);
            __builtin_prefetch(&pairs->slots.data[places[i]]);
        }
        for (gsize i = 0; i < count; i++) {
            while (pairs->slots.data[places[i]])
                places[i] = (places[i] + 1) & (n_slots - 1);
            pairs->slots.data[places[i]] = stored[i];
        }
    }
}

guint32 tm_pairs_intern_slowly(TmPairs *pairs, guint32 first, guint32 second)
{
    TmPair pair = {first, second};

    tm_vector_reserve(&pairs->earliest_of_first, (gsize)first + 1);
    guint32 *slot = &pairs->earliest_of_first.data[first];
    if (*slot && pairs->items.data[*slot - 1].second != second) {
        if (pairs->n_hashed * 2 >= pairs->slots.len)
            grow(pairs);
        slot = find_slot(pairs, pair);
        pairs->n_hashed += !*slot;
    }
    if (!*slot) {
        tm_vector_push(&pairs->items, pair);
        *slot = pairs->items.len;
    }
    return *slot - 1;
}

/* In two passes, since the cache misses of a loop without surprises overlap. */
void tm_pairs_intern_all(TmPairs *pairs, const guint64 *firsts, guint32 second, gsize count,
                         guint32 *restrict ids)
{
    for (gsize i = 0; i < count; i++) {
        ids[i] = tm_pairs_earliest(pairs, firsts[i]);
        __builtin_prefetch(&pairs->items.data[ids[i] + (ids[i] == TM_NONE)]);
    }
    for (gsize i = 0; i < count; i++)
        if (G_UNLIKELY(ids[i] == TM_NONE || pairs->items.data[ids[i]].second != second))
            ids[i] = tm_pairs_intern(pairs, firsts[i], second);
}

void tm_pairs_prefetch(const TmPairs *pairs, const TmPair *coming, gsize count)
{
    for (gsize i = 0; pairs->slots.len && i < count; i++)
        __builtin_prefetch(&pairs->slots.data[hash_pair(coming[i]) & (pairs->slots.len - 1)]);
    for (gsize i = 0; i < count; i++) {
        guint32 id = tm_pairs_earliest(pairs, coming[i].first);
        __builtin_prefetch(&pairs->items.data[id + (id == TM_NONE)]);
    }
}

void tm_pairs_seal(TmPairs *pairs)
{
    tm_vector_clear(&pairs->earliest_of_first);
    tm_vector_clear(&pairs->slots);
}

void tm_pairs_clear(TmPairs *pairs)
{
    tm_pairs_seal(pairs);
    tm_vector_clear(&pairs->items);
    pairs->n_hashed = 0;
}
