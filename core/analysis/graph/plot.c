#include "analysis/graph/plot.h"

#include <string.h>

#include "analysis/graph/blocks.h"
#include "analysis/pivot/private.h"
#include "base/parallel.h"

#define PIXELS_PER_TASK 32
/* Every series, their total, and one that takes the rows of none. */
#define MAX_COURSES (TM_MAX_SERIES + 3)
#define NO_SERIES (MAX_COURSES - 1)

/* A course is a TmPixel counted from 0 at its start: one for each series, and then the total. */
typedef TM_VECTOR(TmPixel) Courses;

typedef struct {
    guint8 of_kind[TM_N_KINDS];
} Series;

/* The courses of blocks, were all of their rows of one kind. They are filled in on first use. */
typedef struct {
    Courses courses[TM_BLOCK_LEVELS];
    TmBytes known[TM_BLOCK_LEVELS];
    int only_series; /* that all such rows go to, which makes the rest needless; or -1 */
} Pyramid;

struct _TmPlot {
    const TmPivot *pivot;
    const TmBlocks *blocks;
    TmShares shares;
    guint n_series;
    TM_VECTOR(Series) series_of_class;
    Pyramid pyramids[TM_N_KINDS];
    int pyramid_of[TM_ALL_KINDS +
                   1]; /* by the kinds in a block; -1 if they go to different series */
};

static void assign_series(TmPlot *plot)
{
    const TmPivot *pivot = plot->pivot;
    Series *series;

    tm_vector_resize(&plot->series_of_class, pivot->slot_of_class.len);
    series =
        memset(plot->series_of_class.data, NO_SERIES, plot->series_of_class.len * sizeof *series);
    for (gsize i = 0; i < plot->shares.len; i++) {
        const TmGroup *group = &plot->shares.data[i].group;
        for (guint32 at = pivot->slot_starts.data[group->first];
             at < pivot->slot_starts.data[group->last]; at++) {
            guint32 class_id = pivot->kept.data[at];
            TmSlotRef ref = pivot->slot_of_class.data[class_id];
            TmKinds kinds = tm_group_takes(group, ref) ? ref.kinds & group->kinds : 0;
            for (; kinds; kinds &= kinds - 1)
                series[class_id].of_kind[__builtin_ctz(kinds)] = plot->shares.data[i].series;
        }
    }
}

static gboolean kinds_agree(const TmPlot *plot, TmKind a, TmKind b)
{
    for (gsize i = 0; a != b && i < plot->series_of_class.len; i++)
        if (plot->series_of_class.data[i].of_kind[a] != plot->series_of_class.data[i].of_kind[b])
            return FALSE;
    return TRUE;
}

static int only_series_of(const TmPlot *plot, TmKind kind)
{
    const Series *series = plot->series_of_class.data;

    for (gsize i = 1; i < plot->series_of_class.len; i++)
        if (series[i].of_kind[kind] != series[0].of_kind[kind])
            return -1;
    return series[0].of_kind[kind];
}

static void share_pyramids(TmPlot *plot)
{
    for (guint kinds = 1; kinds <= TM_ALL_KINDS; kinds++) {
        guint lowest = kinds & -kinds;
        TmKind like = 0;
        if (kinds != lowest) {
            plot->pyramid_of[kinds] = plot->pyramid_of[lowest] == plot->pyramid_of[kinds - lowest]
                                          ? plot->pyramid_of[lowest]
                                          : -1;
            continue;
        }
        while (!kinds_agree(plot, like, __builtin_ctz(kinds)))
            like++;
        plot->pyramid_of[kinds] = like;
        plot->pyramids[like].only_series = only_series_of(plot, like);
        /* Persistent rows have no events in the range. */
        if (like == TM_AOFO || plot->pyramids[like].only_series >= 0)
            continue;
        for (guint level = 0; level < TM_BLOCK_LEVELS; level++) {
            tm_vector_resize(&plot->pyramids[like].known[level], plot->blocks->levels[level].len);
            tm_vector_resize(&plot->pyramids[like].courses[level],
                             plot->blocks->levels[level].len * (plot->n_series + 1));
        }
    }
}

static gboolean has_shares(const TmPlot *plot, const TmShares *shares, guint n_series)
{
    if (plot->n_series != n_series || plot->shares.len != shares->len)
        return FALSE;
    for (gsize i = 0; i < shares->len; i++) {
        const TmShare *a = &plot->shares.data[i];
        const TmShare *b = &shares->data[i];
        if (a->series != b->series || a->group.first != b->group.first ||
            a->group.last != b->group.last || a->group.kinds != b->group.kinds ||
            a->group.with_nested != b->group.with_nested)
            return FALSE;
    }
    return TRUE;
}

