/* Spikes: brief rises of a scope's level that stand out from its baseline and its usual swings. */
#include "base/sort.h"
#include "findings/search.h"

/* Swings that come more often than this are churn, within the two counts. */
#define CHURN_PERIOD (2 * TM_SECOND)
#define FEWEST_CHURN_SWINGS 64
#define MOST_CHURN_SWINGS 2000
#define MAX_CAUSES 5
#define MANY_CALLERS 3
/* How many times the usual spread of the level a spike must reach. */
#define SPREADS 11

typedef struct {
    TmTurn top;
    gint64 height;

    TmEdge start; /* where it passes a quarter of its height */
    TmEdge end;
    TmCause cause;
    guint32 pool_tag; /* where it has no frame */
} Spike;

typedef TM_VECTOR(Spike) Spikes;

static gint64 level_at_quarters(const Spike *spike, int quarters)
{
    return spike->top.level - spike->height / 4 * (4 - quarters);
}

/* Whether the level comes down to `foot` on both sides before it passes this top. Going both ways
 * at once keeps the work for all tops near linear. */
static gboolean is_summit(const TmScope *scope, gsize top, gint64 foot)
{
    const TmTurn *turns = scope->turns.data;
    gboolean left_is_down = FALSE;
    gboolean right_is_down = FALSE;

    for (gsize distance = 1; !left_is_down || !right_is_down; distance++) {
        if (!left_is_down) {
            if (distance > top || turns[top - distance].level >= turns[top].level)
                return FALSE;
            left_is_down = turns[top - distance].level <= foot;
        }
        if (!right_is_down) {
            if (top + distance >= scope->turns.len ||
                turns[top + distance].level > turns[top].level)
                return FALSE;
            right_is_down = turns[top + distance].level <= foot;
        }
    }
    return TRUE;
}

static gint64 spread_about_baseline(TmLevels levels)
{
    TmLevels baseline = tm_levels_baseline(&levels);

    for (guint i = 0; i <= TM_LAST_SAMPLE; i++)
        levels.at[i] -= baseline.at[i];
    return tm_levels_spread(&levels);
}

/* The baseline may climb between two samples; then the valleys beside the top tell how far. */
static gint64 base_under(const TmScope *scope, gsize top, const gint64 around[2])
{
    const TmTurn *turns = scope->turns.data;
    gint64 valley = MAX(turns[top - 1].level, turns[MIN(top + 1, scope->turns.len - 1)].level);

    return CLAMP(valley, MIN(around[0], around[1]), MAX(around[0], around[1]));
}

/* Lists the summits that stand out, highest first. */
static void list_spikes(const TmSearch *search, Spikes *spikes)
{
    const TmScope *scope = search->scope;
    TmLevels baseline = tm_levels_baseline(&search->scope->levels);
    g_autofree gint64 *depths =
        g_new0(gint64, scope->turns.len); /* by turn: the height, negated to sort */

    g_auto(TmIds) summits = {};
    guint sample = 1;

    for (gsize i = 1; i < scope->turns.len; i += 2) {
        Spike spike = {scope->turns.data[i]};
        while (sample < TM_LAST_SAMPLE && spike.top.edge.allocs > scope->samples[sample].allocs)
            sample++;

        spike.height = spike.top.level - base_under(scope, i, &baseline.at[sample - 1]);
        depths[i] = -spike.height;

        if (spike.height >= TM_MIN_RISE / 8 && is_summit(scope, i, level_at_quarters(&spike, 1)))
            tm_vector_push(&summits, i);
    }
    tm_sort_ids(&summits, depths);

    gsize often = CLAMP((scope->life.to - scope->life.from) / CHURN_PERIOD, FEWEST_CHURN_SWINGS,
                        MOST_CHURN_SWINGS);
    gint64 churn = summits.len > often ? -depths[summits.data[often]] : 0;
    gint64 spread = spread_about_baseline(scope->levels);
    for (gsize i = 0; i < summits.len; i++) {
        guint32 top = summits.data[i];
        Spike spike = {scope->turns.data[top], -depths[top]};
        if (spike.height >= MAX(TM_MIN_RISE, spike.top.level / 20) &&
            spike.height / 5 * 2 >= churn && spike.height / SPREADS >= spread)
            tm_vector_push(spikes, spike);
    }
}

