/* Follows the recorded processes and threads, and hands each record to the code for its kind. */
#include <errno.h>
#include <signal.h>

#include "record/collector-private.h"

#define KEEP_ENDED (2 * TM_SECOND)

const char *tm_record_text(const TmRecord *record)
{
    gboolean has_text = record->size > sizeof *record &&
                        memchr(record->text, '\0', record->size - sizeof *record) != NULL;

    return has_text ? record->text : "";
}

static void free_process(gpointer data)
{
    TmRecordedProcess *process = data;

    g_clear_pointer(&process->mappings, tm_mappings_free);
    tm_vector_clear(&process->modules);
    tm_vector_clear(&process->moves);
    g_free(process);
}

static void free_thread(gpointer data)
{
    TmRecordedThread *thread = data;

    tm_vector_clear(&thread->levels);
    tm_vector_clear(&thread->previewed_paths);
    tm_int_map_clear(&thread->custom_origins);
    g_free(thread);
}

static void end_process(TmCollector *collector, TmRecordedProcess *process, TmTime time)
{
    if (process->ended)
        return;
    process->ended = TRUE;
    process->end = time;
    g_queue_push_tail(&collector->ended, process);
    g_queue_remove(&collector->headless, process);
    if (process->id == TM_NONE)
        return;
    if (g_hash_table_lookup(collector->by_pid, GINT_TO_POINTER(process->pid)) == process)
        g_hash_table_remove(collector->by_pid, GINT_TO_POINTER(process->pid));
    if (process->execing && !process->in_other_namespace)
        g_hash_table_add(collector->execing, GINT_TO_POINTER(process->pid));

    guint32 origin =
        tm_native_writer_origin(collector->writer, &(TmNativeOrigin){TM_SPACE_MALLOC, process->id});
    tm_native_writer_end(collector->writer, TM_EVENT_EXIT, time, origin);
    if (!process->in_other_namespace)
        collector->listener->process_ended(collector->listener_data, process->id, process->pid);
}

/* The first process of a pid namespace sees no parent. */
static gboolean is_in_other_namespace(TmCollector *collector, GPid parent_pid)
{
    const TmRecordedProcess *parent =
        g_hash_table_lookup(collector->by_pid, GINT_TO_POINTER(parent_pid));

    return parent_pid == 0 || (parent && parent->in_other_namespace);
}

static void begin_process(TmCollector *collector, TmRecordedProcess *process,
                          const TmRecord *record, TmTime time)
{
    g_auto(GStrv) texts = g_strsplit(tm_record_text(record), "\n", 2);
    TmRecordedProcess *parent =
        g_hash_table_lookup(collector->processes, GUINT_TO_POINTER(record->extra));
    TmRecordedProcess *earlier =
        g_hash_table_lookup(collector->by_pid, GINT_TO_POINTER(record->address));

    /* Otherwise the two are in different pid namespaces, or the earlier is about to be ended. */
    if (earlier && (earlier->execing || !earlier->n_threads || earlier->pid == collector->root))
        end_process(collector, earlier, time);

    process->pid = (GPid)record->address;
    process->in_other_namespace = is_in_other_namespace(collector, (GPid)record->length);
    process->mappings = tm_mappings_new(parent ? parent->mappings : NULL);
    process->code_version = ++collector->last_code_version;
    process->id = tm_native_writer_process(
        collector->writer, &(TmNativeProcess){process->pid, (GPid)record->length, texts[0],
                                              texts[0] ? texts[1] : NULL, time, !!record->extra});
    g_hash_table_insert(collector->by_pid, GINT_TO_POINTER(process->pid), process);
    g_hash_table_remove(collector->execing, GINT_TO_POINTER(process->pid));
    collector->n_processes++;
    tm_native_writer_notice(collector->writer, "pid-namespaces", process->in_other_namespace,
                            "Processes in a pid namespace of their own. They show under the pids "
                            "that they see, and without resident sizes.");
    if (!process->in_other_namespace)
        collector->listener->process_began(collector->listener_data, process->id, process->pid);
}

static gpointer thread_opened(gpointer data, guint32 number, guint32 thread_id)
{
    TmCollector *collector = data;
    TmRecordedThread *thread = g_new(TmRecordedThread, 1);
    TmRecordedProcess *process =
        g_hash_table_lookup(collector->processes, GUINT_TO_POINTER(number));

    if (!process) {
        process = g_new(TmRecordedProcess, 1);
        *process = (TmRecordedProcess){number, TM_NONE};
        g_hash_table_insert(collector->processes, GUINT_TO_POINTER(number), process);
    }
    if (!process->n_threads++)
        g_queue_remove(&collector->headless, process);
    *thread = (TmRecordedThread){collector, process, thread_id, .malloc_origin = TM_NONE,
                                 .commit_origins = {TM_NONE, TM_NONE, TM_NONE}};
    g_hash_table_add(collector->threads, thread);
    return thread;
}

