#include "formats/etl/merge.h"

#include "base/sort.h"

/* Items whose times ascend. */
typedef struct {
    gint64 time; /* of the item at `at` */
    gsize rank;
    guint8 *at;
    guint8 *end;
} Run;

typedef TM_VECTOR(Run) Runs;

static inline gint64 time_of(const guint8 *item)
{
    return *(const gint64 *)item;
}

static inline gboolean precedes(const Run *a, const Run *b)
{
    return a->time < b->time || (a->time == b->time && a->rank < b->rank);
}

static void find_runs(EtlSpan span, gsize item_size, Runs *runs)
{
    while (span.start < span.end) {
        guint8 *end = span.start + item_size;
        while (end < span.end && time_of(end) >= time_of(end - item_size))
            end += item_size;
        tm_vector_push(runs, (Run){time_of(span.start), runs->len, span.start, end});
        span.start = end;
    }
}

static void heap_add(Runs *heap, Run run)
{
    gsize at = heap->len;

    tm_vector_push(heap, run);
    for (; at > 0 && precedes(&run, &heap->data[(at - 1) / 2]); at = (at - 1) / 2)
        heap->data[at] = heap->data[(at - 1) / 2];
    heap->data[at] = run;
}

static inline void heap_replace_top(Runs *heap, Run run)
{
    gsize at = 0;

    for (gsize child; (child = at * 2 + 1) < heap->len; at = child) {
        child += child + 1 < heap->len && precedes(&heap->data[child + 1], &heap->data[child]);
        if (!precedes(&heap->data[child], &run))
            break;
        heap->data[at] = heap->data[child];
    }
    heap->data[at] = run;
}

void etl_merge(const EtlSpan *spans, gsize n_spans, gsize item_size, EtlOrder *order)
{
    Runs runs = {};
    Runs heap = {};
    g_auto(TmIds) by_start = {};
    g_auto(TmValues) starts = {};

    for (gsize i = 0; i < n_spans; i++)
        find_runs(spans[i], item_size, &runs);
    for (gsize i = 0; i < runs.len; i++) {
        tm_vector_push(&by_start, i);
        tm_vector_push(&starts, runs.data[i].time);
    }
    tm_sort_ids(&by_start, starts.data);

    /* A run joins the heap only when its time has come, so the heap has about one a processor. */
    for (gsize next = 0; next < runs.len || heap.len;) {
        if (next < runs.len &&
            (!heap.len || starts.data[by_start.data[next]] <= heap.data[0].time)) {
            heap_add(&heap, runs.data[by_start.data[next++]]);
            continue;
        }
        Run run = heap.data[0];
        tm_vector_push(order, run.at);
        run.at += item_size;
        if (run.at < run.end)
            run.time = time_of(run.at);
        else
            run = heap.data[--heap.len];
        heap_replace_top(&heap, run);
    }
    tm_vector_clear(&runs);
    tm_vector_clear(&heap);
}
