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
#define NT_GO_BUILD_ID 4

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
        return (TmSpan){};
    return (TmSpan){(uintptr_t)found.dlfo_map_start,
                    (uintptr_t)found.dlfo_map_end - (uintptr_t)found.dlfo_map_start};
}

/* A note's owner is 4 bytes long here. Returns its content, or an empty span. */
static TmSpan find_note_in(const ElfW(Phdr) * segment, uintptr_t bias, const char *owner,
                           uint32_t type)
{
    uintptr_t at = bias + segment->p_vaddr;
    uintptr_t end = at + segment->p_memsz;
    size_t pad = segment->p_align == 8 ? 7 : 3;

    while (at + sizeof(ElfW(Nhdr)) <= end) {
        const ElfW(Nhdr) *note = (const void *)at;
        TmSpan content = {at + ((sizeof *note + note->n_namesz + pad) & ~pad), note->n_descsz};
        at = content.start + ((content.size + pad) & ~pad);
        if (content.start + content.size <= end && note->n_type == type && note->n_namesz == 4 &&
            memcmp(note + 1, owner, 4) == 0)
            return content;
    }
    return (TmSpan){};
}

static TmSpan find_note(const struct link_map *map, const char *owner, uint32_t type)
{
    size_t count;
    const ElfW(Phdr) *segments = tm_module_segments(map, &count);
    TmSpan content = {};

    for (size_t i = 0; i < count && !content.size; i++)
        if (segments[i].p_type == PT_NOTE)
            content = find_note_in(&segments[i], map->l_addr, owner, type);
    return content;
}

static char *put_build_id(char *out, const struct link_map *map)
{
    TmSpan id = find_note(map, "GNU", NT_GNU_BUILD_ID);

    for (size_t i = 0; i < 2 * id.size && id.size <= MAX_BUILD_ID; i++)
        *out++ = "0123456789abcdef"[((const uint8_t *)id.start)[i / 2] >> (i % 2 ? 0 : 4) & 15];
    return out;
}

/* A build can leave out the note, and one without cgo exports nothing. */
static bool has_go_runtime(const struct link_map *map)
{
    return find_note(map, "Go\0", NT_GO_BUILD_ID).size || tm_find_symbol(map, "crosscall2");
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

    char *end = put_build_id(record->text, map);
    *end++ = ' ';
    end = put_path(end, map->l_name);
    *end = '\0';

    record->size = tm_record_size_with_text(end - record->text);
    record->flags = (tm_span_holds(span, (uintptr_t)modules) ? TM_FLAG_OWN_LIBRARY : 0) |
                    (has_go_runtime(map) ? TM_FLAG_GO : 0) |
                    (tm_is_unseen_allocator(map) ? TM_FLAG_UNSEEN_ALLOCATOR : 0);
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
    return map && tm_module_at((void *)span.start) == map;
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
