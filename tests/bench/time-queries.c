/* Times what the window asks of core on a trace's heap table, and prints "name<TAB>number" lines.
 *
 * usage: time-queries TRACE [LIFETIMES.csv]
 * With a second path it writes the rows there instead, for a database to group. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "analysis/explorer.h"
#include "formats/open.h"

#define N_PIXELS 1200
#define N_MOVES 41
#define N_REPEATS 5
#define OPEN_LEVELS 33

typedef struct {
    TmTrace *trace;
    TmExplorer *explorer;
    TmQuery query;
    TmLineId deep_line;
    gint64 started;
} Bench;

static void start(Bench *bench)
{
    bench->started = g_get_monotonic_time();
}

static double lap(Bench *bench)
{
    gint64 before = bench->started;

    start(bench);
    return (double)(bench->started - before) / G_USEC_PER_SEC;
}

static void report(Bench *bench, const char *name)
{
    printf("%s\t%.6f\n", name, lap(bench));
}

static void table(Bench *bench)
{
    tm_outline_unref(tm_explorer_outline(bench->explorer, &bench->query, NULL, NULL));
}

static void graph(Bench *bench)
{
    tm_graph_unref(tm_explorer_graph(bench->explorer, &bench->query, N_PIXELS, NULL, NULL));
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void report_median(const char *name, const char *part, double *seconds, guint count)
{
    qsort(seconds, count, sizeof *seconds, compare_doubles);
    printf("%s %s\t%.6f\n", name, part, seconds[count / 2]);
}

/* A pan moves the range by 1% of its width; a jump goes to a random one. */
static void time_moves(Bench *bench, const char *name, gboolean jumps)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double duration = (double)bench->trace->duration;
    double tables[N_MOVES];
    double graphs[N_MOVES];

    for (int i = -1; i < N_MOVES; i++) {
        double a = jumps ? g_rand_double(random) : 0.2 + 0.0042 * i;
        double b = jumps ? g_rand_double(random) : a + 0.42;
        bench->query.range =
            (TmRange){(TmTime)(MIN(a, b) * duration), (TmTime)(MAX(a, b) * duration)};
        if (i >= 0)
            printf("range %s\t%" G_GINT64_FORMAT " %" G_GINT64_FORMAT "\n", name,
                   bench->query.range.from, bench->query.range.to);
        start(bench);
        table(bench);
        tables[MAX(i, 0)] = lap(bench);
        graph(bench);
        graphs[MAX(i, 0)] = lap(bench);
    }
    report_median(name, "table", tables, N_MOVES);
    report_median(name, "graph", graphs, N_MOVES);
    start(bench);
}

/* Times a change from the default view: the first time, and the median of several. */
static void time_view(Bench *bench, const char *name, const char *keys, TmFilter *filter,
                      TmStackMode mode)
{
    TmView *view = &bench->query.view;
    TmView usual = *view;
    TmView changed = *view;
    double seconds[N_REPEATS];
    gboolean ok = TRUE;

    if (keys)
        tm_columns_parse(keys, view->table, &changed.keys, NULL);
    changed.filter = filter;
    changed.stack_mode = mode;
    /* Keys that make too many groups are refused. */
    for (guint i = 0; ok && i < N_REPEATS; i++) {
        table(bench);
        *view = changed;
        start(bench);

        g_autoptr(TmOutline) outline =
            tm_explorer_outline(bench->explorer, &bench->query, NULL, NULL);
        seconds[i] = lap(bench);
        ok = outline != NULL;
        *view = usual;
    }
    if (ok) {
        printf("%s\t%.6f\n", name, seconds[0]);
        report_median("repeated", name, seconds, N_REPEATS);
    }
    tm_filter_unref(filter);
}

static void time_filter(Bench *bench, const char *name, TmColumn column, TmOperator op,
                        const char *text)
{
    time_view(bench, name, NULL, tm_filter_term(column, op, text, TM_CASE_PREFERRED, NULL),
              TM_STACKS_TOP_DOWN);
}

static void time_views(Bench *bench)
{
    const TmTable *heap = bench->trace->tables[TM_TABLE_HEAP];
    g_autofree char *address = g_strdup_printf(
        "%" G_GINT64_FORMAT, tm_packed_get(&heap->address, tm_table_n_rows(heap) / 2));

    time_view(bench, "keys by function", "function,impacting-type", NULL, TM_STACKS_TOP_DOWN);
    time_view(bench, "keys by stack", "stack,impacting-type,thread", NULL, TM_STACKS_TOP_DOWN);
    time_view(bench, "keys by size", "size-bucket,impacting-type,stack", NULL, TM_STACKS_TOP_DOWN);
    time_view(bench, "keys by source", "source,impacting-type", NULL, TM_STACKS_TOP_DOWN);
    time_view(bench, "keys by address", "address,impacting-type", NULL, TM_STACKS_TOP_DOWN);
    time_filter(bench, "filter by frame", TM_COLUMN_STACK, TM_CONTAINS, "_");
    time_filter(bench, "filter by size", TM_COLUMN_SIZE, TM_GREATER, "64");
    time_filter(bench, "filter by lifetime", TM_COLUMN_LIFETIME, TM_GREATER, "1ms");
    time_filter(bench, "filter by time", TM_COLUMN_ALLOC_TIME, TM_LESS, "2s");
    time_filter(bench, "filter by address", TM_COLUMN_ADDRESS, TM_EQUAL, address);
    time_filter(bench, "filter by impact", TM_COLUMN_IMPACTING_SIZE, TM_GREATER, "64");
    time_view(bench, "invert stacks", NULL, NULL, TM_STACKS_INVERTED);
}

