#include "findings/survey.h"

#include "analysis/graph/blocks.h"
#include "analysis/pivot/classes.h"

#define MIN_TURN (TM_MIN_RISE / 4)
#define MIN_STEADY_SAMPLES 4
#define SMALL_BLOCK 4096
#define RECENT_BITS 15
#define CANCEL_INTERVAL (1 << 20)

static TmScopeKind scope_kind(const TmTrace *trace, const TmOrigin *origin)
{
    const char *commit_kind = tm_trace_text(trace, origin->labels[TM_LABEL_COMMIT_KIND]);

    return origin->nested                          ? TM_SCOPE_CUSTOM
           : g_str_equal(commit_kind, "allocator") ? TM_SCOPE_ALLOCATOR
           : g_str_equal(commit_kind, "stack")     ? TM_SCOPE_STACKS
                                                   : TM_SCOPE_OWN;
}

static void place_samples(TmScope *scope, const TmTrace *trace, const TmTable *table)
{
    scope->life = tm_trace_range(trace);
    if (scope->process != TM_NONE) {
        const TmProcess *process = &trace->processes.data[scope->process];
        scope->life.from = CLAMP(process->start, 0, trace->duration);
        scope->life.to = CLAMP(process->end, scope->life.from, scope->life.to);
    }
    for (guint i = 0; i < TM_LAST_SAMPLE && tm_scope_has_shape(scope); i++)
        scope->samples[i] = tm_table_edge_at(table, tm_scope_time(scope, i));

    /* After every allocation, and before the exit. */
    scope->samples[TM_LAST_SAMPLE] =
        (TmEdge){tm_table_n_rows(table), tm_table_edge_at(table, scope->life.to).frees};
}

void tm_survey_init(TmSurvey *survey, TmTrace *trace, TmTableKind kind)
{
    const TmTable *table = trace->tables[kind];
    g_auto(TmIntMap) scope_ids = {};
    g_autofree guint32 *scope_of_origin = g_new0(guint32, table->origins.len);

    *survey = (TmSurvey){trace, table};
    for (gsize i = 0; i < table->origins.len; i++) {
        const TmOrigin *origin = &table->origins.data[i];
        TmScope scope = {scope_kind(trace, origin),
                         kind == TM_TABLE_POOL ? TM_NONE : origin->process,
                         origin->nested ? origin->labels[TM_LABEL_HANDLE] : 0};
        guint64 key = (guint64)scope.process << 32 | (scope.handle * 4 + scope.kind);
        if (tm_int_map_get(&scope_ids, key) == TM_NONE) {
            tm_int_map_put(&scope_ids, key, survey->scopes.len);
            place_samples(&scope, trace, table);
            tm_vector_push(&survey->scopes, scope);
        }
        scope_of_origin[i] = tm_int_map_get(&scope_ids, key);
    }
    tm_vector_resize(&survey->scope_of_site, tm_table_n_sites(table));
    tm_vector_resize(&survey->largest_freed, tm_table_n_sites(table));
    for (guint32 site = 0; survey->scopes.len > 1 && site < tm_table_n_sites(table); site++)
        survey->scope_of_site.data[site] = scope_of_origin[table->sites.items.data[site].second];
}

void tm_survey_clear(TmSurvey *survey)
{
    for (gsize i = 0; i < survey->scopes.len; i++) {
        tm_vector_clear(&survey->scopes.data[i].holdings);
        tm_vector_clear(&survey->scopes.data[i].turns);
    }
    tm_vector_clear(&survey->scopes);
    tm_vector_clear(&survey->scope_of_site);
    tm_vector_clear(&survey->largest_freed);
}

/* A scope's level, and the extreme that it has reached since it last turned. */
typedef struct {
    gint64 level;
    gint64 direction; /* 1 or -1 */
    gint64 turn_size;
    gint64 weight; /* in the table's total: 1, or 0 for a custom heap */
    gint64 extreme;
    TmTurn near_extreme; /* at it, or where the block that holds it begins */
} Tracker;

static inline gint64 step(const TmTable *table, TmEdge *edge, guint32 *row)
{
    gboolean is_free;

    *row = tm_table_step(table, edge, &is_free);
    return tm_table_size(table, *row) * (1 - 2 * is_free);
}

