#include "findings/findings.h"

#include "base/parallel.h"
#include "base/sort.h"
#include "findings/search.h"
#include "findings/suppressions.h"
#include "findings/wrappers.h"

#define N_LIFETIME_TABLES (TM_TABLE_POOL + 1)
#define MAX_FINDINGS 15
#define MAX_OF_A_KIND 4 /* in one table */
/* With fewer allocations in the last three quarters of its life, a process only waited. */
#define MIN_LATE_ROWS 16
#define MIN_CHUNK_CALLERS 4
#define MIN_CHUNK ((gint64)64 << 10)
#define MAX_CHUNK ((gint64)4 << 20)

typedef struct {
    TmFindings *findings;
    GCancellable *cancellable;
    TmSearch search;
    TmSurvey surveys[N_LIFETIME_TABLES];
    TmIds late_rows; /* by process */
} Work;

const char *tm_finding_kind_name(TmFindingKind kind)
{
    static const char *const names[] = {"step", "spike", "growth", "peak", "never-freed"};

    return names[kind];
}

/* Task 0 names the stacks; the others are the two passes over each table. */
static void prepare(guint task, gpointer data)
{
    Work *work = data;

    if (task == 0) {
        work->search.calls = tm_calls_get(work->search.trace);
        work->search.blame = tm_blame_new(work->search.calls);
    } else if (work->surveys[(task - 1) / 2].table) {
        (task % 2 ? tm_survey_events : tm_survey_rows)(&work->surveys[(task - 1) / 2],
                                                       work->cancellable);
    }
}

static void count_late_rows(Work *work)
{
    tm_vector_resize(&work->late_rows, work->search.trace->processes.len);
    for (guint table = 0; table < N_LIFETIME_TABLES; table++) {
        for (gsize i = 0; i < work->surveys[table].scopes.len; i++) {
            const TmScope *scope = &work->surveys[table].scopes.data[i];
            if (scope->process != TM_NONE)
                work->late_rows.data[scope->process] += MIN(scope->n_late_rows, MIN_LATE_ROWS);
        }
    }
}

/* Claims the leaks that a pattern matches, and adds up their bytes. */
static void set_aside_suppressed(Work *work, TmSurvey *survey)
{
    TmStrings *strings = work->findings->strings;
    g_auto(TmIds) pattern_of_site = {};

    tm_suppressions_apply(work->search.trace, survey->table->kind, strings, &pattern_of_site);

    guint32 n_strings = tm_strings_count(strings);
    g_autofree gint64 *bytes = g_new0(gint64, n_strings);
    for (TmScope *scope = survey->scopes.data; scope < survey->scopes.data + survey->scopes.len;
         scope++) {
        for (gsize i = 0; i < scope->holdings.len && scope->kind <= TM_SCOPE_CUSTOM; i++) {
            TmHolding *holding = &scope->holdings.data[i];
            guint32 pattern = holding->is_kept ? pattern_of_site.data[holding->site] : 0;
            holding->is_claimed |= pattern != 0;
            bytes[pattern] += scope->kind == TM_SCOPE_OWN ? holding->bytes : 0;
        }
    }
    for (guint32 pattern = 1; pattern < n_strings; pattern++)
        if (bytes[pattern])
            tm_vector_push(&work->findings->suppressed[survey->table->kind],
                           (TmShare){tm_strings_get(strings, pattern), bytes[pattern]});
}

