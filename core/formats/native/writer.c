#include "formats/native/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

/* Small enough that a chunk's columns stay in the processor's cache while they are read. */
#define EVENTS_PER_CHUNK (1 << 16)
#define LIST_CHUNK_SIZE (1 << 20)
#define COMPRESSION_LEVEL 1

/* Chunks that are lists of records, in the order in which they depend on each other. */
typedef enum {
    LIST_MODULES,
    LIST_LOCATIONS,
    LIST_NAMES,
    LIST_PROCESSES,
    LIST_ORIGINS,
    LIST_MARKS,
    LIST_FACTS,
    LIST_NOTICES,
    N_LISTS,
} List;

static const char *const list_types[N_LISTS] = {"MODS", "LOCS", "NAME", "PROC",
                                                "ORIG", "MARK", "FACT", "NOTE"};

typedef struct {
    TmTime start;
    guint32 earlier; /* with the same pid */
} Process;

/* Values that the next event is stored relative to. Each chunk begins with them zero. */
typedef struct {
    TmTime time;
    guint64 address;
    guint32 stack;
    guint32 origin_plus_one;
} EventBase;

struct _TmNativeWriter {
    char *path;
    int fd;
    int failure; /* an errno */
    guint64 n_bytes;
    guint64 n_events;
    ZSTD_CCtx *zstd;
    TmBytes frame;

    TmStrings *strings;
    TmStacks stacks;
    gsize n_modules_stored;
    gsize n_locations_stored;
    gsize n_nodes_stored;
    TmBytes lists[N_LISTS];
    TM_VECTOR(Process) processes;
    TmIntMap last_process_of_pid;
    GHashTable *origin_ids;
    GHashTable *notice_names;
    GPtrArray *notice_texts;

    TmBytes columns[TM_N_EVENT_COLUMNS];
    EventBase base;
};

static void write_bytes(TmNativeWriter *writer, const void *bytes, gsize length)
{
    for (gsize done = 0; done < length && !writer->failure;) {
        gssize n = write(writer->fd, (const char *)bytes + done, length - done);
        if (n < 0 && errno != EINTR)
            writer->failure = errno;
        done += MAX(n, 0);
        writer->n_bytes += MAX(n, 0);
    }
}

static void compress(TmNativeWriter *writer, const TmBytes *bytes, ZSTD_EndDirective directive)
{
    ZSTD_inBuffer in = {bytes->data, bytes->len};

    for (gsize left = 1; left && !writer->failure;) {
        tm_vector_reserve(&writer->frame, writer->frame.len + ZSTD_CStreamOutSize());
        ZSTD_outBuffer out = {writer->frame.data, writer->frame.room, writer->frame.len};
        left = ZSTD_compressStream2(writer->zstd, &out, &in, directive);
        writer->frame.len = out.pos;
        if (ZSTD_isError(left))
            writer->failure = ENOMEM;
    }
}

/* Each part ends a zstd block, and so gets entropy tables of its own. */
static void write_chunk(TmNativeWriter *writer, const char *type, const TmBytes *parts, guint n)
{
    TmChunkHeader header;
    gsize size = 0;

    tm_vector_resize(&writer->frame, sizeof header);
    for (guint i = 0; i < n; i++) {
        size += parts[i].len;
        compress(writer, &parts[i], i + 1 < n ? ZSTD_e_flush : ZSTD_e_end);
    }
    g_return_if_fail(size <= TM_NATIVE_MAX_CHUNK);
    memcpy(header.type, type, sizeof header.type);
    header.stored_size = GUINT32_TO_LE(writer->frame.len - sizeof header);
    header.size = GUINT32_TO_LE(size);
    memcpy(writer->frame.data, &header, sizeof header);
    write_bytes(writer, writer->frame.data, writer->frame.len);
}

/* Columns follow a list of their lengths. They are emptied. */
static void write_columns(TmNativeWriter *writer, const char *type, TmBytes *columns, guint n)
{
    g_auto(TmBytes) lengths = {};
    TmBytes parts[TM_N_EVENT_COLUMNS + 1];

    for (guint i = 0; i < n; i++) {
        tm_put_number(&lengths, columns[i].len);
        parts[i + 1] = columns[i];
        columns[i].len = 0;
    }
    parts[0] = lengths;
    write_chunk(writer, type, parts, n + 1);
}

static void write_list(TmNativeWriter *writer, List list)
{
    if (writer->lists[list].len)
        write_chunk(writer, list_types[list], &writer->lists[list], 1);
    writer->lists[list].len = 0;
}

