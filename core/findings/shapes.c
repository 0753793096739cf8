#include "findings/shapes.h"

#include <stdlib.h>

#include "base/sort.h"

#define MIN_START_UP 4
#define MAX_START_UP 16
/* A rise over fewer samples is a step. */
#define MIN_GROWTH_SPAN 12
#define GROWTH_SLICES 6

static int compare_values(const void *a, const void *b)
{
    return TM_COMPARE(*(const gint64 *)a, *(const gint64 *)b);
}

gint64 tm_median(gint64 *values, gsize n)
{
    qsort(values, n, sizeof *values, compare_values);
    return values[(n - 1) / 2];
}

void tm_levels_accumulate(TmLevels *levels)
{
    for (guint i = 1; i <= TM_LAST_SAMPLE; i++)
        levels->at[i] += levels->at[i - 1];
}

static gint64 median_between(TmLevels levels, guint first, guint last)
{
    return tm_median(levels.at + first, last - first + 1);
}

/* At each sample, the least of `width` samples from there on, not looking into the wind-down. */
static TmLevels floor_ahead(const TmLevels *levels, guint width)
{
    TmLevels floor = *levels;

    for (guint i = 0; i < TM_WIND_DOWN; i++)
        for (guint j = i + 1; j < i + width && j <= TM_WIND_DOWN; j++)
            floor.at[i] = MIN(floor.at[i], levels->at[j]);
    return floor;
}

guint tm_levels_start_up(const TmLevels *levels)
{
    TmLevels floor = floor_ahead(levels, 4);
    guint end = MIN_START_UP;

    for (; end < MAX_START_UP; end++) {
        gint64 climb = floor.at[end + 2] - floor.at[end];
        gint64 later_rate =
            (floor.at[TM_WIND_DOWN - 3] - floor.at[end + 2]) / (TM_WIND_DOWN - end - 5);
        if (climb <= floor.at[end] / 20 || climb / 2 <= 3 * later_rate)
            break;
    }
    return end;
}

TmLevels tm_levels_baseline(const TmLevels *levels)
{
    TmLevels floor = floor_ahead(levels, TM_HOLD);
    TmLevels baseline = {};
    TmLevels above;
    gint64 to_the_end = levels->at[TM_LAST_SAMPLE];

    for (guint i = 0; i <= TM_LAST_SAMPLE; i++) {
        for (guint j = i >= TM_HOLD ? i - TM_HOLD + 1 : 0; j <= MIN(i, TM_WIND_DOWN - 6); j++)
            baseline.at[i] = MAX(baseline.at[i], floor.at[j]);
        above.at[i] = levels->at[i] - baseline.at[i];
    }

    /* What comes too late to be held for long is no spike either, if it stays. */
    for (guint i = TM_LAST_SAMPLE; i > TM_WIND_DOWN - 6; i--) {
        to_the_end = MIN(to_the_end, levels->at[i]);
        baseline.at[i] = MAX(baseline.at[i], to_the_end);
    }

    gint64 noise = median_between(above, 0, TM_WIND_DOWN);
    for (guint i = 0; i <= TM_LAST_SAMPLE; i++)
        baseline.at[i] += noise;
    return baseline;
}

gint64 tm_levels_spread(const TmLevels *levels)
{
    gint64 middle = median_between(*levels, 0, TM_WIND_DOWN);
    TmLevels distances;

    for (guint i = 0; i <= TM_LAST_SAMPLE; i++)
        distances.at[i] = ABS(levels->at[i] - middle);
    return median_between(distances, 0, TM_WIND_DOWN);
}

/* Nearly every slice of the rise has its share, and the level never falls far back. */
static gboolean is_even(const TmLevels *floor, TmRise rise)
{
    guint span = rise.to - rise.from;
    guint n_idle = 0;
    gint64 highest = 0;

    for (guint slice = 0; slice < GROWTH_SLICES; slice++) {
        gint64 share = floor->at[rise.from + span * (slice + 1) / GROWTH_SLICES] -
                       floor->at[rise.from + span * slice / GROWTH_SLICES];
        if (share > rise.bytes / 20 * 9)
            return FALSE;
        n_idle += share < rise.bytes / GROWTH_SLICES / 4;
    }
    for (guint i = rise.from; i <= rise.to; i++) {
        highest = MAX(highest, floor->at[i]);
        if (highest - floor->at[i] > rise.bytes / 10)
            return FALSE;
    }
    return n_idle <= 1;
}