void tm_plot_update(TmPlot **plot, const TmPivot *pivot, const TmShares *shares, guint n_series)
{
    if (*plot && has_shares(*plot, shares, n_series))
        return;
    g_clear_pointer(plot, tm_plot_free);

    TmPlot *fresh = *plot = g_new0(TmPlot, 1);
    fresh->pivot = pivot;
    fresh->blocks = tm_blocks_get(tm_cells_trace(pivot->cells), pivot->view.table);
    fresh->n_series = n_series;
    for (gsize i = 0; i < shares->len; i++)
        tm_vector_push(&fresh->shares, shares->data[i]);
    assign_series(fresh);
    share_pyramids(fresh);
}

void tm_plot_free(TmPlot *plot)
{
    for (TmKind kind = 0; kind < TM_N_KINDS; kind++) {
        for (guint level = 0; level < TM_BLOCK_LEVELS; level++) {
            tm_vector_clear(&plot->pyramids[kind].courses[level]);
            tm_vector_clear(&plot->pyramids[kind].known[level]);
        }
    }
    tm_vector_clear(&plot->series_of_class);
    tm_vector_clear(&plot->shares);
    g_free(plot);
}

int tm_plot_series_of(const TmPlot *plot, guint32 row)
{
    const TmPivot *pivot = plot->pivot;
    TmKind kind = tm_span_kind(pivot->span, row, pivot->table->free_number.data[row]);
    int series = kind == TM_OUT_OF_RANGE
                     ? NO_SERIES
                     : plot->series_of_class.data[tm_pivot_row_class(pivot, row)].of_kind[kind];

    return series == NO_SERIES ? -1 : series;
}

static void append_courses(const TmPlot *plot, TmPixel *courses, const TmPixel *next)
{
    guint total = plot->n_series;
    gboolean is_peak = courses[total].last + next[total].high > courses[total].high;

    for (guint i = 0; i <= total; i++) {
        TmPixel *course = &courses[i];
        course->low = MIN(course->low, course->last + next[i].low);
        course->high = MAX(course->high, course->last + next[i].high);
        if (is_peak)
            course->at_peak = course->last + next[i].at_peak;
        course->last += next[i].last;
    }
}

static inline TmPixel pixel_of(TmCourse course, gint64 at_peak)
{
    return (TmPixel){course.low, course.high, course.last, at_peak};
}

static void append_to_one_series(const TmPlot *plot, TmPixel *courses, guint series,
                                 TmCourse course)
{
    TmPixel next[MAX_COURSES];

    if (series == NO_SERIES)
        return;
    memset(next, 0, plot->n_series * sizeof *next);
    next[series] = next[plot->n_series] = pixel_of(course, course.high);
    append_courses(plot, courses, next);
}

/* The events of a block, or of part of one. */
typedef struct {
    guint32 count;
    guint32 rows[TM_BLOCK_EVENTS];
    gint8 signs[TM_BLOCK_EVENTS];
    guint8 series[TM_BLOCK_EVENTS];
    gint64 changes[TM_BLOCK_EVENTS];
} Steps;

static void drop_masked(const TmRowMask *mask, Steps *restrict steps)
{
    gsize kept = 0;

    for (gsize i = 0, n = steps->count; i < n; i++) {
        steps->signs[kept] = steps->signs[i];
        steps->rows[kept] = steps->rows[i];
        kept += tm_row_mask_has(mask, steps->rows[i]);
    }
    steps->count = kept;
}

/* Drops the steps of no series, and returns a bit for each series of the others. */
static guint find_series(const TmPlot *plot, int pyramid, Steps *restrict steps)
{
    const guint32 *free_numbers = plot->pivot->table->free_number.data;
    const Series *series_of_class = plot->series_of_class.data;
    guint32 classes[TM_BLOCK_EVENTS];
    TmSpan span = plot->pivot->span;
    guint occurring = 0;
    gsize kept = 0;

    tm_classes_of_rows(plot->pivot->classes, steps->rows, steps->count, classes);
    for (gsize i = 0, n = steps->count; i < n; i++) {
        guint32 row = steps->rows[i];
        TmKind kind = pyramid >= 0 ? (TmKind)pyramid : tm_kind_within(span, row, free_numbers[row]);
        steps->series[i] = series_of_class[classes[i]].of_kind[kind];
        occurring |= 1U << steps->series[i];
    }
    if (!(occurring >> NO_SERIES) || occurring == 1U << NO_SERIES)
        return occurring & ~(1U << NO_SERIES);
    for (gsize i = 0, n = steps->count; i < n; i++) {
        steps->rows[kept] = steps->rows[i];
        steps->signs[kept] = steps->signs[i];
        steps->series[kept] = steps->series[i];
        kept += steps->series[i] != NO_SERIES;
    }
    steps->count = kept;
    return occurring & ~(1U << NO_SERIES);
}

