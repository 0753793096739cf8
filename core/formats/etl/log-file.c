#include "formats/etl/log-file.h"

/* The largest buffer that Windows allows a session. */
#define MAX_BUFFER_SIZE ((guint32)16 << 20)
#define MAX_FREQUENCY ((guint64)18 * TM_SECOND)
#define FILETIME_SECOND 10000000

enum {
    BUFFER_EVENTS_LOST = 2,
    BUFFER_LOST = 4,
    BUFFER_WIDE_CPU = 0x20,
    BUFFER_COMPRESSED = 0x40
};
enum {
    CLOCK_PERFORMANCE_COUNTER = 1,
    CLOCK_SYSTEM_TIME = 2,
    CLOCK_CYCLES = 3
};
enum {
    MODE_CIRCULAR = 2,
    MODE_NEW_FILE = 8,
    MODE_BUFFERING = 0x400
};

gboolean etl_file_recognise(const guint8 *head, gsize length)
{
    const guint8 *record = head + ETL_BUFFER_HEADER_SIZE;

    return length >= ETL_BUFFER_HEADER_SIZE + 8 && (record[2] == 1 || record[2] == 2) &&
           record[3] == 0xc0 && etl_le16(record + 6) == ETL_LOG_HEADER;
}

static guint64 clock_frequency(const EtlRecord *header, guint32 kind)
{
    if (kind == CLOCK_SYSTEM_TIME)
        return FILETIME_SECOND;
    return kind == CLOCK_CYCLES ? etl_u32(header, 0, 52) * (guint64)1000000
                                : etl_u64(header, 2, 240);
}

EtlFile *etl_file_new(const char *name, GBytes *bytes, GError **error)
{
    gsize size;
    const guint8 *data = g_bytes_get_data(bytes, &size);
    EtlRecord header;

    if (!etl_file_recognise(data, size) ||
        !etl_record_parse(data + ETL_BUFFER_HEADER_SIZE, size - ETL_BUFFER_HEADER_SIZE, &header) ||
        !etl_holds(&header, 2, 264)) {
        g_set_error_literal(error, TM_ERROR, TM_ERROR_FORMAT,
                            "the .etl file is cut off or damaged inside its header");
        return NULL;
    }

    EtlFile file = {
        .clock_kind = etl_u32(&header, 2, 256),
        .start_time = (gint64)(etl_u64(&header, 2, 248) % TM_MAX_TIME),
        .end_time = (gint64)(etl_u64(&header, 0, 16) % TM_MAX_TIME),
        .windows_version = {header.payload[4], header.payload[5], etl_u32(&header, 0, 8)},
        .n_cpus = etl_u32(&header, 0, 12),
        .pointer_size = etl_u32(&header, 0, 44),
        .buffer_size = etl_u32(&header, 0, 0),
        .mode = etl_u32(&header, 0, 32),
        .n_buffers_written = etl_u32(&header, 0, 36),
        .n_events_lost = etl_u32(&header, 0, 48),
        .n_buffers_lost = etl_u32(&header, 2, 260),
    };
    file.clock = (EtlClock){header.time, clock_frequency(&header, file.clock_kind)};
    if (!file.clock.frequency || file.clock.frequency > MAX_FREQUENCY) {
        g_set_error_literal(error, TM_ERROR, TM_ERROR_FORMAT,
                            "the .etl header is damaged: its clock has no possible frequency");
        return NULL;
    }
    file.name = g_strdup(name);
    file.bytes = g_bytes_ref(bytes);
    return g_memdup2(&file, sizeof file);
}

void etl_file_free(EtlFile *file)
{
    g_bytes_unref(file->bytes);
    g_free(file->name);
    g_free(file);
}

TmTime etl_clock_time(const EtlClock *clock, gint64 reading)
{
    gboolean early = reading < clock->origin;
    guint64 ticks = early ? (guint64)clock->origin - reading : (guint64)reading - clock->origin;
    guint64 frequency = clock->frequency;
    TmTime time = TM_MAX_TIME;

    if (frequency == FILETIME_SECOND && ticks < TM_MAX_TIME / 100)
        time = (TmTime)ticks * 100;
    else if (ticks / frequency < TM_MAX_TIME / TM_SECOND)
        time = (TmTime)(ticks / frequency * TM_SECOND +
                        (ticks % frequency * TM_SECOND + frequency / 2) / frequency);
    time = clock->offset + (early ? -time : time);
    return CLAMP(time, -TM_MAX_TIME, TM_MAX_TIME);
}

static gboolean overlap_in_time(const EtlFile *a, const EtlFile *b)
{
    return (!a->end_time || b->start_time <= a->end_time) &&
           (!b->end_time || a->start_time <= b->end_time);
}

