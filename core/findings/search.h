/* What the searches for each kind of finding share. */
#pragma once

#include "findings/blame.h"
#include "findings/findings.h"
#include "findings/survey.h"

#define TM_MAX_PEAK_PARTS 5

/* A finding before it is put into words. */
typedef struct {
    TmFinding finding; /* its numbers */
    const TmScope *scope;
    TmCause cause;
    guint32 pool_tag;  /* of a cause without a frame, if its rows agree */
    guint n_processes; /* of one name, in which it was found */
    gint64 smallest;   /* of repeated spikes */
    gint64 committed;  /* what the allocator took from the system meanwhile, or holds at a peak */
    guint n_parts;
    struct {
        TmCause cause;
        guint32 pool_tag;
        gint64 bytes;
    } parts[TM_MAX_PEAK_PARTS];
} TmLead;

typedef TM_VECTOR(TmLead) TmLeads;

/* A run of holdings. */
typedef struct {
    TmHolding *begin;
    TmHolding *end;
} TmSlice;

typedef struct {
    TmTrace *trace;
    const TmCalls *calls;
    TmBlame *blame;
    TmLeads leads;

    /* The table being searched. */
    const TmSurvey *survey;
    const guint32 *node_of_site;
    const guint32 *largest_freed; /* by node */

    /* The scope being searched. */
    const TmScope *scope;
    TmSlice all;
    guint start_up;
    gboolean went_on; /* the process went on allocating after start-up */
} TmSearch;

/* Which holdings count. */
typedef enum {
    TM_COUNT_KEPT,
    TM_COUNT_STEADY,
    TM_COUNT_ALL,
    TM_COUNT_FREED,
} TmCounted;

static inline gboolean tm_holding_counts(const TmHolding *holding, TmCounted counted)
{
    return !holding->is_claimed && (counted == TM_COUNT_KEPT     ? holding->is_kept
                                    : counted == TM_COUNT_STEADY ? holding->is_steady
                                    : counted == TM_COUNT_FREED  ? !holding->is_kept
                                                                 : TRUE);
}

/* Whether the selected cause covers the site. */
static inline gboolean tm_search_covers(const TmSearch *search, guint32 site)
{
    return tm_blame_covers(search->blame, search->node_of_site[site]);
}

static inline guint32 tm_search_pool_tag(const TmSearch *search, guint32 site)
{
    return tm_table_site_origin(search->survey->table, site)->labels[TM_LABEL_POOL_TAG];
}

/* With `search`, only what its selected cause covers. */
TmLevels tm_slice_levels(TmSlice slice, TmCounted counted, const TmSearch *search);

/* Orders holdings by the frame that allocated them, and then by its callers. */
TmSlice tm_search_sort(TmSearch *search, TmHoldings *holdings);

/* Looks for a finding in a slice, and claims the holdings that make it up. */
typedef void (*TmProbe)(TmSearch *search, TmSlice slice);

/* Probes the holdings of each allocating frame; those of a shared frame, by caller too. */
void tm_search_frames(TmSearch *search, TmSlice sorted, TmProbe probe);

/* Blames what the slice gained from sample `from` to `to`, and selects that cause. */
TmLead tm_search_blame_gain(TmSearch *search, TmSlice slice, TmCounted counted, guint from,
                            guint to);

/* A lead in the current scope, whose cause it selects. */
TmLead tm_search_lead(TmSearch *search, TmCause cause);

/* Claims a holding, and adds its blocks and their times to the lead. */
void tm_search_claim(const TmSearch *search, TmHolding *holding, TmLead *lead);

/* Makes `range` reach over `other` too; an empty one is replaced. */
void tm_range_cover(TmRange *range, TmRange other);

/* The searches, which append to the leads. The first two are for the current scope. */
void tm_search_spikes(TmSearch *search);
void tm_search_trends(TmSearch *search);
void tm_search_peak(TmSearch *search);

/* Gives the finding its words and its view. */
TmFinding tm_lead_describe(const TmLead *lead, const TmSearch *search, TmStrings *strings);
