#include "analysis/pivot/singles.h"

#include "analysis/pivot/private.h"

static void free_list(gpointer rows)
{
    tm_ids_clear(rows);
    g_free(rows);
}

/* Deepest groups have equal or separate runs of slots, so a run goes by its first slot. */
void tm_singles_prepare(TmPivot *pivot, const TmGroups *groups)
{
    g_autoptr(GHashTable) old = pivot->row_lists;
    g_autoptr(GPtrArray) missing = g_ptr_array_new();
    g_auto(TmIds) list_of_slot = {};
    guint32 low = TM_NONE;
    guint32 high = 0;

    pivot->row_lists = g_hash_table_new_full(NULL, NULL, NULL, free_list);
    for (gsize i = 0; i < groups->len; i++) {
        const TmGroup *group = &groups->data[i];
        gpointer key = GUINT_TO_POINTER(group->first);
        gpointer rows;
        if (group->level < 0 || g_hash_table_contains(pivot->row_lists, key))
            continue;
        if (!old || !g_hash_table_steal_extended(old, key, NULL, &rows)) {
            g_ptr_array_add(missing, rows = g_new0(TmIds, 1));
            tm_vector_resize(&list_of_slot, tm_pivot_n_slots(pivot));
            for (guint32 slot = group->first; slot < group->last; slot++)
                list_of_slot.data[slot] = missing->len;
            low = MIN(low, group->first);
            high = MAX(high, group->last);
        }
        g_hash_table_insert(pivot->row_lists, key, rows);
    }
    for (guint32 row = 0; list_of_slot.data && row < tm_table_n_rows(pivot->table); row++) {
        TmSlotRef ref = tm_pivot_row_slot(pivot, row);
        if (ref.slot - low < high - low && ref.kinds && list_of_slot.data[ref.slot])
            tm_vector_push((TmIds *)missing->pdata[list_of_slot.data[ref.slot] - 1], row);
    }
}

/* How many of the candidates lie below `row`. NULL stands for all of the table's rows. */
static gsize count_below(const TmIds *candidates, guint32 row)
{
    gsize low = 0;

    if (!candidates)
        return row;
    for (gsize high = candidates->len; low < high;) {
        gsize middle = low + (high - low) / 2;
        if (candidates->data[middle] < row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void tm_singles_list(const TmPivot *pivot, const TmGroup *group, TmIds *rows)
{
    const TmIds *candidates =
        group->level < 0 ? NULL
                         : g_hash_table_lookup(pivot->row_lists, GUINT_TO_POINTER(group->first));
    TmGroup older = *group;

    older.kinds &= 1 << TM_AOFI | 1 << TM_AOFO;

    gsize inside = count_below(candidates, pivot->span.from.allocs);
    gsize end = count_below(candidates, pivot->span.to.allocs);
    gsize older_end = rows->len + tm_pivot_totals(pivot, &older).count;
    for (gsize i = 0; i < end; i++) {
        if (i < inside && rows->len == older_end) {
            i = inside - 1;
            continue;
        }
        guint32 row = candidates ? candidates->data[i] : i;
        if (tm_pivot_group_has_row(pivot, group, row))
            tm_vector_push(rows, row);
    }
}

TmSubject tm_singles_subject(const TmPivot *pivot, guint32 row)
{
    return (TmSubject){pivot->table->site.data[row], row,
                       tm_span_kind(pivot->span, row, pivot->table->free_number.data[row])};
}