void etl_files_align(GPtrArray *files, TmTraceBuilder *builder)
{
    const EtlFile *largest = files->pdata[0];

    for (guint i = 1; i < files->len; i++) {
        const EtlFile *file = files->pdata[i];
        if (g_bytes_get_size(file->bytes) > g_bytes_get_size(largest->bytes))
            largest = file;
    }

    const EtlFile *first = largest;
    for (guint i = files->len; i-- > 0;) {
        const EtlFile *file = files->pdata[i];
        if (file != largest && !overlap_in_time(file, largest)) {
            tm_trace_builder_notice(builder, "other-recordings", 1,
                                    "Files in the zip, such as %s, that were not recorded at the "
                                    "same time as %s. Unpack them to open them.",
                                    file->name, largest->name);
            g_ptr_array_remove_index(files, i);
        } else if (file->start_time < first->start_time) {
            first = file;
        }
    }

    /* A shared counter is exact; the wall clock serves only between different kinds of clock. */
    for (guint i = 0; i < files->len; i++) {
        EtlFile *file = files->pdata[i];
        if (file->clock_kind == first->clock_kind &&
            file->clock.frequency == first->clock.frequency)
            file->clock.origin = first->clock.origin;
        else
            file->clock.offset = MIN(file->start_time - first->start_time, TM_MAX_TIME / 100) * 100;
    }
}

static gboolean is_buffer_header(const guint8 *at, const guint8 *end)
{
    if (end - at < ETL_BUFFER_HEADER_SIZE)
        return FALSE;

    guint32 size = etl_le32(at);
    guint32 used = etl_le32(at + 48);
    return size >= ETL_BUFFER_HEADER_SIZE && size <= MAX_BUFFER_SIZE &&
           used >= ETL_BUFFER_HEADER_SIZE &&
           used <= (etl_le16(at + 52) & BUFFER_COMPRESSED ? MAX_BUFFER_SIZE : size);
}

/* Buffers have no magic number, so one that is found by searching must fit its file in every way.
 */
static const guint8 *find_buffer(const EtlFile *file, const guint8 *at, const guint8 *end)
{
    for (; end - at >= ETL_BUFFER_HEADER_SIZE; at++) {
        if (!is_buffer_header(at, end))
            continue;
        guint32 size = etl_le32(at);
        gboolean fits = etl_le16(at + 52) & BUFFER_COMPRESSED
                            ? etl_le32(at + 48) <= file->buffer_size && size <= file->buffer_size
                            : size == file->buffer_size;
        if (fits && size <= end - at && (size == end - at || is_buffer_header(at + size, end)))
            return at;
    }
    return end;
}

static gboolean is_blank(const guint8 *at, const guint8 *end)
{
    return !at[0] && memcmp(at, at + 1, end - at - 1) == 0;
}

void etl_file_list_buffers(const EtlFile *file, EtlBuffers *buffers, TmTraceBuilder *builder)
{
    gsize file_size;
    const guint8 *at = g_bytes_get_data(file->bytes, &file_size);
    const guint8 *end = at + file_size;
    guint64 n_found = 0;
    guint64 n_after_loss = 0;
    gboolean cut_off = FALSE;
    gboolean damaged = FALSE;

    while (at < end) {
        if (!is_buffer_header(at, end)) {
            const guint8 *next = find_buffer(file, at + 1, end);
            /* A file that was given its size in advance ends in zeros. */
            if (end - at < ETL_BUFFER_HEADER_SIZE) {
                cut_off = TRUE;
            } else if (next != end || !is_blank(at, end)) {
                damaged = TRUE;
                tm_trace_builder_notice(builder, "skipped-bytes", next - at,
                                        "Bytes of the file that are damaged and belong to no "
                                        "buffer. The events in them are missing.");
            }
            at = next;
            continue;
        }

        guint16 flags = etl_le16(at + 52);
        gsize size = MIN(etl_le32(at), (gsize)(end - at));
        cut_off = size < etl_le32(at);
        n_found++;
        n_after_loss += (flags & (BUFFER_EVENTS_LOST | BUFFER_LOST)) != 0;
        tm_vector_push(buffers, (EtlBuffer){
                                    .body = at + ETL_BUFFER_HEADER_SIZE,
                                    .size = size - ETL_BUFFER_HEADER_SIZE,
                                    .used = etl_le32(at + 48) - ETL_BUFFER_HEADER_SIZE,
                                    .cpu = flags & BUFFER_WIDE_CPU ? etl_le16(at + 40) : at[40],
                                    .compressed = (flags & BUFFER_COMPRESSED) != 0,
                                    .cut_off = cut_off,
                                    .clock = &file->clock,
                                });
        at += size;
    }

    gboolean holds_all_written = !(file->mode & (MODE_CIRCULAR | MODE_NEW_FILE | MODE_BUFFERING));
    if (cut_off || (holds_all_written && !damaged && n_found < file->n_buffers_written))
        tm_trace_builder_notice(
            builder, "damaged-file", 1,
            "The file is cut off. What comes before is shown, but names of "
            "processes, images and stacks that are logged last may be missing.");
    tm_trace_builder_notice(builder, "lost-events",
                            file->n_events_lost || file->n_buffers_lost ? file->n_events_lost
                                                                        : n_after_loss,
                            "Events that Windows dropped while recording. A block whose free was "
                            "lost looks like a leak. Record with -filemode, or fewer profiles.");
    tm_trace_builder_notice(builder, "lost-buffers", file->n_buffers_lost,
                            "Whole buffers of events that Windows dropped while recording.");
}
