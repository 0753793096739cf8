#include "formats/etl/scan.h"

#include "base/parallel.h"
#include "formats/etl/raw-stacks.h"
#include "formats/etl/xpress.h"

#define MAX_SCANNERS 4
/* What a scanner reads between two reports of progress. */
#define ROUND_BYTES ((guint64)16 << 20)
#define FILLER 0xffffffff

typedef enum {
    EVENTS,
    PIECES,
    RECORDS,
    N_STREAMS
} Stream;

static const gsize item_sizes[N_STREAMS] = {sizeof(EtlEvent), sizeof(EtlStackPiece),
                                            sizeof(EtlRecord)};

struct _EtlScanner {
    guint index;
    const EtlBuffer *buffer; /* up to `end` is this round's share */
    const EtlBuffer *end;
    TmBytes unpacked;

    TmBytes streams[N_STREAMS];
    TmValues round_ends[N_STREAMS];
    GStringChunk *payloads;
    EtlRawStacks stacks;
    TmTime last_time;
    gboolean too_many_stacks;
    guint64 n_damaged_buffers;
    guint64 n_short_records;
    guint64 n_odd_pages;
    EtlCensus census;
};

static inline gpointer append(EtlScanner *scanner, Stream stream)
{
    TmBytes *bytes = &scanner->streams[stream];

    tm_vector_resize(bytes, bytes->len + item_sizes[stream]);
    return bytes->data + bytes->len - item_sizes[stream];
}

static inline gboolean check_length(EtlScanner *scanner, const EtlRecord *record, gsize n_pointers,
                                    gsize n_bytes)
{
    gboolean holds = etl_holds(record, n_pointers, n_bytes);

    scanner->n_short_records += !holds;
    return holds;
}

/* Returns FALSE for a record that makes no event. */
static gboolean decode_event(EtlScanner *scanner, const EtlRecord *record, EtlEvent *event)
{
    switch (record->hook) {
    case ETL_VIRTUAL_ALLOC:
    case ETL_VIRTUAL_FREE:
        event->address = etl_pointer(record, 0, 0);
        event->size = etl_pointer(record, 1, 0);
        event->owner_pid = etl_u32(record, 2, 0);
        event->flags = etl_u32(record, 2, 4);
        return check_length(scanner, record, 2, 8);
    case ETL_HEAP_ALLOC:
        event->handle = etl_pointer(record, 0, 0);
        event->size = etl_pointer(record, 1, 0);
        event->address = etl_pointer(record, 2, 0);
        return check_length(scanner, record, 3, 0);
    case ETL_HEAP_REALLOC:
        event->handle = etl_pointer(record, 0, 0);
        event->address = etl_pointer(record, 2, 0);
        event->size = etl_pointer(record, 3, 0);
        event->moved = etl_pointer(record, 1, 0) != event->address;
        return check_length(scanner, record, 4, 0);
    case ETL_HEAP_FREE:
    case ETL_HEAP_DESTROY:
        event->handle = etl_pointer(record, 0, 0);
        event->address = etl_pointer(record, 1, 0);
        return check_length(scanner, record, record->hook == ETL_HEAP_FREE ? 2 : 1, 0);
    case ETL_PAGE_IN_MEMORY:
    case ETL_PAGE_ACTIVE:
        event->page_bits = etl_u64(record, 0, 0);
        event->page_frame = etl_pointer(record, 0, 8);
        event->address = etl_pointer(record, 1, 8);
        scanner->n_odd_pages += record->length != etl_after(record, 2, 8);
        return record->length == etl_after(record, 2, 8);
    default: {
        gboolean in_session =
            record->hook == ETL_SESSION_POOL_ALLOC || record->hook == ETL_SESSION_POOL_FREE;
        event->flags = etl_u32(record, 0, 0);
        event->pool_tag = etl_u32(record, 0, 4);
        event->size = etl_pointer(record, 0, 8);
        event->address = etl_pointer(record, 1, 8);
        event->session = in_session ? etl_u32(record, 2, 8) : TM_NONE;
        return check_length(scanner, record, 2, in_session ? 12 : 8);
    }
    }
}

static void keep_event(EtlScanner *scanner, const EtlRecord *record)
{
    EtlEvent event = {
        .time = etl_clock_time(scanner->buffer->clock, record->time),
        .pid = record->pid,
        .tid = record->tid,
        .cpu = scanner->buffer->cpu,
        .hook = record->hook,
    };

    if (decode_event(scanner, record, &event))
        *(EtlEvent *)append(scanner, EVENTS) = event;
}

