#include "analysis/pivot/scan.h"

#include "base/bits.h"
#include "base/parallel.h"

TM_VECTORIZED gboolean tm_scan_rows(TmScan *scan)
{
    const guint32 *free_numbers = scan->table->free_number.data;
    const guint32 *latest_frees = scan->table->latest_free.data;
    guint32 *restrict out = scan->rows;
    guint32 row = scan->next;
    guint32 end = scan->end;
    guint32 limit = scan->limit;

    for (guint count; row < end && out - scan->rows <= TM_SCAN_BATCH - 64; row += count) {
        count = MIN(64 - row % 64, end - row);
        if (latest_frees[row / 64] < limit)
            continue;

        guint64 found = tm_low_bits(count);
        if (scan->mask)
            found &= tm_row_mask_word(scan->mask, row / 64) >> row % 64;
        if (limit && found)
            found &= tm_bits_between(&free_numbers[row], count, limit, TM_NONE);
        if (found == G_MAXUINT64) {
            for (guint i = 0; i < 64; i++)
                out[i] = row + i;
            out += 64;
            continue;
        }
        for (; found; found &= found - 1)
            *out++ = row + __builtin_ctzll(found);
    }
    scan->next = row;
    scan->n_rows = out - scan->rows;
    return scan->n_rows > 0;
}

TM_VECTORIZED gboolean tm_scan_frees(TmScan *scan)
{
    const guint32 *freed = scan->table->freed_row.data;
    const TmRowMask *mask = scan->mask;
    guint32 *restrict out = scan->rows;
    guint32 number = scan->next;
    guint32 end = scan->end;
    guint32 limit = scan->limit;

    for (guint count; limit && number < end && out - scan->rows <= TM_SCAN_BATCH - 64;
         number += count) {
        count = MIN(64, end - number);
        for (guint64 found = tm_bits_between(&freed[number], count, 0, limit - 1); found;
             found &= found - 1) {
            *out = freed[number + __builtin_ctzll(found)];
            out += tm_row_mask_has(mask, *out);
        }
    }
    scan->next = number;
    scan->n_rows = out - scan->rows;
    return scan->n_rows > 0;
}
