#include "formats/etl/system.h"

#define MAX_VOLUMES 1024
#define PAGE_OWNER_MASK (((guint64)1 << 48) - 1)
/* Set in `process_keys` for a page directory, above the bits of any owner field. */
#define PAGE_DIRECTORY ((guint64)1 << 48)

static EtlEdge edge_of(const EtlRecord *record)
{
    switch (record->hook) {
    case ETL_PROCESS_START:
    case ETL_THREAD_START:
    case ETL_FILE_CREATE:
        return ETL_BEGINS;
    case ETL_PROCESS_END:
    case ETL_PROCESS_DEFUNCT:
    case ETL_THREAD_END:
    case ETL_FILE_DELETE:
        return ETL_ENDS;
    default:
        return ETL_HOLDS;
    }
}

/* The name follows the user's SID, whose length varies. */
static gsize process_name_offset(const EtlRecord *record)
{
    gsize token = etl_after(record, record->version >= 3 ? 2 : 1, record->version >= 4 ? 20 : 16);
    guint32 sid_head = etl_u32(record, 2, token);
    guint n_authorities = sid_head >> 8 & 0xff;
    gboolean has_sid = (sid_head & 0xff) == 1 && n_authorities <= 15;

    if (!has_sid && !etl_u32(record, 0, token))
        return token + 4;
    return etl_after(record, 2, token + 8 + 4 * n_authorities);
}

static guint32 add_process(EtlSystem *system, const EtlRecord *record)
{
    TmTraceBuilder *builder = system->builder;
    gsize offset = process_name_offset(record);
    g_autofree char *name = etl_text(record, &offset);
    g_autofree char *command_line = record->version >= 2 ? etl_wide_text(record, &offset) : NULL;
    guint32 index = tm_trace_builder_process(builder, etl_u32(record, 1, 0), name);
    TmProcess *process = &builder->trace->processes.data[index];

    process->parent_pid = etl_u32(record, 1, 4);
    process->command_line = tm_trace_builder_string(builder, command_line);
    if (record->hook == ETL_PROCESS_START)
        process->start = MAX(record->time, TM_TIME_BEFORE);
    return index;
}

static void read_process(EtlSystem *system, const EtlRecord *record)
{
    guint32 pid = etl_u32(record, 1, 0);
    const EtlMeaning *last = etl_history_last(&system->processes, pid);
    EtlEdge edge = edge_of(record);

    /* A rundown can still list a process that has ended, since its id is not yet free. */
    if (last && last->edge == ETL_ENDS && edge != ETL_BEGINS)
        return;

    gboolean is_new = !last || (edge == ETL_BEGINS && last->edge == ETL_ENDS);
    if (!is_new && edge == ETL_BEGINS) {
        /* Either the rundown came first, or the end of the id's last holder was lost. */
        guint32 holder = etl_history_near(
            &system->process_keys, etl_pointer(record, 0, 0) & PAGE_OWNER_MASK, record->time);
        is_new = last->edge == ETL_BEGINS || holder != last->value;
    }

    guint32 process = is_new ? add_process(system, record) : last->value;
    etl_history_add(&system->processes, pid, record->time, edge, process);
    etl_history_add(&system->process_keys, etl_pointer(record, 0, 0) & PAGE_OWNER_MASK,
                    record->time, edge, process);
    if (record->version >= 3)
        etl_history_add(&system->process_keys, etl_pointer(record, 1, 16) >> 12 | PAGE_DIRECTORY,
                        record->time, edge, process);
    if (is_new && record->hook == ETL_PROCESS_DEFUNCT) {
        system->builder->trace->processes.data[process].end = TM_TIME_BEFORE;
    } else if (edge == ETL_ENDS) {
        system->builder->trace->processes.data[process].end = MAX(record->time, 0);
        tm_vector_push(&system->exits, process);
    }
}

static void read_volume(EtlSystem *system, const EtlRecord *record)
{
    gsize offset = 0;

    if (system->volumes.len < MAX_VOLUMES) {
        char *nt_prefix = etl_wide_text(record, &offset);
        tm_vector_push(&system->volumes, (EtlVolume){nt_prefix, etl_wide_text(record, &offset)});
    }
}

