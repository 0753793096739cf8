/* Writes native traces, and reads them back whole, cut and changed. */
#include <glib/gstdio.h>
#include <zstd.h>

#include "formats/native/writer.h"
#include "formats/open.h"

#define N_SLOTS 100
#define FILE_HEADER_SIZE (TM_NATIVE_MAGIC_SIZE + sizeof(guint32))

typedef struct {
    guint64 address;
    guint64 size;
    guint32 stack;
    TmTime allocated;
    TmTime freed;
} Block;

static char *path;

/* Returns the blocks that it wrote. */
static GArray *write_random_trace(guint n_events, guint events_per_flush)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(n_events);
    g_autoptr(TmNativeWriter) writer = tm_native_writer_new(path, TRUE, 0600, NULL);
    GArray *blocks = g_array_new(FALSE, FALSE, sizeof(Block));
    TmStacks *stacks = tm_native_writer_stacks(writer);
    guint32 module = tm_native_writer_module(writer, TM_MODULE_ELF, "app", "/bin/app", "ab12");
    guint32 process = tm_native_writer_process(writer, &(TmNativeProcess){7, 1, "app", "app -x"});
    guint32 commits = tm_native_writer_origin(
        writer, &(TmNativeOrigin){TM_SPACE_COMMIT, process, .label = "direct"});
    guint live[N_SLOTS] = {}; /* an index into the blocks, + 1 */
    TmTime time = 0;

    tm_native_writer_function(writer, tm_stacks_location(stacks, module, 0), "main");
    tm_native_writer_mark(writer, 0, "start", FALSE);
    tm_native_writer_allocate(writer, 0, commits, 4096, 8192, tm_stacks_node(stacks, 0, 0));
    tm_native_writer_decommit(writer, TM_EVENT_FREE, 0, commits, 4096, 4096);
    for (guint i = 1; i <= n_events; i++) {
        guint slot = g_rand_int_range(random, 0, N_SLOTS);
        guint32 origin =
            tm_native_writer_origin(writer, &(TmNativeOrigin){TM_SPACE_MALLOC, process, i % 3});
        time += g_rand_int(random) >> g_rand_int_range(random, 0, 32);
        if (live[slot]) {
            Block *block = &g_array_index(blocks, Block, live[slot] - 1);
            tm_native_writer_release(writer, TM_EVENT_FREE, time, origin, block->address);
            block->freed = time;
            live[slot] = 0;
        } else {
            guint32 caller = g_rand_int_range(random, 0, (int)stacks->nodes.items.len);
            Block block = {tm_hash(slot), (guint64)g_rand_int(random) << 4 >> slot % 40,
                           tm_stacks_node(stacks, caller, tm_stacks_location(stacks, module, slot)),
                           time, TM_TIME_NEVER};
            tm_native_writer_allocate(writer, time, origin, block.address, block.size, block.stack);
            live[slot] = g_array_append_val(blocks, block)->len;
        }
        if (i % events_per_flush == 0)
            tm_native_writer_flush(writer);
    }
    g_assert_true(tm_native_writer_finish(writer, time, NULL));
    return blocks;
}

/* Returns how many rows there are. They must be the first of the blocks. */
static guint check_rows(const TmTrace *trace, const GArray *blocks, gboolean whole)
{
    const TmTable *heap = trace->tables[TM_TABLE_HEAP];
    guint n_rows = heap ? tm_table_n_rows(heap) : 0;

    g_assert_cmpuint(n_rows, <=, blocks->len);
    for (guint row = 0; row < n_rows; row++) {
        const Block *block = &g_array_index(blocks, Block, row);
        g_assert_cmpuint(tm_packed_get(&heap->address, row), ==, block->address);
        g_assert_cmpuint(tm_table_size(heap, row), ==, block->size);
        g_assert_cmpuint(tm_table_site_stack(heap, heap->site.data[row]), ==, block->stack);
        g_assert_cmpint(tm_table_alloc_time(heap, row), ==, block->allocated);
        if (whole || tm_table_free_time(heap, row) != TM_TIME_NEVER)
            g_assert_cmpint(tm_table_free_time(heap, row), ==, block->freed);
    }
    return n_rows;
}

static TmTrace *open_bytes(const void *bytes, gsize length)
{
    g_unlink(path);
    g_assert_true(g_file_set_contents_full(path, bytes, (gssize)length, G_FILE_SET_CONTENTS_NONE,
                                           0600, NULL));
    return tm_trace_open(path, NULL, NULL, NULL);
}

static void test_round_trip(void)
{
    g_autoptr(GArray) blocks = write_random_trace(200000, G_MAXUINT);
    g_autoptr(TmTrace) trace = tm_trace_open(path, NULL, NULL, NULL);

    g_assert_cmpuint(check_rows(trace, blocks, TRUE), ==, blocks->len);
    g_assert_cmpuint(trace->notices.len, ==, 0);
    g_assert_cmpuint(tm_table_n_rows(trace->tables[TM_TABLE_COMMIT]), ==, 2);
    g_assert_cmpstr(tm_trace_text(trace, trace->processes.data[0].command_line), ==, "app -x");
    g_assert_cmpstr(tm_trace_text(trace, trace->stacks.modules.data[1].identity), ==, "ab12");
    g_assert_cmpstr(tm_trace_text(trace, trace->marks.data[0].name), ==, "start");
}

