/* Numbers distinct pairs of ids from 0, in order of first appearance. */
#pragma once

#include "base/vector.h"

typedef struct {
    guint32 first;
    guint32 second;
} TmPair;

/* A zeroed table is empty. */
typedef struct {
    TM_VECTOR(TmPair) items;
    /* Most firsts (a stack node's parent, a site's stack) have one pair: those skip the hash. */
    TmIds earliest_of_first;
    TmIds slots;
    gsize n_hashed;
} TmPairs;

guint32 tm_pairs_intern_slowly(TmPairs *pairs, guint32 first, guint32 second);

/* The earliest pair that has this first, or TM_NONE. */
static inline guint32 tm_pairs_earliest(const TmPairs *pairs, gsize first)
{
    const TmIds *earliest = &pairs->earliest_of_first;

    return first < earliest->room / sizeof(guint32) ? earliest->data[first] - 1 : TM_NONE;
}

/* `first` must be a densely numbered id, since it indexes an array. */
static inline guint32 tm_pairs_intern(TmPairs *pairs, guint32 first, guint32 second)
{
    guint32 id = tm_pairs_earliest(pairs, first);

    if (G_LIKELY(id != TM_NONE && pairs->items.data[id].second == second))
        return id;
    return tm_pairs_intern_slowly(pairs, first, second);
}

/* Interns each of `firsts` with one second. */
void tm_pairs_intern_all(TmPairs *pairs, const guint64 *firsts, guint32 second, gsize count,
                         guint32 *ids);

/* For pairs that will be interned soon. */
void tm_pairs_prefetch(const TmPairs *pairs, const TmPair *coming, gsize count);

/* Frees what only interning needs; `items` stays. */
void tm_pairs_seal(TmPairs *pairs);
void tm_pairs_clear(TmPairs *pairs);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TmPairs, tm_pairs_clear)
