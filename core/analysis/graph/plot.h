/* Draws series of outstanding bytes, exactly, in time that does not grow with the trace.
 *
 * Which series a row is in depends on its kind, and so on the range. But within most blocks of
 * events all rows have one kind, or kinds that go to the same series. A plot remembers the course
 * of each such block, and reads single events only in the others and at pixel edges. */
#pragma once

#include "analysis/graph.h"
#include "analysis/pivot.h"

/* A group's rows go to a series. No two shares of a plot have a row in common. */
typedef struct {
    TmGroup group;
    guint series;
} TmShare;

typedef TM_VECTOR(TmShare) TmShares;

typedef struct _TmPlot TmPlot;

/* Keeps `*plot` if it already has these shares. `n_series` is at most TM_MAX_SERIES + 1. */
void tm_plot_update(TmPlot **plot, const TmPivot *pivot, const TmShares *shares, guint n_series);
void tm_plot_free(TmPlot *plot);

/* Fills `pixels[series]`, and `pixels[n_series]` with their total; NULL entries are skipped.
 * The pivot must be set to `range`. */
gboolean tm_plot_draw(TmPlot *plot, TmRange range, guint n_pixels, TmPixel *const *pixels,
                      GCancellable *cancellable, GError **error);

/* A row's series in the pivot's range, or -1. */
int tm_plot_series_of(const TmPlot *plot, guint32 row);