static void turn(const TmTable *table, TmScope *scope, Tracker *tracker, TmEdge edge)
{
    TmTurn extreme = tracker->near_extreme;

    for (guint32 row; extreme.level != tracker->extreme;)
        extreme.level += step(table, &extreme.edge, &row);
    tm_vector_push(&scope->turns, extreme);
    scope->peak = MAX(scope->peak, extreme.level);
    if (tracker->direction < 0)
        tracker->turn_size = MAX(MIN_TURN, extreme.level / 64);
    tracker->direction = -tracker->direction;
    tracker->extreme = tracker->level;
    tracker->near_extreme = (TmTurn){tracker->level, edge};
}

/* Takes in a block of events of a table's only scope, unless it may hold a turn or the peak. */
static gboolean pass_block(Tracker *tracker, TmEdge start, TmCourse course, gint64 peak)
{
    gint64 farthest = tracker->level + (tracker->direction > 0 ? course.high : course.low);
    gint64 nearest = tracker->level + (tracker->direction > 0 ? course.low : course.high);
    gint64 extreme =
        (farthest - tracker->extreme) * tracker->direction > 0 ? farthest : tracker->extreme;

    if ((extreme - nearest) * tracker->direction >= tracker->turn_size ||
        (tracker->level + course.high) * tracker->weight > peak)
        return FALSE;
    if (extreme != tracker->extreme)
        tracker->near_extreme = (TmTurn){tracker->level, start};
    tracker->extreme = extreme;
    tracker->level += course.last;
    return TRUE;
}

void tm_survey_events(TmSurvey *survey, GCancellable *cancellable)
{
    const TmTable *table = survey->table;
    const TmBlocks *blocks =
        survey->scopes.len == 1 ? tm_blocks_get(survey->trace, table->kind) : NULL;
    g_autofree Tracker *trackers = g_new(Tracker, survey->scopes.len);
    guint32 n_events = tm_edge_event(tm_table_end(table));
    TmTurn peak = {};
    TmEdge edge = {};
    gint64 total = 0;

    for (gsize i = 0; i < survey->scopes.len; i++)
        trackers[i] = (Tracker){0, -1, MIN_TURN, survey->scopes.data[i].kind != TM_SCOPE_CUSTOM};
    for (guint32 event; (event = tm_edge_event(edge)) < n_events;) {
        if (event % CANCEL_INTERVAL == 0 && g_cancellable_is_cancelled(cancellable))
            return;
        if (event % TM_BLOCK_EVENTS == 0 && blocks && n_events - event >= TM_BLOCK_EVENTS &&
            pass_block(trackers, edge, blocks->levels[0].data[event / TM_BLOCK_EVENTS].course,
                       peak.level)) {
            total = trackers->level * trackers->weight;
            edge = tm_blocks_edge(blocks, event + TM_BLOCK_EVENTS);
            continue;
        }

        guint32 row;
        gint64 change = step(table, &edge, &row);
        guint32 scope = tm_survey_scope_of_row(survey, row);
        Tracker *tracker = &trackers[scope];

        tracker->level += change;
        total += change * tracker->weight;
        if (total > peak.level)
            peak = (TmTurn){total, edge};

        gint64 advance = (tracker->level - tracker->extreme) * tracker->direction;
        if (advance > 0) {
            tracker->extreme = tracker->level;
            tracker->near_extreme = (TmTurn){tracker->level, edge};
        } else if (G_UNLIKELY(-advance >= tracker->turn_size)) {
            turn(table, &survey->scopes.data[scope], tracker, edge);
        }
    }
    for (gsize i = 0; i < survey->scopes.len; i++)
        turn(table, &survey->scopes.data[i], &trackers[i], edge);
    survey->peak = peak;
}

typedef struct {
    guint64 key; /* a class or site, and two samples; 0 in an empty entry */
    guint32 index;
} Recent;

/* Finds the holding that a row can join among those that were lately added to. */
typedef struct {
    const TmTable *table;
    const TmClasses *classes;
    Recent recent[1 << RECENT_BITS];
} Holder;

