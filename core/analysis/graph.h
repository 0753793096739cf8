/* Outstanding bytes over a range, ready to draw. It never changes; any thread may read it. */
#pragma once

#include "analysis/id-set.h"
#include "store/trace.h"

/* Further groups share one series, "Other", whose colour is TM_MAX_SERIES. */
#define TM_MAX_SERIES 8

/* One pixel column's span of time. No spike is too short to reach `high`. */
typedef struct {
    gint64 low;
    gint64 high;
    gint64 last;    /* at the span's end */
    gint64 at_peak; /* when the total is at its `high`: these stack up to exactly that */
} TmPixel;

typedef struct {
    TmLineId id; /* of its line in the table; 0 for "Other" */
    char *name;
    guint colour; /* a series keeps it for as long as it shows */
    TmPixel *pixels;
} TmSeries;

/* The legend is the table's open groups, down to the stacks, ordered by their weight in the whole
 * trace so that it holds still while the range moves. */
typedef struct {
    TmLineId id;
    char *name;
    guint depth;
    gboolean expandable;
    gboolean expanded;
    gboolean enabled;
    int series; /* an index; -1 if it is disabled, or its children are drawn instead */
} TmLegendLine;

/* One allocation. */
typedef struct {
    TmTime start;
    TmTime end; /* may be TM_TIME_NEVER */
    gint64 size;
    guint32 row;
    guint colour;
    gboolean selected;
} TmBar;

typedef struct {
    TmRange range;
    guint n_pixels;
    TmPixel *total; /* of the enabled series */
    gint64 peak;
    TM_VECTOR(TmSeries) series;
    TM_VECTOR(TmLegendLine) legend;
    TmPixel *selection;                /* the selected groups; NULL without any */
    TM_VECTOR(TmBar) selected_singles; /* the selected single rows */
} TmGraph;

TmGraph *tm_graph_new(TmRange range, guint n_pixels);

/* Adds copies of the series, with room for their pixels, and the legend of `plan`. */
void tm_graph_follow_plan(TmGraph *graph, const TmGraph *plan);

TmGraph *tm_graph_ref(TmGraph *graph);
void tm_graph_unref(TmGraph *graph);

/* The sampled resident size of all processes, in `total`. NULL if the trace has no samples. */
TmGraph *tm_graph_of_resident_size(TmTrace *trace, TmRange range, guint n_pixels);

/* Where a pixel column's span begins. */
static inline TmTime tm_pixel_time(TmRange range, guint pixel, guint n_pixels)
{
    return range.from + (TmTime)((__int128)(range.to - range.from) * pixel / n_pixels);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmGraph, tm_graph_unref)
