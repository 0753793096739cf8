#include "findings/search.h"

#include "base/sort.h"

/* A key holds the allocating frame and its callers. Frames that share these bits share a group. */
#define KEY_BITS 21
#define KEY_MASK ((1U << KEY_BITS) - 1)

TmLevels tm_slice_levels(TmSlice slice, TmCounted counted, const TmSearch *search)
{
    TmLevels levels = {};

    for (const TmHolding *holding = slice.begin; holding < slice.end; holding++)
        if (tm_holding_counts(holding, counted) &&
            (!search || tm_search_covers(search, holding->site)))
            tm_levels_note(&levels, holding->first, holding->last, holding->bytes);
    tm_levels_accumulate(&levels);
    return levels;
}

static gint64 key_of_site(TmSearch *search, guint32 site)
{
    const TmTree *tree = search->calls->tree;
    guint32 node = search->node_of_site[site];
    gint64 key = 0;

    for (guint climb = 0; climb <= TM_MAX_CLIMB; climb++) {
        node = tm_blame_skip_wrappers(search->blame, node);
        key = key << KEY_BITS | (tree->label.data[node] & KEY_MASK);
        node = tree->parent.data[node];
    }
    return key ? key : tm_search_pool_tag(search, site) & KEY_MASK;
}

TmSlice tm_search_sort(TmSearch *search, TmHoldings *holdings)
{
    g_autofree gint64 *keys = g_new(gint64, holdings->len);
    g_auto(TmIds) order = {};
    TmHoldings sorted = {};

    for (guint32 i = 0; i < holdings->len; i++) {
        keys[i] = key_of_site(search, holdings->data[i].site);
        tm_vector_push(&order, i);
    }
    tm_sort_ids(&order, keys);
    tm_vector_reserve(&sorted, holdings->len + 1);
    for (gsize i = 0; i < order.len; i++) {
        tm_vector_push(&sorted, holdings->data[order.data[i]]);
        sorted.data[i].key = keys[order.data[i]];
    }
    tm_vector_clear(holdings);
    *holdings = sorted;
    return (TmSlice){sorted.data, sorted.data + sorted.len};
}

static guint32 frame_at(const TmHolding *holding, guint climb)
{
    return holding->key >> KEY_BITS * (TM_MAX_CLIMB - climb) & KEY_MASK;
}

/* Moves `part` to the next holdings of `whole` that agree up to `climb`. */
static gboolean next_part(TmSlice whole, guint climb, TmSlice *part)
{
    part->begin = part->end = part->end ? part->end : whole.begin;
    if (part->begin == whole.end)
        return FALSE;

    /* Without a frame, the whole key is a pool tag. */
    guint shift = frame_at(part->begin, 0) ? KEY_BITS * (TM_MAX_CLIMB - climb) : 0;
    while (part->end < whole.end && part->end->key >> shift == part->begin->key >> shift)
        part->end++;
    return TRUE;
}

static gint64 gain_between(const TmHolding *holding, guint from, guint to)
{
    return holding->bytes * ((holding->first <= to && to <= holding->last) -
                             (holding->first <= from && from <= holding->last));
}

static gint64 gain_after_start_up(const TmSearch *search, TmSlice slice)
{
    gint64 gain = 0;

    for (const TmHolding *holding = slice.begin; holding < slice.end; holding++)
        if (tm_holding_counts(holding, TM_COUNT_STEADY))
            gain += gain_between(holding, search->start_up,
                                 holding->is_kept ? TM_LAST_SAMPLE : TM_WIND_DOWN);
    return gain;
}

/* A frame that gains memory for all its callers, or for many, does so by its own doing. */
static gboolean gains_for_all(const TmSearch *search, TmSlice slice, guint climb)
{
    gint64 total = gain_after_start_up(search, slice);
    guint n_gaining = 0;

    for (TmSlice part = {}; next_part(slice, climb + 1, &part);)
        n_gaining += gain_after_start_up(search, part) > ABS(total) / 50;
    return n_gaining >= tm_blame_n_callers(search->blame, frame_at(slice.begin, climb));
}

static void search_frame(TmSearch *search, TmSlice slice, guint climb, TmProbe probe)
{
    if (climb == TM_MAX_CLIMB || !frame_at(slice.begin, climb)) {
        probe(search, slice);
        return;
    }

    gboolean is_own_doing = gains_for_all(search, slice, climb);
    if (is_own_doing)
        probe(search, slice);
    for (TmSlice part = {}; next_part(slice, climb + 1, &part);)
        if (tm_blame_n_callers(search->blame, frame_at(slice.begin, climb)) >= 2 + climb)
            search_frame(search, part, climb + 1, probe);
    if (!is_own_doing)
        probe(search, slice);
}

void tm_search_frames(TmSearch *search, TmSlice sorted, TmProbe probe)
{
    for (TmSlice part = {}; next_part(sorted, 0, &part);)
        search_frame(search, part, 0, probe);
}

TmLead tm_search_lead(TmSearch *search, TmCause cause)
{
    tm_blame_select(search->blame, &cause);
    return (TmLead){
        .finding.table = search->survey->table->kind,
        .scope = search->scope,
        .cause = cause,
        .n_processes = 1,
    };
}

TmLead tm_search_blame_gain(TmSearch *search, TmSlice slice, TmCounted counted, guint from,
                            guint to)
{
    TmWeights weights = {};
    guint32 tag = TM_NONE;

    /* An allocator's stack is only that of the call that ran out of room. */
    if (search->scope && search->scope->kind == TM_SCOPE_ALLOCATOR)
        return tm_search_lead(search, (TmCause){});
    for (const TmHolding *holding = slice.begin; holding < slice.end; holding++) {
        gint64 gain = tm_holding_counts(holding, counted) ? gain_between(holding, from, to) : 0;
        if (gain)
            tm_vector_push(&weights, (TmWeight){search->node_of_site[holding->site], gain});
        if (gain > 0 && tag)
            tag = tag == TM_NONE || tag == tm_search_pool_tag(search, holding->site)
                      ? tm_search_pool_tag(search, holding->site)
                      : 0;
    }

    TmLead lead = tm_search_lead(search, tm_blame(search->blame, &weights, TM_EXPLAINS));
    lead.pool_tag = lead.cause.n_frames || tag == TM_NONE ? 0 : tag;
    return lead;
}

void tm_range_cover(TmRange *range, TmRange other)
{
    *range = range->from == range->to
                 ? other
                 : (TmRange){MIN(range->from, other.from), MAX(range->to, other.to)};
}

void tm_search_claim(const TmSearch *search, TmHolding *holding, TmLead *lead)
{
    const TmTable *table = search->survey->table;

    holding->is_claimed = TRUE;
    lead->finding.count += holding->count;
    lead->finding.never_freed += holding->is_kept ? holding->bytes : 0;
    tm_range_cover(&lead->finding.range,
                   (TmRange){MAX(tm_table_alloc_time(table, holding->first_row), 0),
                             MAX(tm_table_alloc_time(table, holding->last_row), 0) + 1});
}