static guint32 keep_half(EtlScanner *scanner, const guint8 *addresses, gsize n_addresses,
                         guint pointer_size)
{
    if (!n_addresses)
        return 0;

    guint32 place = etl_raw_stacks_intern(&scanner->stacks, addresses, n_addresses, pointer_size,
                                          TM_NONE / MAX_SCANNERS - 1);
    scanner->too_many_stacks |= place == TM_NONE;
    return place == TM_NONE ? 0 : place * MAX_SCANNERS + scanner->index + 1;
}

static EtlStack keep_stack(EtlScanner *scanner, const EtlRecord *record, gsize offset)
{
    guint width = record->pointer_size;
    gsize n_addresses = (record->length - offset) / width;
    const guint8 *addresses = record->payload + offset;
    gsize n_kernel = 0;

    while (n_kernel < n_addresses &&
           etl_is_kernel_address(etl_pointer(record, n_kernel, offset), width))
        n_kernel++;
    return (EtlStack){
        keep_half(scanner, addresses, n_kernel, width),
        keep_half(scanner, addresses + n_kernel * width, n_addresses - n_kernel, width),
    };
}

static void keep_piece(EtlScanner *scanner, const EtlRecord *record)
{
    const EtlClock *clock = scanner->buffer->clock;
    EtlStackPiece piece = {
        .time = etl_clock_time(clock, record->time),
        .cpu = scanner->buffer->cpu,
        .hook = record->hook,
    };

    if (record->hook == ETL_STACK_KEY_DELETE || record->hook == ETL_STACK_KEY_RUNDOWN) {
        if (!check_length(scanner, record, 1, 0))
            return;
        piece.defined_key = etl_pointer(record, 0, 0);
        piece.stack = keep_stack(scanner, record, record->pointer_size);
    } else {
        if (!check_length(scanner, record, record->hook != ETL_STACK, 16))
            return;
        piece.event_time = etl_clock_time(clock, (gint64)etl_u64(record, 0, 0));
        piece.pid = etl_u32(record, 0, 8);
        piece.tid = etl_u32(record, 0, 12);
        if (record->hook == ETL_STACK)
            piece.stack = keep_stack(scanner, record, 16);
        else
            piece.key = etl_pointer(record, 0, 16);
    }
    *(EtlStackPiece *)append(scanner, PIECES) = piece;
}

/* Keeps a copy, if the payload has at least this many pointers and other bytes. */
static void keep_record(EtlScanner *scanner, const EtlRecord *record, gsize n_pointers,
                        gsize n_bytes)
{
    if (!check_length(scanner, record, n_pointers, n_bytes))
        return;

    EtlRecord *kept = append(scanner, RECORDS);
    char *payload =
        g_string_chunk_insert_len(scanner->payloads, (const char *)record->payload, record->length);
    *kept = *record;
    kept->time = etl_clock_time(scanner->buffer->clock, record->time);
    kept->header = kept->guid = NULL;
    kept->payload = (guint8 *)payload;
    if (record->hook == ETL_HARD_FAULT) {
        /* When the fault began; only here is its clock known. */
        gint64 began =
            GINT64_TO_LE(etl_clock_time(scanner->buffer->clock, (gint64)etl_u64(record, 0, 0)));
        memcpy(payload, &began, sizeof began);
    }
}

static inline void keep(EtlScanner *scanner, const EtlRecord *record)
{
    switch (record->hook) {
    case ETL_VIRTUAL_ALLOC ... ETL_VIRTUAL_FREE:
    case ETL_HEAP_ALLOC ... ETL_HEAP_FREE:
    case ETL_POOL_ALLOC ... ETL_SESSION_POOL_FREE:
    case ETL_PAGE_IN_MEMORY:
    case ETL_PAGE_ACTIVE:
        keep_event(scanner, record);
        break;
    case ETL_STACK:
    case ETL_STACK_KEY_DELETE ... ETL_STACK_USER_KEY:
        keep_piece(scanner, record);
        break;
    case ETL_PROCESS_START ... ETL_PROCESS_AT_END:
    case ETL_PROCESS_DEFUNCT:
    case ETL_HEAP_RANGE_RUNDOWN:
        keep_record(scanner, record, 1, 12);
        break;
    case ETL_THREAD_START ... ETL_THREAD_AT_END:
        keep_record(scanner, record, 0, 8);
        break;
    case ETL_IMAGE_LOAD:
    case ETL_IMAGE_UNLOAD ... ETL_IMAGE_AT_END:
        keep_record(scanner, record, 2, 4);
        break;
    case ETL_FILE_NAME:
    case ETL_FILE_CREATE:
    case ETL_FILE_DELETE ... ETL_FILE_RUNDOWN:
        keep_record(scanner, record, 1, 0);
        break;
    case ETL_IMAGE_PDB:
        keep_record(scanner, record, 1, 24);
        break;
    case ETL_HARD_FAULT:
        keep_record(scanner, record, 2, 24);
        break;
    case ETL_VIRTUAL_AT_START:
        keep_record(scanner, record, 3, 8);
        break;
    case ETL_MARK:
    case ETL_VOLUME_MAPPING:
        keep_record(scanner, record, 0, 0);
        break;
    default:
        break;
    }
}

