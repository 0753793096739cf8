#include "analysis/pivot/singles.h"

#include "analysis/pivot/private.h"
#include "base/parallel.h"

#define N_PARTS 16

static void free_list(gpointer rows)
{
    tm_ids_clear(rows);
    g_free(rows);
}

typedef struct {
    const TmPivot *pivot;
    TmIds list_of_slot; /* an index + 1, or 0 */
    guint32 low;        /* the slots with a list lie in [low, high) */
    guint32 high;
    TmIds found[N_PARTS];
} Search;

static void search_part(guint part, gpointer data)
{
    Search *search = data;
    guint32 n_rows = tm_table_n_rows(search->pivot->table);
    guint32 low = search->low;
    guint32 n_slots = search->high - low;
    TmSlotRef refs[TM_SCAN_BATCH];
    TmScan scan;

    tm_pivot_scan(search->pivot, &scan, tm_share(n_rows, part, N_PARTS),
                  tm_share(n_rows, part + 1, N_PARTS), 0);
    while (tm_scan_rows(&scan)) {
        tm_pivot_scan_slots(search->pivot, &scan, refs);
        for (guint i = 0, n = scan.n_rows; i < n; i++)
            if (refs[i].slot - low < n_slots && refs[i].kinds &&
                search->list_of_slot.data[refs[i].slot])
                tm_vector_push(&search->found[part], scan.rows[i]);
    }
}

static void fill_lists(Search *search, const GPtrArray *lists)
{
    tm_parallel(N_PARTS, search_part, search);
    for (TmIds *found = search->found; found < search->found + N_PARTS; found++) {
        for (gsize i = 0; i < found->len; i++) {
            guint32 slot = tm_pivot_row_slot(search->pivot, found->data[i]).slot;
            TmIds *rows = lists->pdata[search->list_of_slot.data[slot] - 1];
            tm_vector_push(rows, found->data[i]);
        }
        tm_vector_clear(found);
    }
    tm_vector_clear(&search->list_of_slot);
}

/* Deepest groups have equal or separate runs of slots, so a run goes by its first slot. */
void tm_singles_prepare(TmPivot *pivot, const TmGroups *groups)
{
    g_autoptr(GHashTable) old = pivot->row_lists;
    g_autoptr(GPtrArray) missing = g_ptr_array_new();
    Search search = {pivot, .low = TM_NONE};

    pivot->row_lists = g_hash_table_new_full(NULL, NULL, NULL, free_list);
    for (gsize i = 0; i < groups->len; i++) {
        const TmGroup *group = &groups->data[i];
        gpointer key = GUINT_TO_POINTER(group->first);
        gpointer rows;
        if (group->level < 0 || g_hash_table_contains(pivot->row_lists, key))
            continue;
        if (!old || !g_hash_table_steal_extended(old, key, NULL, &rows)) {
            g_ptr_array_add(missing, rows = g_new0(TmIds, 1));
            tm_vector_resize(&search.list_of_slot, tm_pivot_n_slots(pivot));
            for (guint32 slot = group->first; slot < group->last; slot++)
                search.list_of_slot.data[slot] = missing->len;
            search.low = MIN(search.low, group->first);
            search.high = MAX(search.high, group->last);
        }
        g_hash_table_insert(pivot->row_lists, key, rows);
    }
    if (missing->len)
        fill_lists(&search, missing);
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
        if (tm_pivot_group_has_row(pivot, group, row, tm_pivot_row_slot(pivot, row)))
            tm_vector_push(rows, row);
    }
}

TmSubject tm_singles_subject(const TmPivot *pivot, guint32 row)
{
    return (TmSubject){pivot->table->site.data[row], row,
                       tm_span_kind(pivot->span, row, pivot->table->free_number.data[row])};
}
