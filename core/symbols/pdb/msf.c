#include "symbols/pdb/msf.h"

#include "base/vector.h"

#define MAGIC "Microsoft C/C++ MSF 7.00\r\n\032DS"
#define ABSENT_STREAM G_MAXUINT32

enum {
    BLOCK_SIZE_AT = 32,
    DIRECTORY_SIZE_AT = 44,
    DIRECTORY_MAP_AT = 52
};

typedef struct {
    guint32 size;
    TmSlice blocks;
    TmSlice contents; /* once read */
} Stream;

struct _TmMsf {
    GBytes *bytes;
    TmSlice file;
    gsize block_size;
    TM_VECTOR(Stream) streams;
    GPtrArray *copies;
};

static gsize count_blocks(const TmMsf *msf, gsize size)
{
    return (size + msf->block_size - 1) / msf->block_size;
}

static gsize block_start(const TmMsf *msf, TmSlice blocks, gsize i)
{
    return tm_slice_u32(blocks, 4 * i) * msf->block_size;
}

static gboolean lies_in_file(const TmMsf *msf, TmSlice blocks, gsize size)
{
    gsize n = count_blocks(msf, size);

    if (size > msf->file.size || blocks.size / 4 < n)
        return FALSE;
    for (gsize i = 0; i < n; i++)
        if (block_start(msf, blocks, i) + MIN(msf->block_size, size - i * msf->block_size) >
            msf->file.size)
            return FALSE;
    return TRUE;
}

/* Copies only what is not in one piece already. */
static TmSlice gather(TmMsf *msf, TmSlice blocks, gsize size)
{
    gsize n = count_blocks(msf, size);
    gsize start = block_start(msf, blocks, 0);
    gsize n_in_order = 1;

    while (n_in_order < n &&
           block_start(msf, blocks, n_in_order) == start + n_in_order * msf->block_size)
        n_in_order++;
    if (n_in_order >= n)
        return tm_slice(msf->file, start, size);

    guint8 *copy = g_malloc(size);
    for (gsize i = 0; i < n; i++)
        memcpy(copy + i * msf->block_size, msf->file.data + block_start(msf, blocks, i),
               MIN(msf->block_size, size - i * msf->block_size));
    g_ptr_array_add(msf->copies, copy);
    return (TmSlice){copy, size};
}

static gboolean read_directory(TmMsf *msf)
{
    gsize size = tm_slice_u32(msf->file, DIRECTORY_SIZE_AT);
    gsize map_size = 4 * count_blocks(msf, size);
    TmSlice map_blocks = tm_slice_from(msf->file, DIRECTORY_MAP_AT);
    if (!lies_in_file(msf, map_blocks, map_size))
        return FALSE;
    TmSlice map = gather(msf, map_blocks, map_size);
    if (!lies_in_file(msf, map, size))
        return FALSE;

    TmSlice directory = gather(msf, map, size);
    gsize n_streams = tm_slice_u32(directory, 0);
    gsize at = 4 + 4 * n_streams;
    gsize total = 0;
    if (at > directory.size)
        return FALSE;
    for (gsize i = 0; i < n_streams; i++) {
        Stream stream = {tm_slice_u32(directory, 4 + 4 * i), tm_slice_from(directory, at)};
        /* Stream 0 is the directory before the last write, whose blocks may be in use again. */
        gboolean is_present = stream.size != ABSENT_STREAM;
        at += is_present ? 4 * count_blocks(msf, stream.size) : 0;
        if (!is_present || i == 0)
            stream.size = 0;
        /* Streams share no blocks, so their copies never outgrow the file. */
        total += stream.size;
        if (total > msf->file.size || !lies_in_file(msf, stream.blocks, stream.size))
            return FALSE;
        tm_vector_push(&msf->streams, stream);
    }
    return TRUE;
}

static gboolean starts_with(TmSlice file, const char *magic)
{
    return file.size >= strlen(magic) && memcmp(file.data, magic, strlen(magic)) == 0;
}

static const char *read_container(TmMsf *msf)
{
    if (starts_with(msf->file, "BSJB"))
        return "it is a portable .NET PDB, which describes no native code";
    if (starts_with(msf->file, "Microsoft MSFZ Container"))
        return "it is a compressed PDB (MSFZ), which Tidemark does not read";
    if (starts_with(msf->file, "Microsoft C/C++ program database 2.00"))
        return "it is a PDB of version 2.00, which Tidemark does not read";
    if (!starts_with(msf->file, MAGIC))
        return "it is not a PDB";

    msf->block_size = tm_slice_u32(msf->file, BLOCK_SIZE_AT);
    if (msf->block_size < 512 || msf->block_size > 65536 || !read_directory(msf))
        return "it is damaged or cut off";
    return NULL;
}

TmMsf *tm_msf_open(GBytes *bytes, GError **error)
{
    TmMsf *msf = g_new0(TmMsf, 1);

    msf->bytes = g_bytes_ref(bytes);
    msf->file.data = g_bytes_get_data(bytes, &msf->file.size);
    msf->copies = g_ptr_array_new_with_free_func(g_free);

    const char *problem = read_container(msf);
    if (problem) {
        g_set_error_literal(error, TM_ERROR, TM_ERROR_FORMAT, problem);
        g_clear_pointer(&msf, tm_msf_free);
    }
    return msf;
}

void tm_msf_free(TmMsf *msf)
{
    tm_vector_clear(&msf->streams);
    g_ptr_array_unref(msf->copies);
    g_bytes_unref(msf->bytes);
    g_free(msf);
}

TmSlice tm_msf_stream(TmMsf *msf, guint32 number)
{
    if (number >= msf->streams.len)
        return (TmSlice){};

    Stream *stream = &msf->streams.data[number];
    if (stream->size > 0 && !stream->contents.data)
        stream->contents = gather(msf, stream->blocks, stream->size);
    return stream->contents;
}
