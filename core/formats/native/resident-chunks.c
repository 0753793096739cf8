#include "formats/native/resident-chunks.h"

#include "base/sort.h"
#include "formats/native/reader.h"
#include "store/commit-map.h"

#define CHUNK_SIZE (1 << 20)
#define MAX_PAGE_SIZE (1 << 30)
#define LIST_BITS 2

struct _TmResidentSnapshot {
    TmTime time;
    guint32 page_size;
    guint64 n_pages;
    TM_VECTOR(TmBytes) chunks;
    TmBytes mapping; /* its description, which comes before each piece of its pages */
    TmBytes pages;
    guint64 last_page;
};

TmResidentSnapshot *tm_resident_snapshot_new(TmTime time, guint32 page_size)
{
    TmResidentSnapshot *snapshot = g_new0(TmResidentSnapshot, 1);

    snapshot->time = time;
    snapshot->page_size = page_size;
    return snapshot;
}

void tm_resident_snapshot_free(TmResidentSnapshot *snapshot)
{
    for (gsize i = 0; i < snapshot->chunks.len; i++)
        tm_vector_clear(&snapshot->chunks.data[i]);
    tm_vector_clear(&snapshot->chunks);
    tm_vector_clear(&snapshot->mapping);
    tm_vector_clear(&snapshot->pages);
    g_free(snapshot);
}

static void end_piece(TmResidentSnapshot *snapshot)
{
    if (!snapshot->pages.len)
        return;
    if (!snapshot->chunks.len || snapshot->chunks.data[snapshot->chunks.len - 1].len > CHUNK_SIZE)
        tm_vector_push(&snapshot->chunks, (TmBytes){});

    TmBytes *out = &snapshot->chunks.data[snapshot->chunks.len - 1];
    tm_put_bytes(out, snapshot->mapping.data, snapshot->mapping.len);
    tm_put_number(out, snapshot->pages.len);
    tm_put_bytes(out, snapshot->pages.data, snapshot->pages.len);
    snapshot->pages.len = snapshot->last_page = 0;
}

void tm_resident_snapshot_mapping(TmResidentSnapshot *snapshot, guint32 process,
                                  TmPageCategory category, const char *path)
{
    end_piece(snapshot);
    snapshot->mapping.len = 0;
    tm_put_number(&snapshot->mapping, (guint32)(process + 1));
    tm_put_number(&snapshot->mapping, category);
    tm_put_text(&snapshot->mapping, path);
}

void tm_resident_snapshot_page(TmResidentSnapshot *snapshot, guint64 number, TmPageList list)
{
    if (snapshot->pages.len > CHUNK_SIZE)
        end_piece(snapshot);
    tm_put_number(&snapshot->pages, (number - snapshot->last_page) << LIST_BITS | list);
    snapshot->last_page = number;
    snapshot->n_pages++;
}

void tm_resident_snapshot_write(TmResidentSnapshot *snapshot, TmNativeWriter *file,
                                const char *name)
{
    g_auto(TmBytes) head = {};

    end_piece(snapshot);
    tm_put_number(&head, snapshot->time);
    tm_put_number(&head, snapshot->page_size);
    tm_put_text(&head, name);
    tm_native_writer_chunk(file, "RSNP", &head, snapshot->n_pages);
    for (gsize i = 0; i < snapshot->chunks.len; i++)
        tm_native_writer_chunk(file, "RPAG", &snapshot->chunks.data[i], 0);
}

void tm_resident_put_sample(TmBytes *samples, TmTime time, guint32 process, gint64 bytes)
{
    tm_put_number(samples, time / TM_MICROSECOND);
    tm_put_number(samples, process);
    tm_put_number(samples, bytes >> 10);
}

void tm_resident_write_samples(TmBytes *samples, TmNativeWriter *file)
{
    if (samples->len)
        tm_native_writer_chunk(file, "RSIZ", samples, 0);
    samples->len = 0;
}

/* Reading. Pages reach the table at the end, when the snapshots can be put in order and the
 * commits are known. */

static const char *const category_names[TM_N_PAGE_CATEGORIES] = {
    "Image", "MapFile", "Heap", "Stack", "Anonymous", "Shared", "Driver"};
static const char *const list_names[TM_N_PAGE_LISTS] = {"", "Active", "Inactive"};

