/* Amounts by slot, of which any run sums quickly. It takes room and time only for the blocks of
 * slots that were added to since it was last emptied. */
#pragma once

#include "analysis/pivot/checkpoints.h"

#define TM_SLOT_BLOCK 64

/* Rows that sum differently never share a slot. Each combination is a *lane*. */
#define TM_LANE_NESTED 1
#define TM_LANE_EXITED 2
#define TM_N_LANES 4

typedef struct {
    TmAmount of[TM_N_LANES];
} TmLanes;

typedef struct {
    TmLanes total;
    TmLanes running_total; /* with all earlier blocks */
    TmAmount slots[TM_SLOT_BLOCK];
} TmLedgerPage;

typedef struct {
    TmIds page_of_block; /* an index + 1; 0 for a block that is all zero */
    TM_VECTOR(TmLedgerPage) pages;
    TmIds page_before_block; /* likewise, the nearest that there is */
} TmLedger;

void tm_ledger_empty(TmLedger *ledger, guint32 n_slots);
void tm_ledger_clear(TmLedger *ledger);
guint32 tm_ledger_add_page(TmLedger *ledger, guint32 block);

static inline void tm_ledger_add(TmLedger *ledger, guint32 slot, guint lane, TmAmount amount)
{
    guint32 index = ledger->page_of_block.data[slot / TM_SLOT_BLOCK];

    if (G_UNLIKELY(!index))
        index = tm_ledger_add_page(ledger, slot / TM_SLOT_BLOCK);

    TmLedgerPage *page = &ledger->pages.data[index - 1];
    tm_amount_add(&page->slots[slot % TM_SLOT_BLOCK], amount, 1);
    tm_amount_add(&page->total.of[lane], amount, 1);
}

/* Must come between adding and summing. */
void tm_ledger_settle(TmLedger *ledger);

/* Adds slots [first, last), times `sign`, to `sums`. */
void tm_ledger_sum(const TmLedger *ledger, const guint8 *lane_of_slot, guint32 first, guint32 last,
                   int sign, TmLanes *sums);

static inline void tm_lanes_add(TmLanes *sums, const TmLanes *lanes, int sign)
{
    for (guint lane = 0; lane < TM_N_LANES; lane++)
        tm_amount_add(&sums->of[lane], lanes->of[lane], sign);
}
