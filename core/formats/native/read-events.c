/* Processes, and their heap and commit events. */
#include "formats/native/event-columns.h"
#include "formats/native/reader.h"
#include "store/block-map.h"
#include "store/commit-map.h"

typedef struct {
    TmBlockMap blocks;
    guint32 earlier; /* the same process's previous heap, or TM_NONE */
} Heap;

typedef struct {
    gboolean forked;
    guint32 last_heap;
} Process;

typedef struct {
    guint32 process;
    guint32 heap; /* TM_NONE for commits */
    guint32 in_table;
} Origin;

typedef struct {
    TmTraceBuilder *builder;
    TM_VECTOR(Process) processes; /* as the trace's */
    TM_VECTOR(Origin) origins;
    TM_VECTOR(Heap) heaps;
    TmIntMap heap_ids; /* by process and the heap's number in it */
    TmCommitMap *commits;
    TmTime now;
} Events;

static gpointer begin(TmTraceBuilder *builder)
{
    Events *events = g_new0(Events, 1);

    events->builder = builder;
    events->commits = tm_commit_map_new();
    return events;
}

static void end(gpointer state, TmTraceBuilder *builder)
{
    Events *events = state;

    builder->trace->duration = MAX(builder->trace->duration, events->now);
    tm_commit_map_finish(events->commits, builder);
    tm_commit_map_free(events->commits);
    for (gsize i = 0; i < events->heaps.len; i++)
        tm_block_map_clear(&events->heaps.data[i].blocks);
    tm_int_map_clear(&events->heap_ids);
    tm_vector_clear(&events->heaps);
    tm_vector_clear(&events->origins);
    tm_vector_clear(&events->processes);
    g_free(events);
}

static void read_process(Events *events, TmCursor *in)
{
    TmTrace *trace = events->builder->trace;
    TmProcess process = {.pid = tm_get_signed(in), .end = TM_TIME_NEVER};

    process.parent_pid = tm_get_signed(in);
    process.name = tm_get_text(in, trace->strings);
    process.command_line = tm_get_text(in, trace->strings);
    process.start = tm_get_signed(in);
    process.start = CLAMP(process.start, TM_TIME_BEFORE, TM_MAX_TIME);

    gboolean forked = tm_get_number(in) != 0;
    if (in->damaged)
        return;
    tm_vector_push(&trace->processes, process);
    tm_vector_push(&events->processes, (Process){forked, TM_NONE});
}

static guint32 find_heap(Events *events, guint32 process, guint32 number)
{
    guint64 key = (guint64)process << 32 | number;
    guint32 id = tm_int_map_get(&events->heap_ids, key);

    if (id == TM_NONE) {
        Heap heap = {.earlier = events->processes.data[process].last_heap};
        tm_block_map_init(&heap.blocks, events->builder, TM_TABLE_HEAP);
        id = events->processes.data[process].last_heap = events->heaps.len;
        tm_vector_push(&events->heaps, heap);
        tm_int_map_put(&events->heap_ids, key, id);
    }
    return id;
}

static void read_origin(Events *events, TmCursor *in)
{
    TmTraceBuilder *builder = events->builder;
    TmSpace space = tm_get_id(in, TM_N_SPACES);
    TmOrigin origin = {.process = tm_get_id(in, events->processes.len)};

    origin.thread = tm_get_number(in);
    origin.nested = space == TM_SPACE_CUSTOM_HEAP;

    guint32 heap = tm_get_number(in);
    guint32 label = tm_get_text(in, builder->trace->strings);
    origin.labels[TM_LABEL_ALLOCATED_TYPE] = tm_get_text(in, builder->trace->strings);
    if (in->damaged)
        return;

    gboolean is_commit = space == TM_SPACE_COMMIT;
    origin.labels[is_commit ? TM_LABEL_COMMIT_KIND : TM_LABEL_HANDLE] =
        space == TM_SPACE_MALLOC ? tm_trace_builder_string(builder, "malloc") : label;

    TmTableBuilder *table =
        tm_trace_builder_table(builder, is_commit ? TM_TABLE_COMMIT : TM_TABLE_HEAP);
    tm_vector_push(&events->origins,
                   (Origin){origin.process,
                            is_commit ? TM_NONE : find_heap(events, origin.process, heap),
                            tm_table_builder_origin(table, &origin)});
}

static void end_process(Events *events, guint32 id)
{
    TmProcess *process = &events->builder->trace->processes.data[id];
    guint32 heap = events->processes.data[id].last_heap;

    if (process->end != TM_TIME_NEVER)
        return;
    process->end = MAX(events->now, process->start);
    tm_commit_map_exit(events->commits, events->now, id);
    for (; heap != TM_NONE; heap = events->heaps.data[heap].earlier)
        tm_block_map_free_all(&events->heaps.data[heap].blocks, events->now, TM_FREED_BY_EXIT);
}

typedef struct {
    TmEventKind kind;
    guint64 stack;
    guint64 address;
    guint64 size;
} Event;

static TmFreedBy freed_by(const Event *event)
{
    return event->kind == TM_EVENT_FREE ? TM_FREED_BY_FREE : TM_FREED_BY_REALLOC;
}