static void scan_buffer(EtlScanner *scanner)
{
    const EtlBuffer *buffer = scanner->buffer;
    const guint8 *bytes = buffer->body;
    gsize size = MIN(buffer->used, buffer->size);
    gint64 last_reading = buffer->clock->origin;
    gboolean intact = TRUE;

    if (buffer->compressed && buffer->used) {
        tm_vector_reserve(&scanner->unpacked, buffer->used);
        bytes = scanner->unpacked.data;
        size = tm_xpress_decode(buffer->body, buffer->size, scanner->unpacked.data, buffer->used,
                                &intact);
        /* Damage garbles all that follows it, unseen; a cut only ends the bytes early. */
        intact = intact && size == buffer->used;
        if (!intact && !buffer->cut_off)
            size = 0;
    }
    for (gsize at = 0; at + 4 <= size && etl_le32(bytes + at) != FILLER;) {
        EtlRecord record;
        gsize record_size = etl_record_parse(bytes + at, size - at, &record);
        if (!record_size) {
            intact = FALSE;
            break;
        }
        last_reading = MAX(last_reading, record.time);
        etl_census_count(&scanner->census, &record);
        keep(scanner, &record);
        at += (record_size + 7) & ~(gsize)7;
    }
    scanner->n_damaged_buffers += !intact && !buffer->cut_off;
    scanner->last_time = MAX(scanner->last_time, etl_clock_time(buffer->clock, last_reading));
}

static void scan_share(guint index, gpointer data)
{
    EtlScanner *scanner = &((EtlScan *)data)->scanners[index];

    for (; scanner->buffer < scanner->end; scanner->buffer++)
        scan_buffer(scanner);
    for (Stream stream = 0; stream < N_STREAMS; stream++)
        tm_vector_push(&scanner->round_ends[stream], (gint64)scanner->streams[stream].len);
}

/* Rounds, and within each the scanners, follow the order of the file. */
static void merge_stream(guint stream, gpointer data)
{
    EtlScan *scan = data;
    EtlOrder *orders[N_STREAMS] = {&scan->events, &scan->pieces, &scan->records};
    TM_VECTOR(EtlSpan) spans = {0};

    for (gsize round = 0; round < scan->scanners[0].round_ends[stream].len; round++) {
        for (guint i = 0; i < scan->n_scanners; i++) {
            guint8 *items = scan->scanners[i].streams[stream].data;
            const gint64 *ends = scan->scanners[i].round_ends[stream].data;
            if (items)
                tm_vector_push(
                    &spans, (EtlSpan){items + (round ? ends[round - 1] : 0), items + ends[round]});
        }
    }
    etl_merge(spans.data, spans.len, item_sizes[stream], orders[stream]);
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
    tm_parallel(N_STREAMS, merge_stream, scan);
    return TRUE;
}

gboolean etl_scan_run(EtlScan *scan, const EtlBuffers *buffers, TmSource *source, double from,
                      double to, TmTraceBuilder *builder, GError **error)
{
    guint64 total = 0;

    for (gsize i = 0; i < buffers->len; i++)
        total += buffers->data[i].used;
    scan->n_scanners = MIN(MIN(g_get_num_processors(), MAX_SCANNERS), 1 + (total >> 20));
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
    const guint64 *list =
        scan->scanners[(half - 1) % MAX_SCANNERS].stacks.words.data + (half - 1) / MAX_SCANNERS;

    *n_addresses = list[0];
    return list + 1;
}

void etl_scan_drop_pieces(EtlScan *scan)
{
    tm_vector_clear(&scan->pieces);
    for (guint i = 0; i < scan->n_scanners; i++)
        tm_vector_clear(&scan->scanners[i].streams[PIECES]);
}

void etl_scan_clear(EtlScan *scan)
{
    for (guint i = 0; i < scan->n_scanners; i++) {
        EtlScanner *scanner = &scan->scanners[i];
        for (Stream stream = 0; stream < N_STREAMS; stream++) {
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
