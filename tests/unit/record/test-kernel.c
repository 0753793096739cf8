/* The pool's pipeline on made-up kernels, for what one real kernel cannot show. */
#include <glib/gstdio.h>

#include "formats/open.h"
#include "record/kernel/pool-log.h"
#include "record/kernel/tracepoints.h"

#define KERNEL_TEXT 0xffffffff81000000
#define MODULE_TEXT 0xffffffffc0000000
#define BLOCK 0xffff888000000000
#define THREAD 0x7ffffff0 /* above every real pid */

enum {
    DO_INIT_MODULE = 0x110,
    DO_ONE_INITCALL = 0x210,
    KSTRDUP = 0x310,
    ACPI_LOAD = 0x410,
    INTERRUPT = 0x510,
};

static const char kallsyms[] = "0000000000001000 A per_cpu_thing\n"
                               "ffffffff81000000 T _stext\n"
                               "ffffffff81000100 t do_init_module\n"
                               "ffffffff81000200 T do_one_initcall\n"
                               "ffffffff81000300 T kstrdup\n"
                               "ffffffff81000400 t acpi_load.isra.0\n"
                               "ffffffff81000500 T asm_common_interrupt\n"
                               "ffffffffc0000000 t first_probe\t[first]\n"
                               "ffffffffc0000000 t second_probe\t[second]\n";
static const char modules[] = "first 16384 0 - Live 0xffffffffc0000000\n"
                              "second 16384 0 - Live 0xffffffffc0000000 (OE)\n";

typedef struct {
    char *folder;
    char *path;
    char *slabinfo;
    TmNativeWriter *writer;
    TmKernelEvents events;
    TmKernelImages *images;
    TmPoolLog *log;
    TmTrace *trace;
    const TmTable *table;
} Fixture;

static const TmKernelImage *find_module(const char *name, TmTime time, gpointer images)
{
    return tm_kernel_images_find(images, name);
}

static void write_cache(const Fixture *f, const char *cache, const char *file, const char *text)
{
    g_autofree char *folder = g_build_filename(f->folder, cache, NULL);
    g_autofree char *path = g_build_filename(folder, file, NULL);

    g_mkdir(folder, 0700);
    g_assert_true(g_file_set_contents(path, text, -1, NULL));
}

static void set_up(Fixture *f, gconstpointer unused)
{
    /* Removed with the test's other folders. */
    f->folder = g_strdup(g_get_user_cache_dir());
    g_mkdir_with_parents(f->folder, 0700);
    f->path = g_build_filename(f->folder, "pool.tidemark", NULL);
    f->slabinfo = g_build_filename(f->folder, "slabinfo", NULL);
    write_cache(f, ".", "slabinfo", "dentry 1 1 192 21\ncred 1 1 192 21\ninode 1 1 640 12\n");
    write_cache(f, "dentry", "reclaim_account", "1\n");
    write_cache(f, "cred", "reclaim_account", "0\n");
    write_cache(f, "inode", "reclaim_account", "1\n");
    write_cache(f, "inode", "object_size", "632\n");

    f->writer = tm_native_writer_new(f->path, FALSE, 0600, NULL);
    f->images = tm_kernel_images_parse(kallsyms, modules);
    tm_kernel_events_init(&f->events);
    f->log = tm_pool_log_new(&(TmPoolLogOptions){f->writer, &f->events, f->images, FALSE,
                                                 find_module, f->images, f->folder, f->slabinfo});
}

static void tear_down(Fixture *f, gconstpointer unused)
{
    tm_trace_unref(f->trace);
    tm_pool_log_free(f->log);
    tm_kernel_images_free(f->images);
    tm_kernel_events_clear(&f->events);
    tm_native_writer_free(f->writer);
    g_free(f->slabinfo);
    g_free(f->path);
    g_free(f->folder);
}

static void read_back(Fixture *f, guint64 n_lost)
{
    g_autoptr(GError) error = NULL;

    tm_pool_log_finish(f->log, n_lost, "");
    g_assert_true(tm_native_writer_finish(f->writer, 0, NULL));
    f->trace = tm_trace_open(f->path, NULL, NULL, &error);
    g_assert_no_error(error);
    f->table = f->trace->tables[TM_TABLE_POOL];
}

