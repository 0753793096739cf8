#include "analysis/id-set.h"

#include <stdlib.h>

#include "base/sort.h"

gboolean tm_id_set_equal(const TmIdSet *a, const TmIdSet *b)
{
    for (gsize i = 0; a->count == b->count && i < a->slots.len; i++)
        if (a->slots.data[i].stored && !tm_id_set_has(b, a->slots.data[i].key))
            return FALSE;
    return a->count == b->count;
}

void tm_id_set_merge(TmIdSet *set, const TmIdSet *other)
{
    g_auto(TmValues) ids = {};

    /* Copied in the order of their slots, a growing table's entries would pile up in one place. */
    tm_id_set_list(other, &ids);
    for (gsize i = 0; i < ids.len; i++)
        tm_id_set_put(set, ids.data[i], TRUE);
}

static int compare_ids(const void *a, const void *b)
{
    return TM_COMPARE(*(const gint64 *)a, *(const gint64 *)b);
}

void tm_id_set_list(const TmIdSet *set, TmValues *ids)
{
    gsize start = ids->len;

    for (gsize i = 0; i < set->slots.len; i++)
        if (set->slots.data[i].stored)
            tm_vector_push(ids, (gint64)set->slots.data[i].key);
    if (ids->len > start)
        qsort(ids->data + start, ids->len - start, sizeof *ids->data, compare_ids);
}
