/* Divides a frame's rows among the lines of source that they came through. */
#include <stdatomic.h>

#include "analysis/explorer/private.h"
#include "base/parallel.h"
#include "base/sort.h"

#define N_TASKS 32

typedef struct {
    const TmPivot *pivot;
    const TmGroup *frame;
    TM_VECTOR(_Atomic guint32) number_of_site; /* 0 until it is asked for */

    GMutex lock;
    GArray *lines;
    TmIntMap numbers; /* by file and line */
} Job;

/* A line's number is its index + 1. Adds it if need be; TM_NONE if the site has no source. */
static guint32 find_line(Job *job, guint32 site)
{
    const TmTrace *trace = tm_cells_trace(job->pivot->cells);
    guint32 nth;
    guint32 node = tm_recorded_node(job->pivot, job->frame, site, &nth);
    TmLocationNames known =
        tm_names_get(trace->names, tm_stacks_node_location(&trace->stacks, node));
    const TmSymbol *symbol =
        known.n_symbols ? &trace->names->symbols.data[known.first_symbol + nth] : NULL;

    if (!symbol || !symbol->file)
        return TM_NONE;

    [[maybe_unused]] g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&job->lock);
    guint64 key = (guint64)symbol->file << 32 | symbol->line;
    if (tm_int_map_get(&job->numbers, key) == TM_NONE) {
        TmSourceLine line = {tm_strings_get(trace->names->strings, symbol->file), symbol->line};
        tm_int_map_put(&job->numbers, key, g_array_append_val(job->lines, line)->len);
    }
    return tm_int_map_get(&job->numbers, key);
}

static inline void add_row(Job *job, guint32 row, TmSums *sums)
{
    guint32 site = job->pivot->table->site.data[row];
    guint32 number = atomic_load_explicit(&job->number_of_site.data[site], memory_order_relaxed);

    if (!number) {
        number = find_line(job, site);
        atomic_store_explicit(&job->number_of_site.data[site], number, memory_order_relaxed);
    }
    if (number == TM_NONE)
        return;
    if (number > sums->len)
        tm_vector_resize(sums, number);
    tm_sum_add(&sums->data[number - 1], (TmSum){tm_table_size(job->pivot->table, row), 1}, 1);
}

static void sum_part(guint task, gpointer data)
{
    Job *job = data;
    const TmPivot *pivot = job->pivot;
    TmSums sums = {}; /* as the lines */
    TmSlotRef refs[TM_SCAN_BATCH];
    TmScan scan;

    tm_pivot_scan(pivot, &scan, tm_share(pivot->span.to.allocs, task, N_TASKS),
                  tm_share(pivot->span.to.allocs, task + 1, N_TASKS), pivot->span.from.frees);
    while (tm_scan_rows(&scan)) {
        tm_pivot_scan_slots(pivot, &scan, refs);
        for (guint i = 0; i < scan.n_rows; i++)
            if (tm_pivot_group_has_row(pivot, job->frame, scan.rows[i], refs[i]))
                add_row(job, scan.rows[i], &sums);
    }
    g_mutex_lock(&job->lock);
    for (gsize i = 0; i < sums.len; i++) {
        g_array_index(job->lines, TmSourceLine, i).count += sums.data[i].count;
        g_array_index(job->lines, TmSourceLine, i).size += sums.data[i].size;
    }
    g_mutex_unlock(&job->lock);
    tm_vector_clear(&sums);
}

static int compare_lines(gconstpointer a, gconstpointer b)
{
    const TmSourceLine *left = a;
    const TmSourceLine *right = b;

    if (left->size != right->size)
        return TM_COMPARE(right->size, left->size);
    return left->file == right->file ? TM_COMPARE(left->line, right->line)
                                     : g_strcmp0(left->file, right->file);
}

GArray *tm_explorer_source_lines(TmExplorer *explorer, const TmQuery *query, TmLineId id,
                                 GCancellable *cancellable, GError **error)
{
    const TmPivot *pivot = tm_explorer_pivot(explorer, query, cancellable, error);
    g_auto(TmLines) in_sight = {};

    if (!pivot)
        return NULL;
    tm_lines_in_sight(pivot, &query->expanded, &in_sight);

    Job job = {pivot, .lines = g_array_new(FALSE, FALSE, sizeof(TmSourceLine))};
    guint32 index = tm_lines_find(&in_sight, id);
    if (index == TM_NONE || !tm_line_is_stack_frame(&in_sight.data[index]))
        return job.lines;

    job.frame = &in_sight.data[index].group;
    tm_vector_resize(&job.number_of_site, tm_table_n_sites(pivot->table));
    g_mutex_init(&job.lock);
    tm_parallel(N_TASKS, sum_part, &job);
    g_mutex_clear(&job.lock);
    tm_vector_clear(&job.number_of_site);
    tm_int_map_clear(&job.numbers);
    g_array_sort(job.lines, compare_lines);
    return job.lines;
}