/* Each step narrows the range by a tenth, or widens it again. */
static void time_peak_zooms(Bench *bench)
{
    TmRange whole = bench->query.range;
    double seconds[N_MOVES];

    for (int i = 0; i < N_MOVES; i++) {
        TmTime margin = (whole.to - whole.from) * (8 - ABS((i + 1) % 16 - 8)) / 20 + i;
        bench->query.range = (TmRange){whole.from + margin, whole.to - margin};
        table(bench);
        seconds[i] = lap(bench);
    }
    report_median("zoom with", "the peak column", seconds, N_MOVES);
    bench->query.range = whole;
}

static void time_tools(Bench *bench)
{
    g_autoptr(TmFilter) absent =
        tm_filter_term(TM_COLUMN_LINE_NAME, TM_CONTAINS, "no such name", TM_CASE_IGNORED, NULL);
    TmQuery *query = &bench->query;

    query->view.sort = TM_COLUMN_COUNT;
    table(bench);
    report(bench, "sort");
    tm_columns_add(&query->view.columns, TM_COLUMN_PEAK);
    table(bench);
    report(bench, "peak column");
    time_peak_zooms(bench);
    tm_columns_remove(&query->view.columns, TM_COLUMN_PEAK);
    table(bench);
    start(bench);
    tm_explorer_find(bench->explorer, query, absent, 0, FALSE, NULL, NULL);
    report(bench, "search");
    tm_flame_unref(
        tm_explorer_flame(bench->explorer, query, TM_COLUMN_SIZE, 0, 1.0 / N_PIXELS, NULL, NULL));
    report(bench, "flame graph");
    g_array_unref(tm_explorer_bars(bench->explorer, query, 2000, NULL, NULL));
    report(bench, "lifetime bars");
    g_array_unref(tm_explorer_source_lines(bench->explorer, query, bench->deep_line, NULL, NULL));
    report(bench, "source lines");
    tm_id_set_put(&query->selected, bench->deep_line, TRUE);
    graph(bench);
    report(bench, "highlight a selection");
    tm_explorer_descend(bench->explorer, query,
                        tm_explorer_descend(bench->explorer, query, 0, G_MAXUINT, NULL, NULL), 1,
                        NULL, NULL);
    table(bench);
    report(bench, "list single rows");
}

static int write_lifetimes(TmTrace *trace, const char *path)
{
    const TmTable *heap = trace->tables[TM_TABLE_HEAP];
    const TmCalls *calls = tm_calls_get(trace);
    FILE *out = fopen(path, "w");

    for (guint32 row = 0; out && row < tm_table_n_rows(heap); row++) {
        const TmOrigin *origin = tm_table_site_origin(heap, heap->site.data[row]);
        guint32 stack = calls->node_of_site[TM_TABLE_HEAP].data[heap->site.data[row]];
        fprintf(out,
                "%u,%u,%u,%u,%" G_GINT64_FORMAT ",%" G_GINT64_FORMAT ",%" G_GINT64_FORMAT
                ",%" G_GINT64_FORMAT "\n",
                origin->process, origin->thread, stack,
                calls->frames.data[calls->tree->label.data[stack]].function,
                tm_table_size(heap, row), tm_table_alloc_time(heap, row),
                tm_table_free_time(heap, row), tm_packed_get(&heap->address, row));
    }
    return out && fclose(out) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    Bench bench = {};
    struct rusage usage;

    start(&bench);
    bench.trace = argc > 1 ? tm_trace_open(argv[1], NULL, NULL, &error) : NULL;
    if (!bench.trace || !bench.trace->tables[TM_TABLE_HEAP]) {
        fprintf(stderr, "%s\n",
                error ? error->message : "usage: time-queries TRACE [LIFETIMES.csv]");
        return EXIT_FAILURE;
    }
    if (argc > 2)
        return write_lifetimes(bench.trace, argv[2]);
    report(&bench, "read");

    tm_explorer_prepare(bench.trace);
    bench.explorer = tm_explorer_new(bench.trace);
    bench.query.range = tm_trace_range(bench.trace);
    tm_view_init(&bench.query.view, TM_TABLE_HEAP);
    bench.deep_line = tm_explorer_descend(bench.explorer, &bench.query, 0, OPEN_LEVELS, NULL, NULL);
    table(&bench);
    report(&bench, "first table");
    graph(&bench);
    report(&bench, "first graph");
    getrusage(RUSAGE_SELF, &usage);
    printf("peak bytes\t%ld\nrows\t%u\n", usage.ru_maxrss * 1024,
           tm_table_n_rows(bench.trace->tables[TM_TABLE_HEAP]));

    time_moves(&bench, "jump", TRUE);
    time_moves(&bench, "pan", FALSE);
    time_tools(&bench);
    tm_id_set_clear(&bench.query.expanded);
    tm_explorer_descend(bench.explorer, &bench.query, 0, OPEN_LEVELS, NULL, NULL);
    time_views(&bench);
    return EXIT_SUCCESS;
}