/* The memory that a custom heap carves up is spoken of there, not once more where it came from. */
static void set_aside_backing(TmScope *backing, const TmTable *table, const TmSurvey *heap)
{
    g_auto(TmValues) addresses = {};
    g_auto(TmIds) order = {};

    for (const TmScope *scope = heap->scopes.data; scope < heap->scopes.data + heap->scopes.len;
         scope++) {
        if (scope->kind != TM_SCOPE_CUSTOM || scope->process != backing->process)
            continue;
        for (gsize i = 0; i < scope->holdings.len; i++) {
            tm_vector_push(&order, addresses.len);
            tm_vector_push(&addresses,
                           tm_packed_get(&heap->table->address, scope->holdings.data[i].last_row));
        }
    }
    if (!addresses.data || !order.data)
        return;
    tm_sort_ids(&order, addresses.data);

    /* One block inside one holding tells for all of that site. */
    g_auto(TmIntMap) sites = {};
    for (gsize i = 0; i < backing->holdings.len; i++) {
        const TmHolding *holding = &backing->holdings.data[i];
        guint64 start = tm_packed_get(&table->address, holding->last_row);
        const guint32 *above = order.data;
        for (gsize n = order.len; n > 1; n -= n / 2)
            above += addresses.data[above[n / 2 - 1]] < (gint64)start ? n / 2 : 0;
        if (holding->is_kept &&
            addresses.data[*above] - start < (guint64)tm_table_size(table, holding->last_row))
            tm_int_map_put(&sites, holding->site, 0);
    }
    for (gsize i = 0; sites.count && i < backing->holdings.len; i++)
        if (tm_int_map_get(&sites, backing->holdings.data[i].site) != TM_NONE)
            backing->holdings.data[i].is_claimed = TRUE;
}

/* A function that commits chunks of one round size for many callers is the program's own allocator,
 * and those callers merely ran out of room. */
static void pin_private_allocators(TmSearch *search)
{
    const TmTable *table = search->survey->table;
    const TmCalls *calls = search->calls;
    g_auto(TmIntMap) n_callers = {}; /* by frame and size */
    g_auto(TmIntMap) seen = {};
    g_auto(TmIds) allocators = {};

    for (guint32 row = 0; row < tm_table_n_rows(table); row++) {
        guint32 site = table->site.data[row];
        guint32 node = search->node_of_site[site];
        guint32 frame = calls->tree->label.data[node];
        guint32 size = table->size.data[row];
        guint32 caller = calls->tree->parent.data[node];
        guint64 callers = (guint64)calls->tree->label.data[caller] << 32 |
                          calls->tree->label.data[calls->tree->parent.data[caller]];
        guint64 chunk = (guint64)frame << 32 | size;
        if (size < MIN_CHUNK || size > MAX_CHUNK || (size & (size - 1)) ||
            tm_int_map_put(&seen, tm_hash(chunk) + callers, 0) != TM_NONE)
            continue;

        guint32 n = tm_int_map_get(&n_callers, chunk) + 1; /* TM_NONE + 1 is 0 */
        tm_int_map_put(&n_callers, chunk, n);
        if (n + 1 == MIN_CHUNK_CALLERS && frame)
            tm_vector_push(&allocators, frame);
    }
    for (gsize i = 0; i < allocators.len; i++)
        if (!tm_module_is_runtime(
                tm_strings_get(calls->parts, calls->frames.data[allocators.data[i]].module)))
            tm_blame_pin(search->blame, allocators.data[i]);
}

static gboolean has_custom_heap(const TmSurvey *survey)
{
    for (gsize i = 0; i < survey->scopes.len; i++)
        if (survey->scopes.data[i].kind == TM_SCOPE_CUSTOM)
            return TRUE;
    return FALSE;
}

static void search_scope(Work *work, TmScope *scope)
{
    TmSearch *search = &work->search;
    gboolean has_shape = tm_scope_has_shape(scope);

    search->scope = scope;
    search->went_on = has_shape && (scope->process == TM_NONE ||
                                    work->late_rows.data[scope->process] >= MIN_LATE_ROWS);
    search->start_up = has_shape ? tm_levels_start_up(&scope->levels) : 0;
    search->all = tm_search_sort(search, &scope->holdings);
    if (has_shape && scope->kind != TM_SCOPE_ALLOCATOR)
        tm_search_spikes(search);
    tm_search_trends(search);
}

static void search_table(Work *work, TmSurvey *survey)
{
    const TmSurvey *heap = &work->surveys[TM_TABLE_HEAP];
    TmSearch *search = &work->search;
    gboolean any_custom = has_custom_heap(heap);
    g_autofree guint32 *largest_freed = g_new0(guint32, tm_tree_n_nodes(search->calls->tree));

    search->survey = survey;
    search->node_of_site = search->calls->node_of_site[survey->table->kind].data;
    for (gsize site = 0; site < survey->largest_freed.len; site++) {
        guint32 size = survey->largest_freed.data[site];
        if (size && size > largest_freed[search->node_of_site[site]])
            largest_freed[search->node_of_site[site]] = size;
    }
    search->largest_freed = largest_freed;
    if (survey->table->kind == TM_TABLE_COMMIT)
        pin_private_allocators(search);
    if (tm_suppressions_any(search->trace))
        set_aside_suppressed(work, survey);

    for (gsize i = 0; i < survey->scopes.len && !g_cancellable_is_cancelled(work->cancellable);
         i++) {
        TmScope *scope = &survey->scopes.data[i];
        if (scope->kind == TM_SCOPE_STACKS)
            continue;
        if (scope->kind == TM_SCOPE_OWN && any_custom)
            set_aside_backing(scope, survey->table, heap);
        search_scope(work, scope);
    }
    tm_search_peak(search);
    search->largest_freed = NULL;
}

