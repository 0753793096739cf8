/* Growth, steps and what was never freed. Each byte goes to the first of them that explains it. */
#include "findings/search.h"

/* Blocks that pile up evenly and are never freed are a leak however small they are. */
#define MIN_LEAK_GROWTH 1024
#define MIN_LEAK_BLOCKS 12
#define MIN_GROWTH ((gint64)1 << 20)
/* In one frame, and spread over many. */
#define MIN_NEVER_FREED ((gint64)64 << 10)
#define MIN_SCATTERED_NEVER_FREED ((gint64)1 << 20)

static gboolean holds_less_than(TmSlice slice, gint64 bytes)
{
    for (const TmHolding *holding = slice.begin; holding < slice.end && bytes > 0; holding++)
        bytes -= holding->is_claimed ? 0 : holding->bytes;
    return bytes > 0;
}

static gint64 gain_of(const TmLevels *levels, TmRise rise)
{
    return levels->at[rise.to] - levels->at[rise.from];
}

/* Otherwise the memory only changed hands. */
static gboolean whole_rises_too(const TmSearch *search, TmRise rise)
{
    TmLevels baseline = tm_levels_baseline(&search->scope->levels);

    return gain_of(&baseline, rise) >= rise.bytes / 3;
}

/* Claims what the selected cause allocated during the rise, and still held at `held_until`. */
static void claim_rise(TmSearch *search, TmSlice slice, TmCounted counted, TmRise rise,
                       guint held_until, TmLead *lead)
{
    for (TmHolding *holding = slice.begin; holding < slice.end; holding++)
        if (tm_holding_counts(holding, counted) && holding->first > rise.from &&
            holding->first <= rise.to && holding->last >= held_until &&
            tm_search_covers(search, holding->site))
            tm_search_claim(search, holding, lead);
    lead->finding.never_freed = MIN(lead->finding.never_freed, lead->finding.bytes);
}

static TmRange sampled_range(const TmSearch *search, TmRise rise)
{
    return (TmRange){tm_scope_time(search->scope, rise.from),
                     tm_scope_time(search->scope, rise.to)};
}

static guint64 n_kept_after(TmSlice slice, guint sample)
{
    guint64 n_blocks = 0;

    for (const TmHolding *holding = slice.begin; holding < slice.end; holding++)
        if (tm_holding_counts(holding, TM_COUNT_KEPT) && holding->first > sample)
            n_blocks += holding->count;
    return n_blocks;
}

/* Churn that is cut off by the end leaves blocks too, but there the level stays as it is. */
static gboolean is_leak(const TmSearch *search, TmSlice slice, const TmLevels *kept, TmRise rise)
{
    TmLevels steady = tm_slice_levels(slice, TM_COUNT_STEADY, NULL);
    TmRise later = {MAX((rise.from + rise.to) / 2, search->start_up), MIN(rise.to, TM_WIND_DOWN)};

    return rise.bytes >= MAX(MIN_LEAK_GROWTH, search->scope->peak / 20000) &&
           n_kept_after(slice, rise.from) >= (rise.bytes < MIN_GROWTH ? MIN_LEAK_BLOCKS : 0) &&
           gain_of(&steady, later) >= gain_of(kept, later) / 3 * 2;
}

static gboolean report_growth(TmSearch *search, TmSlice slice, TmCounted counted, TmRise rise)
{
    TmLead lead = tm_search_blame_gain(search, slice, counted, MAX(rise.from, search->start_up),
                                       MIN(rise.to, TM_WIND_DOWN));
    TmLevels levels = tm_slice_levels(slice, counted, search);

    if (!tm_levels_growth(&levels, search->start_up, &rise))
        return FALSE;
    lead.finding.kind = TM_FINDING_GROWTH;
    lead.finding.bytes = rise.bytes;
    claim_rise(search, slice, counted, rise, 0, &lead);

    TmRange range = lead.finding.range;
    lead.finding.rate = (gint64)MIN(
        (double)rise.bytes * TM_SECOND / (double)MAX(range.to - range.from, TM_MILLISECOND), 1e18);
    tm_vector_push(&search->leads, lead);
    return TRUE;
}

static void probe_leak(TmSearch *search, TmSlice slice)
{
    if (holds_less_than(slice, MIN_LEAK_GROWTH))
        return;

    TmLevels kept = tm_slice_levels(slice, TM_COUNT_KEPT, NULL);
    TmRise rise;
    if (tm_levels_growth(&kept, search->start_up, &rise) && is_leak(search, slice, &kept, rise))
        report_growth(search, slice, TM_COUNT_KEPT, rise);
}

static void probe_growth(TmSearch *search, TmSlice slice)
{
    gint64 minimum = MAX(MIN_GROWTH, search->scope->levels.at[search->start_up] / 20);

    for (TmCounted counted = TM_COUNT_STEADY;
         counted <= TM_COUNT_ALL && !holds_less_than(slice, minimum); counted++) {
        TmLevels levels = tm_slice_levels(slice, counted, NULL);
        TmRise rise;
        if (tm_levels_growth(&levels, search->start_up, &rise) && rise.bytes >= minimum &&
            rise.bytes >= levels.at[rise.from] / 4 && whole_rises_too(search, rise) &&
            report_growth(search, slice, counted, rise))
            return;
    }
}

