/* The state of one panel, and the worker that keeps its results up to date. The latest state wins;
 * commands run in the order given. Only the window's thread calls these, and none of them waits.
 *
 * Signals:
 *   updated ()  the state or a result changed */
#pragma once

#include "analysis/explorer.h"
#include "formats/profiles/profile.h"
#include "model/timeline.h"

#define TM_TYPE_ANALYSIS (tm_analysis_get_type())
G_DECLARE_FINAL_TYPE(TmAnalysis, tm_analysis, TM, ANALYSIS, GObject)

/* How many of the largest allocations the lifetime chart shows. */
#define TM_MAX_BARS 1000

/* What to compute beside the table. */
typedef struct {
    TmChart chart;
    guint n_pixels; /* 0: nothing */
    TmLineId flame_focus;
} TmPicture;

/* Any may be NULL. They lag behind the state while the worker runs. */
typedef struct {
    TmOutline *outline;
    TmGraph *graph;
    TmGraph *resident_size;
    GArray *bars;
    TmFlame *flame;
    TmColumn flame_measure;
    GError *error;
} TmResults;

typedef struct _TmWork TmWork;

/* Widgets read the fields, and change them through the functions below. */
struct _TmAnalysis {
    GObject parent;
    TmTrace *trace;
    TmTimeline *timeline;
    TmQuery query;
    TmPicture picture;
    TmLineId cursor;
    guint32 cursor_hint; /* where it last was in the outline */
    guint cursor_moves;  /* counts the times that the cursor should be scrolled into sight */
    TmResults results;
    TmWork *work; /* private */
};

TmAnalysis *tm_analysis_new(TmTrace *trace, TmTimeline *timeline, const TmView *view);

/* Stops the worker; no callback or signal follows. The owner calls it before letting go. */
void tm_analysis_close(TmAnalysis *self);
gboolean tm_analysis_is_busy(TmAnalysis *self);

/* For work that nobody asked for: runs it in a thread once no panel is computing. */
void tm_run_after_analyses(GTask *task, GTaskThreadFunc func);

void tm_analysis_set_view(TmAnalysis *self, const TmView *view);
void tm_analysis_set_picture(TmAnalysis *self, TmPicture picture);

/* Call after editing the sets in `query`. The selection and `disabled` leave the lines alone. */
void tm_analysis_lines_changed(TmAnalysis *self);
void tm_analysis_series_changed(TmAnalysis *self);

typedef struct _TmCommand TmCommand;

/* Any function may be NULL. The queue takes over the references in the fields. */
struct _TmCommand {
    /* On the worker, with a copy of the query as it is by then. */
    void (*run)(TmCommand *command, TmExplorer *explorer, TmQuery *query, GCancellable *cancellable,
                GError **error);
    /* On the window's thread, unless `run` failed. Without `run`, once the outline is current. */
    void (*done)(TmCommand *command, TmAnalysis *analysis, const TmQuery *query);
    gboolean before_outline; /* the outline would be wasted until it has run */

    TmLineId line; /* the cursor, when the command starts */
    gint64 numbers[2];
    TmFilter *filters[2];
    TmTrace *trace;
    char *text;
    GString *output;
    gpointer owner; /* must live until the analysis is closed */
};

void tm_analysis_enqueue(TmAnalysis *self, TmCommand command);