static TmKernelEvent *add(Fixture *f, TmKernelEventKind kind, guint64 address, const char *name)
{
    TmKernelEvent event = {
        .time = (TmTime)f->events.events.len + 1,
        .address = address,
        .pid = TM_NONE,
        .thread = THREAD,
        .name = tm_strings_intern(f->events.names, name, -1),
        .kind = kind,
    };

    tm_vector_push(&f->events.events, event);
    return &f->events.events.data[f->events.events.len - 1];
}

/* The stack is innermost first, and ends with 0. Small numbers are offsets in the kernel. */
static TmKernelEvent *allocate(Fixture *f, TmKernelEventKind kind, guint32 size,
                               const guint64 *stack)
{
    TmKernelEvent *event = add(f, kind, BLOCK + 4096 * f->events.events.len, NULL);
    guint64 addresses[8];
    gsize depth = 0;

    for (; stack[depth]; depth++)
        addresses[depth] = stack[depth] < 0x1000 ? KERNEL_TEXT + stack[depth] : stack[depth];
    event->size = event->requested = size;
    event->chain = tm_kernel_events_chain(&f->events, addresses[0], addresses, depth);
    return event;
}

#define STACK(...) ((const guint64[]){__VA_ARGS__, 0})

static const char *label(const Fixture *f, guint32 row, TmLabel which)
{
    return tm_trace_text(f->trace,
                         tm_table_site_origin(f->table, f->table->site.data[row])->labels[which]);
}

static const char *function(const Fixture *f, guint32 row)
{
    const TmNames *names = f->trace->names;
    guint32 node = tm_table_site_stack(f->table, f->table->site.data[row]);
    TmLocationNames known = tm_names_get(names, tm_stacks_node_location(&f->trace->stacks, node));

    return known.n_symbols
               ? tm_strings_get(names->strings, names->symbols.data[known.first_symbol].function)
               : NULL;
}

static guint64 notice(const Fixture *f, const char *name)
{
    for (gsize i = 0; i < f->trace->notices.len; i++)
        if (g_str_equal(tm_trace_text(f->trace, f->trace->notices.data[i].name), name))
            return f->trace->notices.data[i].count;
    return 0;
}

static void test_owners(Fixture *f, gconstpointer unused)
{
    static const char *const expected[][2] = {
        {"kernel/acpi", "kstrdup"}, {"first", "init_module"},   {"first", "kstrdup"},
        {"kernel", "kstrdup"},      {"second", "second_probe"}, {"kernel", NULL},
    };

    allocate(f, TM_KERNEL_KMALLOC, 8, STACK(KSTRDUP, ACPI_LOAD, DO_ONE_INITCALL));
    add(f, TM_KERNEL_MODULE_LOAD, 0, "first");
    allocate(f, TM_KERNEL_KMALLOC, 8, STACK(MODULE_TEXT + 0x9010, DO_ONE_INITCALL, DO_INIT_MODULE));
    allocate(f, TM_KERNEL_KMALLOC, 8, STACK(KSTRDUP, ACPI_LOAD, MODULE_TEXT + 0x10));
    allocate(f, TM_KERNEL_KMALLOC, 8, STACK(KSTRDUP, INTERRUPT, MODULE_TEXT + 0x10));
    add(f, TM_KERNEL_MODULE_FREE, 0, "first");
    add(f, TM_KERNEL_MODULE_LOAD, 0, "second");
    allocate(f, TM_KERNEL_KMALLOC, 8, STACK(MODULE_TEXT + 0x10, KSTRDUP));
    add(f, TM_KERNEL_MODULE_FREE, 0, "second");
    allocate(f, TM_KERNEL_KMALLOC, 8, STACK(MODULE_TEXT + 0x10, KSTRDUP));
    read_back(f, 7);

    g_assert_cmpuint(tm_table_n_rows(f->table), ==, G_N_ELEMENTS(expected));
    for (guint row = 0; row < G_N_ELEMENTS(expected); row++) {
        g_assert_cmpstr(label(f, row, TM_LABEL_POOL_TAG_MODULE), ==, expected[row][0]);
        g_assert_cmpstr(function(f, row), ==, expected[row][1]);
    }
    g_assert_cmpuint(notice(f, "lost-kernel-events"), ==, 7);
}

