#include "formats/etl/tables.h"
#include "store/commit-map.h"

/* Windows logs a snapshot's pages in one burst. */
#define SNAPSHOT_GAP TM_SECOND

enum {
    USE_PRIVATE,
    USE_FILE,
    USE_PAGEFILE_SECTION,
    USE_PAGE_TABLE,
    USE_METAFILE = 8
};
enum {
    USE_AWE = 9,
    USE_WORKING_SET_METADATA = 12,
    USE_LARGE_PAGE = 13
};

static const char *const use_names[16] = {
    "VirtualAlloc",           "MapFile",     "PFMappedSection", "PageTable", "PagedPool",
    "NonPagedPool",           "SystemPage",  "SessionPrivate",  "MetaFile",  "AWEPage",
    "DriverLockedSystemPage", "KernelStack", "WsMetaData",      "LargePage",
};

/* Zeroed, free and bad pages hold nothing, so they have no name here. */
static const char *const list_names[8] = {
    [2] = "Standby", [3] = "Modified", [4] = "ModifiedNoWrite", [6] = "Active", [7] = "Transition",
};

typedef enum {
    REGION_STACK,
    REGION_HEAP
} Region;

/* What decides a page's origin within a snapshot. */
typedef struct {
    guint32 process;
    guint32 path;
    const char *category;
    const char *list;
} Page;

struct _EtlResident {
    EtlContext context;
    TmTableBuilder *table;
    TmCommitMap *regions; /* its sites are Regions */
    guint32 no_owner;     /* a process, or TM_NONE until one is needed */
    TmIntMap is_driver;   /* by path */

    TmTime snapshot_time;
    TmTime last_time;
    guint32 snapshot_name; /* 0 before the first */
    guint32 first_row;
    TmIntMap seen;     /* page frame to the hook that told of it */
    GHashTable *sites; /* by Page */
};

static guint hash_page(gconstpointer key)
{
    const Page *page = key;

    return tm_hash((guint64)page->process << 32 | page->path) ^ tm_hash((guintptr)page->category) ^
           (guintptr)page->list;
}

static gboolean equal_pages(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(Page)) == 0;
}

EtlResident *etl_resident_new(const EtlContext *context)
{
    EtlResident *resident = g_new(EtlResident, 1);

    *resident = (EtlResident){
        .context = *context,
        .table = tm_trace_builder_table(context->builder, TM_TABLE_RESIDENT),
        .no_owner = TM_NONE,
        .sites = g_hash_table_new_full(hash_page, equal_pages, g_free, NULL),
    };
    return resident;
}

static void add_region(EtlResident *resident, const EtlRecord *record, guint32 pid, Region region,
                       guint64 start, guint64 end)
{
    guint32 process = etl_system_process(resident->context.system, pid, record->time);

    if (start < end)
        tm_commit_map_commit(resident->regions, 0, process, region, start, end);
}

/* The rundowns that accompany a snapshot tell which private pages are stacks and heaps. */
static void find_regions(EtlResident *resident)
{
    const EtlOrder *records = &resident->context.scan->records;

    resident->regions = tm_commit_map_new();
    for (gsize i = 0; i < records->len; i++) {
        const EtlRecord *record = records->data[i];
        if (record->hook == ETL_THREAD_AT_END && record->version >= 2 && etl_holds(record, 4, 8))
            add_region(resident, record, etl_u32(record, 0, 0), REGION_STACK,
                       etl_pointer(record, 3, 8), etl_pointer(record, 2, 8));
        if (record->hook != ETL_HEAP_RANGE_RUNDOWN || record->version < 2 || record->version > 4)
            continue;

        gsize fixed = 12 + 4 * (record->version - 2);
        for (gsize n = 0; n < etl_u32(record, 1, 8) && etl_holds(record, 3 + 2 * n, fixed); n++) {
            guint64 start = etl_pointer(record, 1 + 2 * n, fixed);
            add_region(resident, record, etl_u32(record, 1, 4), REGION_HEAP, start,
                       etl_range_end(start, etl_pointer(record, 2 + 2 * n, fixed)));
        }
    }
}

static void begin_snapshot(EtlResident *resident, TmTime time)
{
    g_autoptr(GString) name = g_string_new(NULL);
    guint32 n_rows = tm_table_n_rows(resident->table->table);

    if (!resident->regions)
        find_regions(resident);
    for (; resident->first_row < n_rows; resident->first_row++)
        tm_table_builder_end(resident->table, time, resident->first_row, TM_FREED_BY_FREE);
    tm_int_map_clear(&resident->seen);
    g_hash_table_remove_all(resident->sites);
    resident->snapshot_time = MAX(time, 0);
    tm_append_seconds(name, resident->snapshot_time);
    resident->snapshot_name = tm_trace_builder_string(resident->context.builder, name->str);
}

