#include <sys/mman.h>

#include "formats/native/resident-chunks.h"
#include "formats/open.h"
#include "record/recording.h"

#define MB ((gint64)1 << 20)

static char *scratch_path(void)
{
    g_mkdir_with_parents(g_get_user_cache_dir(), 0700);
    return g_build_filename(g_get_user_cache_dir(), "resident.tidemark", NULL);
}

/* Holds 40 MB of private and 20 MB of shared memory, after filling the recorder's buffers. */
static int hold_memory(void)
{
    char *private = mmap(NULL, 100 * MB, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *shared = mmap(NULL, 20 * MB, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    for (int i = 0; i < 1000000; i++)
        g_free(g_malloc(1));
    memset(private, 1, 40 * MB);
    memset(shared, 1, 20 * MB);
    g_usleep(G_USEC_PER_SEC * 3 / 2);
    return 0;
}

static void test_samples(void)
{
    g_autofree char *path = scratch_path();
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    const TmRecordingOptions options = {(const char *[]){self, "--hold", NULL}, .output = path,
                                        .heap = TRUE};
    g_auto(TmRecordingResult) result = {};
    g_autoptr(GError) error = NULL;
    gint64 peak = 0;

    tm_record(&options, &result, NULL, &error);
    g_assert_no_error(error);

    g_autoptr(TmTrace) trace = tm_trace_open(path, NULL, NULL, NULL);
    for (gsize i = 0; i < trace->resident_samples.len; i++)
        peak = MAX(peak, trace->resident_samples.data[i].bytes);
    g_assert_cmpint(peak, >=, 60 * MB);
    /* The rest is this program and its libraries, which sanitizers make much larger. */
#ifndef __SANITIZE_ADDRESS__
    g_assert_cmpint(peak, <, 78 * MB);
#endif
    g_assert_null(trace->tables[TM_TABLE_RESIDENT]);
}

static void write_snapshot(TmNativeWriter *writer, TmTime time, const char *name, guint64 n_pages)
{
    g_autoptr(TmResidentSnapshot) snapshot = tm_resident_snapshot_new(time, 4096);

    tm_resident_snapshot_mapping(snapshot, TM_NONE, TM_PAGE_DRIVER, "a.ko");
    for (guint64 page = 0; page < n_pages; page++)
        tm_resident_snapshot_page(snapshot, 5 + 40 * page, page % TM_N_PAGE_LISTS);
    tm_resident_snapshot_write(snapshot, writer, name);
}

static void test_snapshots_end_each_other(void)
{
    const guint32 n_early = 1200000; /* several chunks */
    g_autofree char *path = scratch_path();
    g_autoptr(TmNativeWriter) writer = tm_native_writer_new(path, FALSE, 0600, NULL);

    write_snapshot(writer, 20, "late", 3);
    write_snapshot(writer, 10, "early", n_early);
    g_assert_true(tm_native_writer_finish(writer, 0, NULL));

    g_autoptr(TmTrace) trace = tm_trace_open(path, NULL, NULL, NULL);
    const TmTable *table = trace->tables[TM_TABLE_RESIDENT];
    g_assert_cmpuint(tm_table_n_rows(table), ==, n_early + 3);
    g_assert_cmpint(tm_packed_get(&table->address, n_early - 1), ==,
                    (5 + 40 * (gint64)(n_early - 1)) * 4096);
    g_assert_cmpint(tm_table_free_time(table, n_early - 1), ==, 20);
    g_assert_cmpint(tm_table_alloc_time(table, n_early), ==, 20);
    g_assert_cmpint(tm_table_free_time(table, n_early), ==, TM_TIME_NEVER);
}

/* Checksums keep a fuzzer of whole files from reaching these readers. */
static void test_random_chunks(void)
{
    static const char *const types[] = {"PTSK", "PTAG", "PSIT", "POOL", "RSNP", "RPAG", "RSIZ"};
    static const guint8 n_values[] = {4, 4, 5, 8, 3, 5, 3};
    g_autofree char *path = scratch_path();
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    guint n_with_rows = 0;

    for (guint round = 0; round < 1500; round++) {
        g_autoptr(TmNativeWriter) writer = tm_native_writer_new(path, TRUE, 0600, NULL);

        tm_native_writer_process(writer, &(TmNativeProcess){1});
        for (guint type = round % 2 * 4; type < G_N_ELEMENTS(types); type++) {
            g_auto(TmBytes) content = {};
            for (guint i = 0; i < n_values[type]; i++) {
                guint64 is_one = type == 3 || (type == 5 && i == 3);
                guint64 any = (guint64)g_rand_int(random) << 32 >> g_rand_int_range(random, 0, 64);
                tm_put_number(&content, g_rand_int_range(random, 0, 12) ? is_one : any);
            }
            tm_native_writer_chunk(writer, types[type], &content, 0);
        }
        g_assert_true(tm_native_writer_finish(writer, 0, NULL));

        g_autoptr(TmTrace) trace = tm_trace_open(path, NULL, NULL, NULL);
        g_assert_nonnull(trace);
        n_with_rows += trace->tables[TM_TABLE_POOL] || trace->tables[TM_TABLE_RESIDENT];
    }
    g_assert_cmpuint(n_with_rows, >, 300);
}

int main(int argc, char **argv)
{
    if (argc == 2 && g_str_equal(argv[1], "--hold"))
        return hold_memory();
    g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
    g_test_add_func("/resident/samples", test_samples);
    g_test_add_func("/resident/snapshots-end-each-other", test_snapshots_end_each_other);
    g_test_add_func("/resident/random-chunks", test_random_chunks);
    return g_test_run();
}