static void append_to_each_series(const TmPlot *plot, TmPixel *courses, const Steps *steps,
                                  TmCourse total)
{
    TmCourse own[MAX_COURSES] = {};
    TmPixel next[MAX_COURSES];
    gsize i = 0;

    for (gint64 level = 0; i < steps->count && level != total.high; i++) {
        level += steps->changes[i];
        tm_course_step(&own[steps->series[i]], steps->changes[i]);
    }
    for (guint series = 0; series < plot->n_series; series++)
        next[series].at_peak = own[series].last;
    for (; i < steps->count; i++)
        tm_course_step(&own[steps->series[i]], steps->changes[i]);
    for (guint series = 0; series < plot->n_series; series++)
        next[series] = pixel_of(own[series], next[series].at_peak);
    next[plot->n_series] = pixel_of(total, total.high);
    append_courses(plot, courses, next);
}

/* `pyramid` is that of all these events' rows, or -1. No loop here branches on what an event is,
 * since no such branch would predict. */
static void append_events(const TmPlot *plot, TmPixel *courses, int pyramid, TmEdge edge,
                          guint32 n_events)
{
    const TmTable *table = plot->pivot->table;
    int only_series = pyramid < 0 ? -1 : plot->pyramids[pyramid].only_series;
    TmCourse total = {};
    Steps steps;

    tm_table_list_events(table, edge, steps.count = n_events, steps.rows, steps.signs);
    if (plot->pivot->sieve.mask)
        drop_masked(plot->pivot->sieve.mask, &steps);

    guint occurring = only_series < 0 ? find_series(plot, pyramid, &steps) : 1U << only_series;
    if (!occurring)
        return;
    for (gsize i = 0, n = steps.count; i < n; i++) {
        steps.changes[i] = tm_table_size(table, steps.rows[i]) * steps.signs[i];
        tm_course_step(&total, steps.changes[i]);
    }
    if (occurring & (occurring - 1))
        append_to_each_series(plot, courses, &steps, total);
    else
        append_to_one_series(plot, courses, __builtin_ctz(occurring), total);
}

/* A block lies within one pixel, so no two threads fill in the same one. */
static const TmPixel *block_courses(TmPlot *plot, int index, guint level, guint32 block)
{
    Pyramid *pyramid = &plot->pyramids[index];
    TmPixel *courses = &pyramid->courses[level].data[(gsize)block * (plot->n_series + 1)];

    if (pyramid->known[level].data[block])
        return courses;
    if (!level)
        append_events(plot, courses, index,
                      tm_blocks_edge(plot->blocks, block * tm_block_events(0)), tm_block_events(0));
    for (guint i = 0; level && i < TM_BLOCK_FAN_OUT; i++)
        append_courses(plot, courses,
                       block_courses(plot, index, level - 1, block * TM_BLOCK_FAN_OUT + i));
    pyramid->known[level].data[block] = TRUE;
    return courses;
}

/* The pyramid for all rows of a block in the range, or -1. */
static int pyramid_of_block(const TmPlot *plot, guint level, guint32 block)
{
    if (block >= plot->blocks->levels[level].len)
        return -1;
    return plot
        ->pyramid_of[tm_block_kinds(&plot->blocks->levels[level].data[block], plot->pivot->span)];
}

/* Appends the largest block that begins at `event`, fits and is of one kind. Returns its length. */
static guint32 append_block(TmPlot *plot, TmPixel *courses, guint32 event, guint32 end)
{
    for (guint level = TM_BLOCK_LEVELS; level-- > 0;) {
        guint32 length = tm_block_events(level);
        guint32 block = event >> __builtin_ctz(length);
        int pyramid = event & (length - 1) || length > end - event
                          ? -1
                          : pyramid_of_block(plot, level, block);
        if (pyramid < 0)
            continue;
        if (plot->pyramids[pyramid].only_series < 0)
            append_courses(plot, courses, block_courses(plot, pyramid, level, block));
        else
            append_to_one_series(plot, courses, plot->pyramids[pyramid].only_series,
                                 plot->blocks->levels[level].data[block].course);
        return length;
    }
    return 0;
}

/* Whether a block is known to change no series, so that no part of it need be read. */
static gboolean is_flat(const TmPlot *plot, int pyramid, guint32 block)
{
    if (pyramid < 0)
        return FALSE;

    const Pyramid *known = &plot->pyramids[pyramid];
    if (known->only_series >= 0 || !known->known[0].data[block])
        return known->only_series == NO_SERIES;

    const TmPixel *total =
        &known->courses[0].data[(gsize)block * (plot->n_series + 1) + plot->n_series];
    return !total->low && !total->high;
}