static void write_locations(TmNativeWriter *writer)
{
    const TmStacks *stacks = &writer->stacks;

    while (writer->n_modules_stored < stacks->modules.len) {
        const TmModule *module = &stacks->modules.data[writer->n_modules_stored++];
        TmBytes *out = &writer->lists[LIST_MODULES];
        tm_put_number(out, module->kind);
        tm_put_text(out, tm_strings_get(writer->strings, module->name));
        tm_put_text(out, tm_strings_get(writer->strings, module->path));
        tm_put_text(out, tm_strings_get(writer->strings, module->identity));
    }
    write_list(writer, LIST_MODULES);
    while (writer->n_locations_stored < stacks->locations.len) {
        const TmLocation *location = &stacks->locations.data[writer->n_locations_stored++];
        tm_put_number(&writer->lists[LIST_LOCATIONS], location->module);
        tm_put_number(&writer->lists[LIST_LOCATIONS], location->offset);
        if (writer->lists[LIST_LOCATIONS].len > LIST_CHUNK_SIZE)
            write_list(writer, LIST_LOCATIONS);
    }
    write_list(writer, LIST_LOCATIONS);
}

static void write_nodes(TmNativeWriter *writer)
{
    gsize n_nodes = writer->stacks.nodes.items.len;
    TmBytes columns[2] = {};

    while (writer->n_nodes_stored < n_nodes) {
        guint32 node = writer->n_nodes_stored++;
        tm_put_number(&columns[0], node - tm_stacks_caller(&writer->stacks, node));
        tm_put_number(&columns[1], tm_stacks_node_location(&writer->stacks, node));
        if (columns[1].len > LIST_CHUNK_SIZE || writer->n_nodes_stored == n_nodes)
            write_columns(writer, "NODE", columns, G_N_ELEMENTS(columns));
    }
    tm_vector_clear(&columns[0]);
    tm_vector_clear(&columns[1]);
}

static void write_definitions(TmNativeWriter *writer)
{
    write_locations(writer);
    write_nodes(writer);
    for (List list = LIST_NAMES; list < N_LISTS; list++)
        write_list(writer, list);
}

/* Where to append one record. */
static TmBytes *list_for_record(TmNativeWriter *writer, List list)
{
    if (writer->lists[list].len > LIST_CHUNK_SIZE)
        write_definitions(writer);
    return &writer->lists[list];
}

/* A device, a pipe or a link. */
static int open_in_place(const char *path, int mode)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
    struct stat status;

    if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        fchmod(fd, status.st_mode & mode);
    return fd;
}

static int create_file(const char *path, gboolean overwrite, int mode)
{
    struct stat status;

    if (overwrite && lstat(path, &status) == 0) {
        if (!S_ISREG(status.st_mode))
            return open_in_place(path, mode);
        /* A new file takes the new mode, and leaves the old one whole for whoever has it open. */
        unlink(path);
    }
    return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

static gboolean check_failure(const TmNativeWriter *writer, GError **error)
{
    if (writer->failure) {
        g_autofree char *name = g_filename_display_name(writer->path);
        g_set_error(error, G_IO_ERROR, g_io_error_from_errno(writer->failure),
                    "cannot write %s: %s", name, g_strerror(writer->failure));
    }
    return !writer->failure;
}

TmNativeWriter *tm_native_writer_new(const char *path, gboolean overwrite, int mode, GError **error)
{
    g_autoptr(TmNativeWriter) writer = g_new0(TmNativeWriter, 1);
    guint32 version = GUINT32_TO_LE(TM_NATIVE_VERSION);

    writer->path = g_strdup(path);
    writer->zstd = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    /* A table that stays in the first-level cache: a quarter faster, for 2% more bytes. */
    ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_hashLog, 10);
    ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_checksumFlag, 1);
    writer->strings = tm_strings_new();
    tm_stacks_init(&writer->stacks, tm_strings_intern(writer->strings, "?", -1));
    writer->n_modules_stored = writer->n_nodes_stored = 1;
    writer->origin_ids =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    writer->notice_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    writer->notice_texts = g_ptr_array_new_null_terminated(1, g_free, TRUE);

    writer->fd = create_file(path, overwrite, mode);
    writer->failure = writer->fd < 0 ? errno : 0;
    write_bytes(writer, TM_NATIVE_MAGIC, TM_NATIVE_MAGIC_SIZE);
    write_bytes(writer, &version, sizeof version);
    return check_failure(writer, error) ? g_steal_pointer(&writer) : NULL;
}

gboolean tm_native_writer_finish(TmNativeWriter *writer, TmTime duration, GError **error)
{
    g_auto(TmBytes) content = {};

    tm_native_writer_flush(writer);
    tm_put_number(&content, MAX(duration, 0));
    write_chunk(writer, "DONE", &content, 1);
    if (close(writer->fd) != 0 && !writer->failure)
        writer->failure = errno;
    writer->fd = -1;
    return check_failure(writer, error);
}

