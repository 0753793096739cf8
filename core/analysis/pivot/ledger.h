/* Sums by slot, of which any run adds up quickly. It takes room only for the blocks of slots that
 * were added to since it was last emptied. */
#pragma once

#include "base/vector.h"

#define TM_SLOT_BLOCK 64

/* Slots that count alike form a *lane*, and lanes are summed apart. Most pivots have one or two. */
#define TM_MAX_LANES 64

typedef struct {
    gint64 size;
    gint64 count;
} TmSum;

static inline void tm_sum_add(TmSum *sum, TmSum more, int sign)
{
    *sum = (TmSum){sum->size + more.size * sign, sum->count + more.count * sign};
}

static inline void tm_sums_add(TmSum *sums, const TmSum *more, guint count, int sign)
{
    for (guint i = 0; i < count; i++)
        tm_sum_add(&sums[i], more[i], sign);
}

typedef TM_VECTOR(TmSum) TmSums;

typedef struct {
    guint n_lanes;
    TmIds page_of_block; /* page 0 stays all zero, and serves each block that is */
    TmSums pages;
    gsize n_ever_used;    /* of `pages`; the rest is zero */
    gboolean is_in_order; /* each block has the page after its number */
    TmSums of_block;      /* these two by block and then lane */
    TmSums before_block;
} TmLedger;

/* For a zeroed ledger, or one that had these slots before. */
void tm_ledger_start(TmLedger *ledger, guint32 n_slots, guint n_lanes);
void tm_ledger_empty(TmLedger *ledger);
void tm_ledger_clear(TmLedger *ledger);

typedef struct {
    guint32 slot;
    guint32 lane;
    TmSum sum;
} TmPosting;

/* Overwrites the postings. */
void tm_ledger_add(TmLedger *ledger, TmPosting *postings, gsize n_postings);

/* Must come between adding and summing. */
void tm_ledger_settle(TmLedger *ledger);

/* Where there are more additions than slots, it is quicker to give each slot room, add to
 * the sums by slot that this returns, and then count the blocks again. The slot after the last has
 * room too, and counts nowhere. */
TmSum *tm_ledger_open_all(TmLedger *ledger);
void tm_ledger_recount(TmLedger *ledger, const TmBytes *lane_of_slot);

static inline guint32 tm_ledger_place(const TmLedger *ledger, guint32 slot)
{
    return ledger->page_of_block.data[slot / TM_SLOT_BLOCK] * TM_SLOT_BLOCK + slot % TM_SLOT_BLOCK;
}

static inline const TmSum *tm_ledger_slot(const TmLedger *ledger, guint32 slot)
{
    return &ledger->pages.data[tm_ledger_place(ledger, slot)];
}

/* Adds slots [first, last) to `sums`, which are by lane. */
void tm_ledger_sum(const TmLedger *ledger, const guint8 *lane_of_slot, guint32 first, guint32 last,
                   TmSum *sums);
