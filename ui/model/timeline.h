/* The time that the graphs of one tab share.
 *
 * Signals:
 *   range-changed ()  at once: start computing
 *   changed ()        draw again; after a move it waits a moment for what is being computed
 *   cursor-changed () */
#pragma once

#include "store/table.h"

#define TM_TYPE_TIMELINE (tm_timeline_get_type())
G_DECLARE_FINAL_TYPE(TmTimeline, tm_timeline, TM, TIMELINE, GObject)

#define TM_NO_CURSOR ((TmTime) - 1)

typedef struct {
    TmRange whole;
    TmRange range;
    TmRange selection; /* may be empty, as may the highlight */
    TmRange highlight;
    TmTime cursor;
    gint64 moved_at; /* g_get_monotonic_time() when the range last changed */
} TmTimes;

static inline TmTime tm_range_width(TmRange range)
{
    return range.to - range.from;
}

static inline gboolean tm_range_is_empty(TmRange range)
{
    return range.to <= range.from;
}

static inline gboolean tm_range_equal(TmRange a, TmRange b)
{
    return a.from == b.from && a.to == b.to;
}

/* The time at a fraction of the range, rounded to few digits so that it can be typed again. */
TmTime tm_range_time_at(TmRange range, double fraction);
double tm_range_fraction(TmRange range, TmTime time);

/* Exact seconds without trailing zeros: "1.25 s". */
void tm_append_time(GString *out, TmTime time);

TmTimeline *tm_timeline_new(TmRange whole);
const TmTimes *tm_timeline_get(TmTimeline *self);

/* A jump is one step of the history, and so is a run of glides. Both stay within the trace. */
void tm_timeline_jump(TmTimeline *self, TmRange range);
void tm_timeline_glide(TmTimeline *self, TmRange range);

/* Multiplies the width. The time at the fraction `anchor` stays where it is. */
void tm_timeline_zoom(TmTimeline *self, double factor, double anchor);
void tm_timeline_pan(TmTimeline *self, double widths);

/* `direction` is -1 for back and 1 for forward. */
gboolean tm_timeline_can_step(TmTimeline *self, int direction);
void tm_timeline_step(TmTimeline *self, int direction);

void tm_timeline_select(TmTimeline *self, TmRange selection);
void tm_timeline_highlight(TmTimeline *self, TmRange highlight);
void tm_timeline_set_cursor(TmTimeline *self, TmTime cursor);

/* Whoever computes for a new range holds `changed` back, so that one frame shows all results. */
void tm_timeline_hold(TmTimeline *self);
void tm_timeline_release(TmTimeline *self);
gboolean tm_timeline_is_held(TmTimeline *self);
