/* Draws a graph with cairo, for the screen and for files alike. */
#pragma once

#include "model/analysis.h"
#include "views/paint.h"

/* The room around the plot, for the axes. */
#define TM_CHART_LEFT 62
#define TM_CHART_RIGHT 14
#define TM_CHART_TOP 8
#define TM_CHART_BOTTOM 20

typedef struct {
    GtkWidget *widget; /* gives the font, the colours and the size */
    const TmTrace *trace;
    const TmResults *results; /* they may be of another range, and are then rescaled */
    TmChart style;
    TmRange range;
    gboolean with_resident_size;
    guint series_below_selection; /* so that it is drawn in the stacked area that it belongs to */
} TmChartScene;

graphene_rect_t tm_chart_plot_area(GtkWidget *widget);
void tm_chart_paint(const TmChartScene *scene, cairo_t *cr);

/* The series' names in one row, for a picture that leaves the window. */
void tm_chart_paint_key(const TmChartScene *scene, cairo_t *cr, double y);

/* The lifetime chart's bar at a height, or NULL. */
const TmBar *tm_chart_bar_at(const TmChartScene *scene, double y);

/* Only the shape of a graph's total, in the current colour. */
void tm_chart_paint_silhouette(cairo_t *cr, const TmGraph *graph, int width, int height);