static const TmScope *find_scope(const TmSurvey *survey, TmScopeKind kind, guint32 process)
{
    for (gsize i = 0; i < survey->scopes.len; i++)
        if (survey->scopes.data[i].kind == kind && survey->scopes.data[i].process == process)
            return &survey->scopes.data[i];
    return NULL;
}

/* An allocator's growth is news only where the heap's blocks are far from explaining it. */
static gboolean is_explained_by_heap(const Work *work, const TmLead *lead)
{
    if (!lead->scope || lead->scope->kind != TM_SCOPE_ALLOCATOR)
        return FALSE;

    const TmScope *heap =
        find_scope(&work->surveys[TM_TABLE_HEAP], TM_SCOPE_OWN, lead->scope->process);
    return heap && (lead->finding.bytes - 32 * TM_MIN_RISE) / 3 < heap->peak;
}

/* What the allocator committed while the heap rose, if it is about as much. */
static gint64 committed_meanwhile(const Work *work, const TmLead *lead)
{
    const TmFinding *finding = &lead->finding;
    const TmSurvey *commit = &work->surveys[TM_TABLE_COMMIT];

    if (finding->table != TM_TABLE_HEAP || finding->bytes < TM_MIN_RISE || lead->n_processes > 1 ||
        (finding->kind != TM_FINDING_STEP && finding->kind != TM_FINDING_GROWTH))
        return 0;

    const TmScope *allocator = find_scope(commit, TM_SCOPE_ALLOCATOR, lead->scope->process);
    if (!allocator)
        return 0;

    TmLevels levels = allocator->levels;
    guint from = 0;
    guint to = TM_LAST_SAMPLE;
    while (from < TM_LAST_SAMPLE && tm_scope_time(allocator, from + 1) < finding->range.from)
        from++;
    while (to > from && tm_scope_time(allocator, to - 1) >= finding->range.to)
        to--;

    gint64 committed = levels.at[to] - levels.at[from];
    return committed >= finding->bytes / 2 && committed / 2 <= finding->bytes ? committed : 0;
}

/* Leads with equal keys are one finding. */
static guint64 lead_key(const TmLead *lead, const TmTrace *trace)
{
    const TmScope *scope = lead->scope;
    guint32 parts[] = {
        lead->finding.table,
        lead->finding.kind,
        tm_cause_frame(&lead->cause),
        lead->pool_tag,
        scope ? scope->handle * 4 + scope->kind : 0,
        scope && scope->process != TM_NONE ? trace->processes.data[scope->process].name : 0,
    };
    guint64 key = 0;

    for (guint i = 0; i < G_N_ELEMENTS(parts); i++)
        key = tm_hash(key + parts[i] + 1);
    return key;
}

static void absorb(TmLead *lead, const TmLead *other)
{
    TmFinding *finding = &lead->finding;

    finding->bytes = finding->kind == TM_FINDING_SPIKE ? MAX(finding->bytes, other->finding.bytes)
                                                       : finding->bytes + other->finding.bytes;
    finding->count += other->finding.count;
    finding->never_freed += other->finding.never_freed;
    finding->rate = lead->scope == other->scope ? finding->rate + other->finding.rate
                                                : MAX(finding->rate, other->finding.rate);
    tm_range_cover(&finding->range, other->finding.range);
    tm_cause_widen(&lead->cause, &other->cause);
    lead->smallest = MIN(lead->smallest, other->smallest);
    lead->n_processes += lead->scope != other->scope;
    lead->scope = other->scope;
}

