/* A change to a zstd frame only breaks the frame. So the input is a native trace's chunks laid
 * bare, each as its type, its content and SEPARATOR, and they are packed here. */
#include <zstd.h>

#include "formats/native/encoding.h"
#include "fuzz.h"

#define SEPARATOR "\n--\n"

static void put_chunk(TmBytes *file, const guint8 *data, gsize size)
{
    static ZSTD_CCtx *zstd;
    TmChunkHeader header;

    if (size < sizeof header.type)
        return;
    if (!zstd)
        zstd = ZSTD_createCCtx();

    gsize length = size - sizeof header.type;
    gsize room = ZSTD_compressBound(length);
    g_autofree guint8 *stored = g_malloc(room);
    gsize n_stored = ZSTD_compressCCtx(zstd, stored, room, data + sizeof header.type, length, -1);

    memcpy(header.type, data, sizeof header.type);
    header.stored_size = GUINT32_TO_LE(n_stored);
    header.size = GUINT32_TO_LE(length);
    tm_put_bytes(file, &header, sizeof header);
    tm_put_bytes(file, stored, n_stored);
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    const guint32 version = GUINT32_TO_LE(TM_NATIVE_VERSION);
    const guint8 *end = data + size;
    TmBytes file = {};

    tm_put_bytes(&file, TM_NATIVE_MAGIC, TM_NATIVE_MAGIC_SIZE);
    tm_put_bytes(&file, &version, sizeof version);
    while (data < end) {
        const guint8 *next = memmem(data, end - data, SEPARATOR, strlen(SEPARATOR));

        put_chunk(&file, data, (next ? next : end) - data);
        data = next ? next + strlen(SEPARATOR) : end;
    }
    fuzz_open_trace(file.data, file.len);
    tm_vector_clear(&file);
    return 0;
}