/* A cache that fills from the start and levels off. */
static gboolean is_warm_up(const TmLevels *floor, TmRise rise, guint start_up)
{
    guint last_third = TM_WIND_DOWN - (TM_WIND_DOWN - rise.from) / 3;

    return rise.from <= start_up + 1 && floor->at[rise.to] - floor->at[last_third] < rise.bytes / 7;
}

static gboolean keeps_pace(const TmLevels *levels, guint sample, gint64 rate)
{
    gint64 gain = levels->at[sample + 1] - levels->at[sample];

    return gain >= 0 && gain / 5 <= rate;
}

gboolean tm_levels_growth(const TmLevels *levels, guint start_up, TmRise *growth)
{
    TmLevels floor = floor_ahead(levels, 3);
    guint low = start_up;
    guint high = start_up;

    for (guint i = start_up; i <= TM_WIND_DOWN - 2; i++)
        high = floor.at[i] > floor.at[high] ? i : high;
    for (guint i = start_up; i < high; i++)
        low = floor.at[i] < floor.at[low] ? i : low;

    TmRise rise = {low, high, floor.at[high] - floor.at[low]};
    while (rise.from < high && floor.at[rise.from + 1] - floor.at[low] <= rise.bytes / 64)
        rise.from++;
    while (rise.to > rise.from && floor.at[high] - floor.at[rise.to - 1] <= rise.bytes / 64)
        rise.to--;

    guint span = rise.to - rise.from;
    gboolean stays = floor.at[high] - floor.at[TM_WIND_DOWN - 2] < rise.bytes / 3;
    if (span < MIN_GROWTH_SPAN || !(stays || span >= TM_LAST_SAMPLE / 2) ||
        !is_even(&floor, rise) || (stays && is_warm_up(&floor, rise, start_up)))
        return FALSE;

    /* It may have gone on through start-up and wind-down. */
    while (rise.from > 0 && keeps_pace(levels, rise.from - 1, rise.bytes / span))
        rise.from--;
    while (rise.to < TM_LAST_SAMPLE && keeps_pace(levels, rise.to, rise.bytes / span))
        rise.to++;
    *growth = (TmRise){rise.from, rise.to, levels->at[rise.to] - levels->at[rise.from]};
    return growth->bytes > 0;
}

/* Takes the largest gain out of `gains`, with the neighbours that belong to it. */
static TmRise take_largest_rise(TmLevels *gains)
{
    guint top = 0;

    for (guint i = 0; i < TM_WIND_DOWN - 3; i++)
        top = gains->at[i] > gains->at[top] ? i : top;

    gint64 slight = gains->at[top] / 4;
    TmRise rise = {top, top + 1};
    while (rise.from > 0 && gains->at[rise.from - 1] > slight)
        rise.from--;
    while (rise.to < TM_WIND_DOWN - 3 && gains->at[rise.to] > slight)
        rise.to++;
    for (guint i = rise.from; i < rise.to; i++) {
        rise.bytes += gains->at[i];
        gains->at[i] = 0;
    }
    return rise;
}

guint tm_levels_steps(const TmLevels *levels, guint start_up, gint64 minimum,
                      TmRise steps[TM_MAX_STEPS])
{
    TmLevels floor = floor_ahead(levels, TM_HOLD);
    TmLevels gains = {};
    TmLevels moves = {};
    guint n_steps = 0;

    for (guint i = 0; i < TM_WIND_DOWN; i++) {
        gains.at[i] = floor.at[i + 1] - floor.at[i];
        moves.at[i] = ABS(levels->at[i + 1] - levels->at[i]);
    }

    gint64 noise = median_between(moves, start_up, TM_WIND_DOWN - 1);
    for (guint attempt = 0; attempt < TM_MAX_STEPS + 2 && n_steps < TM_MAX_STEPS; attempt++) {
        TmRise rise = take_largest_rise(&gains);
        if (rise.bytes <= 0 || rise.from < start_up || rise.to - rise.from > MIN_GROWTH_SPAN + 2)
            continue;

        /* Coming back from a dip is no step. */
        gint64 lately = median_between(*levels, MAX(start_up + 5, rise.from) - 5, rise.from);
        gint64 before = MAX(lately, median_between(*levels, start_up, rise.from));
        rise.bytes = floor.at[rise.to] - MAX(before, floor.at[rise.from]);
        if (rise.bytes >= minimum && rise.bytes / 8 >= noise)
            steps[n_steps++] = rise;
    }
    return n_steps;
}
