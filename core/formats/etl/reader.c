/* Reads Windows .etl traces, in four steps:
 *
 *   1. find the files (zip.h) and their buffers (log-file.h);
 *   2. scan the buffers in parallel, and order what is needed by time (scan.h);
 *   3. give events their stacks (stack-join.h), and ids their meaning (system.h, images.h);
 *   4. replay the events into the tables (tables.h). */

#include "formats/etl/stack-join.h"
#include "formats/etl/tables.h"
#include "formats/etl/zip.h"
#include "formats/format.h"

/* Shares of the progress bar. */
#define UNZIPPED 0.3
#define SCANNED 0.55
#define JOINED 0.65

#define EVENTS_PER_REPORT 65536
#define FILETIME_OF_1970 ((gint64)116444736000000000)

static gboolean recognise(const guint8 *head, gsize length)
{
    return etl_file_recognise(head, length) || etl_zip_recognise(head, length);
}

static gboolean find_files(TmSource *source, GPtrArray *files, double *progress,
                           TmTraceBuilder *builder, GError **error)
{
    g_autoptr(GBytes) bytes = tm_source_read_all(source, error);

    if (!bytes)
        return FALSE;
    if (etl_zip_recognise(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes))) {
        *progress = UNZIPPED;
        return etl_zip_read(bytes, files, source, UNZIPPED, builder, error);
    }

    EtlFile *file = etl_file_new(NULL, bytes, error);
    if (file)
        g_ptr_array_add(files, file);
    return file != NULL;
}

static void describe_files(const GPtrArray *files, const EtlBuffers *buffers,
                           TmTraceBuilder *builder)
{
    const EtlFile *file = files->pdata[0];
    g_autoptr(GString) names = g_string_new(NULL);
    gint64 start_time = file->start_time;
    gsize n_compressed = 0;

    for (guint i = 0; file->name && i < files->len; i++) {
        const EtlFile *member = files->pdata[i];
        g_string_append_printf(names, "%s%s", i ? ", " : "", member->name);
        start_time = MIN(start_time, member->start_time);
    }
    for (gsize i = 0; i < buffers->len; i++)
        n_compressed += buffers->data[i].compressed;
    if (names->len)
        tm_trace_builder_fact(builder, "In the zip", "%s", names->str);

    g_autoptr(GDateTime) start =
        g_date_time_new_from_unix_utc((start_time - FILETIME_OF_1970) / 10000000);
    g_autofree char *date = start ? g_date_time_format(start, "%F %T UTC") : NULL;
    if (date)
        tm_trace_builder_fact(builder, "Recorded", "%s", date);
    tm_trace_builder_fact(builder, "Windows version", "%u.%u.%u", file->windows_version[0],
                          file->windows_version[1], file->windows_version[2]);
    tm_trace_builder_fact(builder, "Processors", "%u", file->n_cpus);
    tm_trace_builder_fact(builder, "Pointer size", "%u", file->pointer_size);
    tm_trace_builder_fact(builder, "Buffers", "%zu", buffers->len);
    tm_trace_builder_fact(builder, "Compressed buffers", "%zu", n_compressed);
}

static gboolean check_expansion(const EtlBuffers *buffers, GError **error)
{
    guint64 stored = 0;
    guint64 used = 0;

    for (gsize i = 0; i < buffers->len; i++) {
        stored += buffers->data[i].size;
        used += buffers->data[i].used;
    }
    return tm_check_expansion(stored, used, error);
}

/* The files' bytes are needed no longer than this. */
static gboolean scan_files(TmSource *source, EtlScan *scan, TmTraceBuilder *builder, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)etl_file_free);
    EtlBuffers buffers = {};
    double progress = 0;

    if (!find_files(source, files, &progress, builder, error))
        return FALSE;
    etl_files_align(files, builder);
    for (guint i = 0; i < files->len; i++)
        etl_file_list_buffers(files->pdata[i], &buffers, builder);
    describe_files(files, &buffers, builder);

    gboolean ok = check_expansion(&buffers, error) &&
                  etl_scan_run(scan, &buffers, source, progress, SCANNED, builder, error);
    tm_vector_clear(&buffers);
    return ok;
}

static gboolean replay(const EtlContext *context, const EtlPoolTags *tags, TmSource *source,
                       GError **error)
{
    const EtlOrder *events = &context->scan->events;
    const TmIds *exits = &context->system->exits;
    g_autoptr(EtlCommits) commits = etl_commits_new(context);
    g_autoptr(EtlHeaps) heaps = etl_heaps_new(context);
    g_autoptr(EtlPool) pool = etl_pool_new(context, tags);
    g_autoptr(EtlResident) resident = etl_resident_new(context);

    for (gsize i = 0, next_exit = 0;; i++) {
        const EtlEvent *event = i < events->len ? etl_order_walk(events, i) : NULL;

        for (; next_exit < exits->len; next_exit++) {
            guint32 process = exits->data[next_exit];
            TmTime end = context->builder->trace->processes.data[process].end;
            if (event && end >= event->time)
                break;
            etl_commits_exit(commits, process, end);
            etl_heaps_exit(heaps, process, end);
        }
        if (!event)
            break;
        if (i % EVENTS_PER_REPORT == 0 &&
            !tm_source_progress(source, JOINED + (1 - JOINED) * (double)i / (double)events->len,
                                error))
            return FALSE;

        etl_images_advance(context->images, event->time);
        if (event->hook >> 8 == ETL_HEAP_ALLOC >> 8)
            etl_heaps_add(heaps, event);
        else if (event->hook >> 8 == ETL_POOL_ALLOC >> 8)
            etl_pool_add(pool, event);
        else if (event->hook == ETL_VIRTUAL_ALLOC || event->hook == ETL_VIRTUAL_FREE)
            etl_commits_add(commits, event);
        else
            etl_resident_add(resident, event);
    }
    etl_commits_finish(commits);
    etl_add_hard_faults(context);
    return TRUE;
}

static gboolean read_etl(TmSource *source, TmTraceBuilder *builder, GError **error)
{
    const char *tags_path = tm_source_options(source)->pool_tags;
    g_autoptr(EtlPoolTags) tags = tags_path ? etl_pool_tags_load(tags_path, builder, error) : NULL;
    g_auto(EtlScan) scan = {};
    g_auto(EtlSystem) system = {};

    if ((tags_path && !tags) || !scan_files(source, &scan, builder, error))
        return FALSE;
    etl_join_stacks(&scan, builder);
    etl_system_init(&system, &scan.records, builder);

    g_autoptr(EtlImages) images = etl_images_new(&system, &scan);
    if (!replay(&(EtlContext){builder, &scan, &system, images}, tags, source, error))
        return FALSE;

    builder->trace->duration = scan.last_time;
    etl_images_describe(images);
    tm_trace_builder_fact(builder, "Records", "%" G_GUINT64_FORMAT, etl_census_total(scan.census));
    etl_census_describe(scan.census, builder);
    return tm_source_progress(source, 1, error);
}

const TmFormat tm_format_etl = {"etl", recognise, read_etl};