static void apply_to_commits(Events *events, const Origin *origin, const Event *event)
{
    guint64 end = event->address + MIN(event->size, G_MAXUINT64 - event->address);

    if (event->kind == TM_EVENT_ALLOCATE) {
        guint32 site = tm_table_builder_site(events->builder->tables[TM_TABLE_COMMIT],
                                             origin->in_table, event->stack);
        tm_commit_map_commit(events->commits, events->now, origin->process, site, event->address,
                             end);
    } else {
        tm_commit_map_decommit(events->commits, events->now, origin->process, event->address, end,
                               freed_by(event));
    }
}

static inline void apply_to_heap(Events *events, const Origin *origin, const Event *event)
{
    TmBlockMap *blocks = &events->heaps.data[origin->heap].blocks;

    if (event->kind == TM_EVENT_ALLOCATE) {
        guint32 site = tm_table_builder_site(blocks->table, origin->in_table, event->stack);
        tm_block_map_alloc(blocks, events->now, site, event->size, event->address);
    } else if (!tm_block_map_try_free(blocks, events->now, event->address, freed_by(event)) &&
               !events->processes.data[origin->process].forked) {
        tm_trace_builder_unknown_free(events->builder);
    }
}

/* The next entry of each column, and where the columns end. */
typedef struct {
    const guint64 *next[TM_N_EVENT_COLUMNS];
    const guint64 *end[TM_N_EVENT_COLUMNS];
} Position;

static inline gboolean take(Position *position, TmEventColumn column, guint64 *value)
{
    *value = *position->next[column];
    return position->next[column]++ < position->end[column];
}

/* Most of the time would otherwise go to waiting for these. Unless it is inlined at once, gcc
 * takes a function that only prefetches to have no effect, and drops the call. */
G_ALWAYS_INLINE static inline void look_ahead(const TmBlockMap *blocks, const Position *position)
{
    guint64 address = position->next[TM_EVENT_COLUMN_ADDRESS][TM_EVENT_LOOKAHEAD - 1];
    guint64 stack = position->next[TM_EVENT_COLUMN_STACK][TM_EVENT_LOOKAHEAD / 2];

    tm_int_map_prefetch(&blocks->live, address);
    tm_pairs_prefetch(&blocks->table->table->sites, stack);
}

/* Returns FALSE if the event cannot be right. */
static inline gboolean read_event(Events *events, const Origin *origin, TmEventKind kind,
                                  Position *position)
{
    Event event = {kind};
    guint64 time;

    if (!take(position, TM_EVENT_COLUMN_TIME, &time) || time > (guint64)TM_MAX_TIME)
        return FALSE;
    events->now = MAX(events->now, (TmTime)time);
    if (G_UNLIKELY(kind > TM_EVENT_REALLOC_FREE)) {
        if (kind == TM_EVENT_EXIT)
            end_process(events, origin->process);
        else if (kind == TM_EVENT_DESTROY && origin->heap != TM_NONE)
            tm_block_map_free_all(&events->heaps.data[origin->heap].blocks, events->now,
                                  TM_FREED_BY_DESTROY);
        return kind <= TM_EVENT_EXIT;
    }

    if (!take(position, TM_EVENT_COLUMN_ADDRESS, &event.address) ||
        ((kind == TM_EVENT_ALLOCATE || origin->heap == TM_NONE) &&
         !take(position, TM_EVENT_COLUMN_SIZE, &event.size)) ||
        (kind == TM_EVENT_ALLOCATE &&
         (!take(position, TM_EVENT_COLUMN_STACK, &event.stack) ||
          event.stack >= events->builder->trace->stacks.nodes.items.len)))
        return FALSE;
    if (G_UNLIKELY(origin->heap == TM_NONE)) {
        apply_to_commits(events, origin, &event);
    } else {
        look_ahead(&events->heaps.data[origin->heap].blocks, position);
        apply_to_heap(events, origin, &event);
    }
    return TRUE;
}

static gboolean read_events(Events *events, const TmEventColumns *columns)
{
    const guint8 *kinds = (const guint8 *)tm_event_column(columns, TM_EVENT_COLUMN_KIND);
    const Origin *origin = NULL;
    Position position = {0};

    for (TmEventColumn column = TM_EVENT_COLUMN_TIME; column < TM_N_EVENT_COLUMNS; column++) {
        position.next[column] = tm_event_column(columns, column);
        position.end[column] = position.next[column] + columns->counts[column];
    }
    for (gsize i = 0; i < columns->counts[TM_EVENT_COLUMN_KIND]; i++) {
        guint64 id;
        if (kinds[i] != TM_EVENT_ORIGIN) {
            if (!origin || !read_event(events, origin, kinds[i], &position))
                return FALSE;
        } else if (take(&position, TM_EVENT_COLUMN_ORIGIN, &id) && id < events->origins.len) {
            origin = &events->origins.data[id];
        } else {
            return FALSE;
        }
    }
    return TRUE;
}

static void read_chunk(gpointer state, TmTraceBuilder *builder, const char *type, TmCursor *in)
{
    if (tm_chunk_is(type, "EVTS"))
        in->damaged = !read_events(state, (const TmEventColumns *)in->at);
    while (tm_chunk_is(type, "PROC") && tm_cursor_more(in))
        read_process(state, in);
    while (tm_chunk_is(type, "ORIG") && tm_cursor_more(in))
        read_origin(state, in);
}

const TmChunkReader tm_event_chunks = {"PROCORIGEVTS", begin, read_chunk, end};
