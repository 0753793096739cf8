/* Turns return addresses into the trace's modules, locations and stack nodes. */
#include <sys/stat.h>

#include "record/collector-private.h"

static void forget_modules_in(TmRecordedThread *thread, guint64 start, guint64 end)
{
    TmRecordedProcess *process = thread->process;

    for (gsize i = process->modules.len; i-- > 0;) {
        if (process->modules.data[i].start < end && process->modules.data[i].end > start) {
            process->modules.data[i] = process->modules.data[--process->modules.len];
            process->code_version = ++thread->collector->last_code_version;
        }
    }
}

/* Without a build id, a file that is rebuilt during the recording would pass for the first one. */
static gboolean is_first_build(TmCollector *collector, const char *path)
{
    struct stat status = {};
    guint32 key = tm_strings_intern(collector->strings, path, -1);

    stat(path, &status);

    guint32 build = tm_hash(status.st_mtim.tv_sec * TM_SECOND + status.st_mtim.tv_nsec) >> 33;
    if (tm_int_map_get(&collector->first_builds, key) == TM_NONE)
        tm_int_map_put(&collector->first_builds, key, build);
    return tm_int_map_get(&collector->first_builds, key) == build;
}

void tm_collect_module(TmRecordedThread *thread, const TmRecord *record)
{
    TmLoadedModule loaded = {record->address, record->address + record->length, record->extra,
                             TM_NONE};
    g_auto(GStrv) parts = g_strsplit(tm_record_text(record), " ", 2);

    if (!(record->flags & TM_FLAG_OWN_LIBRARY) && g_strv_length(parts) == 2) {
        g_autofree char *name = g_path_get_basename(parts[1]);
        /* The kernel's own module, linux-vdso.so.1, is no file. */
        gboolean has_names = g_path_is_absolute(parts[1]) &&
                             (*parts[0] || is_first_build(thread->collector, parts[1]));
        TmModuleKind kind = has_names ? TM_MODULE_ELF : TM_MODULE_OTHER;
        loaded.module =
            tm_native_writer_module(thread->collector->writer, kind, name, parts[1], parts[0]);
        if (record->flags & TM_FLAG_GO)
            tm_problem_notice(thread->collector->writer, TM_PROBLEM_GO, parts[1]);
        if (record->flags & TM_FLAG_UNSEEN_ALLOCATOR)
            tm_problem_notice(thread->collector->writer, TM_PROBLEM_LATE_ALLOCATOR, parts[1]);
    }
    forget_modules_in(thread, loaded.start, loaded.end);
    tm_vector_push(&thread->process->modules, loaded);
}

void tm_collect_unload(TmRecordedThread *thread, const TmRecord *record)
{
    forget_modules_in(thread, record->address, record->address + 1);
}

/* TM_NONE in the preloaded library. */
static G_GNUC_NO_INLINE guint32 find_location(TmRecordedThread *thread, guint64 address)
{
    TmStacks *stacks = thread->collector->nodes.stacks;

    for (gsize i = 0; i < thread->process->modules.len; i++) {
        const TmLoadedModule *loaded = &thread->process->modules.data[i];
        if (address > loaded->start && address <= loaded->end)
            return loaded->module == TM_NONE
                       ? TM_NONE
                       : tm_stacks_location(stacks, loaded->module, address - loaded->bias);
    }
    return tm_stacks_location(stacks, TM_UNKNOWN_MODULE, address);
}

static inline const guint64 *addresses_of(const TmRecord *record)
{
    return (const guint64 *)((const char *)record + record->size) - record->n_frames;
}

static inline TmCachedLocation *cached_location(TmCollector *collector, guint64 address)
{
    return &collector->locations[address * 0x9e3779b97f4a7c15 >> (64 - TM_LOCATION_CACHE_BITS)];
}

void tm_preview_begin(gpointer data)
{
    TmRecordedThread *thread = data;

    tm_vector_reserve(&thread->previewed_paths, (gsize)thread->depth + 1);
    for (guint32 i = 1; i <= thread->depth; i++)
        thread->previewed_paths.data[i] = thread->levels.data[i].path;
}

/* A location that is not cached yet gives wrong paths, which only wastes their fetches. */
void tm_preview_stack(gpointer data, const TmRecord *record)
{
    TmRecordedThread *thread = data;
    TmCollector *collector = thread->collector;
    const guint64 *addresses = addresses_of(record);
    gsize n_frames = record->n_frames;
    gsize n_kept = record->n_kept;

    tm_vector_reserve(&thread->previewed_paths, n_kept + n_frames + 1);

    guint32 *paths = &thread->previewed_paths.data[n_kept];
    guint32 path = paths[0];
    for (gsize i = 0; i < n_frames; i++) {
        paths[i + 1] = path =
            tm_path_hash(path, cached_location(collector, addresses[i])->location);
        __builtin_prefetch(tm_node_index_slot(&collector->nodes, path));
    }
}

guint32 tm_collect_stack(TmRecordedThread *thread, const TmRecord *record)
{
    TmCollector *collector = thread->collector;
    guint32 n_frames = record->n_frames;
    guint32 n_kept = MIN(record->n_kept, thread->depth);
    guint32 version = thread->process->code_version;
    const guint64 *addresses = addresses_of(record);

    thread->depth = n_kept + n_frames;
    tm_vector_reserve(&thread->levels, (gsize)thread->depth + 1);

    TmStackLevel *levels = &thread->levels.data[n_kept];
    guint32 path = levels[0].path;
    for (guint32 i = 0; i < n_frames; i++) {
        guint64 address = addresses[i];
        TmCachedLocation *cached = cached_location(collector, address);
        if (G_UNLIKELY(cached->address != address || cached->code_version != version))
            *cached = (TmCachedLocation){address, version, find_location(thread, address)};
        if (G_LIKELY(cached->location != TM_NONE))
            path = tm_path_hash(path, cached->location);
        levels[i + 1].path = path;
        levels[i + 1].location = cached->location;
    }

    guint32 node = levels[0].node;
    for (TmStackLevel *level = levels + 1; level <= levels + n_frames; level++) {
        if (G_LIKELY(level->location != TM_NONE))
            node = tm_node_index_intern(&collector->nodes, node, level->location, level->path);
        level->node = node;
    }
    collector->n_cut_stacks += (record->flags & TM_FLAG_CUT_STACK) != 0;
    return node;
}

guint32 tm_stack_outside_allocator(const TmRecordedThread *thread)
{
    const TmStackLevel *levels = thread->levels.data;

    /* The innermost frame of the preloaded library is the hook of malloc. */
    for (guint32 depth = thread->depth; depth > 0; depth--)
        if (levels[depth].location == TM_NONE)
            return levels[depth].node;
    return levels[thread->depth].node;
}
