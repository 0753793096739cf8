/* usage: repeat-etl PLAIN.etl MEGABYTES plain|compressed > LARGE.etl
 *
 * Plays a trace's buffers again and again, each time later. One stack in eight gets another
 * innermost address each time, so that distinct stacks grow with the trace as they do in life. */

#include <stdio.h>
#include <stdlib.h>

#include "formats/etl/log-file.h"
#include "xpress-encode.h"

#define SECONDS_A_PASS 100

static void add_to_field(const guint8 *field, guint64 amount)
{
    guint64 value = GUINT64_TO_LE(etl_le64(field) + amount);

    memcpy((guint8 *)field, &value, sizeof value);
}

static void postpone(const EtlBuffer *buffer)
{
    guint64 ticks = SECONDS_A_PASS * buffer->clock->frequency;
    EtlRecord record;

    for (gsize at = 0, size;
         (size = etl_record_parse(buffer->body + at, buffer->used - at, &record));) {
        gboolean is_short_header = record.header[2] == 16 || record.header[2] == 17;
        add_to_field(record.header + (is_short_header ? 8 : 16), ticks);
        if (record.hook == ETL_STACK || record.hook == ETL_STACK_KERNEL_KEY ||
            record.hook == ETL_STACK_USER_KEY || record.hook == ETL_HARD_FAULT)
            add_to_field(record.payload, ticks);
        if (record.hook == ETL_STACK && tm_hash(at) % 8 == 0)
            add_to_field(record.payload + 16, 1);
        at = MIN(at + ((size + 7) & ~7), buffer->used);
    }
}

static void write_buffer(const EtlBuffer *buffer, gboolean compress, TmBytes *packed)
{
    guint8 header[ETL_BUFFER_HEADER_SIZE];

    memcpy(header, buffer->body - sizeof header, sizeof header);
    if (compress) {
        xpress_encode(buffer->body, buffer->used, packed);
        memcpy(header, &(guint32){GUINT32_TO_LE(sizeof header + packed->len)}, 4);
        header[52] |= 0x40;
    }
    fwrite(header, 1, sizeof header, stdout);
    fwrite(compress ? packed->data : buffer->body, 1, compress ? packed->len : buffer->size,
           stdout);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(TmTraceBuilder) builder = tm_trace_builder_new("", "etl");
    g_auto(TmBytes) packed = {};
    EtlBuffers buffers = {};

    g_assert_cmpint(argc, ==, 4);
    g_autoptr(GMappedFile) mapped = g_mapped_file_new(argv[1], TRUE, &error);
    g_assert_no_error(error);
    g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(mapped);
    EtlFile *file = etl_file_new(NULL, bytes, &error);
    g_assert_no_error(error);
    etl_file_list_buffers(file, &buffers, builder);

    write_buffer(&buffers.data[0], FALSE, &packed);
    for (gint64 left = strtoll(argv[2], NULL, 10) << 20; left > 0;) {
        for (gsize i = 1; i < buffers.len; i++) {
            write_buffer(&buffers.data[i], g_str_equal(argv[3], "compressed"), &packed);
            postpone(&buffers.data[i]);
            left -= buffers.data[i].size;
        }
    }
    tm_vector_clear(&buffers);
    etl_file_free(file);
    return fflush(stdout) != 0 || ferror(stdout);
}