static void report_step(TmSearch *search, TmSlice slice, TmCounted counted, TmRise rise)
{
    guint held_until = MIN(rise.to + TM_HOLD - 1, TM_WIND_DOWN);
    TmLead lead = tm_search_blame_gain(search, slice, counted, rise.from, rise.to);
    TmLevels levels = tm_slice_levels(slice, counted, search);

    lead.finding.kind = TM_FINDING_STEP;
    lead.finding.bytes = G_MAXINT64;
    for (guint i = rise.to; i <= held_until; i++)
        lead.finding.bytes = MIN(lead.finding.bytes, levels.at[i] - levels.at[rise.from]);
    if (lead.finding.bytes < MAX(rise.bytes / 2, TM_MIN_RISE))
        return;

    /* A step of many blocks may begin just before a sample, or end just after one. */
    TmRise wide = {rise.from - 1, rise.to + 1};
    gint64 fringe = gain_of(&levels, wide) - gain_of(&levels, rise);
    if (fringe > 0 && fringe < rise.bytes / 2 && lead.finding.bytes == gain_of(&levels, rise)) {
        lead.finding.bytes += fringe;
        rise = wide;
    }
    claim_rise(search, slice, counted, rise, held_until, &lead);
    if (!lead.finding.count)
        lead.finding.range = sampled_range(search, rise);
    lead.finding.count = 1;
    tm_vector_push(&search->leads, lead);
}

static void probe_steps(TmSearch *search, TmSlice slice)
{
    gint64 minimum = MAX(TM_MIN_RISE, search->scope->levels.at[search->start_up] / 50);
    gsize n_leads = search->leads.len;

    for (TmCounted counted = TM_COUNT_STEADY; counted <= TM_COUNT_ALL; counted++) {
        if (search->leads.len > n_leads || holds_less_than(slice, minimum))
            return;

        TmLevels levels = tm_slice_levels(slice, counted, NULL);
        TmRise steps[TM_MAX_STEPS];
        guint n_steps = tm_levels_steps(&levels, search->start_up, minimum, steps);
        for (guint i = 0; i < n_steps; i++)
            if (whole_rises_too(search, steps[i]))
                report_step(search, slice, counted, steps[i]);
    }
}

/* The most that the slice's stacks hold in the ordinary course of allocating and freeing. */
static gint64 working_set(const TmSearch *search, TmSlice slice)
{
    TmLevels freed = tm_slice_levels(slice, TM_COUNT_FREED, NULL);
    gint64 most = 0;

    for (guint i = search->start_up; i <= TM_LAST_SAMPLE; i++)
        most = MAX(most, freed.at[i]);
    for (const TmHolding *holding = slice.begin; holding < slice.end; holding++)
        if (tm_holding_counts(holding, TM_COUNT_KEPT))
            most = MAX(most, search->largest_freed[search->node_of_site[holding->site]]);
    return most;
}

/* Early blocks are start-up if work followed: more allocations, or else a long life, in which only
 * a pile of blocks from one frame is still taken for a leak. */
static gboolean has_start_up(const TmSearch *search, TmSlice slice, gboolean is_scattered)
{
    TmRange life = search->scope->life;

    return search->went_on || (life.to - life.from >= TM_SECOND &&
                               (is_scattered || n_kept_after(slice, 0) < MIN_LEAK_BLOCKS));
}

static void look_for_never_freed(TmSearch *search, TmSlice slice, gboolean is_scattered)
{
    gint64 minimum = MAX(is_scattered ? MIN_SCATTERED_NEVER_FREED : MIN_NEVER_FREED,
                         search->survey->peak.level / 200);

    if (holds_less_than(slice, minimum))
        return;

    TmLevels kept = tm_slice_levels(slice, TM_COUNT_KEPT, NULL);
    TmRise rise = {has_start_up(search, slice, is_scattered) ? search->start_up : 0,
                   TM_LAST_SAMPLE};
    rise.bytes = gain_of(&kept, rise);
    if (rise.bytes < minimum)
        return;

    gint64 churn = working_set(search, slice);
    if (rise.bytes / 2 < churn || (churn && rise.bytes < kept.at[rise.from] / 2))
        return;

    TmLead lead = tm_search_blame_gain(search, slice, TM_COUNT_KEPT, rise.from, rise.to);
    lead.finding.kind = TM_FINDING_NEVER_FREED;
    lead.finding.bytes = G_MAXINT64;
    /* What the runtime keeps for itself has no frame to blame. */
    if (!lead.cause.n_frames && !lead.pool_tag && rise.bytes < MIN_SCATTERED_NEVER_FREED)
        return;
    claim_rise(search, slice, TM_COUNT_KEPT, (TmRise){0, TM_LAST_SAMPLE}, 0, &lead);
    lead.finding.bytes = lead.finding.never_freed;
    tm_vector_push(&search->leads, lead);
}

static void probe_never_freed(TmSearch *search, TmSlice slice)
{
    look_for_never_freed(search, slice, FALSE);
}

/* Growth is sought frame by frame first, since two leaks are two findings. A step is sought in the
 * whole first, since what happens at one moment has one cause. */
void tm_search_trends(TmSearch *search)
{
    TmSlice by_frame = search->scope->kind == TM_SCOPE_ALLOCATOR ? (TmSlice){} : search->all;

    if (tm_scope_has_shape(search->scope)) {
        tm_search_frames(search, by_frame, probe_leak);
        tm_search_frames(search, by_frame, probe_growth);
        probe_steps(search, search->all);
        tm_search_frames(search, by_frame, probe_steps);
        probe_growth(search, search->all);
    }
    tm_search_frames(search, by_frame, probe_never_freed);
    look_for_never_freed(search, by_frame, TRUE);
}