static void thread_closed(gpointer data, gint64 time)
{
    TmRecordedThread *thread = data;
    TmCollector *collector = thread->collector;
    TmRecordedProcess *process = thread->process;

    g_hash_table_remove(collector->threads, thread);
    /* What the command itself holds at its end stays outstanding. */
    if (--process->n_threads || process->ended ||
        (process->pid == collector->root && !process->execing))
        return;
    if (process->main_thread_exited && !process->execing)
        g_queue_push_tail(&collector->headless, process);
    else
        end_process(collector, process, time - collector->context->origin);
}

static void pause_at(TmRecordedThread *thread, const TmRecord *record, TmPauseReason reason,
                     TmTime time)
{
    TmCollector *collector = thread->collector;

    if ((record->flags & TM_FLAG_PAUSED) && !thread->process->in_other_namespace)
        collector->listener->paused(
            collector->listener_data, thread->process->id, thread->process->pid, reason,
            reason == TM_PAUSE_SNAPSHOT ? tm_record_text(record) : NULL, time);
}

static void handle_rare_record(TmRecordedThread *thread, const TmRecord *record, TmTime time)
{
    TmNativeWriter *writer = thread->collector->writer;

    switch (record->kind) {
    case TM_RECORD_FRAMES:
        tm_collect_stack(thread, record);
        break;
    case TM_RECORD_REMEMBER:
        thread->remembered[record->address % TM_N_REMEMBERED] = tm_collect_stack(thread, record);
        break;
    case TM_RECORD_MODULE:
        tm_collect_module(thread, record);
        break;
    case TM_RECORD_UNLOAD:
        tm_collect_unload(thread, record);
        break;
    case TM_RECORD_MARK:
        tm_native_writer_mark(writer, time, tm_record_text(record),
                              !!(record->flags & TM_FLAG_SNAPSHOT));
        pause_at(thread, record, TM_PAUSE_SNAPSHOT, time);
        break;
    case TM_RECORD_MAIN_THREAD_EXIT:
        thread->process->main_thread_exited = TRUE;
        break;
    case TM_RECORD_EXEC:
    case TM_RECORD_EXEC_FAILED:
        thread->process->execing = record->kind == TM_RECORD_EXEC;
        pause_at(thread, record, TM_PAUSE_EXEC, time);
        break;
    case TM_RECORD_EXIT:
        pause_at(thread, record, TM_PAUSE_EXIT, time);
        break;
    case TM_RECORD_PROBLEM:
        if (record->extra > TM_PROBLEM_NONE && record->extra < TM_N_PROBLEMS)
            tm_problem_notice(writer, record->extra, tm_record_text(record));
        break;
    default:
        break;
    }
}

static void handle_record(gpointer data, const TmRecord *record, gint64 time)
{
    TmRecordedThread *thread = data;
    TmRecordedProcess *process = thread->process;
    guint kind = record->kind;

    time = MAX(time - thread->collector->context->origin, 0);
    if (G_UNLIKELY(process->id == TM_NONE || process->ended)) {
        if (kind == TM_RECORD_PROCESS && !process->ended)
            begin_process(thread->collector, process, record, time);
    } else if (G_LIKELY(kind >= TM_RECORD_ALLOCATE && kind <= TM_RECORD_REALLOC_FAILED)) {
        tm_collect_heap(thread, record, time);
    } else if (kind >= TM_RECORD_MAP && kind <= TM_RECORD_REMAP_FAILED) {
        tm_collect_mapping(thread, record, time);
    } else if (kind >= TM_RECORD_HEAP_OPEN && kind <= TM_RECORD_HEAP_CLOSE) {
        tm_collect_custom_heap(thread, record, time);
    } else {
        handle_rare_record(thread, record, time);
    }
}

