#include "formats/source.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include "base/memory.h"

#define HEAD_SIZE 4096
#define INPUT_SIZE (128 << 10)
#define MAX_XZ_MEMORY ((guint64)1 << 30)

/* Moves bytes from the input to `out` and returns how many. It sets `damage` on bad data, and
 * `complete` to whether the file may end here. The libraries are called directly because
 * libarchive and GIO drop the last bytes before a cut. */
typedef gsize (*DecodeFunc)(TmSource *source, guint8 *out, gsize size);

struct _TmSource {
    char *path;
    TmOpenOptions options;
    GCancellable *cancellable;
    int fd;
    guint64 file_size; /* 0 for a pipe */
    guint64 n_read;
    guint64 n_decoded;
    gboolean complete;
    gboolean ended;
    const char *damage;

    DecodeFunc decode;
    z_stream gzip;
    lzma_stream xz;
    ZSTD_DStream *zstd;

    ZSTD_inBuffer input;
    guint8 input_bytes[INPUT_SIZE];
    guint8 head[HEAD_SIZE];
    gsize head_length;
    gsize head_taken;
};

static const char corrupt[] = "its compressed data is damaged";

static gsize decode_plain(TmSource *source, guint8 *out, gsize size)
{
    size = MIN(size, source->input.size - source->input.pos);
    memcpy(out, source->input_bytes + source->input.pos, size);
    source->input.pos += size;
    source->complete = TRUE;
    return size;
}

static gsize decode_gzip(TmSource *source, guint8 *out, gsize size)
{
    z_stream *stream = &source->gzip;

    stream->next_in = source->input_bytes + source->input.pos;
    stream->avail_in = source->input.size - source->input.pos;
    stream->next_out = out;
    stream->avail_out = MIN(size, G_MAXUINT);
    int status = inflate(stream, Z_NO_FLUSH);
    source->input.pos = stream->next_in - source->input_bytes;
    if (status == Z_STREAM_END)
        inflateReset(stream); /* another member may follow */
    else if (status != Z_OK && status != Z_BUF_ERROR)
        source->damage = corrupt;
    source->complete = stream->total_in == 0;
    return stream->next_out - out;
}

static gsize decode_xz(TmSource *source, guint8 *out, gsize size)
{
    lzma_stream *stream = &source->xz;

    stream->next_in = source->input_bytes + source->input.pos;
    stream->avail_in = source->input.size - source->input.pos;
    stream->next_out = out;
    stream->avail_out = size;
    lzma_ret status = lzma_code(stream, source->input.size ? LZMA_RUN : LZMA_FINISH);
    source->input.pos = stream->next_in - source->input_bytes;
    source->complete |= status == LZMA_STREAM_END;
    if (status != LZMA_OK && status != LZMA_STREAM_END && status != LZMA_BUF_ERROR)
        source->damage = corrupt;
    return stream->next_out - out;
}

static gsize decode_zstd(TmSource *source, guint8 *out, gsize size)
{
    /* A block at a time, since a failing call does not tell what it wrote. */
    ZSTD_outBuffer output = {out, MIN(size, ZSTD_DStreamOutSize())};
    gsize position = source->input.pos;
    size_t status = ZSTD_decompressStream(source->zstd, &output, &source->input);

    if (ZSTD_isError(status))
        source->damage = corrupt;
    else if (output.pos || source->input.pos != position)
        source->complete = status == 0;
    return output.pos;
}

static void refill(TmSource *source)
{
    gsize filled = 0;

    while (filled < INPUT_SIZE) {
        gssize n = read(source->fd, source->input_bytes + filled, INPUT_SIZE - filled);
        if (n < 0 && errno == EINTR)
            continue;
        if (n < 0)
            source->damage = g_strerror(errno);
        if (n <= 0)
            break;
        filled += n;
    }
    source->input = (ZSTD_inBuffer){source->input_bytes, filled};
    source->n_read += filled;
}

static gsize decode(TmSource *source, guint8 *out, gsize size)
{
    gsize filled = 0;

    while (filled < size && !source->ended) {
        if (source->input.pos == source->input.size)
            refill(source);
        gsize n = source->decode(source, out + filled, size - filled);
        filled += n;
        source->ended = source->damage || (!n && !source->input.size);
        if (source->ended && !source->damage && !source->complete)
            source->damage = "it is cut off";
    }
    source->n_decoded += filled;
    return filled;
}

static gboolean starts_with(const TmSource *source, const char *magic)
{
    return source->input.size >= strlen(magic) &&
           memcmp(source->input_bytes, magic, strlen(magic)) == 0;
}

