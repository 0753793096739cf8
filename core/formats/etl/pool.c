#include "formats/etl/tables.h"
#include "store/block-map.h"

enum {
    POOL_PAGED = 1,
    POOL_SESSION = 0x20,
    POOL_NO_EXECUTE = 0x200
};

/* Older kernels set a tag's top bit to protect its blocks from stray frees. */
#define TAG_MASK 0x7fffffff

typedef struct {
    guint32 text;
    guint32 module; /* from pooltag.txt, or 0 */
} Tag;

struct _EtlPool {
    EtlContext context;
    const EtlPoolTags *listed_tags;
    TM_VECTOR(TmBlockMap) pools; /* each session has its own addresses */
    TmIntMap pools_by_session;
    TM_VECTOR(Tag) tags;
    TmIntMap tag_ids;
    TmIntMap drivers; /* by stack node */

    /* Together these number an origin without hashing all of its labels. */
    TmIntMap thread_ids;
    TmPairs kinds;   /* a tag, and a kind of pool */
    TmPairs callers; /* a kind, and a module */
    TmIntMap origins;
};

EtlPool *etl_pool_new(const EtlContext *context, const EtlPoolTags *tags)
{
    EtlPool *pool = g_new0(EtlPool, 1);

    pool->context = *context;
    pool->listed_tags = tags;
    return pool;
}

/* The key's number in order of first appearance. */
static guint32 number(TmIntMap *map, guint64 key)
{
    guint32 id = tm_int_map_get(map, key);

    if (G_UNLIKELY(id == TM_NONE))
        tm_int_map_put(map, key, id = map->count);
    return id;
}

static guint32 find_tag(EtlPool *pool, guint32 value)
{
    guint32 id = number(&pool->tag_ids, value);

    if (G_LIKELY(id < pool->tags.len))
        return id;

    g_autoptr(GString) text = g_string_new(NULL);
    for (; value; value >>= 8)
        g_string_append_printf(text, g_ascii_isprint(value & 0xff) ? "%c" : "\\x%02x",
                               value & 0xff);
    const char *tag = g_strchomp(text->str);
    const char *module =
        pool->listed_tags && strlen(tag) <= 4 ? etl_pool_tags_module(pool->listed_tags, tag) : NULL;
    tm_vector_push(&pool->tags, (Tag){tm_trace_builder_string(pool->context.builder, tag),
                                      tm_trace_builder_string(pool->context.builder, module)});
    return id;
}

static gboolean is_kernel_itself(const char *name)
{
    return strcmp(name, ETL_KERNEL_MODULE) == 0 || g_str_has_prefix(name, "ntkr");
}

/* The allocator is the kernel's, so the nearest driver that called into it answers for a block. */
static guint32 driver_of(EtlPool *pool, const EtlEvent *event, guint32 node)
{
    const TmTrace *trace = pool->context.builder->trace;
    const TmStacks *stacks = &trace->stacks;
    guint32 name = tm_int_map_get(&pool->drivers, node);
    gsize depth = 0;

    if (name != TM_NONE)
        return name;
    if (event->stack.kernel)
        etl_scan_addresses(pool->context.scan, event->stack.kernel, &depth);
    name = tm_trace_builder_string(pool->context.builder, "Unknown");
    for (guint32 at = node; depth > 0; depth--, at = tm_stacks_caller(stacks, at)) {
        guint32 module = stacks->locations.data[tm_stacks_node_location(stacks, at)].module;
        if (module == TM_UNKNOWN_MODULE)
            continue;
        name = stacks->modules.data[module].name;
        if (!is_kernel_itself(tm_trace_text(trace, name)))
            break;
    }
    tm_int_map_put(&pool->drivers, node, name);
    return name;
}

static const char *kind_name(guint32 type)
{
    if (type & POOL_PAGED)
        return type & POOL_SESSION ? "Session paged" : "Paged";
    if (type & POOL_NO_EXECUTE)
        return type & POOL_SESSION ? "Session NX non-paged" : "NX non-paged";
    return type & POOL_SESSION ? "Session non-paged" : "Non-paged";
}

static void allocate(EtlPool *pool, TmBlockMap *blocks, const EtlEvent *event)
{
    TmTraceBuilder *builder = pool->context.builder;
    guint32 process = etl_system_process(pool->context.system, event->pid, event->time);
    guint32 stack = etl_images_stack(pool->context.images, process, event->stack);
    guint32 type = (event->flags & (POOL_PAGED | POOL_SESSION | POOL_NO_EXECUTE)) |
                   (event->hook == ETL_SESSION_POOL_ALLOC ? POOL_SESSION : 0);
    guint32 tag_id = find_tag(pool, event->pool_tag & TAG_MASK);
    Tag tag = pool->tags.data[tag_id];
    guint32 module = tag.module ? tag.module : driver_of(pool, event, stack);

    guint64 key =
        tm_pairs_intern(&pool->callers, tm_pairs_intern(&pool->kinds, tag_id, type), module);
    key = key << 32 | number(&pool->thread_ids, (guint64)process << 32 | event->tid);
    guint32 id = tm_int_map_get(&pool->origins, key);
    if (G_UNLIKELY(id == TM_NONE)) {
        TmOrigin origin = etl_origin(process, event);
        origin.labels[TM_LABEL_POOL_TAG] = tag.text;
        origin.labels[TM_LABEL_POOL_TAG_MODULE] = module;
        origin.labels[TM_LABEL_POOL_KIND] = tm_trace_builder_string(builder, kind_name(type));
        origin.labels[TM_LABEL_PAGED] =
            tm_trace_builder_string(builder, type & POOL_PAGED ? "Paged" : "Non-paged");
        id = tm_table_builder_origin(blocks->table, &origin);
        tm_int_map_put(&pool->origins, key, id);
    }
    tm_block_map_alloc(blocks, event->time, tm_table_builder_site(blocks->table, id, stack),
                       event->size, event->address);
}

void etl_pool_add(EtlPool *pool, const EtlEvent *event)
{
    guint32 id = number(&pool->pools_by_session, event->session);

    if (G_UNLIKELY(id == pool->pools.len)) {
        tm_vector_push(&pool->pools, (TmBlockMap){});
        tm_block_map_init(&pool->pools.data[id], pool->context.builder, TM_TABLE_POOL);
    }
    if (event->hook == ETL_POOL_FREE || event->hook == ETL_SESSION_POOL_FREE)
        tm_block_map_free(&pool->pools.data[id], event->time, event->address, TM_FREED_BY_FREE);
    else if (event->address)
        allocate(pool, &pool->pools.data[id], event);
}

void etl_pool_free(EtlPool *pool)
{
    for (gsize i = 0; i < pool->pools.len; i++)
        tm_block_map_clear(&pool->pools.data[i]);
    tm_vector_clear(&pool->pools);
    tm_int_map_clear(&pool->pools_by_session);
    tm_vector_clear(&pool->tags);
    tm_int_map_clear(&pool->tag_ids);
    tm_int_map_clear(&pool->drivers);
    tm_int_map_clear(&pool->thread_ids);
    tm_pairs_clear(&pool->kinds);
    tm_pairs_clear(&pool->callers);
    tm_int_map_clear(&pool->origins);
    g_free(pool);
}
