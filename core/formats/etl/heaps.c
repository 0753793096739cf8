#include "formats/etl/tables.h"
#include "store/block-map.h"

/* How many events of any thread may lie between a realloc and the free that it made. */
#define REALLOC_REACH 256

typedef struct {
    TmBlockMap blocks;
    TmIntMap origins; /* by thread */
    guint32 handle_text;
} Heap;

struct _EtlHeaps {
    EtlContext context;
    TM_VECTOR(Heap) heaps;
    TM_VECTOR(TmIntMap) by_process; /* handle to a place in `heaps` */
};

/* A realloc that moves logs an alloc and a free of its own, and then itself. */
static void mark_frees_by_realloc(const EtlOrder *events)
{
    for (gsize i = 0; i < events->len; i++) {
        const EtlEvent *move = etl_order_walk(events, i);
        if (move->hook != ETL_HEAP_REALLOC || !move->moved)
            continue;
        for (gsize back = 1; back <= MIN(i, REALLOC_REACH); back++) {
            EtlEvent *event = events->data[i - back];
            if (event->hook == ETL_HEAP_FREE && event->tid == move->tid) {
                event->moved |= event->address == move->address;
                break;
            }
        }
    }
}

EtlHeaps *etl_heaps_new(const EtlContext *context)
{
    EtlHeaps *heaps = g_new0(EtlHeaps, 1);

    heaps->context = *context;
    if (context->scan->census->by_hook[ETL_HEAP_REALLOC])
        mark_frees_by_realloc(&context->scan->events);
    return heaps;
}

static Heap *find_heap(EtlHeaps *heaps, guint32 process, guint64 handle)
{
    TmTraceBuilder *builder = heaps->context.builder;

    if (process >= heaps->by_process.len)
        tm_vector_resize(&heaps->by_process, (gsize)process + 1);

    guint32 id = tm_int_map_get(&heaps->by_process.data[process], handle);
    if (G_UNLIKELY(id == TM_NONE)) {
        Heap heap = {.handle_text = tm_strings_printf(builder->trace->strings,
                                                      "0x%" G_GINT64_MODIFIER "x", handle)};
        tm_block_map_init(&heap.blocks, builder, TM_TABLE_HEAP);
        id = heaps->heaps.len;
        tm_vector_push(&heaps->heaps, heap);
        tm_int_map_put(&heaps->by_process.data[process], handle, id);
    }
    return &heaps->heaps.data[id];
}

static void allocate(EtlHeaps *heaps, Heap *heap, guint32 process, const EtlEvent *event)
{
    TmTableBuilder *table = heap->blocks.table;
    guint32 id = tm_int_map_get(&heap->origins, event->tid);

    if (G_UNLIKELY(id == TM_NONE)) {
        TmOrigin origin = etl_origin(process, event);
        origin.labels[TM_LABEL_HANDLE] = heap->handle_text;
        id = tm_table_builder_origin(table, &origin);
        tm_int_map_put(&heap->origins, event->tid, id);
    }

    guint32 stack = etl_images_stack(heaps->context.images, process, event->stack);
    tm_block_map_alloc(&heap->blocks, event->time, tm_table_builder_site(table, id, stack),
                       event->size, event->address);
    if (G_UNLIKELY(etl_has_exited(&heaps->context, process, event->time)))
        tm_block_map_free_all(&heap->blocks, event->time, TM_FREED_BY_EXIT);
}

void etl_heaps_add(EtlHeaps *heaps, const EtlEvent *event)
{
    guint32 process = etl_system_process(heaps->context.system, event->pid, event->time);
    Heap *heap = find_heap(heaps, process, event->handle);

    if (event->hook == ETL_HEAP_DESTROY) {
        tm_block_map_free_all(&heap->blocks, event->time, TM_FREED_BY_DESTROY);
    } else if (!event->address) {
        return; /* a call that failed, or a free of NULL */
    } else if (event->hook == ETL_HEAP_ALLOC) {
        allocate(heaps, heap, process, event);
    } else if (event->hook == ETL_HEAP_FREE) {
        tm_block_map_free(&heap->blocks, event->time, event->address,
                          event->moved ? TM_FREED_BY_REALLOC : TM_FREED_BY_FREE);
    } else if (!event->moved) {
        tm_block_map_free(&heap->blocks, event->time, event->address, TM_FREED_BY_REALLOC);
        allocate(heaps, heap, process, event);
    }
}

void etl_heaps_exit(EtlHeaps *heaps, guint32 process, TmTime time)
{
    g_auto(TmIds) ids = {};

    if (process < heaps->by_process.len)
        tm_int_map_list(&heaps->by_process.data[process], &ids);
    for (gsize i = 0; i < ids.len; i++)
        tm_block_map_free_all(&heaps->heaps.data[ids.data[i]].blocks, time, TM_FREED_BY_EXIT);
}

void etl_heaps_free(EtlHeaps *heaps)
{
    for (gsize i = 0; i < heaps->heaps.len; i++) {
        tm_block_map_clear(&heaps->heaps.data[i].blocks);
        tm_int_map_clear(&heaps->heaps.data[i].origins);
    }
    for (gsize i = 0; i < heaps->by_process.len; i++)
        tm_int_map_clear(&heaps->by_process.data[i]);
    tm_vector_clear(&heaps->heaps);
    tm_vector_clear(&heaps->by_process);
    g_free(heaps);
}
