#include "store/trace.h"

struct _TmDerived {
    TmDerived *next;
    const TmDerivation *derivation;
    guint variant;
    GMutex building;
    gpointer result;
};

/* Guards every trace's list of derived data, but not the building of it. */
static GMutex derived_lock;

static void free_contents(TmTrace *trace)
{
    g_free(trace->path);
    tm_strings_free(trace->strings);
    tm_stacks_clear(&trace->stacks);
    for (guint kind = 0; kind < TM_N_TABLES; kind++)
        g_clear_pointer(&trace->tables[kind], tm_table_free);
    tm_vector_clear(&trace->processes);
    tm_vector_clear(&trace->notices);
    tm_vector_clear(&trace->facts);
    tm_vector_clear(&trace->marks);
    tm_vector_clear(&trace->resident_samples);
    tm_vector_clear(&trace->suppressions);
}

static void clear_trace(gpointer data)
{
    TmTrace *trace = data;

    while (trace->derived) {
        g_autofree TmDerived *derived = trace->derived;
        trace->derived = derived->next;
        g_clear_pointer(&derived->result, derived->derivation->free);
        g_mutex_clear(&derived->building);
    }
    tm_names_free(trace->names);
    if (trace->base)
        tm_trace_unref(trace->base);
    else
        free_contents(trace);
}

TmTrace *tm_trace_ref(TmTrace *trace)
{
    return g_atomic_rc_box_acquire(trace);
}

void tm_trace_unref(TmTrace *trace)
{
    g_atomic_rc_box_release_full(trace, clear_trace);
}

TmTrace *tm_trace_with_names(TmTrace *trace, TmNames *names)
{
    [[maybe_unused]] g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&derived_lock);
    TmTrace *named = g_atomic_rc_box_dup(sizeof *trace, trace);

    named->base = tm_trace_ref(trace->base ? trace->base : trace);
    named->names = names;
    named->derived = NULL;
    return named;
}

static TmDerived *find_derived(TmTrace *trace, const TmDerivation *derivation, guint variant)
{
    [[maybe_unused]] g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&derived_lock);

    for (TmDerived *derived = trace->derived; derived; derived = derived->next)
        if (derived->derivation == derivation && derived->variant == variant)
            return derived;

    TmDerived *derived = g_new(TmDerived, 1);
    *derived = (TmDerived){trace->derived, derivation, variant};
    g_mutex_init(&derived->building);
    return trace->derived = derived;
}

gpointer tm_trace_derive(TmTrace *trace, const TmDerivation *derivation, guint variant)
{
    TmTrace *owner = trace->base && !derivation->uses_names ? trace->base : trace;
    TmDerived *derived = find_derived(owner, derivation, variant);
    [[maybe_unused]] g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&derived->building);

    if (!derived->result)
        derived->result = derivation->build(owner, variant);
    return derived->result;
}