static void describe_file_page(EtlResident *resident, const EtlEvent *event, guint use, Page *page)
{
    gboolean is_image = (gboolean)(event->address & 1);

    page->path = etl_system_file_path(resident->context.system, event->address & ~3, event->time);
    if (use == USE_METAFILE)
        return;

    guint32 is_driver = tm_int_map_get(&resident->is_driver, page->path);
    if (is_driver == TM_NONE) {
        is_driver = page->path && etl_images_is_driver(resident->context.images, page->path);
        tm_int_map_put(&resident->is_driver, page->path, is_driver);
    }
    if (is_driver)
        page->category = is_image ? "Driver" : "DriverFile";
    else if (is_image)
        page->category = "Image";
}

static void describe_private_page(EtlResident *resident, const EtlEvent *event, Page *page)
{
    guint32 region = tm_commit_map_site_at(resident->regions, page->process, event->address);

    page->path = etl_images_path_at(resident->context.images, page->process, event->address);
    if (page->path)
        page->category = "CopyOnWriteImage";
    else if (region != TM_NONE)
        page->category = region == REGION_STACK ? "UserStack" : "Win32Heap";
}

static void describe_page(EtlResident *resident, const EtlEvent *event, guint use, Page *page)
{
    const EtlContext *context = &resident->context;
    gboolean is_shared = use == USE_FILE || use == USE_METAFILE || use == USE_PAGEFILE_SECTION;
    gboolean is_owned = use == USE_PRIVATE || use == USE_PAGE_TABLE || use == USE_AWE ||
                        use == USE_WORKING_SET_METADATA || use == USE_LARGE_PAGE;

    page->process =
        is_owned ? etl_system_page_owner(context->system, event->page_bits << 7 >> 16, event->time)
                 : TM_NONE;
    if (use == USE_FILE || use == USE_METAFILE) {
        describe_file_page(resident, event, use, page);
    } else if (use == USE_PRIVATE && page->process != TM_NONE) {
        describe_private_page(resident, event, page);
    } else if (use == USE_PRIVATE) {
        tm_trace_builder_notice(context->builder, "unowned-pages", 1,
                                "Private pages whose process the trace does not describe. They "
                                "show under N/A.");
    } else if (!is_shared && !is_owned) {
        page->path = etl_images_path_at(context->images, ETL_KERNEL, event->address);
        page->category = page->path ? "Driver" : page->category;
    }

    if (is_shared)
        page->process = etl_system_process(context->system, TM_NONE, event->time);
    if (page->process == TM_NONE && resident->no_owner == TM_NONE)
        resident->no_owner = tm_trace_builder_process(context->builder, -1, "N/A");
    if (page->process == TM_NONE)
        page->process = resident->no_owner;
}

static guint32 site_of(EtlResident *resident, const Page *page)
{
    TmTraceBuilder *builder = resident->context.builder;
    gpointer known;

    if (g_hash_table_lookup_extended(resident->sites, page, NULL, &known))
        return GPOINTER_TO_UINT(known);

    TmOrigin origin = {page->process};
    origin.labels[TM_LABEL_PAGE_CATEGORY] = tm_trace_builder_string(builder, page->category);
    origin.labels[TM_LABEL_PAGE_LIST] = tm_trace_builder_string(builder, page->list);
    origin.labels[TM_LABEL_PATH] = page->path;
    origin.labels[TM_LABEL_SNAPSHOT] = resident->snapshot_name;
    guint32 site = tm_table_builder_site(
        resident->table, tm_table_builder_origin(resident->table, &origin), TM_NO_STACK);
    g_hash_table_insert(resident->sites, g_memdup2(page, sizeof *page), GUINT_TO_POINTER(site));
    return site;
}

void etl_resident_add(EtlResident *resident, const EtlEvent *event)
{
    guint use = event->page_bits & 15;
    Page page = {.category = use_names[use], .list = list_names[event->page_bits >> 4 & 7]};
    guint32 told_by = tm_int_map_get(&resident->seen, event->page_frame);

    /* No machine has 2^40 pages, so there an address stands where the frame number should. */
    if (!page.category || event->page_frame >> 40) {
        tm_trace_builder_notice(resident->context.builder, "unknown-pages", 1,
                                "Resident set records whose values do not fit the one known "
                                "layout. The Resident Set table leaves them out.");
        return;
    }
    if (!resident->snapshot_name || told_by == event->hook ||
        event->time - resident->last_time >= SNAPSHOT_GAP) {
        begin_snapshot(resident, event->time);
        told_by = TM_NONE;
    }
    resident->last_time = event->time;
    if (told_by != TM_NONE)
        return;
    tm_int_map_put(&resident->seen, event->page_frame, event->hook);
    if (!page.list) {
        tm_trace_builder_notice(resident->context.builder, "unused-pages", 1,
                                "Pages on the zeroed, free and bad lists. They hold nothing, so "
                                "the Resident Set table leaves them out.");
        return;
    }
    describe_page(resident, event, use, &page);
    tm_table_builder_begin(resident->table, resident->snapshot_time, site_of(resident, &page),
                           ETL_PAGE_SIZE, event->page_frame * ETL_PAGE_SIZE);
}

void etl_resident_free(EtlResident *resident)
{
    g_clear_pointer(&resident->regions, tm_commit_map_free);
    tm_int_map_clear(&resident->is_driver);
    tm_int_map_clear(&resident->seen);
    g_hash_table_unref(resident->sites);
    g_free(resident);
}
