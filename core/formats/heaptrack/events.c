#include "formats/heaptrack/events.h"

/* The waiting events that are no frees of unknown blocks. */
typedef struct {
    guint n_events;
    guint n_allocations;
    guint64 size_bound;
    guint32 rows[TM_MAX_RUN];
    guint64 sizes[TM_MAX_RUN];
    guint32 sites[TM_MAX_RUN];
} Paired;

void tm_heaptrack_events_init(TmHeaptrackEvents *events, TmTraceBuilder *builder)
{
    *events = (TmHeaptrackEvents){builder};
}

/* An event moves a block between its kind's list and the spare ones. It does not branch on which
 * way, since no such branch would predict. */
static void pair_events(TmHeaptrackEvents *events, guint32 first_row, Paired *restrict paired)
{
    gsize n_allocations = 0;
    gsize n_events = 0;
    guint64 size_bound = 0;

    tm_vector_reserve(&events->spare_blocks, events->spare_blocks.len + (gsize)2 * TM_MAX_RUN + 1);
    while (events->spare_blocks.len < TM_MAX_RUN) {
        tm_vector_push(&events->spare_blocks, events->blocks.len);
        tm_vector_push(&events->blocks, (TmHeaptrackBlock){});
    }

    guint32 *spare = &events->spare_blocks.data[events->spare_blocks.len - 1];
    TmHeaptrackKind *kinds = events->kinds.data;
    TmHeaptrackBlock *blocks = events->blocks.data;
    for (gsize i = 0, n = events->n_waiting; i < n; i++) {
        TmHeaptrackKind *kind = &kinds[events->numbers[i]];
        guint32 if_free = -(guint32)events->is_free[i];
        guint32 newest = kind->newest;
        guint32 moved = *spare ^ ((*spare ^ newest) & if_free);
        if (G_UNLIKELY(moved == TM_NONE)) {
            tm_trace_builder_unknown_free(events->builder);
            continue;
        }

        TmHeaptrackBlock block = blocks[moved];
        guint32 row = first_row + n_allocations;
        row ^= (row ^ block.row) & if_free;
        blocks[moved] = (TmHeaptrackBlock){row, newest};
        kind->newest = moved ^ ((moved ^ block.older) & if_free);
        spare[1] = moved;
        spare += 2 * (gssize)events->is_free[i] - 1;

        size_bound |= paired->sizes[n_allocations] = kind->size;
        paired->sites[n_allocations] = kind->site;
        paired->rows[n_events] = row;
        if (G_UNLIKELY(n_events < i)) {
            events->times[n_events] = events->times[i];
            events->is_free[n_events] = events->is_free[i];
        }
        n_events++;
        n_allocations += if_free + 1;
    }
    events->spare_blocks.len = spare + 1 - events->spare_blocks.data;
    paired->n_events = n_events;
    paired->n_allocations = n_allocations;
    paired->size_bound = size_bound;
}

static void add_one_by_one(const TmHeaptrackEvents *events, const Paired *paired,
                           TmTableBuilder *heap)
{
    for (guint i = 0, next = 0; i < paired->n_events && !heap->full;
         next += !events->is_free[i++]) {
        if (events->is_free[i])
            tm_table_builder_end(heap, (TmTime)events->times[i], paired->rows[i], TM_FREED_BY_FREE);
        else
            tm_table_builder_begin(heap, (TmTime)events->times[i], paired->sites[next],
                                   paired->sizes[next], 0);
    }
}

void tm_heaptrack_events_flush(TmHeaptrackEvents *events)
{
    static const guint64 no_addresses[TM_MAX_RUN];
    TmTableBuilder *heap = tm_trace_builder_table(events->builder, TM_TABLE_HEAP);
    Paired paired;

    pair_events(events, tm_table_n_rows(heap->table), &paired);
    events->n_waiting = 0;
    if (paired.n_events && !heap->full &&
        tm_table_builder_takes_runs(heap, paired.n_allocations, events->times[paired.n_events - 1],
                                    paired.size_bound))
        tm_table_builder_append(heap,
                                &(TmRun){paired.n_events, .ends = events->is_free, events->times,
                                         no_addresses, paired.sizes, .sites = paired.sites},
                                paired.rows);
    else
        add_one_by_one(events, &paired, heap);
}

void tm_heaptrack_events_finish(TmHeaptrackEvents *events)
{
    tm_heaptrack_events_flush(events);
    tm_vector_clear(&events->kinds);
    tm_vector_clear(&events->blocks);
    tm_vector_clear(&events->spare_blocks);
}