/* What the row adds to the current scope. */
static gint64 size_in_scope(const TmSearch *search, guint32 row)
{
    const TmSurvey *survey = search->survey;

    return &survey->scopes.data[tm_survey_scope_of_row(survey, row)] == search->scope
               ? tm_table_size(survey->table, row)
               : 0;
}

static void step_forward(const TmSearch *search, TmTurn *place)
{
    gboolean is_free;
    gint64 size =
        size_in_scope(search, tm_table_step(search->survey->table, &place->edge, &is_free));

    place->level += is_free ? -size : size;
}

static void step_back(const TmSearch *search, TmTurn *place)
{
    const TmTable *table = search->survey->table;
    guint32 event = tm_edge_event(place->edge) - 1;

    if (table->event_is_free.data[event / 64] >> (event % 64) & 1)
        place->level += size_in_scope(search, table->freed_row.data[--place->edge.frees]);
    else
        place->level -= size_in_scope(search, --place->edge.allocs);
}

static void weigh_row(const TmSearch *search, guint32 row, int sign, TmWeights *weights)
{
    TmWeight weight = {search->node_of_site[search->survey->table->site.data[row]],
                       sign * size_in_scope(search, row)};

    if (weights->len && weights->data[weights->len - 1].node == weight.node)
        weights->data[weights->len - 1].bytes += weight.bytes;
    else if (weight.bytes)
        tm_vector_push(weights, weight);
}

/* Blames the steep middle of the rise, where other stacks have had the least time to interfere. */
static void trace_spike(TmSearch *search, Spike *spike)
{
    const TmTable *table = search->survey->table;
    TmWeights weights = {};
    TmTurn start = spike->top;
    TmTurn end = spike->top;
    TmEdge high = spike->top.edge;

    while (end.level > level_at_quarters(spike, 1))
        step_forward(search, &end);
    for (; start.level > level_at_quarters(spike, 1); step_back(search, &start))
        high = start.level >= level_at_quarters(spike, 3) ? start.edge : high;
    spike->start = start.edge;
    spike->end = end.edge;

    for (guint32 row = start.edge.allocs; row < high.allocs; row++)
        if (table->free_number.data[row] >= high.frees)
            weigh_row(search, row, 1, &weights);
    for (guint32 number = start.edge.frees; number < high.frees; number++)
        if (table->freed_row.data[number] < start.edge.allocs)
            weigh_row(search, table->freed_row.data[number], -1, &weights);
    spike->cause = tm_blame(search->blame, &weights, TM_EXPLAINS);
    if (!spike->cause.n_frames)
        spike->pool_tag = tm_search_pool_tag(search, table->site.data[high.allocs - 1]);
}

/* The blocks of the selected cause that came and went with the spike. */
static gint64 measure_spike(const TmSearch *search, const Spike *spike, TmRange *range)
{
    const TmTable *table = search->survey->table;
    guint64 margin = (tm_edge_event(spike->end) - tm_edge_event(spike->start)) / 2 + 16;
    guint32 first_row = TM_NONE;
    guint32 last_free = 0;
    gint64 bytes = 0;

    for (guint32 row = spike->start.allocs - MIN(margin, spike->start.allocs);
         row < spike->top.edge.allocs; row++) {
        guint32 number = table->free_number.data[row];
        if (number < spike->top.edge.frees || number >= spike->end.frees + margin ||
            !size_in_scope(search, row) || !tm_search_covers(search, table->site.data[row]) ||
            tm_site_is_kept(table, table->site.data[row]) ||
            (spike->pool_tag &&
             spike->pool_tag != tm_search_pool_tag(search, table->site.data[row])))
            continue;
        bytes += tm_table_size(table, row);
        first_row = MIN(first_row, row);
        last_free = MAX(last_free, number);
    }
    if (bytes)
        *range = (TmRange){MAX(tm_table_alloc_time(table, first_row), 0),
                           tm_packed_get(&table->free_time, last_free) + 1};
    return bytes;
}

/* Start-up, and the last of a program's work before it tidies up, are no spikes by themselves. */
static gboolean is_in_mid_life(const TmSearch *search, TmRange range)
{
    TmTime life = search->scope->life.to - search->scope->life.from;

    return range.from > tm_scope_time(search->scope, search->start_up) &&
           (range.to <= tm_scope_time(search->scope, TM_WIND_DOWN) ||
            range.to - range.from < life / 20);
}

