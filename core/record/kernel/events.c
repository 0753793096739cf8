#include "record/kernel/events.h"

#include <string.h>

#include "base/sort.h"

void tm_kernel_events_init(TmKernelEvents *events)
{
    *events = (TmKernelEvents){.names = tm_strings_new()};
}

void tm_kernel_events_clear(TmKernelEvents *events)
{
    tm_vector_clear(&events->events);
    tm_vector_clear(&events->addresses);
    tm_vector_clear(&events->chain_starts);
    tm_int_map_clear(&events->chain_ids);
    g_clear_pointer(&events->names, tm_strings_free);
}

void tm_kernel_events_release(TmKernelEvents *events, TmTime limit, TmKernelEventFunc func,
                              gpointer data)
{
    TmKernelEvent *all = events->events.data;
    g_auto(TmValues) times = {};
    g_auto(TmIds) order = {};
    gsize n_kept = 0;

    for (guint32 i = 0; i < events->events.len; i++) {
        tm_vector_push(&times, all[i].time);
        if (all[i].time < limit)
            tm_vector_push(&order, i);
    }
    tm_sort_ids(&order, times.data);
    for (gsize i = 0; i < order.len; i++)
        func(&all[order.data[i]], data);
    for (gsize i = 0; i < events->events.len; i++)
        if (all[i].time >= limit)
            all[n_kept++] = all[i];
    events->events.len = n_kept;
}

static guint32 intern_chain(TmKernelEvents *events, const guint64 *stack, gsize depth)
{
    guint64 key = depth;
    guint32 chain;

    for (gsize i = 0; i < depth; i++)
        key = tm_hash(key ^ stack[i]);
    for (; (chain = tm_int_map_get(&events->chain_ids, key)) != TM_NONE; key++) {
        gsize known_depth;
        const guint64 *known = tm_kernel_events_get_chain(events, chain, &known_depth);
        if (known_depth == depth && memcmp(known, stack, depth * sizeof *stack) == 0)
            return chain;
    }
    chain = events->chain_starts.len;
    tm_int_map_put(&events->chain_ids, key, chain);
    tm_vector_push(&events->chain_starts, events->addresses.len);
    tm_vector_push(&events->addresses, depth);
    for (gsize i = 0; i < depth; i++)
        tm_vector_push(&events->addresses, stack[i]);
    return chain;
}

guint32 tm_kernel_events_chain(TmKernelEvents *events, guint64 call_site, const guint64 *stack,
                               gsize depth)
{
    for (gsize i = 0; i < depth; i++)
        if (stack[i] == call_site)
            return intern_chain(events, stack + i, depth - i);
    return intern_chain(events, &call_site, 1);
}
