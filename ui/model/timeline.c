#include "model/timeline.h"

#include <gdk/gdk.h>
#include <math.h>

#define NARROWEST_RANGE ((TmTime)100)
#define LONGEST_HOLD_US 30000
#define INPUT_CHECK_US 100
#define GLIDE_PAUSE_US 700000

struct _TmTimeline {
    GObject parent;
    TmTimes times;
    GArray *history; /* of TmRange */
    guint step;
    gboolean gliding;
    guint holds;
    gint64 held_at;
    guint hold_source;
};

G_DEFINE_FINAL_TYPE(TmTimeline, tm_timeline, G_TYPE_OBJECT)

static guint range_changed, changed, cursor_changed;

/* To a power of ten that is well under a pixel of a range this wide. */
static TmTime round_time(double time, TmTime width)
{
    TmTime grain = 1;

    while (grain <= width / 20000)
        grain *= 10;
    return llround(time / (double)grain) * grain;
}

TmTime tm_range_time_at(TmRange range, double fraction)
{
    TmTime width = tm_range_width(range);

    if (fraction <= 0 || fraction >= 1)
        return fraction <= 0 ? range.from : range.to;
    TmTime time = round_time((double)range.from + fraction * (double)width, width);
    return CLAMP(time, range.from, range.to);
}

double tm_range_fraction(TmRange range, TmTime time)
{
    return ((double)time - (double)range.from) / (double)tm_range_width(range);
}

void tm_append_time(GString *out, TmTime time)
{
    tm_append_seconds(out, time);
    while (out->str[out->len - 1] == '0')
        g_string_truncate(out, out->len - 1);
    if (out->str[out->len - 1] == '.')
        g_string_truncate(out, out->len - 1);
    g_string_append(out, " s");
}

static void present(TmTimeline *self)
{
    g_clear_handle_id(&self->hold_source, g_source_remove);
    g_signal_emit(self, changed, 0);
}

/* GTK begins a frame for the input that moved the range. It would show nothing new, and push the
 * one with the results a sixtieth of a second back. While this source is ready, input and results
 * get through, but no frame does. */
static gboolean hold_frame(gpointer data)
{
    TmTimeline *self = data;

    g_usleep(INPUT_CHECK_US);
    if (g_get_monotonic_time() - self->held_at >= LONGEST_HOLD_US)
        present(self);
    return G_SOURCE_CONTINUE;
}

static void show_range(TmTimeline *self, TmRange range)
{
    self->times.range = range;
    self->times.moved_at = g_get_monotonic_time();
    if (!self->hold_source) {
        self->held_at = self->times.moved_at;
        self->hold_source = g_idle_add_full(GDK_PRIORITY_EVENTS, hold_frame, self, NULL);
    }
    tm_timeline_hold(self);
    g_signal_emit(self, range_changed, 0);
    tm_timeline_release(self);
}

static void move(TmTimeline *self, TmRange range, gboolean glide)
{
    TmRange whole = self->times.whole;
    TmTime width = MIN(MAX(tm_range_width(range), NARROWEST_RANGE), tm_range_width(whole));

    range.from = CLAMP(range.from, whole.from, whole.to - width);
    range.to = range.from + width;
    if (tm_range_equal(range, self->times.range))
        return;
    if (!glide || !self->gliding || g_get_monotonic_time() - self->times.moved_at > GLIDE_PAUSE_US)
        self->step++;
    self->gliding = glide;
    g_array_set_size(self->history, self->step);
    g_array_append_val(self->history, range);
    show_range(self, range);
}

void tm_timeline_jump(TmTimeline *self, TmRange range)
{
    TmRange whole = self->times.whole;

    move(self, (TmRange){CLAMP(range.from, whole.from, whole.to), MIN(range.to, whole.to)}, FALSE);
}

void tm_timeline_glide(TmTimeline *self, TmRange range)
{
    move(self, range, TRUE);
}

void tm_timeline_zoom(TmTimeline *self, double factor, double anchor)
{
    TmRange range = self->times.range;
    double old_width = (double)tm_range_width(range);
    double width = MAX(old_width * factor, (double)NARROWEST_RANGE);

    if (width >= (double)tm_range_width(self->times.whole)) {
        tm_timeline_glide(self, self->times.whole);
        return;
    }
    TmTime from = round_time((double)range.from + (old_width - width) * anchor, (TmTime)width);
    tm_timeline_glide(self, (TmRange){from, from + round_time(width, (TmTime)width)});
}

void tm_timeline_pan(TmTimeline *self, double widths)
{
    TmRange range = self->times.range;
    TmTime width = tm_range_width(range);
    TmTime shift = round_time(widths * (double)width, width);

    tm_timeline_glide(self, (TmRange){range.from + shift, range.to + shift});
}

gboolean tm_timeline_can_step(TmTimeline *self, int direction)
{
    return direction < 0 ? self->step > 0 : self->step + 1 < self->history->len;
}

void tm_timeline_step(TmTimeline *self, int direction)
{
    if (!tm_timeline_can_step(self, direction))
        return;
    self->step += direction;
    self->gliding = FALSE;
    show_range(self, g_array_index(self->history, TmRange, self->step));
}

static void mark(TmTimeline *self, TmRange *marked, TmRange range)
{
    *marked = range;
    if (!tm_timeline_is_held(self))
        present(self);
}

void tm_timeline_select(TmTimeline *self, TmRange selection)
{
    mark(self, &self->times.selection, selection);
}

void tm_timeline_highlight(TmTimeline *self, TmRange highlight)
{
    mark(self, &self->times.highlight, highlight);
}

void tm_timeline_set_cursor(TmTimeline *self, TmTime cursor)
{
    self->times.cursor = cursor;
    if (!tm_timeline_is_held(self))
        g_signal_emit(self, cursor_changed, 0);
}

void tm_timeline_hold(TmTimeline *self)
{
    self->holds++;
}

void tm_timeline_release(TmTimeline *self)
{
    if (--self->holds == 0)
        present(self);
}

gboolean tm_timeline_is_held(TmTimeline *self)
{
    return self->hold_source != 0;
}

const TmTimes *tm_timeline_get(TmTimeline *self)
{
    return &self->times;
}

TmTimeline *tm_timeline_new(TmRange whole)
{
    TmTimeline *self = g_object_new(TM_TYPE_TIMELINE, NULL);

    self->times = (TmTimes){.whole = whole, .range = whole, .cursor = TM_NO_CURSOR};
    g_array_append_val(self->history, whole);
    return self;
}

static void finalize(GObject *object)
{
    TmTimeline *self = TM_TIMELINE(object);

    g_clear_handle_id(&self->hold_source, g_source_remove);
    g_array_unref(self->history);
    G_OBJECT_CLASS(tm_timeline_parent_class)->finalize(object);
}

static guint add_signal(const char *name)
{
    return g_signal_new(name, TM_TYPE_TIMELINE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                        0);
}

static void tm_timeline_class_init(TmTimelineClass *class)
{
    G_OBJECT_CLASS(class)->finalize = finalize;
    range_changed = add_signal("range-changed");
    changed = add_signal("changed");
    cursor_changed = add_signal("cursor-changed");
}

static void tm_timeline_init(TmTimeline *self)
{
    self->history = g_array_new(FALSE, FALSE, sizeof(TmRange));
}
