/* A table boiled down to what findings need, by one pass over its events and one over its rows. */
#pragma once

#include "findings/shapes.h"
#include "store/trace.h"

/* A process that lives less long has no shape: only a peak, and what it left. */
#define TM_MIN_LIFE (100 * TM_MILLISECOND)
/* The least step or spike worth a word. */
#define TM_MIN_RISE ((gint64)512 << 10)

/* Rows of one class that are live at the same samples. Where single sites matter (what is kept, and
 * custom heaps), they are of one site. */
typedef struct {
    gint64 bytes;
    guint64 key; /* set by tm_search_sort() */
    guint32 site;
    guint32 count;
    guint32 first_row;
    guint32 last_row;
    guint8 first; /* samples, inclusive */
    guint8 last;
    guint8 is_kept : 1;    /* never freed, or left at exit */
    guint8 is_steady : 1;  /* kept, reallocated, or live for several samples */
    guint8 is_claimed : 1; /* explained already, or not to be spoken of */
} TmHolding;

typedef TM_VECTOR(TmHolding) TmHoldings;

/* Where the level turned. Valleys and tops alternate, from a valley. */
typedef struct {
    gint64 level;
    TmEdge edge;
} TmTurn;

typedef enum {
    TM_SCOPE_OWN,       /* what the program asked for */
    TM_SCOPE_CUSTOM,    /* a custom heap */
    TM_SCOPE_ALLOCATOR, /* commits that grow a heap */
    TM_SCOPE_STACKS,    /* commits for threads */
} TmScopeKind;

/* Memory that is judged together: one kind of it in one process, or all of the pool. */
typedef struct {
    TmScopeKind kind;
    guint32 process; /* TM_NONE in the pool */
    guint32 handle;  /* of a custom heap */
    TmRange life;
    TmEdge samples[TM_LAST_SAMPLE + 1];
    guint32 n_late_rows; /* allocated after the first quarter of its life */
    gint64 peak;
    TmHoldings holdings;
    TmLevels levels;
    TM_VECTOR(TmTurn) turns;
} TmScope;

typedef struct {
    TmTrace *trace;
    const TmTable *table;
    TM_VECTOR(TmScope) scopes;
    TmIds scope_of_site;
    TmIds largest_freed; /* by site; small blocks count as 0 */
    TmTurn peak;         /* of the table, without custom heaps */
} TmSurvey;

void tm_survey_init(TmSurvey *survey, TmTrace *trace, TmTableKind kind);
void tm_survey_clear(TmSurvey *survey);

/* The two passes may run at the same time. They stop early when cancelled. */
void tm_survey_events(TmSurvey *survey, GCancellable *cancellable);
void tm_survey_rows(TmSurvey *survey, GCancellable *cancellable);

/* What is live at the peak, as if allocated at the wind-down. */
void tm_survey_peak_holdings(const TmSurvey *survey, TmHoldings *holdings);

static inline guint32 tm_survey_scope_of_row(const TmSurvey *survey, guint32 row)
{
    return survey->scopes.len == 1 ? 0 : survey->scope_of_site.data[survey->table->site.data[row]];
}

static inline gboolean tm_scope_has_shape(const TmScope *scope)
{
    return scope->life.to - scope->life.from >= TM_MIN_LIFE;
}

static inline TmTime tm_scope_time(const TmScope *scope, guint sample)
{
    return scope->life.from +
           (TmTime)((__int128)(scope->life.to - scope->life.from) * sample / TM_LAST_SAMPLE);
}

static inline gboolean tm_site_is_kept(const TmTable *table, guint32 site)
{
    guint32 freed_by = tm_table_site_origin(table, site)->freed_by;

    return freed_by == TM_FREED_NEVER || freed_by == TM_FREED_BY_EXIT;
}