TmCollector *tm_collector_new(TmProbeContext *context, const char *library,
                              const TmCollectorListener *listener, gpointer data, GError **error)
{
    static const TmStreamHandler handler = {thread_opened, handle_record, tm_preview_begin,
                                            tm_preview_stack, thread_closed};
    g_autofree TmCollector *collector = g_new0(TmCollector, 1);

    collector->streams = tm_streams_new(&handler, collector, error);
    if (!collector->streams)
        return NULL;
    collector->context = context;
    collector->listener = listener;
    collector->listener_data = data;
    collector->processes = g_hash_table_new_full(NULL, NULL, NULL, free_process);
    collector->threads = g_hash_table_new_full(NULL, NULL, free_thread, NULL);
    collector->by_pid = g_hash_table_new(NULL, NULL);
    collector->execing = g_hash_table_new(NULL, NULL);
    collector->strings = tm_strings_new();

    TmSession *session = tm_streams_session(collector->streams);
    session->records_heap = context->options->heap;
    session->records_commits = context->options->commits;
    session->pauses = context->options->resident;
    g_strlcpy(session->library, library, sizeof session->library);
    return g_steal_pointer(&collector);
}

void tm_collector_free(TmCollector *collector)
{
    tm_streams_free(collector->streams);
    g_hash_table_unref(collector->threads);
    g_hash_table_unref(collector->by_pid);
    g_hash_table_unref(collector->execing);
    g_hash_table_unref(collector->processes);
    g_queue_clear(&collector->ended);
    g_queue_clear(&collector->headless);
    tm_node_index_clear(&collector->nodes);
    tm_strings_free(collector->strings);
    tm_int_map_clear(&collector->heap_names);
    tm_int_map_clear(&collector->first_builds);
    g_free(collector);
}

int tm_collector_session_id(const TmCollector *collector)
{
    return tm_streams_id(collector->streams);
}

guint tm_collector_n_processes(const TmCollector *collector)
{
    return collector->n_processes;
}

void tm_collector_start(TmCollector *collector, GPid root)
{
    collector->writer = collector->context->writer;
    tm_node_index_init(&collector->nodes, tm_native_writer_stacks(collector->writer));
    collector->root = root;
}

/* Only when no records wait, since these ends are dated now. */
static void sweep_processes(TmCollector *collector)
{
    TmTime now = tm_probe_now(collector->context);

    for (GList *link = collector->headless.head; link;) {
        TmRecordedProcess *process = link->data;
        link = link->next;
        if (kill(process->pid, 0) != 0 && errno == ESRCH)
            end_process(collector, process, now);
    }
    for (TmRecordedProcess *process; (process = g_queue_peek_head(&collector->ended));) {
        if (process->n_threads || now - process->end < KEEP_ENDED)
            break;
        g_queue_pop_head(&collector->ended);
        g_hash_table_remove(collector->processes, GUINT_TO_POINTER(process->number));
    }
}

void tm_collector_poll(TmCollector *collector)
{
    if (!tm_streams_read(collector->streams))
        return;
    sweep_processes(collector);
    tm_streams_wait(collector->streams);
}

/* A daemon is often caught just after its fork, or within its exec, when it has no stream. */
static guint count_running_children(TmCollector *collector, guint n_attached)
{
    gboolean root_runs = kill(collector->root, 0) == 0;
    guint n_known = g_hash_table_size(collector->by_pid) -
                    g_hash_table_contains(collector->by_pid, GINT_TO_POINTER(collector->root));
    GHashTableIter iter;

    g_hash_table_iter_init(&iter, collector->execing);
    for (gpointer pid; g_hash_table_iter_next(&iter, &pid, NULL);)
        n_known += GPOINTER_TO_INT(pid) != collector->root && kill(GPOINTER_TO_INT(pid), 0) == 0;
    return MAX(n_known, n_attached - (n_attached && root_runs));
}

void tm_collector_finish(TmCollector *collector)
{
    TmNativeWriter *writer = collector->writer;

    /* Twice, because a stream's death is noticed only in the round after the one that finds it. */
    tm_streams_read(collector->streams);
    guint n_attached = tm_streams_n_attached(collector->streams);
    tm_streams_close(collector->streams);
    sweep_processes(collector);

    tm_native_writer_notice(writer, "running-processes",
                            count_running_children(collector, n_attached),
                            "Processes that still ran when the recording ended. What they held "
                            "then stays outstanding.");
    tm_native_writer_notice(writer, "cut-stacks", collector->n_cut_stacks,
                            "Stacks deeper than %d frames. Their outermost frames are missing.",
                            TM_MAX_DEPTH);
    tm_native_writer_notice(writer, "lost-events", tm_streams_session(collector->streams)->n_lost,
                            "Events of threads beyond the %d that can be recorded at once, or of "
                            "threads that had no memory left for the recorder.",
                            TM_MAX_STREAMS);
    tm_native_writer_notice(writer, "overwritten-events",
                            tm_streams_n_overwritten(collector->streams),
                            "Threads whose later events are missing, because the program wrote "
                            "over the recorder's memory.");
}