static Holder *new_holder(const TmSurvey *survey)
{
    Holder *holder = g_new0(Holder, 1);

    holder->table = survey->table;
    holder->classes = tm_classes_get(survey->trace, survey->table->kind);
    return holder;
}

static void hold(Holder *holder, TmHoldings *holdings, guint32 row, guint first, guint last)
{
    const TmTable *table = holder->table;
    guint32 site = table->site.data[row];
    const TmOrigin *origin = tm_table_site_origin(table, site);
    gboolean is_kept = tm_site_is_kept(table, site);
    guint64 who =
        is_kept || origin->nested ? (guint64)1 << 32 | site : holder->classes->of_site.data[site];
    guint64 key = (who << 16 | first << 8 | last) + 1;
    Recent *recent = &holder->recent[tm_hash(key) % (1 << RECENT_BITS)];

    if (recent->key != key) {
        gboolean lives_on = origin->freed_by == TM_FREED_BY_REALLOC;
        *recent = (Recent){key, holdings->len};
        tm_vector_push(holdings, (TmHolding){
                                     .site = site,
                                     .first_row = row,
                                     .first = first,
                                     .last = last,
                                     .is_kept = is_kept,
                                     .is_steady = is_kept || lives_on ||
                                                  last - first + 1 >= MIN_STEADY_SAMPLES,
                                 });
    }

    TmHolding *holding = &holdings->data[recent->index];
    holding->bytes += tm_table_size(table, row);
    holding->count++;
    holding->last_row = row;
}

/* The last sample at which the row is live, given that it is at `first`. */
static guint last_sample(const TmScope *scope, guint first, guint32 free_number)
{
    guint last = first;

    for (guint stride = TM_LAST_SAMPLE; stride; stride /= 2)
        if (last + stride <= TM_LAST_SAMPLE && free_number >= scope->samples[last + stride].frees)
            last += stride;
    return last;
}

void tm_survey_rows(TmSurvey *survey, GCancellable *cancellable)
{
    const TmTable *table = survey->table;
    g_autofree guint *next_sample = g_new0(guint, survey->scopes.len);
    g_autofree guint32 *n_late_rows = g_new0(guint32, survey->scopes.len);
    g_autofree Holder *holder = new_holder(survey);

    for (guint32 row = 0; row < tm_table_n_rows(table); row++) {
        if (row % CANCEL_INTERVAL == 0 && g_cancellable_is_cancelled(cancellable))
            return;

        guint32 id = tm_survey_scope_of_row(survey, row);
        TmScope *scope = &survey->scopes.data[id];
        guint32 free_number = table->free_number.data[row];

        while (row >= scope->samples[next_sample[id]].allocs)
            next_sample[id]++;

        guint first = next_sample[id];
        n_late_rows[id] += first > TM_LAST_SAMPLE / 4;
        if (free_number >= scope->samples[first].frees)
            hold(holder, &scope->holdings, row, first, last_sample(scope, first, free_number));
        if (table->size.data[row] > SMALL_BLOCK && !tm_site_is_kept(table, table->site.data[row])) {
            guint32 *largest = &survey->largest_freed.data[table->site.data[row]];
            *largest = MAX(*largest, table->size.data[row]);
        }
    }
    for (gsize i = 0; i < survey->scopes.len; i++) {
        TmScope *scope = &survey->scopes.data[i];
        scope->n_late_rows = n_late_rows[i];
        for (gsize j = 0; j < scope->holdings.len; j++)
            tm_levels_note(&scope->levels, scope->holdings.data[j].first,
                           scope->holdings.data[j].last, scope->holdings.data[j].bytes);
        tm_levels_accumulate(&scope->levels);
    }
}

void tm_survey_peak_holdings(const TmSurvey *survey, TmHoldings *holdings)
{
    const TmTable *table = survey->table;
    g_autofree Holder *holder = new_holder(survey);

    for (guint32 row = 0; row < survey->peak.edge.allocs; row++)
        if (table->free_number.data[row] >= survey->peak.edge.frees)
            hold(holder, holdings, row, TM_WIND_DOWN, TM_LAST_SAMPLE);
}
