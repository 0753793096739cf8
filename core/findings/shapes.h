/* Steps and growth in a level that was sampled at even times over a process's life. */
#pragma once

#include <glib.h>

/* Sample 0 is the start, and this one the end. */
#define TM_LAST_SAMPLE 64
/* What is freed after this sample is a program tidying up. */
#define TM_WIND_DOWN 60
/* A rise that lasts this many samples is steady memory; a shorter one is a spike. */
#define TM_HOLD 21

#define TM_MAX_STEPS 6

typedef struct {
    gint64 at[TM_LAST_SAMPLE + 1];
} TmLevels;

/* The level is low at sample `from` and high at `to`. */
typedef struct {
    guint from;
    guint to;
    gint64 bytes;
} TmRise;

/* To make levels, note each thing that is live from sample `first` to `last`, then accumulate. */
static inline void tm_levels_note(TmLevels *levels, guint first, guint last, gint64 bytes)
{
    levels->at[first] += bytes;
    if (last < TM_LAST_SAMPLE)
        levels->at[last + 1] -= bytes;
}

void tm_levels_accumulate(TmLevels *levels);

/* The sample at which the first climb is over. */
guint tm_levels_start_up(const TmLevels *levels);

/* The level without its spikes, in the middle of its noise. */
TmLevels tm_levels_baseline(const TmLevels *levels);

/* The median distance from the median. */
gint64 tm_levels_spread(const TmLevels *levels);

gboolean tm_levels_growth(const TmLevels *levels, guint start_up, TmRise *growth);

/* Returns how many steps of at least `minimum` bytes it put into `steps`. */
guint tm_levels_steps(const TmLevels *levels, guint start_up, gint64 minimum,
                      TmRise steps[TM_MAX_STEPS]);

/* Sorts `values`. */
gint64 tm_median(gint64 *values, gsize n);