typedef struct {
    guint32 process; /* TM_NONE for the kernel */
    TmPageCategory category;
    guint32 path;
    gsize start; /* of its pages */
    gsize end;
} Mapping;

typedef struct {
    guint32 name;
    guint32 page_size;
    gsize first_mapping;
} Snapshot;

typedef struct {
    TM_VECTOR(Snapshot) snapshots;
    TmValues times; /* by snapshot */
    TM_VECTOR(Mapping) mappings;
    TmBytes pages;

    guint32 kernel;
    TmCommitMap *commits; /* as they were at `replayed` */
    TmEdge replayed;
} Resident;

static gpointer begin_resident(TmTraceBuilder *builder)
{
    Resident *resident = g_new0(Resident, 1);

    resident->kernel = TM_NONE;
    resident->commits = tm_commit_map_new();
    return resident;
}

static void read_sample(TmTrace *trace, TmCursor *in)
{
    guint64 microseconds = tm_get_number(in);
    guint32 process = tm_get_id(in, trace->processes.len);
    /* Up to 4 TB, so that no sum over processes overflows. */
    gint64 kilobytes = tm_get_id(in, G_MAXUINT32);

    in->damaged |= microseconds > (guint64)(TM_MAX_TIME / TM_MICROSECOND);
    if (!in->damaged)
        tm_vector_push(
            &trace->resident_samples,
            (TmResidentSample){(TmTime)microseconds * TM_MICROSECOND, kilobytes << 10, process});
}

static void read_snapshot(Resident *resident, TmTrace *trace, TmCursor *in)
{
    guint64 time = tm_get_number(in);
    Snapshot snapshot = {.page_size = tm_get_id(in, MAX_PAGE_SIZE),
                         .first_mapping = resident->mappings.len};

    snapshot.name = tm_get_text(in, trace->strings);
    in->damaged |= time > (guint64)TM_MAX_TIME;
    if (in->damaged)
        return;
    tm_vector_push(&resident->snapshots, snapshot);
    tm_vector_push(&resident->times, (TmTime)time);
}

static void read_mapping(Resident *resident, TmTrace *trace, TmCursor *in)
{
    Mapping mapping = {.process = tm_get_id(in, trace->processes.len + 1) - 1};

    mapping.category = tm_get_id(in, TM_N_PAGE_CATEGORIES);
    mapping.path = tm_get_text(in, trace->strings);

    TmCursor pages = tm_get_part(in);
    in->damaged |= !resident->snapshots.len;
    for (TmCursor check = pages; !in->damaged && check.at < check.end;)
        in->damaged = tm_get_number(&check) % (1 << LIST_BITS) >= TM_N_PAGE_LISTS || check.damaged;
    if (in->damaged)
        return;
    mapping.start = resident->pages.len;
    tm_put_bytes(&resident->pages, pages.at, pages.end - pages.at);
    mapping.end = resident->pages.len;
    tm_vector_push(&resident->mappings, mapping);
}

static void read_resident_chunk(gpointer state, TmTraceBuilder *builder, const char *type,
                                TmCursor *in)
{
    if (tm_chunk_is(type, "RSNP"))
        read_snapshot(state, builder->trace, in);
    while (tm_chunk_is(type, "RPAG") && tm_cursor_more(in))
        read_mapping(state, builder->trace, in);
    while (tm_chunk_is(type, "RSIZ") && tm_cursor_more(in))
        read_sample(builder->trace, in);
}

/* In `commits`, a range's site is the category that its pages get. */
static void replay_commit(Resident *resident, const TmTraceBuilder *builder, guint32 row,
                          gboolean is_live)
{
    const TmTable *table = builder->tables[TM_TABLE_COMMIT]->table;
    const TmOrigin *origin = tm_table_site_origin(table, table->site.data[row]);
    const char *kind = tm_trace_text(builder->trace, origin->labels[TM_LABEL_COMMIT_KIND]);
    guint64 start = tm_packed_get(&table->address, row);
    guint64 end = start + tm_table_size(table, row);

    if (!is_live)
        tm_commit_map_decommit(resident->commits, 0, origin->process, start, end, TM_FREED_BY_FREE);
    else if (!g_str_equal(kind, "direct"))
        tm_commit_map_commit(resident->commits, 0, origin->process,
                             g_str_equal(kind, "stack") ? TM_PAGE_STACK : TM_PAGE_HEAP, start, end);
}

