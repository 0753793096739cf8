#include "formats/etl/tables.h"
#include "store/commit-map.h"

enum {
    MEM_COMMIT = 0x1000,
    MEM_RESERVE = 0x2000,
    MEM_DECOMMIT = 0x4000,
    MEM_RELEASE = 0x8000
};

struct _EtlCommits {
    EtlContext context;
    TmTableBuilder *table;
    guint32 direct;
    TmIntMap origins; /* by process and thread */
    TmCommitMap *committed;
    TmIntMap reserved_pages; /* of each reservation, by process and base */
    TmCommitMap *left_empty; /* reservations made without a commit, where a free may find nothing */
};

static guint64 page_start(guint64 address)
{
    return address & ~(ETL_PAGE_SIZE - 1);
}

static guint64 page_end(guint64 address, guint64 size)
{
    return page_start(etl_range_end(etl_range_end(address, size), ETL_PAGE_SIZE - 1));
}

static guint32 site_of(EtlCommits *commits, TmOrigin origin, guint32 stack)
{
    guint64 key = (guint64)origin.process << 32 | origin.thread;
    guint32 id = tm_int_map_get(&commits->origins, key);

    if (id == TM_NONE) {
        origin.labels[TM_LABEL_COMMIT_KIND] = commits->direct;
        id = tm_table_builder_origin(commits->table, &origin);
        tm_int_map_put(&commits->origins, key, id);
    }
    return tm_table_builder_site(commits->table, id, stack);
}

/* A rundown gives a region's committed total, not its pages, and comes a moment after the start.
 * So it tells what was there before only for a full region that no event has touched since. */
static void add_earlier_commits(EtlCommits *commits)
{
    const EtlContext *context = &commits->context;
    const EtlOrder *events = &context->scan->events;
    g_autoptr(TmCommitMap) touched = tm_commit_map_new();
    guint64 n_unplaced = 0;

    for (gsize i = 0, next = 0; i < context->scan->records.len; i++) {
        const EtlRecord *record = context->scan->records.data[i];
        if (record->hook != ETL_VIRTUAL_AT_START || !etl_pointer(record, 2, 8))
            continue;
        for (; next < events->len; next++) {
            const EtlEvent *event = events->data[next];
            if (event->time > record->time)
                break;
            if (event->hook == ETL_VIRTUAL_ALLOC || event->hook == ETL_VIRTUAL_FREE)
                tm_commit_map_commit(touched, 0, event->owner_pid, 0, page_start(event->address),
                                     page_end(event->address, event->size));
        }

        guint32 pid = etl_u32(record, 2, 0);
        guint64 start = page_start(etl_pointer(record, 0, 0));
        guint64 end = page_end(start, etl_pointer(record, 1, 0));
        guint64 n_committed = etl_pointer(record, 2, 8);
        guint64 n_touched = tm_commit_map_decommit(touched, 0, pid, start, end, TM_FREED_BY_FREE);
        if (n_committed != end - start || n_touched) {
            n_unplaced += n_touched < n_committed;
            continue;
        }
        TmOrigin origin = {etl_system_process(context->system, pid, record->time)};
        tm_commit_map_commit(commits->committed, TM_TIME_BEFORE, origin.process,
                             site_of(commits, origin, TM_NO_STACK), start, end);
    }
    tm_trace_builder_notice(context->builder, "earlier-commits", n_unplaced,
                            "Regions that were partly committed before the trace, which does not "
                            "say in which pages. No number includes those pages.");
}

EtlCommits *etl_commits_new(const EtlContext *context)
{
    EtlCommits *commits = g_new(EtlCommits, 1);

    *commits = (EtlCommits){
        .context = *context,
        .table = tm_trace_builder_table(context->builder, TM_TABLE_COMMIT),
        .direct = tm_trace_builder_string(context->builder, "direct"),
        .committed = tm_commit_map_new(),
        .left_empty = tm_commit_map_new(),
    };
    add_earlier_commits(commits);
    return commits;
}

static void allocate(EtlCommits *commits, const EtlEvent *event, guint32 process)
{
    const EtlContext *context = &commits->context;
    guint64 start = page_start(event->address);
    guint64 end = page_end(event->address, event->size);

    if (event->flags & MEM_RESERVE)
        tm_int_map_put(&commits->reserved_pages, tm_hash(start) + process,
                       MIN((end - start) / ETL_PAGE_SIZE, TM_NONE - 1));
    if ((event->flags & (MEM_RESERVE | MEM_COMMIT)) == MEM_RESERVE)
        tm_commit_map_commit(commits->left_empty, event->time, process, 0, start, end);
    if (event->flags & MEM_COMMIT) {
        /* The stack is the caller's, who may be allocating in another process. */
        guint32 caller = event->pid == TM_NONE || event->pid == event->owner_pid
                             ? process
                             : etl_system_process(context->system, event->pid, event->time);
        guint32 stack = etl_images_stack(context->images, caller, event->stack);
        tm_commit_map_commit(commits->committed, event->time, process,
                             site_of(commits, etl_origin(process, event), stack), start, end);
    }
    if (etl_has_exited(context, process, event->time))
        etl_commits_exit(commits, process, event->time);
}

static void release(EtlCommits *commits, const EtlEvent *event, guint32 process)
{
    guint64 start = page_start(event->address);
    guint64 end = page_end(event->address, event->size);
    guint32 n_reserved = tm_int_map_get(&commits->reserved_pages, tm_hash(start) + process);

    /* As in the call itself, no size means the whole reservation. */
    if (!event->size && n_reserved != TM_NONE)
        end = page_end(start, n_reserved * ETL_PAGE_SIZE);
    if (!tm_commit_map_decommit(commits->committed, event->time, process, start, end,
                                TM_FREED_BY_FREE) &&
        n_reserved == TM_NONE &&
        tm_commit_map_site_at(commits->left_empty, process, start) == TM_NONE)
        tm_trace_builder_unknown_free(commits->context.builder);
    if (event->flags & MEM_RELEASE) {
        tm_int_map_take(&commits->reserved_pages, tm_hash(start) + process);
        tm_commit_map_decommit(commits->left_empty, event->time, process, start, end,
                               TM_FREED_BY_FREE);
    }
}

void etl_commits_add(EtlCommits *commits, const EtlEvent *event)
{
    guint32 process = etl_system_process(commits->context.system, event->owner_pid, event->time);

    if (event->hook == ETL_VIRTUAL_ALLOC && event->size)
        allocate(commits, event, process);
    else if (event->hook == ETL_VIRTUAL_FREE && event->flags & (MEM_DECOMMIT | MEM_RELEASE))
        release(commits, event, process);
}

void etl_commits_exit(EtlCommits *commits, guint32 process, TmTime time)
{
    tm_commit_map_exit(commits->committed, time, process);
    tm_commit_map_exit(commits->left_empty, time, process);
}

void etl_commits_finish(EtlCommits *commits)
{
    tm_commit_map_finish(commits->committed, commits->context.builder);
}

void etl_commits_free(EtlCommits *commits)
{
    tm_int_map_clear(&commits->origins);
    tm_commit_map_free(commits->committed);
    tm_commit_map_free(commits->left_empty);
    tm_int_map_clear(&commits->reserved_pages);
    g_free(commits);
}