static void append_span(TmPlot *plot, TmPixel *courses, TmEdge from, TmEdge to)
{
    guint32 start = tm_edge_event(from);
    guint32 end = tm_edge_event(to);

    for (guint32 event = start, length; event < end; event += length) {
        length = append_block(plot, courses, event, end);
        if (length)
            continue;
        length = MIN(TM_BLOCK_EVENTS - event % TM_BLOCK_EVENTS, end - event);

        int pyramid = pyramid_of_block(plot, 0, event / TM_BLOCK_EVENTS);
        if (!is_flat(plot, pyramid, event / TM_BLOCK_EVENTS))
            append_events(plot, courses, pyramid,
                          event == start ? from : tm_blocks_edge(plot->blocks, event), length);
    }
}

/* In a large trace, most of the time would otherwise go to waiting for what lies around an edge. */
G_ALWAYS_INLINE static inline void prefetch_around(const TmPlot *plot, TmEdge edge)
{
    const TmTable *table = plot->pivot->table;
    const guint32 a_line = 64 / sizeof(guint32);
    guint32 event = tm_edge_event(edge);
    gsize first = event / tm_block_events(1) * TM_BLOCK_FAN_OUT;

    if (event / TM_BLOCK_EVENTS >= plot->blocks->levels[0].len)
        return;

    TmEdge start = tm_blocks_edge(plot->blocks, event - event % TM_BLOCK_EVENTS);
    TmEdge end = tm_blocks_edge(plot->blocks, tm_edge_event(start) + TM_BLOCK_EVENTS);
    __builtin_prefetch(&table->event_is_free.data[event / 64]);
    for (guint32 row = start.allocs; row < end.allocs; row += a_line)
        __builtin_prefetch(&table->size.data[row]);
    for (guint32 number = start.frees; number < end.frees; number += a_line)
        __builtin_prefetch(&table->freed_row.data[number]);
    for (gsize i = first; i < MIN(first + TM_BLOCK_FAN_OUT, plot->blocks->levels[0].len); i++)
        __builtin_prefetch(&plot->blocks->levels[0].data[i]);
}

typedef struct {
    TmPlot *plot;
    TmRange range;
    guint n_pixels;
    TmPixel *courses;
    GCancellable *cancellable;
} Drawing;

static void draw_pixels(guint task, gpointer data)
{
    const Drawing *drawing = data;
    TmPlot *plot = drawing->plot;
    guint first = task * PIXELS_PER_TASK;
    guint n = MIN(PIXELS_PER_TASK, drawing->n_pixels - first);
    TmTime times[PIXELS_PER_TASK + 1];
    TmEdge edges[PIXELS_PER_TASK + 1];

    for (guint i = 0; i <= n; i++)
        times[i] = tm_pixel_time(drawing->range, first + i, drawing->n_pixels);
    tm_table_edges_at(plot->pivot->table, times, n + 1, edges);
    for (guint i = 0; i < n && !g_cancellable_is_cancelled(drawing->cancellable); i++) {
        prefetch_around(plot, edges[MIN(i + 2, n)]);
        append_span(plot, &drawing->courses[(gsize)(first + i) * (plot->n_series + 1)], edges[i],
                    edges[i + 1]);
    }
}

gboolean tm_plot_draw(TmPlot *plot, TmRange range, guint n_pixels, TmPixel *const *pixels,
                      GCancellable *cancellable, GError **error)
{
    const TmPivot *pivot = plot->pivot;
    guint n_courses = plot->n_series + 1;
    g_autofree TmPixel *courses = g_new0(TmPixel, (gsize)n_pixels * n_courses);
    TmPixel start[MAX_COURSES] = {};

    tm_parallel((n_pixels + PIXELS_PER_TASK - 1) / PIXELS_PER_TASK, draw_pixels,
                &(Drawing){plot, range, n_pixels, courses, cancellable});
    if (g_cancellable_set_error_if_cancelled(cancellable, error))
        return FALSE;

    /* A timeless table's pivot stays at the whole trace. */
    append_span(plot, start, pivot->span.from, tm_table_edge_at(pivot->table, range.from));
    for (gsize i = 0; i < plot->shares.len; i++) {
        gint64 bytes = tm_pivot_totals(pivot, &plot->shares.data[i].group).at_start;
        start[plot->shares.data[i].series].last += bytes;
        start[plot->n_series].last += bytes;
    }
    for (guint i = 0; i < n_courses; i++) {
        gint64 level = start[i].last;
        for (guint pixel = 0; pixels[i] && pixel < n_pixels; pixel++) {
            TmPixel course = courses[(gsize)pixel * n_courses + i];
            pixels[i][pixel] = (TmPixel){level + course.low, level + course.high,
                                         level + course.last, level + course.at_peak};
            level += course.last;
        }
    }
    return TRUE;
}
