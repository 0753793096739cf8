#include "analysis/pivot/gather.h"

#define BATCHES_TO_PASS 128

/* A count and the size below it share a word, so that a row takes one addition. */
#define SIZE_BITS 44
#define ONE_ROW ((guint64)1 << SIZE_BITS)

static_assert((guint64)TM_GATHER_ROWS * TM_NONE < ONE_ROW);

/* Lists in `met` the classes that were 0, and returns the end of that list. */
static guint32 *add_rows(guint64 *restrict of_class, const TmScan *scan, const guint32 *ids,
                         guint32 *restrict met)
{
    const guint32 *sizes = scan->table->size.data;

    for (gsize i = 0, n = scan->n_rows; i < n; i++) {
        guint64 before = of_class[ids[i]];
        of_class[ids[i]] = before + ONE_ROW + sizes[scan->rows[i]];
        *met = ids[i];
        met += !before;
    }
    return met;
}

/* What the size column leaves out of the largest rows. */
static void add_excess(TmGatherer *gatherer, const TmScan *scan, const guint32 *ids)
{
    for (guint i = 0; scan->table->huge_sizes.len && i < scan->n_rows; i++)
        if (scan->table->size.data[scan->rows[i]] == TM_NONE)
            tm_vector_push(
                &gatherer->sums,
                (TmClassSum){ids[i], 0, tm_table_size(scan->table, scan->rows[i]) - TM_NONE});
}

static gboolean pass_on(TmGatherer *gatherer, const TmClasses *classes, TmScan *scan,
                        TmScanFunc next)
{
    guint32 ids[TM_SCAN_BATCH];

    if (!next(scan))
        return FALSE;
    tm_classes_of_rows(classes, scan->rows, scan->n_rows, ids);
    tm_vector_resize(&gatherer->sums, scan->n_rows);
    for (guint i = 0; i < scan->n_rows; i++)
        gatherer->sums.data[i] = (TmClassSum){ids[i], 1, tm_table_size(scan->table, scan->rows[i])};
    return TRUE;
}

gboolean tm_gather(TmGatherer *gatherer, const TmClasses *classes, TmScan *scan, TmScanFunc next)
{
    guint32 ids[TM_SCAN_BATCH];
    guint32 met[TM_GATHER_ROWS];
    guint32 *end = met;

    /* With a class for nearly each row, summing would only take memory. */
    if (classes->of_row.data)
        return pass_on(gatherer, classes, scan, next);
    if (gatherer->n_to_pass) {
        gatherer->n_to_pass--;
        return pass_on(gatherer, classes, scan, next);
    }
    gatherer->sums.len = 0;
    for (guint n_rows = 0; n_rows + TM_SCAN_BATCH <= TM_GATHER_ROWS && next(scan);
         n_rows += scan->n_rows) {
        tm_vector_resize(&gatherer->of_class, tm_classes_count(classes));
        tm_classes_of_rows(classes, scan->rows, scan->n_rows, ids);
        end = add_rows(gatherer->of_class.data, scan, ids, end);
        add_excess(gatherer, scan, ids);
    }
    tm_vector_reserve(&gatherer->sums, gatherer->sums.len + (end - met));
    for (const guint32 *id = met; id < end; id++) {
        guint64 both = gatherer->of_class.data[*id];
        gatherer->of_class.data[*id] = 0;
        gatherer->sums.data[gatherer->sums.len++] =
            (TmClassSum){*id, both >> SIZE_BITS, (gint64)(both % ONE_ROW)};
    }
    if (end - met > TM_GATHER_ROWS * 3 / 4)
        gatherer->n_to_pass = BATCHES_TO_PASS;
    return end > met;
}

void tm_gatherer_clear(TmGatherer *gatherer)
{
    tm_vector_clear(&gatherer->of_class);
    tm_vector_clear(&gatherer->sums);
}