static void replay_commits(Resident *resident, const TmTraceBuilder *builder, TmTime time)
{
    if (!builder->tables[TM_TABLE_COMMIT])
        return;

    const TmTable *table = builder->tables[TM_TABLE_COMMIT]->table;
    TmEdge from = resident->replayed;
    TmEdge to = resident->replayed = tm_table_edge_at(table, time);

    for (guint32 number = from.frees; number < to.frees; number++)
        if (table->freed_row.data[number] < from.allocs)
            replay_commit(resident, builder, table->freed_row.data[number], FALSE);
    for (guint32 row = from.allocs; row < to.allocs; row++)
        if (table->free_number.data[row] >= to.frees)
            replay_commit(resident, builder, row, TRUE);
}

static void add_pages(Resident *resident, TmTraceBuilder *builder, guint32 snapshot_id,
                      const Mapping *mapping)
{
    const Snapshot *snapshot = &resident->snapshots.data[snapshot_id];
    TmTableBuilder *table = tm_trace_builder_table(builder, TM_TABLE_RESIDENT);
    TmCursor in = {resident->pages.data + mapping->start, resident->pages.data + mapping->end};
    guint32 sites_plus_one[TM_N_PAGE_CATEGORIES][TM_N_PAGE_LISTS] = {};

    if (mapping->process == TM_NONE && resident->kernel == TM_NONE)
        resident->kernel = tm_trace_builder_process(builder, 0, "kernel");

    TmOrigin origin = {mapping->process == TM_NONE ? resident->kernel : mapping->process};
    origin.labels[TM_LABEL_PATH] = mapping->path;
    origin.labels[TM_LABEL_SNAPSHOT] = snapshot->name;
    for (guint64 address = 0; tm_cursor_more(&in);) {
        guint64 page = tm_get_number(&in);
        TmPageList list = page % (1 << LIST_BITS);
        guint32 category = TM_NONE;

        address += (page >> LIST_BITS) * snapshot->page_size;
        if (mapping->category == TM_PAGE_ANONYMOUS)
            category = tm_commit_map_site_at(resident->commits, origin.process, address);
        if (category == TM_NONE)
            category = mapping->category;

        guint32 *site = &sites_plus_one[category][list];
        if (!*site) {
            origin.labels[TM_LABEL_PAGE_CATEGORY] =
                tm_trace_builder_string(builder, category_names[category]);
            origin.labels[TM_LABEL_PAGE_LIST] = tm_trace_builder_string(builder, list_names[list]);
            *site = 1 + tm_table_builder_site(table, tm_table_builder_origin(table, &origin),
                                              TM_NO_STACK);
        }
        tm_table_builder_begin(table, resident->times.data[snapshot_id], *site - 1,
                               snapshot->page_size, address);
    }
}

static void add_snapshots(Resident *resident, TmTraceBuilder *builder)
{
    g_auto(TmIds) order = {};
    guint32 n_ended = 0;

    for (guint32 id = 0; id < resident->snapshots.len; id++)
        tm_vector_push(&order, id);
    tm_sort_ids(&order, resident->times.data);
    for (gsize i = 0; i < order.len; i++) {
        TmTableBuilder *table = tm_trace_builder_table(builder, TM_TABLE_RESIDENT);
        guint32 id = order.data[i];
        TmTime time = resident->times.data[id];
        gsize end = id + 1 < order.len ? resident->snapshots.data[id + 1].first_mapping
                                       : resident->mappings.len;

        while (n_ended < tm_table_n_rows(table->table))
            tm_table_builder_end(table, time, n_ended++, TM_FREED_BY_FREE);
        replay_commits(resident, builder, time);
        for (gsize m = resident->snapshots.data[id].first_mapping; m < end; m++)
            add_pages(resident, builder, id, &resident->mappings.data[m]);
    }
}

static void end_resident(gpointer state, TmTraceBuilder *builder)
{
    Resident *resident = state;

    add_snapshots(resident, builder);
    tm_commit_map_free(resident->commits);
    tm_vector_clear(&resident->snapshots);
    tm_vector_clear(&resident->times);
    tm_vector_clear(&resident->mappings);
    tm_vector_clear(&resident->pages);
    g_free(resident);
}

const TmChunkReader tm_resident_chunks = {"RSIZRSNPRPAG", begin_resident, read_resident_chunk,
                                          end_resident};
