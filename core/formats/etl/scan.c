#include "formats/etl/scan.h"

#include "base/parallel.h"
#include "formats/etl/scanner.h"

/* What a scanner reads between two reports of progress. */
#define ROUND_BYTES ((guint64)16 << 20)

static void scan_share(guint index, gpointer data)
{
    EtlScanner *scanner = &((EtlScan *)data)->scanners[index];

    for (; scanner->buffer < scanner->end; scanner->buffer++)
        etl_scanner_read_buffer(scanner);
    for (EtlStream stream = 0; stream < ETL_N_STREAMS; stream++)
        tm_vector_push(&scanner->round_ends[stream], (gint64)scanner->streams[stream].len);
}

/* Rounds, and within each the scanners, follow the order of the file. */
static void merge_stream(guint stream, gpointer data)
{
    EtlScan *scan = data;
    EtlOrder *orders[ETL_N_STREAMS] = {&scan->events, &scan->pieces, &scan->records};
    TM_VECTOR(EtlSpan) spans = {};

    for (gsize round = 0; round < scan->scanners[0].round_ends[stream].len; round++) {
        for (guint i = 0; i < scan->n_scanners; i++) {
            guint8 *items = scan->scanners[i].streams[stream].data;
            const gint64 *ends = scan->scanners[i].round_ends[stream].data;
            if (items)
                tm_vector_push(
                    &spans, (EtlSpan){items + (round ? ends[round - 1] : 0), items + ends[round]});
        }
    }
    etl_merge(spans.data, spans.len, etl_item_sizes[stream], orders[stream]);
    tm_vector_clear(&spans);
}

static gboolean gather(EtlScan *scan, TmTraceBuilder *builder, GError **error)
{
    scan->census = &scan->scanners[0].census;
    for (guint i = 0; i < scan->n_scanners; i++) {
        EtlScanner *scanner = &scan->scanners[i];
        if (scanner->too_many_stacks)
            return tm_fail(error, TM_ERROR_LIMIT, "it has more than 8 GB of distinct stacks");
        if (i > 0)
            etl_census_add(&scan->scanners[0].census, &scanner->census);
        scan->last_time = MAX(scan->last_time, scanner->last_time);
        tm_int_map_clear(&scanner->stacks.by_hash);
        tm_trace_builder_notice(
            builder, "damaged-buffers", scanner->n_damaged_buffers,
            "Buffers that are damaged. Some or all of their events are missing.");
        tm_trace_builder_notice(builder, "short-records", scanner->n_short_records,
                                "Records that are too short for their kind. They are left out.");
        tm_trace_builder_notice(builder, "unknown-page-layout", scanner->n_odd_pages,
                                "Resident set records whose length is not that of the one known "
                                "layout. The Resident Set table leaves them out.");
    }
    tm_parallel(ETL_N_STREAMS, merge_stream, scan);
    return TRUE;
}

gboolean etl_scan_run(EtlScan *scan, const EtlBuffers *buffers, TmSource *source, double from,
                      double to, TmTraceBuilder *builder, GError **error)
{
    guint64 total = 0;

    for (gsize i = 0; i < buffers->len; i++)
        total += buffers->data[i].used;
    scan->n_scanners = MIN(MIN(g_get_num_processors(), ETL_MAX_SCANNERS), 1 + (total >> 20));
    scan->scanners = g_new0(EtlScanner, scan->n_scanners);
    for (guint i = 0; i < scan->n_scanners; i++) {
        scan->scanners[i].index = i;
        scan->scanners[i].payloads = g_string_chunk_new(1 << 16);
    }

    guint64 share = MIN(ROUND_BYTES, total / scan->n_scanners + 1);
    for (gsize next = 0; next < buffers->len;) {
        for (guint i = 0; i < scan->n_scanners; i++) {
            scan->scanners[i].buffer = buffers->data + next;
            for (guint64 taken = 0; next < buffers->len && taken < share; next++)
                taken += buffers->data[next].used;
            scan->scanners[i].end = buffers->data + next;
        }
        tm_parallel(scan->n_scanners, scan_share, scan);
        double done = (double)next / (double)buffers->len;
        if (!tm_source_progress(source, from + (to - from) * done, error))
            return FALSE;
    }
    return gather(scan, builder, error);
}

const guint64 *etl_scan_addresses(const EtlScan *scan, guint32 half, gsize *n_addresses)
{
    const guint64 *list = scan->scanners[(half - 1) % ETL_MAX_SCANNERS].stacks.words.data +
                          (half - 1) / ETL_MAX_SCANNERS;

    *n_addresses = list[0];
    return list + 1;
}

void etl_scan_drop_pieces(EtlScan *scan)
{
    tm_vector_clear(&scan->pieces);
    for (guint i = 0; i < scan->n_scanners; i++)
        tm_vector_clear(&scan->scanners[i].streams[ETL_PIECES]);
}

void etl_scan_clear(EtlScan *scan)
{
    for (guint i = 0; i < scan->n_scanners; i++) {
        EtlScanner *scanner = &scan->scanners[i];
        for (EtlStream stream = 0; stream < ETL_N_STREAMS; stream++) {
            tm_vector_clear(&scanner->streams[stream]);
            tm_vector_clear(&scanner->round_ends[stream]);
        }
        tm_vector_clear(&scanner->unpacked);
        g_string_chunk_free(scanner->payloads);
        etl_raw_stacks_clear(&scanner->stacks);
        etl_census_clear(&scanner->census);
    }
    g_free(scan->scanners);
    tm_vector_clear(&scan->events);
    tm_vector_clear(&scan->pieces);
    tm_vector_clear(&scan->records);
}