static gboolean start_decoder(TmSource *source)
{
    if (starts_with(source, "\x1f\x8b")) {
        source->decode = decode_gzip;
        return inflateInit2(&source->gzip, MAX_WBITS + 16) == Z_OK;
    }
    if (starts_with(source, "\xfd\x37zXZ")) {
        source->decode = decode_xz;
        return lzma_stream_decoder(&source->xz, MAX_XZ_MEMORY, LZMA_CONCATENATED) == LZMA_OK;
    }
    if (starts_with(source, "\x28\xb5\x2f\xfd")) {
        source->decode = decode_zstd;
        return (source->zstd = ZSTD_createDStream()) != NULL;
    }
    source->decode = decode_plain;
    return TRUE;
}

static gboolean open_file(TmSource *source, GError **error)
{
    struct stat status;

    source->fd = open(source->path, O_RDONLY | O_CLOEXEC);
    if (source->fd < 0 || fstat(source->fd, &status) != 0) {
        int cause = errno;
        g_set_error_literal(error, G_IO_ERROR, g_io_error_from_errno(cause), g_strerror(cause));
        return FALSE;
    }
    if (S_ISDIR(status.st_mode))
        return tm_fail(error, TM_ERROR_FORMAT, "this is a folder, not a trace");
    source->file_size = S_ISREG(status.st_mode) ? status.st_size : 0;
    refill(source);
    if (!start_decoder(source))
        return tm_fail(error, TM_ERROR_FAILED, "no memory is left to decompress it");
    source->head_length = decode(source, source->head, HEAD_SIZE);
    if (!source->head_length && source->damage)
        return tm_fail(error, TM_ERROR_FORMAT, "nothing can be read: %s", source->damage);
    if (!source->head_length)
        return tm_fail(error, TM_ERROR_FORMAT, "the file is empty");
    return TRUE;
}

TmSource *tm_source_open(const char *path, const TmOpenOptions *options, GCancellable *cancellable,
                         GError **error)
{
    g_autoptr(TmSource) source = g_new0(TmSource, 1);

    source->path = g_strdup(path);
    source->options = options ? *options : (TmOpenOptions){};
    g_set_object(&source->cancellable, cancellable);
    return open_file(source, error) ? g_steal_pointer(&source) : NULL;
}

void tm_source_free(TmSource *source)
{
    if (source->fd >= 0)
        close(source->fd);
    inflateEnd(&source->gzip);
    lzma_end(&source->xz);
    ZSTD_freeDStream(source->zstd);
    g_clear_object(&source->cancellable);
    g_free(source->path);
    g_free(source);
}

const char *tm_source_path(const TmSource *source)
{
    return source->path;
}

const TmOpenOptions *tm_source_options(const TmSource *source)
{
    return &source->options;
}

const guint8 *tm_source_head(const TmSource *source, gsize *length)
{
    *length = source->head_length;
    return source->head;
}

const char *tm_source_damage(const TmSource *source)
{
    return source->damage;
}

static gboolean may_go_on(const TmSource *source, GError **error)
{
    return !g_cancellable_set_error_if_cancelled(source->cancellable, error) &&
           tm_memory_check(error);
}

gboolean tm_source_progress(TmSource *source, double fraction, GError **error)
{
    if (source->options.progress)
        source->options.progress(CLAMP(fraction, 0, 1), source->options.progress_data);
    return may_go_on(source, error);
}

gboolean tm_check_expansion(guint64 n_stored, guint64 n_unpacked, GError **error)
{
    return n_unpacked <= MAX(TM_FREE_EXPANSION, n_stored * TM_MAX_EXPANSION) ||
           tm_fail(error, TM_ERROR_LIMIT, "it expands to more than %d times its size",
                   TM_MAX_EXPANSION);
}

static gssize read_quietly(TmSource *source, guint8 *buffer, gsize size, GError **error)
{
    gsize filled = MIN(size, source->head_length - source->head_taken);

    memcpy(buffer, source->head + source->head_taken, filled);
    source->head_taken += filled;
    filled += decode(source, buffer + filled, size - filled);
    return tm_check_expansion(source->n_read, source->n_decoded, error) ? (gssize)filled : -1;
}

gssize tm_source_read(TmSource *source, void *buffer, gsize size, GError **error)
{
    gssize filled = read_quietly(source, buffer, size, error);
    double fraction = source->file_size ? (double)source->n_read / (double)source->file_size : 0;

    return filled < 0 || !tm_source_progress(source, fraction, error) ? -1 : filled;
}

GBytes *tm_source_read_all(TmSource *source, GError **error)
{
    const gssize step = 1 << 20;

    if (source->decode == decode_plain && source->file_size) {
        g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(source->fd, FALSE, error);
        return file ? g_mapped_file_get_bytes(file) : NULL;
    }

    g_auto(TmBytes) bytes = {};
    for (gssize n = step; n == step; bytes.len += n) {
        tm_vector_reserve(&bytes, bytes.len + step);
        n = read_quietly(source, bytes.data + bytes.len, step, error);
        if (n < 0 || !may_go_on(source, error))
            return NULL;
    }
    return tm_bytes_steal(&bytes);
}