/* Gathers the spikes that have the frame of `example`, and sets their heights to 0. A focused cause
 * also takes those that noise had blurred, if it makes up most of them. */
static void gather(TmSearch *search, Spikes *spikes, const Spike *example)
{
    Spike *end = spikes->data + spikes->len;
    TmCause cause = example->cause;
    guint32 frame = tm_cause_frame(&cause);
    g_auto(TmValues) durations = {};
    gboolean any_in_mid_life = FALSE;

    for (const Spike *spike = spikes->data; spike < end; spike++)
        if (spike->height && tm_cause_frame(&spike->cause) == frame)
            tm_cause_widen(&cause, &spike->cause);

    TmLead lead = tm_search_lead(search, cause);
    gint64 spread = spread_about_baseline(tm_slice_levels(search->all, TM_COUNT_ALL, search));
    /* Noise is never focused, so a scattered cause has more to prove. */
    spread += cause.is_focused ? 0 : spread / 2;
    for (Spike *spike = spikes->data; spike < end; spike++) {
        gboolean is_own =
            tm_cause_frame(&spike->cause) == frame && spike->pool_tag == example->pool_tag;
        if (!spike->height || !(is_own || (cause.is_focused && !spike->cause.is_focused)))
            continue;

        TmRange range = {};
        gint64 bytes = spike->height / SPREADS >= spread ? measure_spike(search, spike, &range) : 0;
        gboolean explains = bytes >= MAX(spike->height / 10 * (is_own ? 5 : 6), TM_MIN_RISE);
        spike->height = is_own || explains ? 0 : spike->height;
        if (!explains)
            continue;
        lead.smallest = durations.len ? MIN(lead.smallest, bytes) : bytes;
        lead.finding.bytes = MAX(lead.finding.bytes, bytes);
        tm_range_cover(&lead.finding.range, range);
        tm_vector_push(&durations, range.to - 1 - range.from);
        any_in_mid_life |= is_in_mid_life(search, range);
    }
    if (any_in_mid_life) {
        lead.pool_tag = example->pool_tag;
        lead.finding.kind = TM_FINDING_SPIKE;
        lead.finding.count = (gint64)durations.len;
        lead.finding.duration = tm_median(durations.data, durations.len);
        tm_vector_push(&search->leads, lead);
    }
}

static guint32 shared_frame(const Spike *spike)
{
    return spike->cause.shared ? spike->cause.frames[spike->cause.shared] : 0;
}

/* A frame that spikes for all its callers, or for many, does so by its own doing. */
static void blame_shared_frames(const TmSearch *search, Spikes *spikes)
{
    g_auto(TmIntMap) calls = {};
    g_autofree guint *n_callers = g_new0(guint, spikes->len ? search->calls->frames.len : 0);

    for (const Spike *spike = spikes->data; spike < spikes->data + spikes->len; spike++) {
        guint32 frame = tm_cause_frame(&spike->cause);
        if (!shared_frame(spike))
            n_callers[frame] += MANY_CALLERS;
        else if (tm_int_map_put(&calls, (guint64)frame << 32 | shared_frame(spike), 0) == TM_NONE)
            n_callers[shared_frame(spike)]++;
    }
    for (Spike *spike = spikes->data; spike < spikes->data + spikes->len; spike++) {
        guint32 shared = shared_frame(spike);
        if (shared &&
            n_callers[shared] >= MIN(MANY_CALLERS, tm_blame_n_callers(search->blame, shared)))
            tm_cause_descend(&spike->cause);
    }
}

void tm_search_spikes(TmSearch *search)
{
    Spikes spikes = {};

    list_spikes(search, &spikes);
    for (gsize i = 0; i < spikes.len; i++)
        trace_spike(search, &spikes.data[i]);
    blame_shared_frames(search, &spikes);
    for (int is_focused = TRUE; is_focused >= FALSE; is_focused--) {
        for (gsize i = 0, n_causes = 0; i < spikes.len && n_causes < MAX_CAUSES; i++) {
            if (spikes.data[i].height && spikes.data[i].cause.is_focused == is_focused) {
                gather(search, &spikes, &spikes.data[i]);
                n_causes++;
            }
        }
    }
    tm_vector_clear(&spikes);
}