static void test_tags(Fixture *f, gconstpointer unused)
{
    static const char *const expected[][2] = {
        {"dentry", "Paged"}, {"dentry", "Paged"},  {"acpi_load", "Non-paged"},
        {"inode", "Paged"},  {"kstrdup", "Paged"}, {"cred", "Non-paged"},
    };

    allocate(f, TM_KERNEL_CACHE_ALLOC, 192, STACK(KSTRDUP));
    tm_pool_log_advance(f->log, G_MAXINT64);
    tm_pool_log_flush(f->log);

    guint64 freed = allocate(f, TM_KERNEL_CACHE_ALLOC, 192, STACK(KSTRDUP))->address + 8;
    f->events.events.data[0].address = freed;
    allocate(f, TM_KERNEL_CACHE_ALLOC, 192, STACK(ACPI_LOAD));
    allocate(f, TM_KERNEL_CACHE_ALLOC, 640, STACK(ACPI_LOAD))->requested = 632;
    allocate(f, TM_KERNEL_KMALLOC, 192, STACK(KSTRDUP))->reclaimable = TRUE;
    allocate(f, TM_KERNEL_CACHE_ALLOC, 192, STACK(KSTRDUP))->name =
        tm_strings_intern(f->events.names, "cred", -1);
    add(f, TM_KERNEL_FREE, freed, "dentry");
    read_back(f, 0);

    for (guint row = 0; row < G_N_ELEMENTS(expected); row++) {
        g_assert_cmpstr(label(f, row, TM_LABEL_POOL_TAG), ==, expected[row][0]);
        g_assert_cmpstr(label(f, row, TM_LABEL_PAGED), ==, expected[row][1]);
    }
    g_assert_cmpuint(notice(f, "unknown-caches"), ==, 1);
}

/* Events arrive shuffled, as from several processors. Each row must end at the first later event
 * on its address, whether that is a free or a reuse. */
static void test_pairing(Fixture *f, gconstpointer unused)
{
    const guint n = 200000;
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    guint64 n_reuses = 0;
    guint32 row = 0;

    for (guint i = 0; i < n; i++) {
        int choice = g_rand_int_range(random, 0, 5);
        TmKernelEvent *event =
            choice < 2 ? allocate(f, TM_KERNEL_KMALLOC, 8 + i % 999, STACK(KSTRDUP, ACPI_LOAD))
                       : add(f, choice < 4 ? TM_KERNEL_FREE : TM_KERNEL_OTHER_ALLOC, 0, NULL);
        event->address = BLOCK + 64 * g_rand_int_range(random, 0, 50);
        event->thread = THREAD + (choice < 2 ? i % 3 : 3);
    }

    TmKernelEvent *waiting = f->events.events.data;
    g_autofree TmKernelEvent *ordered = g_memdup2(waiting, n * sizeof *ordered);
    for (guint i = 0; i < n; i++) {
        guint other = g_rand_int_range(random, 0, (int)i + 1);
        waiting[i] = waiting[other];
        waiting[other] = ordered[i];
    }
    tm_pool_log_advance(f->log, n / 3);
    read_back(f, 0);

    for (guint i = 0; i < n; i++) {
        guint end = i + 1;

        if (ordered[i].kind != TM_KERNEL_KMALLOC)
            continue;
        while (end < n && ordered[end].address != ordered[i].address)
            end++;
        n_reuses += end < n && ordered[end].kind != TM_KERNEL_FREE;
        g_assert_cmpint(tm_table_alloc_time(f->table, row), ==, ordered[i].time);
        g_assert_cmpint(tm_table_size(f->table, row), ==, ordered[i].size);
        g_assert_cmpint(tm_table_free_time(f->table, row++), ==,
                        end < n ? ordered[end].time : TM_TIME_NEVER);
    }
    g_assert_cmpuint(tm_table_n_rows(f->table), ==, row);
    g_assert_cmpuint(notice(f, "untraced-pool-frees"), ==, n_reuses);
}

