/* Reads a native trace: one thread reads and unpacks chunks while the caller's hands them out. */
#include "formats/native/reader.h"

#include <zstd.h>

#include "formats/format.h"
#include "formats/native/event-columns.h"
#include "formats/pipeline.h"

#define N_BUFFERS 6

/* Every reader of chunks, in the order in which they end: `const TmChunkReader tm_NAME_chunks`. */
#define EACH_CHUNK_READER(X) X(definition) X(event) X(pool) X(resident)

#define DECLARE_READER(name) extern const TmChunkReader tm_##name##_chunks;
#define LIST_READER(name) &tm_##name##_chunks,

EACH_CHUNK_READER(DECLARE_READER)
static const TmChunkReader *const readers[] = {EACH_CHUNK_READER(LIST_READER)};

typedef struct {
    TmChunkHeader header;
    TmBytes content;
    gboolean intact;
} Chunk;

typedef struct {
    TmSource *source;
    TmTraceBuilder *builder;
    gpointer states[G_N_ELEMENTS(readers)];
    gboolean begun[G_N_ELEMENTS(readers)];

    Chunk chunks[N_BUFFERS];

    /* The thread's that fills them. */
    ZSTD_DCtx *zstd;
    TmBytes stored;
    TmBytes packed_events;
    GError *error;
    guint64 n_stored_bytes;
    guint64 n_content_bytes;

    gboolean whole;
    gboolean damaged;
} Load;

static gboolean recognise(const guint8 *head, gsize length)
{
    return length >= TM_NATIVE_MAGIC_SIZE + sizeof(guint32) &&
           memcmp(head, TM_NATIVE_MAGIC, TM_NATIVE_MAGIC_SIZE) == 0;
}

static void decompress(Load *load, Chunk *chunk)
{
    gboolean has_events = tm_chunk_is(chunk->header.type, "EVTS");
    TmBytes *out = has_events ? &load->packed_events : &chunk->content;

    tm_vector_reserve(out, (gsize)chunk->header.size + 1);
    out->len = chunk->header.size;
    chunk->intact = ZSTD_decompressDCtx(load->zstd, out->data, out->len, load->stored.data,
                                        chunk->header.stored_size) == out->len;
    if (has_events && chunk->intact)
        chunk->intact =
            tm_event_columns_unpack(&(TmCursor){out->data, out->data + out->len}, &chunk->content);
}

/* FALSE at the end of what can be read. */
static gboolean fetch_chunk(Load *load, Chunk *chunk, GError **error)
{
    TmChunkHeader *header = &chunk->header;

    if (tm_source_read(load->source, header, sizeof *header, error) != sizeof *header)
        return FALSE;
    header->stored_size = GUINT32_FROM_LE(header->stored_size);
    header->size = GUINT32_FROM_LE(header->size);
    if (header->size > TM_NATIVE_MAX_CHUNK ||
        header->stored_size > ZSTD_compressBound(TM_NATIVE_MAX_CHUNK))
        return FALSE;

    tm_vector_reserve(&load->stored, (gsize)header->stored_size + 1);
    if (tm_source_read(load->source, load->stored.data, header->stored_size, error) !=
        header->stored_size)
        return FALSE;
    load->n_stored_bytes += header->stored_size;
    load->n_content_bytes += header->size;
    if (load->n_content_bytes > TM_NATIVE_MAX_CHUNK + load->n_stored_bytes * TM_NATIVE_MAX_RATIO)
        return tm_fail(error, TM_ERROR_LIMIT, "its chunks expand to more than %d times their size",
                       TM_NATIVE_MAX_RATIO);
    return TRUE;
}

static gboolean offer_chunk(Load *load, guint reader, const char *type, TmCursor *in)
{
    const char *known = readers[reader]->types;

    while (*known && !tm_chunk_is(type, known))
        known += 4;
    if (!*known)
        return FALSE;
    if (!load->begun[reader] && readers[reader]->begin)
        load->states[reader] = readers[reader]->begin(load->builder);
    load->begun[reader] = TRUE;
    readers[reader]->read(load->states[reader], load->builder, type, in);
    return TRUE;
}

static void apply_chunk(Load *load, const Chunk *chunk)
{
    TmTrace *trace = load->builder->trace;
    gboolean known = FALSE;

    if (!chunk->intact) {
        load->damaged = TRUE;
        return;
    }

    TmCursor in = {chunk->content.data, chunk->content.data + chunk->content.len};
    load->whole = tm_chunk_is(chunk->header.type, "DONE");
    if (load->whole) {
        guint64 duration = tm_get_number(&in);
        trace->duration = MAX(trace->duration, (TmTime)MIN(duration, (guint64)TM_MAX_TIME));
        return;
    }
    for (guint i = 0; i < G_N_ELEMENTS(readers) && !known; i++)
        known = offer_chunk(load, i, chunk->header.type, &in);
    tm_trace_builder_notice(load->builder, "unknown-chunks", !known,
                            "Parts of the file that this version of Tidemark does not know. They "
                            "are left out.");
    load->damaged = in.damaged;
}

static TmFilled fill(guint buffer, gpointer data)
{
    Load *load = data;

    if (!fetch_chunk(load, &load->chunks[buffer], &load->error))
        return TM_FILLED_NOTHING;
    decompress(load, &load->chunks[buffer]);
    return TM_FILLED;
}

static gboolean take(guint buffer, gpointer data)
{
    Load *load = data;

    apply_chunk(load, &load->chunks[buffer]);
    return !load->damaged;
}

static gboolean read_version(TmSource *source, GError **error)
{
    struct {
        char magic[TM_NATIVE_MAGIC_SIZE];
        guint32 version;
    } head = {};

    if (tm_source_read(source, &head, sizeof head, error) < 0)
        return FALSE;
    if (GUINT32_FROM_LE(head.version) != TM_NATIVE_VERSION)
        return tm_fail(error, TM_ERROR_FORMAT,
                       "the recording has format version %u, and this Tidemark reads version %d",
                       GUINT32_FROM_LE(head.version), TM_NATIVE_VERSION);
    return TRUE;
}

static gboolean read_trace(TmSource *source, TmTraceBuilder *builder, GError **error)
{
    if (!read_version(source, error))
        return FALSE;

    Load load = {source, builder, .zstd = ZSTD_createDCtx()};
    tm_pipeline_run(&(TmPipeline){N_BUFFERS, fill, take}, &load);
    ZSTD_freeDCtx(load.zstd);
    tm_vector_clear(&load.stored);
    tm_vector_clear(&load.packed_events);
    for (guint i = 0; i < N_BUFFERS; i++)
        tm_vector_clear(&load.chunks[i].content);
    for (guint i = 0; i < G_N_ELEMENTS(readers); i++)
        if (load.begun[i] && readers[i]->end)
            readers[i]->end(load.states[i], builder);

    tm_trace_builder_notice(builder, "damaged-file", load.damaged,
                            "Part of the file is damaged. What comes before it is shown.");
    tm_trace_builder_notice(builder, "truncated-file", !load.damaged && !load.whole,
                            "The file ends early: the recorder was killed or is still running, the "
                            "disk was full, or the file was cut. What it holds is shown.");
    /* The other thread may or may not have got that far. */
    if (load.damaged)
        g_clear_error(&load.error);
    if (load.error)
        g_propagate_error(error, load.error);
    return !load.error;
}

const TmFormat tm_format_native = {"tidemark", recognise, read_trace};
