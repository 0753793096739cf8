/* Reads and changes what the dynamic loader has linked. It calls nothing that a program replaces.
 *
 * dlsym() cannot look for what may not exist: it reports a failure through malloc(), which would
 * set up the program's heap before its time, and before anything is recorded. */
#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "record/preload/preload.h"

static uintptr_t dynamic_value(const struct link_map *map, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader adds the load bias to these entries, unless they are read-only. */
static void *dynamic_table(const struct link_map *map, ElfW(Sxword) tag)
{
    uintptr_t address = dynamic_value(map, tag);

    return (void *)(address && address < map->l_addr ? address + map->l_addr : address);
}

/* The symbols [*first, *end) that could have this name. */
static void find_candidates(const struct link_map *map, const char *name, uint32_t *first,
                            uint32_t *end)
{
    const struct {
        uint32_t n_buckets, first_hashed, n_filter_words, filter_shift;
        ElfW(Addr) filter[];
    } *table = dynamic_table(map, DT_GNU_HASH);
    uint32_t hash = 5381;

    *first = *end = 0;
    if (!table || !table->n_buckets) {
        const uint32_t *old_table = dynamic_table(map, DT_HASH);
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

/* strcmp() may still be a sanitizer's. */
static bool are_equal(const char *a, const char *b)
{
    for (; *a && *a == *b; a++)
        b++;
    return *a == *b;
}

ElfW(Sym) * tm_find_symbol(const struct link_map *map, const char *name)
{
    uint32_t first;
    uint32_t end;

    find_candidates(map, name, &first, &end);

    ElfW(Sym) *symbols = first < end ? dynamic_table(map, DT_SYMTAB) : NULL;
    const char *names = symbols ? dynamic_table(map, DT_STRTAB) : NULL;
    for (uint32_t i = first; names && i < end; i++)
        if (symbols[i].st_shndx != SHN_UNDEF && are_equal(names + symbols[i].st_name, name))
            return &symbols[i];
    return NULL;
}

static void *find_function(const struct link_map *map, const char *name)
{
    const ElfW(Sym) *symbol = tm_find_symbol(map, name);
    void *address = symbol ? (void *)(map->l_addr + symbol->st_value) : NULL;

    if (symbol && ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
        return ((void *(*)(void))address)();
    return address;
}

const struct link_map *tm_module_at(const void *address)
{
    struct dl_find_object found;

    return _dl_find_object((void *)address, &found) == 0 ? found.dlfo_link_map : NULL;
}

bool tm_is_overridden(const char *name)
{
    for (const struct link_map *map = tm_module_at(&tm_recorder)->l_prev; map; map = map->l_prev)
        if (tm_find_symbol(map, name))
            return true;
    return false;
}

void *tm_find_next(const char *name)
{
    const struct link_map *map = tm_module_at(&tm_recorder);
    void *found = NULL;

    while (!found && (map = map->l_next))
        found = find_function(map, name);
    return found;
}

const ElfW(Phdr) * tm_module_segments(const struct link_map *map, size_t *count)
{
    /* A program with gaps between its segments has a span for each. Its header is in the first. */
    TmSpan first = tm_module_span(*map->l_name ? map->l_ld : (void *)getauxval(AT_PHDR));
    const ElfW(Ehdr) *header = (const void *)first.start;

    *count = 0;
    if (!header || *(const uint32_t *)header->e_ident != *(const uint32_t *)ELFMAG ||
        header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) > TM_PAGE_SIZE)
        return NULL;
    *count = header->e_phnum;
    return (const void *)(first.start + header->e_phoff);
}

/* As the loader left it; 0 if that is not known. */
static int protection_at(const struct link_map *map, uintptr_t address)
{
    size_t count;
    const ElfW(Phdr) *segment = tm_module_segments(map, &count);
    int protection = 0;

    for (; count--; segment++) {
        TmSpan span = {map->l_addr + segment->p_vaddr, segment->p_memsz};
        if (segment->p_type == PT_GNU_RELRO && address >= (span.start & -TM_PAGE_SIZE) &&
            address < ((span.start + span.size) & -TM_PAGE_SIZE))
            return PROT_READ;
        if (segment->p_type == PT_LOAD && tm_span_holds(span, address))
            protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                         (segment->p_flags & PF_X ? PROT_EXEC : 0);
    }
    return protection;
}

bool tm_module_write(const struct link_map *map, uintptr_t *word, uintptr_t value)
{
    uintptr_t page = (uintptr_t)word & -TM_PAGE_SIZE;
    size_t size = (uintptr_t)(word + 1) - page;
    int protection = protection_at(map, (uintptr_t)word);

    if (!protection || tm_syscall(SYS_mprotect, page, size, protection | PROT_WRITE) != 0)
        return false;
    *word = value;
    tm_syscall(SYS_mprotect, page, size, protection);
    return true;
}

static bool rebind_table(const struct link_map *map, ElfW(Sxword) table, ElfW(Sxword) size,
                         TmRebindFunc choose)
{
    const ElfW(Rela) *entries = dynamic_table(map, table);
    const ElfW(Sym) *symbols = dynamic_table(map, DT_SYMTAB);
    const char *names = dynamic_table(map, DT_STRTAB);
    size_t count = entries && symbols ? dynamic_value(map, size) / sizeof *entries : 0;
    bool succeeded = true;

    for (size_t i = table == DT_RELA ? dynamic_value(map, DT_RELACOUNT) : 0; i < count; i++) {
        if (!tm_relocation_is_address(ELF64_R_TYPE(entries[i].r_info)))
            continue;

        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(entries[i].r_info)];
        uintptr_t *word = (uintptr_t *)(map->l_addr + entries[i].r_offset);
        uintptr_t wanted = ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT
                               ? 0
                               : choose(names + symbol->st_name, *word);
        if (wanted && wanted != *word)
            succeeded &= tm_module_write(map, word, wanted);
    }
    return succeeded;
}

bool tm_module_rebind(const struct link_map *map, TmRebindFunc choose)
{
    return rebind_table(map, DT_RELA, DT_RELASZ, choose) &&
           rebind_table(map, DT_JMPREL, DT_PLTRELSZ, choose);
}

static uintptr_t choose_libc(const char *name, uintptr_t bound)
{
    static const struct link_map *libc;
    const struct link_map *owner = tm_module_at((void *)bound);

    if (!libc)
        libc = tm_module_at(gnu_get_libc_version());
    if (owner == libc || owner == tm_module_at(&tm_recorder))
        return 0;
    return (uintptr_t)find_function(libc, name);
}

void tm_bind_to_libc(void)
{
    tm_module_rebind(tm_module_at(&tm_recorder), choose_libc);
}
