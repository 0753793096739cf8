#include "formats/native/pool-chunks.h"

#include "formats/native/reader.h"
#include "store/block-map.h"

#define EVENTS_PER_CHUNK (1 << 16)
#define LIST_CHUNK_SIZE (1 << 20)

typedef enum {
    LIST_TASKS,
    LIST_TAGS,
    LIST_SITES,
    N_LISTS
} List;
typedef enum {
    COLUMN_SITE,
    COLUMN_TIME,
    COLUMN_ADDRESS,
    COLUMN_SIZE,
    N_COLUMNS
} Column;

static const char *const list_types[N_LISTS] = {"PTSK", "PTAG", "PSIT"};

struct _TmPoolWriter {
    TmNativeWriter *file;
    TmBytes lists[N_LISTS];
    TmBytes columns[N_COLUMNS];
    guint32 n_tasks;
    guint32 n_sites;
    guint32 n_events; /* in the columns */
    TmTime time;
    guint64 address;
};

TmPoolWriter *tm_pool_writer_new(TmNativeWriter *file)
{
    TmPoolWriter *writer = g_new0(TmPoolWriter, 1);

    writer->file = file;
    return writer;
}

void tm_pool_writer_free(TmPoolWriter *writer)
{
    for (guint i = 0; i < N_LISTS; i++)
        tm_vector_clear(&writer->lists[i]);
    for (guint i = 0; i < N_COLUMNS; i++)
        tm_vector_clear(&writer->columns[i]);
    g_free(writer);
}

void tm_pool_writer_flush(TmPoolWriter *writer)
{
    g_auto(TmBytes) content = {};

    for (guint i = 0; i < N_LISTS; i++) {
        if (writer->lists[i].len)
            tm_native_writer_chunk(writer->file, list_types[i], &writer->lists[i], 0);
        writer->lists[i].len = 0;
    }
    if (!writer->n_events)
        return;
    for (guint i = 0; i < N_COLUMNS; i++)
        tm_put_number(&content, writer->columns[i].len);
    for (guint i = 0; i < N_COLUMNS; i++) {
        tm_put_bytes(&content, writer->columns[i].data, writer->columns[i].len);
        writer->columns[i].len = 0;
    }
    tm_native_writer_chunk(writer->file, "POOL", &content, writer->n_events);
    writer->n_events = writer->time = writer->address = 0;
}

static TmBytes *begin_record(TmPoolWriter *writer, List list)
{
    if (writer->lists[list].len > LIST_CHUNK_SIZE)
        tm_pool_writer_flush(writer);
    return &writer->lists[list];
}

guint32 tm_pool_writer_task(TmPoolWriter *writer, gint64 pid, gint64 parent_pid, const char *name,
                            TmTime start)
{
    TmBytes *out = begin_record(writer, LIST_TASKS);

    tm_put_number(out, pid);
    tm_put_signed(out, parent_pid);
    tm_put_signed(out, start);
    tm_put_text(out, name);
    return writer->n_tasks++;
}

void tm_pool_writer_tag(TmPoolWriter *writer, guint32 tag, const char *name, const char *kind,
                        gboolean paged)
{
    TmBytes *out = begin_record(writer, LIST_TAGS);

    tm_put_number(out, tag);
    tm_put_text(out, name);
    tm_put_text(out, kind);
    tm_put_number(out, paged);
}

guint32 tm_pool_writer_site(TmPoolWriter *writer, guint32 task, guint32 thread, guint32 stack,
                            guint32 tag, const char *owner)
{
    TmBytes *out = begin_record(writer, LIST_SITES);

    tm_put_number(out, task);
    tm_put_number(out, thread);
    tm_put_number(out, stack);
    tm_put_number(out, tag);
    tm_put_text(out, owner);
    return writer->n_sites++;
}

static void put_pool_event(TmPoolWriter *writer, guint32 site_plus_one, TmTime time,
                           guint64 address)
{
    if (writer->n_events == EVENTS_PER_CHUNK)
        tm_pool_writer_flush(writer);
    time = MAX(time, writer->time);
    tm_put_number(&writer->columns[COLUMN_SITE], site_plus_one);
    tm_put_number(&writer->columns[COLUMN_TIME], time - writer->time);
    tm_put_signed(&writer->columns[COLUMN_ADDRESS], (gint64)(address - writer->address));
    writer->time = time;
    writer->address = address;
    writer->n_events++;
}

void tm_pool_writer_allocate(TmPoolWriter *writer, TmTime time, guint32 site, guint64 address,
                             guint64 size)
{
    put_pool_event(writer, site + 1, time, address);
    tm_put_number(&writer->columns[COLUMN_SIZE], size);
}

void tm_pool_writer_release(TmPoolWriter *writer, TmTime time, guint64 address)
{
    put_pool_event(writer, 0, time, address);
}

/* Reading. Until the end, an origin's process is a task and its tag label is a tag's number. */

typedef struct {
    guint32 name;
    guint32 kind;
    guint32 paged;
} Tag;

typedef struct {
    TM_VECTOR(TmProcess) tasks;
    TM_VECTOR(Tag) tags;
    TmIds sites; /* the table's, by the file's */
    TmBlockMap blocks;
} Pool;

static gpointer begin_pool(TmTraceBuilder *builder)
{
    Pool *pool = g_new0(Pool, 1);

    tm_block_map_init(&pool->blocks, builder, TM_TABLE_POOL);
    return pool;
}

