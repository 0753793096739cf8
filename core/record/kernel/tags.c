#include "record/kernel/tags.h"

#include <fcntl.h>

#include "record/text-files.h"

typedef struct {
    char *name;
    guint32 size;    /* of an object with its padding */
    int reclaimable; /* -1 until it is asked for */
} Cache;

typedef struct {
    gboolean settled;
    gboolean doubtful;
    guint64 n_allocations;
} Tag;

struct _TmPoolTags {
    TmPoolWriter *writer;
    char *slab_folder;
    char *slabinfo;
    TM_VECTOR(Cache) caches;
    TM_VECTOR(Tag) tags;
    TmIntMap tag_ids;
};

static Cache *find_cache(TmPoolTags *tags, const char *name)
{
    for (gsize i = 0; i < tags->caches.len; i++)
        if (g_str_equal(tags->caches.data[i].name, name))
            return &tags->caches.data[i];
    tm_vector_push(&tags->caches, (Cache){g_strdup(name), 0, -1});
    return &tags->caches.data[tags->caches.len - 1];
}

/* "dentry  1234 1260 192 21 1 : tunables ...". Caches that have gone since are kept. */
void tm_pool_tags_list_caches(TmPoolTags *tags)
{
    g_autofree char *text = tm_read_text_at(AT_FDCWD, "%s", tags->slabinfo);
    g_autoptr(GRegex) line =
        g_regex_new("^(\\S+) +\\d+ +\\d+ +(\\d+) ", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match(line, text ? text : "", 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        g_autofree char *size = g_match_info_fetch(match, 2);
        find_cache(tags, name)->size = g_ascii_strtoull(size, NULL, 10);
    }
}

/* -1 if the kernel does not tell, as for a cache that is gone. */
static int is_reclaimable(TmPoolTags *tags, Cache *cache)
{
    if (cache->reclaimable < 0) {
        g_autofree char *text =
            tm_read_text_at(AT_FDCWD, "%s/%s/reclaim_account", tags->slab_folder, cache->name);
        cache->reclaimable = text ? *text == '1' : -1;
    }
    return cache->reclaimable;
}

TmPoolTags *tm_pool_tags_new(TmPoolWriter *writer, const char *slab_folder, const char *slabinfo)
{
    TmPoolTags *tags = g_new0(TmPoolTags, 1);

    tags->writer = writer;
    tags->slab_folder = g_strdup(slab_folder);
    tags->slabinfo = g_strdup(slabinfo);
    tm_pool_tags_list_caches(tags);
    return tags;
}

void tm_pool_tags_free(TmPoolTags *tags)
{
    for (gsize i = 0; i < tags->caches.len; i++)
        g_free(tags->caches.data[i].name);
    tm_vector_clear(&tags->caches);
    tm_vector_clear(&tags->tags);
    tm_int_map_clear(&tags->tag_ids);
    g_free(tags->slab_folder);
    g_free(tags->slabinfo);
    g_free(tags);
}

void tm_pool_tags_learn(TmPoolTags *tags, guint32 tag, const char *cache)
{
    Tag *known = &tags->tags.data[tag];

    if (known->settled || !*cache)
        return;

    int reclaimable = is_reclaimable(tags, find_cache(tags, cache));
    known->settled = TRUE;
    known->doubtful = reclaimable < 0;
    tm_pool_writer_tag(tags->writer, tag, cache, "cache", reclaimable > 0);
}

/* 0 if it cannot be this block's cache, 1 if the padded size fits, 2 if the object's fits too. */
static guint rate_fit(const TmPoolTags *tags, const Cache *cache, const TmKernelEvent *event)
{
    if (cache->size != event->size || g_str_has_prefix(cache->name, "kmalloc-rcl-") ||
        g_str_has_prefix(cache->name, "dma-kmalloc-"))
        return 0;

    g_autofree char *text =
        tm_read_text_at(AT_FDCWD, "%s/%s/object_size", tags->slab_folder, cache->name);
    return text && g_ascii_strtoull(text, NULL, 10) == event->requested ? 2 : 1;
}

/* The tag says what the caches that fit best have in common. */
static void name_by_size(TmPoolTags *tags, guint32 tag, const TmKernelEvent *event,
                         const char *function)
{
    const char *name = function;
    int reclaimable = -1;
    guint best = 0;

    for (gsize i = 0; i < tags->caches.len; i++) {
        Cache *cache = &tags->caches.data[i];
        guint fit = rate_fit(tags, cache, event);

        if (fit > best) {
            best = fit;
            name = fit == 2 ? cache->name : function;
            reclaimable = is_reclaimable(tags, cache);
        } else if (fit && fit == best) {
            name = function;
            reclaimable = reclaimable == is_reclaimable(tags, cache) ? reclaimable : -1;
        }
    }
    tags->tags.data[tag].doubtful = reclaimable < 0;
    tm_pool_writer_tag(tags->writer, tag, name, "cache", reclaimable > 0);
}

guint32 tm_pool_tags_get(TmPoolTags *tags, const TmKernelEvent *event, const TmKernelCaller *caller,
                         guint64 call_site, const char *cache)
{
    gboolean is_kmalloc = event->kind == TM_KERNEL_KMALLOC;
    /* One call site can serve several caches. The sizes tell them apart. */
    guint64 detail =
        is_kmalloc ? event->reclaimable : (guint64)event->size << 32 | event->requested;
    guint64 key = tm_hash(tm_hash(tm_hash(call_site) ^ (guintptr)caller->function) ^ detail);

    key ^= event->name;

    guint32 tag = tm_int_map_get(&tags->tag_ids, key);
    if (tag == TM_NONE) {
        const char *function = caller->function ? caller->function : caller->owner;
        tag = tags->tags.len;
        tm_int_map_put(&tags->tag_ids, key, tag);
        tm_vector_push(&tags->tags, (Tag){.settled = is_kmalloc});
        if (is_kmalloc)
            tm_pool_writer_tag(tags->writer, tag, function, "kmalloc", event->reclaimable);
        else if (*cache)
            tm_pool_tags_learn(tags, tag, cache);
        else
            name_by_size(tags, tag, event, function);
    }
    tags->tags.data[tag].n_allocations++;
    return tag;
}

guint64 tm_pool_tags_n_doubtful(const TmPoolTags *tags)
{
    guint64 count = 0;

    for (gsize i = 0; i < tags->tags.len; i++)
        count += tags->tags.data[i].doubtful ? tags->tags.data[i].n_allocations : 0;
    return count;
}
