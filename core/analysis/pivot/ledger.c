#include "analysis/pivot/ledger.h"

#include <string.h>

void tm_ledger_empty(TmLedger *ledger, guint32 n_slots)
{
    tm_vector_resize(&ledger->page_of_block, n_slots / TM_SLOT_BLOCK + 1);
    memset(ledger->page_of_block.data, 0, ledger->page_of_block.len * sizeof(guint32));
    ledger->pages.len = 0;
}

void tm_ledger_clear(TmLedger *ledger)
{
    tm_vector_clear(&ledger->page_of_block);
    tm_vector_clear(&ledger->pages);
    tm_vector_clear(&ledger->page_before_block);
}

guint32 tm_ledger_add_page(TmLedger *ledger, guint32 block)
{
    tm_vector_push(&ledger->pages, (TmLedgerPage){});
    return ledger->page_of_block.data[block] = ledger->pages.len;
}

void tm_ledger_settle(TmLedger *ledger)
{
    TmLanes sum = {};
    guint32 latest = 0;

    if (!ledger->pages.len)
        return;
    tm_vector_resize(&ledger->page_before_block, ledger->page_of_block.len);
    for (gsize block = 0; block < ledger->page_of_block.len; block++) {
        ledger->page_before_block.data[block] = latest;
        if (!ledger->page_of_block.data[block])
            continue;
        latest = ledger->page_of_block.data[block];
        tm_lanes_add(&sum, &ledger->pages.data[latest - 1].total, 1);
        ledger->pages.data[latest - 1].running_total = sum;
    }
}

static void sum_before_block(const TmLedger *ledger, guint32 block, int sign, TmLanes *sums)
{
    guint32 index = ledger->page_before_block.data[block];

    if (index)
        tm_lanes_add(sums, &ledger->pages.data[index - 1].running_total, sign);
}

/* The slots lie in one block. */
static void sum_slots(const TmLedger *ledger, const guint8 *lane_of_slot, guint32 first,
                      guint32 last, int sign, TmLanes *sums)
{
    guint32 index = ledger->page_of_block.data[first / TM_SLOT_BLOCK];

    for (guint32 slot = first; index && slot < last; slot++)
        tm_amount_add(&sums->of[lane_of_slot[slot]],
                      ledger->pages.data[index - 1].slots[slot % TM_SLOT_BLOCK], sign);
}

void tm_ledger_sum(const TmLedger *ledger, const guint8 *lane_of_slot, guint32 first, guint32 last,
                   int sign, TmLanes *sums)
{
    guint32 first_block = first / TM_SLOT_BLOCK;
    guint32 last_block = last / TM_SLOT_BLOCK;

    if (!ledger->pages.len)
        return;
    if (first_block < last_block) {
        sum_slots(ledger, lane_of_slot, first, (first_block + 1) * TM_SLOT_BLOCK, sign, sums);
        sum_before_block(ledger, last_block, sign, sums);
        sum_before_block(ledger, first_block + 1, -sign, sums);
        first = last_block * TM_SLOT_BLOCK;
    }
    sum_slots(ledger, lane_of_slot, first, last, sign, sums);
}