/* Fields in another order than any kernel so far has them. */
static void test_layout(void)
{
    static const char format[] =
        "name: kmem_cache_alloc\nID: 77\nformat:\n"
        "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
        "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
        "\tfield:__data_loc char[] name;\toffset:8;\tsize:4;\tsigned:0;\n"
        "\tfield:gfp_t gfp_flags;\toffset:12;\tsize:4;\tsigned:0;\n"
        "\tfield:size_t bytes_alloc;\toffset:16;\tsize:8;\tsigned:0;\n"
        "\tfield:const void * ptr;\toffset:24;\tsize:8;\tsigned:0;\n\n"
        "print fmt: \"%s\", something_new(REC->ptr)\n";
    const struct {
        guint32 common[2], name, gfp_flags;
        guint64 size, pointer;
        char text[8];
    } record = {{77, 1}, 7 << 16 | 32, 0xcd0, 192, BLOCK, "dentry"};
    TmTracepoint tracepoint = {"kmem", "kmem_cache_alloc", TM_KERNEL_CACHE_ALLOC};
    g_autoptr(TmStrings) names = tm_strings_new();
    TmKernelEvent event = {};

    g_assert_true(tm_tracepoint_parse(&tracepoint, format));
    g_assert_cmpuint(tracepoint.id, ==, 77);
    tm_tracepoint_decode(&tracepoint, (const guint8 *)&record, sizeof record, names, &event);
    g_assert_cmphex(event.address, ==, BLOCK);
    g_assert_cmpuint(event.size, ==, 192);
    g_assert_true(event.reclaimable);
    g_assert_cmpstr(tm_strings_get(names, event.name), ==, "dentry");

    tm_tracepoint_decode(&tracepoint, (const guint8 *)&record, 24, names, &event);
    g_assert_cmphex(event.address | event.name, ==, 0);

    g_assert_cmphex(tm_kfree_rcu_block(BLOCK + 48, 48), ==, BLOCK);
    g_assert_cmphex(tm_kfree_rcu_block(BLOCK + 48, BLOCK), ==, BLOCK);
}

typedef struct {
    char *modules_path;
    guint n_changes; /* readings that the module's size still changes under */
} Restless;

/* A reading under a change lacks a function, as the kernel's does. */
static char *read_restless_kallsyms(gpointer data)
{
    Restless *kernel = data;

    if (!kernel->n_changes)
        return g_strdup("ffffffffc0000000 t disk_open\t[disk]\n"
                        "ffffffffc0000100 t disk_alloc\t[disk]\n");

    g_autofree char *list =
        g_strdup_printf("disk %u 0 - Live 0xffffffffc0000000\n", 4096 * kernel->n_changes--);
    g_assert_true(g_file_set_contents(kernel->modules_path, list, -1, NULL));
    return g_strdup("ffffffffc0000000 t disk_open\t[disk]\n");
}

static void check_name_after_changes(guint n_changes, const char *expected)
{
    g_autofree char *path = g_build_filename(g_get_user_cache_dir(), "modules", NULL);
    Restless kernel = {path, n_changes};

    g_mkdir_with_parents(g_get_user_cache_dir(), 0700);
    g_assert_true(g_file_set_contents(path, "disk 5000 1 - Live 0xffffffffc0000000\n", -1, NULL));

    g_autoptr(TmKernelImages) images =
        tm_kernel_images_read_from(path, read_restless_kallsyms, &kernel);
    const TmKernelImage *disk = tm_kernel_images_find(images, "disk");

    g_assert_cmphex(disk->start, ==, MODULE_TEXT);
    g_assert_cmphex(disk->end, >, MODULE_TEXT + 0x110);
    g_assert_cmpstr(tm_kernel_image_function(disk, MODULE_TEXT + 0x110), ==, expected);
}

static void test_where_modules_begin(void)
{
    g_autoptr(TmKernelImages) images = tm_kernel_images_parse(kallsyms, modules);

    g_assert_true(
        g_str_has_prefix(kallsyms + images->kernel_text_length, "ffffffffc0000000 t first_probe"));
}

static void test_modules_change_under_the_reading(void)
{
    check_name_after_changes(0, "disk_alloc");
    check_name_after_changes(3, "disk_alloc");
    check_name_after_changes(1000, NULL);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
    g_test_add("/kernel/owners", Fixture, NULL, set_up, test_owners, tear_down);
    g_test_add("/kernel/tags", Fixture, NULL, set_up, test_tags, tear_down);
    g_test_add("/kernel/pairing", Fixture, NULL, set_up, test_pairing, tear_down);
    g_test_add_func("/kernel/where-modules-begin", test_where_modules_begin);
    g_test_add_func("/kernel/modules-change-under-the-reading",
                    test_modules_change_under_the_reading);
    g_test_add_func("/kernel/layout", test_layout);
    return g_test_run();
}
