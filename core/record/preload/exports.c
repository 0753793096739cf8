/* Looks for functions that may not exist. dlsym() reports a failure through malloc(), which would
 * set up the program's heap before its time, and before anything is recorded. */
#include <dlfcn.h>
#include <link.h>

#include "record/preload/preload.h"

/* The loader adds the load bias to these entries, unless they are read-only. */
static const void *dynamic_entry(const struct link_map *map, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return (void *)(entry->d_un.d_ptr +
                            (entry->d_un.d_ptr < map->l_addr ? map->l_addr : 0));
    return NULL;
}

/* The symbols [*first, *end) that could have this name. */
static void find_candidates(const struct link_map *map, const char *name, uint32_t *first,
                            uint32_t *end)
{
    const struct {
        uint32_t n_buckets, first_hashed, n_filter_words, filter_shift;
        ElfW(Addr) filter[];
    } *table = dynamic_entry(map, DT_GNU_HASH);
    uint32_t hash = 5381;

    *first = *end = 0;
    if (!table || !table->n_buckets) {
        const uint32_t *old_table = dynamic_entry(map, DT_HASH);
        *end = old_table ? old_table[1] : 0;
        return;
    }
    for (; *name; name++)
        hash = hash * 33 + (unsigned char)*name;

    const uint32_t *buckets = (const uint32_t *)&table->filter[table->n_filter_words];
    const uint32_t *chains = buckets + table->n_buckets;
    *first = *end = buckets[hash % table->n_buckets];
    while (*first && !(chains[(*end)++ - table->first_hashed] & 1))
        continue;
}

static void *find_export(const struct link_map *map, const char *name)
{
    uint32_t first;
    uint32_t end;

    find_candidates(map, name, &first, &end);

    const ElfW(Sym) *symbols = first < end ? dynamic_entry(map, DT_SYMTAB) : NULL;
    const char *names = symbols ? dynamic_entry(map, DT_STRTAB) : NULL;
    for (uint32_t i = first; names && i < end; i++)
        if (symbols[i].st_shndx != SHN_UNDEF && strcmp(names + symbols[i].st_name, name) == 0)
            return (void *)(map->l_addr + symbols[i].st_value);
    return NULL;
}

static const struct link_map *own_map(void)
{
    struct dl_find_object found;

    _dl_find_object(&tm_recorder, &found);
    return found.dlfo_link_map;
}

bool tm_is_overridden(const char *name)
{
    for (const struct link_map *map = own_map()->l_prev; map; map = map->l_prev)
        if (find_export(map, name))
            return true;
    return false;
}

void *tm_find_next(const char *name)
{
    void *found = NULL;

    for (const struct link_map *map = own_map()->l_next; map && !found; map = map->l_next)
        found = find_export(map, name);
    return found;
}