static void read_mark(EtlSystem *system, const EtlRecord *record)
{
    gsize offset = 0;
    g_autofree char *text = etl_text(record, &offset);

    tm_vector_push(&system->builder->trace->marks,
                   (TmMark){record->time, tm_trace_builder_string(system->builder, text)});
}

void etl_system_init(EtlSystem *system, const EtlOrder *records, TmTraceBuilder *builder)
{
    *system = (EtlSystem){builder, records};
    tm_vector_resize(&system->file_paths, records->len);
    for (gsize i = 0; i < records->len; i++) {
        const EtlRecord *record = records->data[i];
        switch (record->hook) {
        case ETL_PROCESS_START ... ETL_PROCESS_AT_END:
        case ETL_PROCESS_DEFUNCT:
            read_process(system, record);
            break;
        case ETL_THREAD_START ... ETL_THREAD_AT_END:
            etl_history_add(&system->threads, etl_u32(record, 0, 4), record->time, edge_of(record),
                            etl_u32(record, 0, 0));
            break;
        case ETL_FILE_NAME:
        case ETL_FILE_CREATE:
        case ETL_FILE_DELETE ... ETL_FILE_RUNDOWN:
            etl_history_add(&system->files, etl_pointer(record, 0, 0), record->time,
                            edge_of(record), i);
            break;
        case ETL_VOLUME_MAPPING:
            read_volume(system, record);
            break;
        case ETL_MARK:
            read_mark(system, record);
            break;
        default:
            break;
        }
    }
}

void etl_system_clear(EtlSystem *system)
{
    etl_history_clear(&system->processes);
    etl_history_clear(&system->process_keys);
    etl_history_clear(&system->threads);
    etl_history_clear(&system->files);
    for (gsize i = 0; i < system->volumes.len; i++) {
        g_free(system->volumes.data[i].nt_prefix);
        g_free(system->volumes.data[i].dos_prefix);
    }
    tm_vector_clear(&system->volumes);
    tm_vector_clear(&system->file_paths);
    tm_vector_clear(&system->exits);
}

guint32 etl_system_process(EtlSystem *system, guint32 pid, TmTime time)
{
    /* A parent allocates in its child just before the child's start is logged. */
    guint32 process = etl_history_near(&system->processes, pid, time);

    if (G_UNLIKELY(process == TM_NONE)) {
        process =
            tm_trace_builder_process(system->builder, pid == TM_NONE ? -1 : (gint64)pid, "Unknown");
        etl_history_add(&system->processes, pid, time, ETL_HOLDS, process);
    }
    return process;
}

guint32 etl_system_thread_process(EtlSystem *system, guint32 tid, TmTime time)
{
    return etl_system_process(system, etl_history_near(&system->threads, tid, time), time);
}

guint32 etl_system_page_owner(const EtlSystem *system, guint64 key, TmTime time)
{
    guint32 process = key ? etl_history_near(&system->process_keys, key, time) : TM_NONE;

    if (key && process == TM_NONE)
        process = etl_history_at(&system->processes, key, time);
    if (key && process == TM_NONE)
        process = etl_history_near(&system->process_keys, key | PAGE_DIRECTORY, time);
    return process;
}

guint32 etl_system_path(EtlSystem *system, const char *nt_path)
{
    const char *dos_prefix = "";
    gsize matched = 0;

    for (gsize i = 0; i < system->volumes.len; i++) {
        const EtlVolume *volume = &system->volumes.data[i];
        gsize length = strlen(volume->nt_prefix);
        if (length > matched && g_ascii_strncasecmp(nt_path, volume->nt_prefix, length) == 0) {
            dos_prefix = volume->dos_prefix;
            matched = length;
        }
    }
    return tm_strings_printf(system->builder->trace->strings, "%s%s", dos_prefix,
                             nt_path + matched);
}

guint32 etl_system_file_path(EtlSystem *system, guint64 key, TmTime time)
{
    guint32 place = etl_history_at(&system->files, key, time);

    if (place == TM_NONE)
        return 0;
    if (!system->file_paths.data[place]) {
        const EtlRecord *record = system->records->data[place];
        gsize offset = record->pointer_size;
        g_autofree char *nt_path = etl_wide_text(record, &offset);
        system->file_paths.data[place] = etl_system_path(system, nt_path);
    }
    return system->file_paths.data[place];
}