void tm_native_writer_free(TmNativeWriter *writer)
{
    if (writer->fd >= 0)
        close(writer->fd);
    for (guint i = 0; i < N_LISTS; i++)
        tm_vector_clear(&writer->lists[i]);
    for (guint i = 0; i < TM_N_EVENT_COLUMNS; i++)
        tm_vector_clear(&writer->columns[i]);
    tm_vector_clear(&writer->frame);
    tm_vector_clear(&writer->processes);
    tm_int_map_clear(&writer->last_process_of_pid);
    g_hash_table_unref(writer->origin_ids);
    g_hash_table_unref(writer->notice_names);
    g_ptr_array_unref(writer->notice_texts);
    tm_stacks_clear(&writer->stacks);
    tm_strings_free(writer->strings);
    ZSTD_freeCCtx(writer->zstd);
    g_free(writer->path);
    g_free(writer);
}

void tm_native_writer_flush(TmNativeWriter *writer)
{
    write_definitions(writer);
    if (writer->columns[TM_EVENT_COLUMN_KIND].len)
        write_columns(writer, "EVTS", writer->columns, TM_N_EVENT_COLUMNS);
    writer->base = (EventBase){};
}

gboolean tm_native_writer_failed(const TmNativeWriter *writer)
{
    return writer->failure != 0;
}

guint64 tm_native_writer_n_bytes(const TmNativeWriter *writer)
{
    return writer->n_bytes;
}

guint64 tm_native_writer_n_events(const TmNativeWriter *writer)
{
    return writer->n_events;
}

void tm_native_writer_chunk(TmNativeWriter *writer, const char *type, const TmBytes *content,
                            guint64 n_events)
{
    write_definitions(writer);
    write_chunk(writer, type, content, 1);
    writer->n_events += n_events;
}

TmStacks *tm_native_writer_stacks(TmNativeWriter *writer)
{
    return &writer->stacks;
}

const TmStrings *tm_native_writer_strings(const TmNativeWriter *writer)
{
    return writer->strings;
}

guint32 tm_native_writer_module(TmNativeWriter *writer, TmModuleKind kind, const char *name,
                                const char *path, const char *identity)
{
    TmModule module = {
        .kind = kind,
        .name = tm_strings_intern(writer->strings, name, -1),
        .path = tm_strings_intern(writer->strings, path, -1),
        .identity = tm_strings_intern(writer->strings, identity, -1),
    };

    return tm_stacks_module(&writer->stacks, &module);
}

static TmBytes *begin_names(TmNativeWriter *writer, guint32 location, const char *allocated_type,
                            guint32 function_offset, guint32 n_symbols)
{
    TmBytes *out = list_for_record(writer, LIST_NAMES);

    tm_put_number(out, location);
    tm_put_text(out, allocated_type);
    tm_put_number(out, function_offset);
    tm_put_number(out, n_symbols);
    return out;
}

static void put_symbol(TmBytes *out, const char *function, const char *file, guint32 line)
{
    tm_put_text(out, function);
    tm_put_text(out, file);
    tm_put_number(out, line);
}

void tm_native_writer_names(TmNativeWriter *writer, guint32 location, const TmNames *names)
{
    TmLocationNames known = tm_names_get(names, location);
    TmBytes *out =
        begin_names(writer, location, tm_strings_get(names->strings, known.allocated_type),
                    known.function_offset, known.n_symbols);

    for (guint32 i = 0; i < known.n_symbols; i++) {
        const TmSymbol *symbol = &names->symbols.data[known.first_symbol + i];
        put_symbol(out, tm_strings_get(names->strings, symbol->function),
                   tm_strings_get(names->strings, symbol->file), symbol->line);
    }
}

void tm_native_writer_function(TmNativeWriter *writer, guint32 location, const char *function)
{
    put_symbol(begin_names(writer, location, NULL, 0, 1), function, NULL, 0);
}

guint32 tm_native_writer_process(TmNativeWriter *writer, const TmNativeProcess *process)
{
    TmBytes *out = list_for_record(writer, LIST_PROCESSES);
    guint32 id = writer->processes.len;
    guint32 earlier = tm_int_map_put(&writer->last_process_of_pid, process->pid, id);

    tm_put_signed(out, process->pid);
    tm_put_signed(out, process->parent_pid);
    tm_put_text(out, process->name);
    tm_put_text(out, process->command_line);
    tm_put_signed(out, process->start);
    tm_put_number(out, process->forked);
    tm_vector_push(&writer->processes, (Process){process->start, earlier});
    return id;
}

guint32 tm_native_writer_find_process(const TmNativeWriter *writer, gint64 pid, TmTime time)
{
    const Process *processes = writer->processes.data;
    guint32 id = tm_int_map_get(&writer->last_process_of_pid, pid);

    while (id != TM_NONE && processes[id].start > time && processes[id].earlier != TM_NONE)
        id = processes[id].earlier;
    return id;
}

