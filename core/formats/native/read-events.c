/* Processes, and their heap and commit events. */
#include "base/bits.h"
#include "formats/native/event-columns.h"
#include "formats/native/reader.h"
#include "store/block-map.h"
#include "store/commit-map.h"

#define SHORTEST_RUN 4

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

/* Where the next entry of each column is. */
typedef struct {
    const guint64 *times;
    const guint64 *addresses;
    const guint64 *sizes;
    const guint64 *stacks;
    const guint64 *origins;
} Position;

/* Any event but a change of origin. Returns FALSE if it cannot be right. */
static gboolean read_event(Events *events, const Origin *origin, TmEventKind kind, Position *at,
                           const Position *end)
{
    Event event = {kind};

    if (at->times == end->times || *at->times > (guint64)TM_MAX_TIME)
        return FALSE;
    events->now = MAX(events->now, (TmTime)*at->times);
    at->times++;
    if (kind > TM_EVENT_REALLOC_FREE) {
        if (kind == TM_EVENT_EXIT)
            end_process(events, origin->process);
        else if (kind == TM_EVENT_DESTROY && origin->heap != TM_NONE)
            tm_block_map_free_all(&events->heaps.data[origin->heap].blocks, events->now,
                                  TM_FREED_BY_DESTROY);
        return kind <= TM_EVENT_EXIT;
    }

    gboolean has_stack = kind == TM_EVENT_ALLOCATE;
    gboolean has_size = has_stack || origin->heap == TM_NONE;
    if (at->addresses == end->addresses || (has_size && at->sizes == end->sizes) ||
        (has_stack && (at->stacks == end->stacks ||
                       *at->stacks >= events->builder->trace->stacks.nodes.items.len)))
        return FALSE;
    event.address = *at->addresses++;
    event.size = has_size ? *at->sizes++ : 0;
    event.stack = has_stack ? *at->stacks++ : 0;
    if (origin->heap == TM_NONE)
        apply_to_commits(events, origin, &event);
    else
        apply_to_heap(events, origin, &event);
    return TRUE;
}

static_assert(TM_EVENT_ALLOCATE == 0 && TM_EVENT_FREE == TM_FREED_BY_FREE + 1 &&
              TM_EVENT_REALLOC_FREE == TM_FREED_BY_REALLOC + 1);

/* How many of the first `most` kinds in a row are allocations and frees. It reads 7 bytes more. */
static guint count_plain(const guint8 *kinds, gsize most)
{
    for (gsize i = 0; i < most; i += sizeof(guint64)) {
        guint64 word = tm_load_word(&kinds[i]);
        guint64 others =
            (word | (word + TM_EACH_BYTE(0x7f - TM_EVENT_REALLOC_FREE))) & TM_EACH_BYTE(0x80);
        if (others)
            return MIN(most, i + __builtin_ctzll(others) / 8);
    }
    return most;
}

/* Reads at most `most` of a heap's allocations and frees at once, and returns how many. */
static guint read_run(Events *events, const Origin *origin, const guint8 *kinds, gsize most,
                      Position *at, const Position *end)
{
    TmBlockMap *blocks = &events->heaps.data[origin->heap].blocks;
    TmRun run = {0, origin->in_table, kinds, at->times, at->addresses, at->sizes, at->stacks};

    most = MIN(most, (gsize)MIN(end->times - at->times, end->addresses - at->addresses));
    run.n_events = count_plain(kinds, most);
    if (run.n_events < SHORTEST_RUN || end->sizes - at->sizes < end->stacks - at->stacks)
        return 0;

    blocks->table->now = MAX(blocks->table->now, events->now);
    guint n_allocations = tm_block_map_apply(blocks, &run);
    events->now = blocks->table->now;
    at->times += run.n_events;
    at->addresses += run.n_events;
    at->sizes += n_allocations;
    at->stacks += n_allocations;
    return run.n_events;
}

static gboolean allows_runs(const Events *events, const TmEventColumns *columns)
{
    const TmTableBuilder *table = events->builder->tables[TM_TABLE_HEAP];
    const guint64 *highest = columns->highest;

    return table &&
           highest[TM_EVENT_COLUMN_STACK] < events->builder->trace->stacks.nodes.items.len &&
           tm_table_builder_takes_runs(table, columns->counts[TM_EVENT_COLUMN_STACK],
                                       highest[TM_EVENT_COLUMN_TIME],
                                       highest[TM_EVENT_COLUMN_SIZE]);
}

static Position position_in(const TmEventColumns *columns, gboolean at_end)
{
    const guint64 *values[TM_N_EVENT_COLUMNS];

    for (TmEventColumn column = TM_EVENT_COLUMN_TIME; column < TM_N_EVENT_COLUMNS; column++)
        values[column] = tm_event_column(columns, column) + (at_end ? columns->counts[column] : 0);
    return (Position){values[TM_EVENT_COLUMN_TIME], values[TM_EVENT_COLUMN_ADDRESS],
                      values[TM_EVENT_COLUMN_SIZE], values[TM_EVENT_COLUMN_STACK],
                      values[TM_EVENT_COLUMN_ORIGIN]};
}

static gboolean read_events(Events *events, const TmEventColumns *columns)
{
    const guint8 *kind = (const guint8 *)tm_event_column(columns, TM_EVENT_COLUMN_KIND);
    const guint8 *last = kind + columns->counts[TM_EVENT_COLUMN_KIND];
    const Origin *origin = NULL;
    Position at = position_in(columns, FALSE);
    Position end = position_in(columns, TRUE);
    gsize longest = allows_runs(events, columns) ? TM_MAX_RUN : 0;

    for (gsize most = longest; kind < last; kind++) {
        if (origin && origin->heap != TM_NONE && longest) {
            /* What was prepared past a run's end is wasted, so the next aims at about its length.
             */
            guint n =
                read_run(events, origin, kind, MIN(most, (gsize)(last - kind) - 1), &at, &end);
            most = MIN(2 * n + SHORTEST_RUN, longest);
            kind += n;
        }
        if (*kind != TM_EVENT_ORIGIN) {
            if (!origin || !read_event(events, origin, *kind, &at, &end))
                return FALSE;
        } else if (at.origins < end.origins && *at.origins < events->origins.len) {
            origin = &events->origins.data[*at.origins++];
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
