#include "formats/etl/scanner.h"

#include "formats/etl/xpress.h"

#define FILLER 0xffffffff

static inline gpointer append(EtlScanner *scanner, EtlStream stream)
{
    TmBytes *bytes = &scanner->streams[stream];

    tm_vector_resize(bytes, bytes->len + etl_item_sizes[stream]);
    return bytes->data + bytes->len - etl_item_sizes[stream];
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
        *(EtlEvent *)append(scanner, ETL_EVENTS) = event;
}

static guint32 keep_half(EtlScanner *scanner, const guint8 *addresses, gsize n_addresses,
                         guint pointer_size)
{
    if (!n_addresses)
        return 0;

    guint32 place = etl_raw_stacks_intern(&scanner->stacks, addresses, n_addresses, pointer_size,
                                          TM_NONE / ETL_MAX_SCANNERS - 1);
    scanner->too_many_stacks |= place == TM_NONE;
    return place == TM_NONE ? 0 : place * ETL_MAX_SCANNERS + scanner->index + 1;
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
    *(EtlStackPiece *)append(scanner, ETL_PIECES) = piece;
}

/* Keeps a copy, if the payload has at least this many pointers and other bytes. */
static void keep_record(EtlScanner *scanner, const EtlRecord *record, gsize n_pointers,
                        gsize n_bytes)
{
    if (!check_length(scanner, record, n_pointers, n_bytes))
        return;

    EtlRecord *kept = append(scanner, ETL_RECORDS);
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

void etl_scanner_read_buffer(EtlScanner *scanner)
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
