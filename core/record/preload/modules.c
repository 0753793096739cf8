/* Tells the collector of each module when a stack first passes through it, and of its unloading.
 * _dl_find_object() takes no lock, unlike dl_iterate_phdr(). */
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/syscall.h>

#include "record/preload/preload.h"

#define MAX_MODULES 8192
#define MAX_BUILD_ID 64

typedef struct {
    _Atomic(const struct link_map *) map; /* NULL in a free entry */
    TmSpan span;
} Module;

static Module modules[MAX_MODULES];
static _Atomic uint32_t n_modules;
/* Stands in an entry that is being filled. */
static const struct link_map unfinished;

TmSpan tm_module_span(const void *address)
{
    struct dl_find_object found;

    if (_dl_find_object((void *)address, &found) != 0)
        return (TmSpan){0};
    return (TmSpan){(uintptr_t)found.dlfo_map_start,
                    (uintptr_t)found.dlfo_map_end - (uintptr_t)found.dlfo_map_start};
}

static char *put_build_id_of_notes(char *out, const uint8_t *at, const ElfW(Phdr) * segment)
{
    const uint8_t *end = at + segment->p_memsz;
    size_t pad = segment->p_align == 8 ? 7 : 3;

    while (at + sizeof(ElfW(Nhdr)) <= end) {
        const ElfW(Nhdr) *note = (const void *)at;
        const uint8_t *id = at + ((sizeof *note + note->n_namesz + pad) & ~pad);
        at = id + ((note->n_descsz + pad) & ~pad);
        if (at > end || note->n_type != NT_GNU_BUILD_ID || note->n_descsz > MAX_BUILD_ID ||
            note->n_namesz != sizeof "GNU" || memcmp(note + 1, "GNU", sizeof "GNU") != 0)
            continue;
        for (size_t i = 0; i < 2 * (size_t)note->n_descsz; i++)
            *out++ = "0123456789abcdef"[id[i / 2] >> (i % 2 ? 0 : 4) & 15];
        break;
    }
    return out;
}

static char *put_build_id(char *out, const ElfW(Ehdr) * header, uintptr_t bias)
{
    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) > TM_PAGE_SIZE)
        return out;

    const ElfW(Phdr) *segments = (const void *)((const char *)header + header->e_phoff);
    char *end = out;
    for (size_t i = 0; i < header->e_phnum && end == out; i++)
        if (segments[i].p_type == PT_NOTE)
            end = put_build_id_of_notes(out, (void *)(bias + segments[i].p_vaddr), &segments[i]);
    return end;
}

static char *put_path(char *out, const char *name)
{
    long length = 0;

    if (!*name) {
        length = tm_syscall(SYS_readlink, "/proc/self/exe", out, PATH_MAX);
        if (length > 0)
            return out + length;
        name = (const char *)getauxval(AT_EXECFN);
    }
    length = *name != '/' && strchr(name, '/') ? tm_syscall(SYS_getcwd, out, PATH_MAX) : 0;
    if (length > 0)
        out[length - 1] = '/';
    else
        length = 0;
    return mempcpy(out + length, name, strnlen(name, PATH_MAX - length));
}

static void announce(TmWriter *writer, const struct link_map *map, TmSpan span)
{
    TmRecord *record =
        tm_writer_begin(writer, TM_RECORD_MODULE, tm_record_size_with_text(TM_MAX_RECORD_TEXT));

    if (!record)
        return;

    /* A program with gaps between its segments has a span for each. Its header is in the first. */
    TmSpan first = *map->l_name ? span : tm_module_span((void *)getauxval(AT_PHDR));
    char *end = put_build_id(record->text, (const void *)first.start, map->l_addr);
    *end++ = ' ';
    end = put_path(end, map->l_name);
    *end = '\0';

    record->size = tm_record_size_with_text(end - record->text);
    record->flags = tm_span_holds(span, (uintptr_t)modules) ? TM_FLAG_OWN_LIBRARY : 0;
    record->address = span.start;
    record->length = span.size;
    record->extra = map->l_addr;
    tm_writer_publish(writer, record);
}

static bool is_listed(const struct link_map *map, TmSpan span)
{
    for (uint32_t i = 0, count = n_modules; i < count; i++)
        if (modules[i].map == map && modules[i].span.start == span.start)
            return true;
    return false;
}

static void add_to_list(const struct link_map *map, TmSpan span)
{
    for (uint32_t i = 0; i < MAX_MODULES; i++) {
        const struct link_map *held = modules[i].map;
        if (held || !atomic_compare_exchange_strong(&modules[i].map, &held, &unfinished))
            continue;
        modules[i].span = span;
        modules[i].map = map;
        for (uint32_t count = n_modules; count <= i;)
            atomic_compare_exchange_weak(&n_modules, &count, i + 1);
        return;
    }
}

const uint8_t *tm_modules_find_index(uintptr_t address, void *writer)
{
    struct dl_find_object found;

    if (_dl_find_object((void *)address, &found) != 0)
        return NULL;

    TmSpan span = {(uintptr_t)found.dlfo_map_start,
                   (uintptr_t)found.dlfo_map_end - (uintptr_t)found.dlfo_map_start};
    /* Two threads may both announce it, which does no harm. */
    if (!is_listed(found.dlfo_link_map, span)) {
        announce(writer, found.dlfo_link_map, span);
        add_to_list(found.dlfo_link_map, span);
    }
    return found.dlfo_eh_frame;
}

static bool is_loaded(const struct link_map *map, TmSpan span)
{
    struct dl_find_object found;

    return _dl_find_object((void *)span.start, &found) == 0 && found.dlfo_link_map == map;
}

void tm_modules_announce_all(TmWriter *writer)
{
    for (uint32_t i = 0; i < n_modules; i++)
        if (is_loaded(modules[i].map, modules[i].span))
            announce(writer, modules[i].map, modules[i].span);
}

static void unload(Module *module, const struct link_map *map)
{
    TmSpan span = module->span;

    if (!atomic_compare_exchange_strong(&module->map, &map, NULL))
        return;
    tm_forget_rules(span.start, span.start + span.size);
    tm_recorder.n_unloads++;
    tm_emit(&(TmRecord){TM_RECORD_UNLOAD, .address = span.start}, NULL, NULL, 0);
}

/* The loader frees a link map under its lock, so before any other module can take the addresses.
 * This also sees what libc unloads by itself, such as iconv's converters. */
void tm_modules_loader_frees(const void *block)
{
    for (uint32_t i = 0; i < n_modules; i++)
        if (modules[i].map == block)
            unload(&modules[i], block);
}

/* For programs with their own free(), in which the above is never called. */
TM_EXPORT int dlclose(void *handle)
{
    static int (*real_dlclose)(void *);

    if (!real_dlclose)
        real_dlclose = dlsym(RTLD_NEXT, "dlclose");

    int result = real_dlclose(handle);
    for (uint32_t i = 0; i < n_modules; i++) {
        const struct link_map *map = modules[i].map;
        if (map && map != &unfinished && !is_loaded(map, modules[i].span))
            unload(&modules[i], map);
    }
    return result;
}
