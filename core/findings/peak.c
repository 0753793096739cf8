/* What made up a table's peak. */
#include <stdlib.h>

#include "findings/search.h"

#include "base/sort.h"

#define MIN_PEAK ((gint64)1 << 20)
#define MAX_SCATTERED_PARTS 3

static gint64 least_part(const TmSearch *search)
{
    return (search->survey->peak.level + 19) / 20;
}

static gint64 unclaimed_bytes(TmSlice slice, const TmSearch *covering)
{
    return tm_slice_levels(slice, TM_COUNT_ALL, covering).at[TM_LAST_SAMPLE];
}

/* Each part is a lead of its own at first. */
static gboolean add_part(TmSearch *search, TmSlice slice, TmLead part)
{
    part.finding.bytes = unclaimed_bytes(slice, search);
    if (part.finding.bytes < least_part(search) || !(part.cause.n_frames || part.pool_tag))
        return FALSE;
    for (TmHolding *holding = slice.begin; holding < slice.end; holding++)
        holding->is_claimed |= tm_search_covers(search, holding->site);
    tm_vector_push(&search->leads, part);
    return TRUE;
}

static void probe_part(TmSearch *search, TmSlice slice)
{
    if (unclaimed_bytes(slice, NULL) >= least_part(search))
        add_part(search, slice,
                 tm_search_blame_gain(search, slice, TM_COUNT_ALL, 0, TM_LAST_SAMPLE));
}

/* Where much is scattered over small frames, names the deepest one above a good part of it. */
static gboolean add_scattered_part(TmSearch *search, TmSlice all)
{
    TmWeights weights = {};

    if (unclaimed_bytes(all, NULL) < 4 * least_part(search))
        return FALSE;
    for (const TmHolding *holding = all.begin; holding < all.end; holding++)
        if (!holding->is_claimed)
            tm_vector_push(&weights,
                           (TmWeight){search->node_of_site[holding->site], holding->bytes});
    return add_part(search, all, tm_search_lead(search, tm_blame(search->blame, &weights, 0.35)));
}

static int compare_parts(const void *a, const void *b)
{
    return TM_COMPARE(((const TmLead *)b)->finding.bytes, ((const TmLead *)a)->finding.bytes);
}

/* Adds the leads from `first` on to the peak as its parts, and removes them. */
static void take_parts(TmSearch *search, gsize first, TmLead *peak)
{
    TmLead *parts = search->leads.data + first;
    gsize n = search->leads.len - first;

    for (gsize i = 0; i < n; i++) {
        for (gsize j = 0; j < i; j++) {
            if (tm_cause_frame(&parts[j].cause) == tm_cause_frame(&parts[i].cause) &&
                parts[j].pool_tag == parts[i].pool_tag) {
                tm_cause_widen(&parts[j].cause, &parts[i].cause);
                parts[j].finding.bytes += parts[i].finding.bytes;
                parts[i].finding.bytes = 0;
            }
        }
    }
    qsort(parts, n, sizeof *parts, compare_parts);
    for (guint i = 0; i < MIN(n, TM_MAX_PEAK_PARTS) && parts[i].finding.bytes; i++) {
        peak->parts[i].cause = parts[i].cause;
        peak->parts[i].pool_tag = parts[i].pool_tag;
        peak->parts[i].bytes = parts[i].finding.bytes;
        peak->n_parts++;
    }
    peak->cause = parts[0].cause;
    peak->pool_tag = parts[0].pool_tag;
    search->leads.len = first;
}

void tm_search_peak(TmSearch *search)
{
    const TmSurvey *survey = search->survey;
    gsize first = search->leads.len;
    TmHoldings holdings = {};

    if (survey->peak.level < MIN_PEAK)
        return;

    TmTime time = MAX(tm_table_alloc_time(survey->table, survey->peak.edge.allocs - 1), 0);
    TmLead peak = {{survey->table->kind, TM_FINDING_PEAK, {time, time + 1}, survey->peak.level}};
    search->scope = NULL;
    search->start_up = 0;
    tm_survey_peak_holdings(survey, &holdings);
    for (TmHolding *holding = holdings.data; holding < holdings.data + holdings.len; holding++) {
        TmScopeKind kind = survey->scopes.data[survey->scope_of_site.data[holding->site]].kind;
        holding->is_steady = TRUE;
        holding->is_claimed = kind != TM_SCOPE_OWN;
        peak.committed += kind == TM_SCOPE_ALLOCATOR ? holding->bytes : 0;
        peak.finding.count += kind == TM_SCOPE_CUSTOM ? 0 : holding->count;
        peak.finding.never_freed += kind == TM_SCOPE_OWN && holding->is_kept ? holding->bytes : 0;
    }
    if (peak.committed < least_part(search))
        peak.committed = 0;

    TmSlice all = tm_search_sort(search, &holdings);
    tm_search_frames(search, all, probe_part);
    for (guint i = 0; i < MAX_SCATTERED_PARTS; i++)
        if (!add_scattered_part(search, all))
            break;
    if (search->leads.len > first) {
        take_parts(search, first, &peak);
        tm_vector_push(&search->leads, peak);
    }
    tm_vector_clear(&holdings);
}