static void read_task(Pool *pool, TmTraceBuilder *builder, TmCursor *in)
{
    TmProcess task = {.pid = tm_get_id(in, G_MAXINT32), .end = TM_TIME_NEVER};

    task.parent_pid = tm_get_signed(in);
    task.start = tm_get_signed(in);
    task.start = CLAMP(task.start, TM_TIME_BEFORE, TM_MAX_TIME);
    task.name = tm_get_text(in, builder->trace->strings);
    if (!in->damaged)
        tm_vector_push(&pool->tasks, task);
}

static void read_tag(Pool *pool, TmTraceBuilder *builder, TmCursor *in)
{
    guint32 id = tm_get_id(in, pool->tags.len + 1);
    Tag tag = {.name = tm_get_text(in, builder->trace->strings)};

    tag.kind = tm_get_text(in, builder->trace->strings);
    tag.paged = tm_trace_builder_string(builder, tm_get_number(in) ? "Paged" : "Non-paged");
    if (in->damaged)
        return;
    tm_vector_resize(&pool->tags, MAX(pool->tags.len, id + 1));
    pool->tags.data[id] = tag;
}

static void read_site(Pool *pool, TmTraceBuilder *builder, TmCursor *in)
{
    TmTableBuilder *table = pool->blocks.table;
    TmOrigin origin = {.process = tm_get_id(in, pool->tasks.len)};

    origin.thread = tm_get_number(in);

    guint32 stack = tm_get_id(in, builder->trace->stacks.nodes.items.len);
    origin.labels[TM_LABEL_POOL_TAG] = tm_get_id(in, pool->tags.len);
    origin.labels[TM_LABEL_POOL_TAG_MODULE] = tm_get_text(in, builder->trace->strings);
    if (in->damaged)
        return;
    tm_vector_push(&pool->sites,
                   tm_table_builder_site(table, tm_table_builder_origin(table, &origin), stack));
}

static void read_blocks(Pool *pool, TmCursor *in)
{
    TmCursor columns[N_COLUMNS];
    guint64 time = 0;
    guint64 address = 0;

    tm_get_columns(in, columns, N_COLUMNS);
    while (!in->damaged && tm_cursor_more(&columns[COLUMN_SITE])) {
        guint32 site_plus_one = tm_get_id(&columns[COLUMN_SITE], pool->sites.len + 1);
        guint64 size = site_plus_one ? tm_get_number(&columns[COLUMN_SIZE]) : 0;

        time += tm_get_number(&columns[COLUMN_TIME]);
        address += tm_get_signed(&columns[COLUMN_ADDRESS]);
        in->damaged = time > (guint64)TM_MAX_TIME;
        for (guint i = 0; i < N_COLUMNS; i++)
            in->damaged |= columns[i].damaged;
        if (in->damaged)
            return;
        if (site_plus_one)
            tm_block_map_alloc(&pool->blocks, time, pool->sites.data[site_plus_one - 1], size,
                               address);
        else
            tm_block_map_free(&pool->blocks, time, address, TM_FREED_BY_FREE);
    }
}

static void read_pool_chunk(gpointer state, TmTraceBuilder *builder, const char *type, TmCursor *in)
{
    static void (*const readers[N_LISTS])(Pool *, TmTraceBuilder *,
                                          TmCursor *) = {read_task, read_tag, read_site};

    if (tm_chunk_is(type, "POOL"))
        read_blocks(state, in);
    for (guint i = 0; i < N_LISTS; i++)
        while (tm_chunk_is(type, list_types[i]) && tm_cursor_more(in))
            readers[i](state, builder, in);
}

/* Equal for a process under its full name and under the 15 bytes that the kernel keeps of it. */
static guint64 process_key(const TmTrace *trace, const TmProcess *process)
{
    char name[16];

    g_strlcpy(name, tm_trace_text(trace, process->name), sizeof name);
    return (guint64)process->pid << 32 | g_str_hash(name);
}

static void find_processes(const Pool *pool, TmTrace *trace, guint32 *processes)
{
    g_auto(TmIntMap) known = {};

    for (guint32 i = 0; i < trace->processes.len; i++)
        tm_int_map_put(&known, process_key(trace, &trace->processes.data[i]), i);
    for (gsize i = 0; i < pool->tasks.len; i++) {
        guint64 key = process_key(trace, &pool->tasks.data[i]);
        if (tm_int_map_get(&known, key) == TM_NONE) {
            tm_int_map_put(&known, key, trace->processes.len);
            tm_vector_push(&trace->processes, pool->tasks.data[i]);
        }
        processes[i] = tm_int_map_get(&known, key);
    }
}

static void end_pool(gpointer state, TmTraceBuilder *builder)
{
    Pool *pool = state;
    TmTable *table = pool->blocks.table->table;
    g_autofree guint32 *processes = g_new0(guint32, pool->tasks.len + 1);

    find_processes(pool, builder->trace, processes);
    for (gsize i = 0; i < table->origins.len; i++) {
        TmOrigin *origin = &table->origins.data[i];
        const Tag *tag = &pool->tags.data[origin->labels[TM_LABEL_POOL_TAG]];
        origin->process = processes[origin->process];
        origin->labels[TM_LABEL_POOL_TAG] = tag->name;
        origin->labels[TM_LABEL_POOL_KIND] = tag->kind;
        origin->labels[TM_LABEL_PAGED] = tag->paged;
    }
    /* It holds the origins as they were. */
    g_hash_table_remove_all(pool->blocks.table->origin_ids);

    tm_block_map_clear(&pool->blocks);
    tm_vector_clear(&pool->tasks);
    tm_vector_clear(&pool->tags);
    tm_vector_clear(&pool->sites);
    g_free(pool);
}

const TmChunkReader tm_pool_chunks = {"PTSKPTAGPSITPOOL", begin_pool, read_pool_chunk, end_pool};
