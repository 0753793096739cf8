#include "analysis/pivot/ledger.h"

#include <string.h>

static inline gboolean is_empty(const TmLedger *ledger)
{
    return ledger->pages.len <= TM_SLOT_BLOCK;
}

void tm_ledger_start(TmLedger *ledger, guint32 n_slots, guint n_lanes)
{
    gsize n_blocks = n_slots / TM_SLOT_BLOCK + 1;

    tm_ledger_empty(ledger);
    ledger->n_lanes = n_lanes;
    tm_vector_resize(&ledger->pages, TM_SLOT_BLOCK);
    tm_vector_resize(&ledger->page_of_block, n_blocks);
    tm_vector_resize(&ledger->of_block, n_blocks * n_lanes);
    tm_vector_resize(&ledger->before_block, n_blocks * n_lanes);
}

void tm_ledger_empty(TmLedger *ledger)
{
    if (is_empty(ledger))
        return;
    memset(ledger->page_of_block.data, 0, ledger->page_of_block.len * sizeof(guint32));
    memset(ledger->of_block.data, 0, ledger->of_block.len * sizeof(TmSum));
    ledger->n_ever_used = MAX(ledger->n_ever_used, ledger->pages.len);
    ledger->pages.len = TM_SLOT_BLOCK;
    ledger->is_in_order = FALSE;
}

void tm_ledger_clear(TmLedger *ledger)
{
    tm_vector_clear(&ledger->page_of_block);
    tm_vector_clear(&ledger->pages);
    tm_vector_clear(&ledger->of_block);
    tm_vector_clear(&ledger->before_block);
}

static void add_page(TmLedger *ledger, guint32 block)
{
    gsize index = ledger->pages.len / TM_SLOT_BLOCK;

    tm_vector_resize(&ledger->pages, (index + 1) * TM_SLOT_BLOCK);
    if (ledger->pages.len <= ledger->n_ever_used)
        memset(&ledger->pages.data[index * TM_SLOT_BLOCK], 0, TM_SLOT_BLOCK * sizeof(TmSum));
    ledger->page_of_block.data[block] = index;
}

TmSum *tm_ledger_open_all(TmLedger *ledger)
{
    TmSums old = ledger->pages;

    if (!ledger->is_in_order) {
        ledger->pages = (TmSums){};
        ledger->n_ever_used = 0;
        ledger->is_in_order = TRUE;
        tm_vector_resize(&ledger->pages, (ledger->page_of_block.len + 1) * TM_SLOT_BLOCK);
        for (gsize block = 0; block < ledger->page_of_block.len; block++) {
            gsize page = ledger->page_of_block.data[block];
            if (page)
                memcpy(&ledger->pages.data[(block + 1) * TM_SLOT_BLOCK],
                       &old.data[page * TM_SLOT_BLOCK], TM_SLOT_BLOCK * sizeof(TmSum));
            ledger->page_of_block.data[block] = block + 1;
        }
        tm_vector_clear(&old);
    }
    return &ledger->pages.data[TM_SLOT_BLOCK];
}

void tm_ledger_add(TmLedger *ledger, TmPosting *restrict postings, gsize n_postings)
{
    const guint32 *page_of_block = ledger->page_of_block.data;
    guint n_lanes = ledger->n_lanes;

    /* Each posting first gets its two places, so that no addition waits to learn where it goes. */
    for (TmPosting *posting = postings; posting < postings + n_postings; posting++) {
        guint32 block = posting->slot / TM_SLOT_BLOCK;
        if (G_UNLIKELY(!page_of_block[block]))
            add_page(ledger, block);
        posting->slot = tm_ledger_place(ledger, posting->slot);
        __builtin_prefetch(&ledger->pages.data[posting->slot], 1);
        posting->lane += block * n_lanes;
    }

    TmSum *restrict pages = ledger->pages.data;
    TmSum *restrict of_block = ledger->of_block.data;
    for (const TmPosting *posting = postings; posting < postings + n_postings; posting++) {
        tm_sum_add(&pages[posting->slot], posting->sum, 1);
        tm_sum_add(&of_block[posting->lane], posting->sum, 1);
    }
}

void tm_ledger_settle(TmLedger *ledger)
{
    for (guint lane = 0; !is_empty(ledger) && lane < ledger->n_lanes; lane++) {
        TmSum sum = {};
        for (gsize i = lane; i < ledger->of_block.len; i += ledger->n_lanes) {
            ledger->before_block.data[i] = sum;
            tm_sum_add(&sum, ledger->of_block.data[i], 1);
        }
    }
}

/* The slots lie in one block. */
static void sum_slots(const TmLedger *ledger, const guint8 *lane_of_slot, guint32 first,
                      guint32 last, TmSum *sums)
{
    const TmSum *slots = tm_ledger_slot(ledger, first);

    if (!ledger->page_of_block.data[first / TM_SLOT_BLOCK])
        return;
    for (guint32 slot = first; slot < last; slot++)
        tm_sum_add(&sums[lane_of_slot[slot]], *slots++, 1);
}

void tm_ledger_recount(TmLedger *ledger, const TmBytes *lane_of_slot)
{
    memset(ledger->of_block.data, 0, ledger->of_block.len * sizeof(TmSum));
    for (gsize first = 0; first < lane_of_slot->len; first += TM_SLOT_BLOCK)
        sum_slots(ledger, lane_of_slot->data, first, MIN(first + TM_SLOT_BLOCK, lane_of_slot->len),
                  &ledger->of_block.data[first / TM_SLOT_BLOCK * ledger->n_lanes]);
}

void tm_ledger_sum(const TmLedger *ledger, const guint8 *lane_of_slot, guint32 first, guint32 last,
                   TmSum *sums)
{
    gsize first_block = first / TM_SLOT_BLOCK;
    gsize last_block = last / TM_SLOT_BLOCK;
    guint n_lanes = ledger->n_lanes;

    if (is_empty(ledger))
        return;
    if (first_block < last_block) {
        sum_slots(ledger, lane_of_slot, first, (first_block + 1) * TM_SLOT_BLOCK, sums);
        tm_sums_add(sums, &ledger->before_block.data[last_block * n_lanes], n_lanes, 1);
        tm_sums_add(sums, &ledger->before_block.data[(first_block + 1) * n_lanes], n_lanes, -1);
        first = last_block * TM_SLOT_BLOCK;
    }
    sum_slots(ledger, lane_of_slot, first, last, sums);
}