void tm_native_writer_mark(TmNativeWriter *writer, TmTime time, const char *name,
                           gboolean is_snapshot)
{
    TmBytes *out = list_for_record(writer, LIST_MARKS);

    tm_put_signed(out, time);
    tm_put_text(out, name);
    tm_put_number(out, is_snapshot);
}

void tm_native_writer_fact(TmNativeWriter *writer, const char *name, const char *value)
{
    TmBytes *out = list_for_record(writer, LIST_FACTS);

    tm_put_text(out, name);
    tm_put_text(out, value);
}

void tm_native_writer_notice(TmNativeWriter *writer, const char *name, guint64 count,
                             const char *format, ...)
{
    va_list arguments;

    if (!count)
        return;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    TmBytes *out = list_for_record(writer, LIST_NOTICES);
    tm_put_text(out, name);
    tm_put_number(out, count);
    tm_put_text(out, text);
    if (g_hash_table_add(writer->notice_names, g_strdup(name)))
        g_ptr_array_add(writer->notice_texts, g_steal_pointer(&text));
}

GStrv tm_native_writer_list_notices(const TmNativeWriter *writer)
{
    return g_strdupv((GStrv)writer->notice_texts->pdata);
}

guint32 tm_native_writer_origin(TmNativeWriter *writer, const TmNativeOrigin *origin)
{
    g_auto(TmBytes) record = {};
    gpointer known;

    tm_put_number(&record, origin->space);
    tm_put_number(&record, origin->process);
    tm_put_number(&record, origin->thread);
    tm_put_number(&record, origin->heap);
    tm_put_text(&record, origin->label);
    tm_put_text(&record, origin->type);

    g_autoptr(GBytes) key = g_bytes_new(record.data, record.len);
    if (g_hash_table_lookup_extended(writer->origin_ids, key, NULL, &known))
        return GPOINTER_TO_UINT(known);

    guint32 id = g_hash_table_size(writer->origin_ids);
    g_hash_table_insert(writer->origin_ids, g_steal_pointer(&key), GUINT_TO_POINTER(id));
    tm_put_bytes(list_for_record(writer, LIST_ORIGINS), record.data, record.len);
    return id;
}

static inline void put_event(TmNativeWriter *writer, TmEventKind kind, TmTime time, guint32 origin)
{
    TmBytes *columns = writer->columns;
    EventBase *base = &writer->base;

    if (G_UNLIKELY(columns[TM_EVENT_COLUMN_KIND].len >= EVENTS_PER_CHUNK))
        tm_native_writer_flush(writer);
    if (G_UNLIKELY(origin + 1 != base->origin_plus_one)) {
        tm_vector_push(&columns[TM_EVENT_COLUMN_KIND], TM_EVENT_ORIGIN);
        tm_put_number(&columns[TM_EVENT_COLUMN_ORIGIN], origin);
        base->origin_plus_one = origin + 1;
    }
    time = MAX(time, base->time);
    tm_vector_push(&columns[TM_EVENT_COLUMN_KIND], kind);
    tm_put_number(&columns[TM_EVENT_COLUMN_TIME], time - base->time);
    base->time = time;
    writer->n_events++;
}

static inline void put_address(TmNativeWriter *writer, guint64 address)
{
    tm_put_signed(&writer->columns[TM_EVENT_COLUMN_ADDRESS],
                  (gint64)(address - writer->base.address));
    writer->base.address = address;
}

void tm_native_writer_allocate(TmNativeWriter *writer, TmTime time, guint32 origin, guint64 address,
                               guint64 size, guint32 stack)
{
    put_event(writer, TM_EVENT_ALLOCATE, time, origin);
    put_address(writer, address);
    tm_put_number(&writer->columns[TM_EVENT_COLUMN_SIZE], size);
    tm_put_signed(&writer->columns[TM_EVENT_COLUMN_STACK], (gint64)stack - writer->base.stack);
    writer->base.stack = stack;
}

void tm_native_writer_release(TmNativeWriter *writer, TmEventKind kind, TmTime time, guint32 origin,
                              guint64 address)
{
    put_event(writer, kind, time, origin);
    put_address(writer, address);
}

void tm_native_writer_decommit(TmNativeWriter *writer, TmEventKind kind, TmTime time,
                               guint32 origin, guint64 address, guint64 size)
{
    tm_native_writer_release(writer, kind, time, origin, address);
    tm_put_number(&writer->columns[TM_EVENT_COLUMN_SIZE], size);
}

void tm_native_writer_end(TmNativeWriter *writer, TmEventKind kind, TmTime time, guint32 origin)
{
    put_event(writer, kind, time, origin);
}