static void choose_findings(Work *work)
{
    TmLead *leads = work->search.leads.data;
    guint n_of_kind[N_LIFETIME_TABLES][TM_FINDING_NEVER_FREED + 1] = {};
    g_auto(TmIntMap) lead_of_key = {};
    g_auto(TmValues) ranks = {};
    g_auto(TmIds) order = {};

    for (guint32 i = 0; i < work->search.leads.len; i++) {
        guint64 key = lead_key(&leads[i], work->search.trace);
        guint32 earlier = tm_int_map_get(&lead_of_key, key);
        if (is_explained_by_heap(work, &leads[i]))
            continue;
        if (earlier != TM_NONE) {
            absorb(&leads[earlier], &leads[i]);
        } else {
            tm_int_map_put(&lead_of_key, key, i);
            tm_vector_push(&order, i);
        }
    }
    for (gsize i = 0; i < work->search.leads.len; i++)
        tm_vector_push(&ranks, -leads[i].finding.bytes);
    tm_sort_ids(&order, ranks.data);
    for (gsize i = 0; i < order.len && work->findings->items.len < MAX_FINDINGS; i++) {
        TmLead *lead = &leads[order.data[i]];
        if (n_of_kind[lead->finding.table][lead->finding.kind]++ >= MAX_OF_A_KIND)
            continue;
        lead->committed += committed_meanwhile(work, lead);
        tm_vector_push(&work->findings->items,
                       tm_lead_describe(lead, &work->search, work->findings->strings));
    }
}

TmFindings *tm_findings_new(TmTrace *trace, GCancellable *cancellable, GError **error)
{
    g_autoptr(TmFindings) findings = g_atomic_rc_box_new0(TmFindings);
    Work work = {findings, cancellable, {trace}};

    findings->strings = tm_strings_new();
    for (guint table = 0; table < N_LIFETIME_TABLES; table++)
        if (trace->tables[table])
            tm_survey_init(&work.surveys[table], trace, table);
    tm_parallel(1 + 2 * N_LIFETIME_TABLES, prepare, &work);
    count_late_rows(&work);
    for (guint table = 0; table < N_LIFETIME_TABLES; table++)
        if (trace->tables[table] && !g_cancellable_is_cancelled(cancellable))
            search_table(&work, &work.surveys[table]);
    choose_findings(&work);

    for (guint table = 0; table < N_LIFETIME_TABLES; table++)
        tm_survey_clear(&work.surveys[table]);
    tm_blame_free(work.search.blame);
    tm_vector_clear(&work.search.leads);
    tm_vector_clear(&work.late_rows);
    if (g_cancellable_set_error_if_cancelled(cancellable, error))
        return NULL;
    return g_steal_pointer(&findings);
}

TmFindings *tm_findings_ref(TmFindings *findings)
{
    return g_atomic_rc_box_acquire(findings);
}

static void clear_findings(gpointer data)
{
    TmFindings *findings = data;

    for (gsize i = 0; i < findings->items.len; i++) {
        tm_vector_clear(&findings->items.data[i].parts);
        tm_view_clear(&findings->items.data[i].view);
    }
    tm_vector_clear(&findings->items);
    for (guint table = 0; table < TM_N_TABLES; table++)
        tm_vector_clear(&findings->suppressed[table]);
    tm_strings_free(findings->strings);
}

void tm_findings_unref(TmFindings *findings)
{
    g_atomic_rc_box_release_full(findings, clear_findings);
}

TmTableKind tm_main_lifetime_table(const TmTrace *trace)
{
    static const TmTableKind tables[] = {TM_TABLE_HEAP, TM_TABLE_COMMIT, TM_TABLE_POOL};

    for (guint i = 0; i < G_N_ELEMENTS(tables); i++)
        if (trace->tables[tables[i]])
            return tables[i];
    return TM_N_TABLES;
}

const TmFinding *tm_findings_successor(const TmFindings *findings, const TmFinding *old)
{
    const TmFinding *best = NULL;

    for (gsize i = 0; i < findings->items.len; i++) {
        const TmFinding *item = &findings->items.data[i];
        if (item->table == old->table && item->kind == old->kind &&
            item->range.from < old->range.to && old->range.from < item->range.to &&
            (!best || ABS(item->bytes - old->bytes) < ABS(best->bytes - old->bytes)))
            best = item;
    }
    return best;
}