static void test_cut_or_changed_anywhere(void)
{
    g_autoptr(GArray) blocks = write_random_trace(60, 20);
    g_autofree char *bytes = NULL;
    gsize length = 0;
    guint n_before = 0;

    g_assert_true(g_file_get_contents(path, &bytes, &length, NULL));
    for (gsize at = FILE_HEADER_SIZE; at < length; at++) {
        g_autoptr(TmTrace) cut = open_bytes(bytes, at);
        guint n_rows = check_rows(cut, blocks, FALSE);
        g_assert_cmpuint(n_rows, >=, n_before);
        g_assert_cmpuint(cut->notices.len, >, 0);
        n_before = n_rows;

        bytes[at] ^= 0x04;
        g_autoptr(TmTrace) changed = open_bytes(bytes, length);
        bytes[at] ^= 0x04;
        if (!changed->notices.len)
            g_assert_cmpuint(check_rows(changed, blocks, TRUE), ==, blocks->len);
    }
    g_assert_cmpuint(n_before, ==, blocks->len);
}

/* Changes what is inside the compression, which the checksum would otherwise catch. */
static GByteArray *with_changed_content(const char *bytes, gsize length, GRand *random)
{
    GByteArray *file = g_byte_array_append(g_byte_array_new(), (guint8 *)bytes, FILE_HEADER_SIZE);
    guint8 content[4096];
    guint8 frame[ZSTD_COMPRESSBOUND(sizeof content)];
    TmChunkHeader header;

    for (gsize at = FILE_HEADER_SIZE; at < length;) {
        memcpy(&header, bytes + at, sizeof header);
        at += sizeof header + header.stored_size;
        g_assert_cmpuint(ZSTD_decompress(content, sizeof content, bytes + at - header.stored_size,
                                         header.stored_size),
                         ==, header.size);
        if (g_rand_int_range(random, 0, 8) == 0)
            content[g_rand_int_range(random, 0, (int)header.size)] = g_rand_int(random);
        header.stored_size = ZSTD_compress(frame, sizeof frame, content, header.size, 1);
        g_byte_array_append(file, (guint8 *)&header, sizeof header);
        g_byte_array_append(file, frame, header.stored_size);
    }
    return file;
}

static void test_changed_content(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autofree char *bytes = NULL;
    gsize length = 0;

    g_array_unref(write_random_trace(60, 20));
    g_assert_true(g_file_get_contents(path, &bytes, &length, NULL));
    for (guint i = 0; i < 1500; i++) {
        g_autoptr(GByteArray) file = with_changed_content(bytes, length, random);
        g_autoptr(TmTrace) trace = open_bytes(file->data, file->len);
        const TmTable *heap = trace->tables[TM_TABLE_HEAP];
        for (guint32 site = 0; heap && site < tm_table_n_sites(heap); site++) {
            g_assert_cmpuint(tm_table_site_stack(heap, site), <, trace->stacks.nodes.items.len);
            g_assert_cmpuint(tm_table_site_origin(heap, site)->process, <, trace->processes.len);
        }
        for (guint32 node = 1; node < trace->stacks.nodes.items.len; node++) {
            g_assert_cmpuint(tm_stacks_caller(&trace->stacks, node), <, node);
            g_assert_cmpuint(tm_stacks_node_location(&trace->stacks, node), <,
                             trace->stacks.locations.len);
        }
    }
}

static void test_unknown_chunk_and_version(void)
{
    g_autoptr(TmNativeWriter) writer = tm_native_writer_new(path, TRUE, 0600, NULL);
    g_auto(TmBytes) content = {};

    tm_put_text(&content, "from a later version");
    tm_native_writer_chunk(writer, "NEW!", &content, 0);
    tm_native_writer_mark(writer, 5, "after", TRUE);
    g_assert_true(tm_native_writer_finish(writer, 9, NULL));

    g_autoptr(TmTrace) trace = tm_trace_open(path, NULL, NULL, NULL);
    g_assert_cmpuint(trace->notices.len, ==, 1);
    g_assert_cmpstr(tm_trace_text(trace, trace->notices.data[0].name), ==, "unknown-chunks");
    g_assert_cmpuint(trace->marks.len, ==, 1);
    g_assert_cmpint(trace->duration, ==, 9);
    g_assert_null(open_bytes(TM_NATIVE_MAGIC "\x02\0\0\0", FILE_HEADER_SIZE));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_close(g_file_open_tmp("native-XXXXXX.tidemark", &path, NULL), NULL);
    g_test_add_func("/native/round-trip", test_round_trip);
    g_test_add_func("/native/cut-or-changed-anywhere", test_cut_or_changed_anywhere);
    g_test_add_func("/native/changed-content", test_changed_content);
    g_test_add_func("/native/unknown-chunk-and-version", test_unknown_chunk_and_version);

    int status = g_test_run();
    g_unlink(path);
    g_free(path);
    return status;
}
