#include "analysis/pivot/peak-memo.h"

#define MAX_GROUPS 4096
/* About 64 MB. Past it, further blocks are read each time. */
#define MAX_RECORDS 3000000

/* A group that a block changes. A block's records end with one whose id is TM_NONE. */
typedef struct __attribute__((packed, aligned(4))) {
    gint64 high;
    gint64 last;
    guint32 id;
} Record;

typedef TM_VECTOR(Record) Records;

typedef enum : guint8 {
    UNSEEN,
    CLOSED,
    OPEN,
} State;

struct _TmPeakMemo {
    /* A group's id holds in every forest: it stands for that of its parent, and where it begins. */
    TmPairs ids;
    TM_VECTOR(State) states;
    TmIds id_of_group; /* these two for the present forest */
    TmIds group_of_id;

    TM_VECTOR(Records) records;    /* by block of the top level */
    TmIds starts[TM_BLOCK_LEVELS]; /* by block: an index into those + 1, or 0 */
    guint n_records;
};

TmPeakMemo *tm_peak_memo_new(void)
{
    return g_new0(TmPeakMemo, 1);
}

static void forget(TmPeakMemo *memo)
{
    for (gsize i = 0; i < memo->records.len; i++)
        tm_vector_clear(&memo->records.data[i]);
    for (guint level = 0; level < TM_BLOCK_LEVELS; level++)
        tm_vector_clear(&memo->starts[level]);
    tm_vector_clear(&memo->records);
    tm_vector_clear(&memo->group_of_id);
    tm_vector_clear(&memo->id_of_group);
    tm_vector_clear(&memo->states);
    tm_pairs_clear(&memo->ids);
    *memo = (TmPeakMemo){};
}

void tm_peak_memo_free(TmPeakMemo *memo)
{
    forget(memo);
    g_free(memo);
}

/* FALSE if a group is open that was closed, or the other way round. */
static gboolean identify_groups(TmPeakMemo *memo, const TmForest *forest)
{
    g_auto(TmBytes) is_open = {};

    tm_vector_resize(&is_open, forest->groups.len);
    tm_vector_resize(&memo->id_of_group, forest->groups.len);
    for (guint32 i = 0; i < forest->groups.len; i++) {
        const TmGroup *group = &forest->groups.data[i];
        guint32 parent = tm_forest_parent(forest, i);
        memo->id_of_group.data[i] =
            tm_pairs_intern(&memo->ids, parent == TM_NONE ? 0 : memo->id_of_group.data[parent] + 1,
                            group->first << TM_N_KINDS | group->kinds);
        if (parent != TM_NONE)
            is_open.data[parent] = TRUE;
    }
    tm_vector_resize(&memo->states, memo->ids.items.len);
    tm_vector_resize(&memo->group_of_id, memo->ids.items.len);
    for (guint32 i = 0; i < forest->groups.len; i++) {
        State *state = &memo->states.data[memo->id_of_group.data[i]];
        if (*state == (is_open.data[i] ? CLOSED : OPEN))
            return FALSE;
        *state = is_open.data[i] ? OPEN : CLOSED;
        memo->group_of_id.data[memo->id_of_group.data[i]] = i;
    }
    return TRUE;
}

gboolean tm_peak_memo_use(TmPeakMemo *memo, const TmForest *forest, const TmBlocks *blocks)
{
    if (forest->groups.len > MAX_GROUPS)
        return FALSE;
    if (!identify_groups(memo, forest)) {
        forget(memo);
        identify_groups(memo, forest);
    }
    tm_vector_resize(&memo->records, blocks->levels[TM_BLOCK_LEVELS - 1].len + 1);
    for (guint level = 0; level < TM_BLOCK_LEVELS; level++)
        tm_vector_resize(&memo->starts[level], blocks->levels[level].len);
    return TRUE;
}

static Records *records_around(const TmPeakMemo *memo, guint level, guint32 block)
{
    return &memo->records
                .data[block * tm_block_events(level) / tm_block_events(TM_BLOCK_LEVELS - 1)];
}

gboolean tm_peak_memo_recall(const TmPeakMemo *memo, guint level, guint32 block, TmCourse *courses)
{
    guint32 start = memo->starts[level].data[block];

    if (!start)
        return FALSE;
    for (const Record *record = &records_around(memo, level, block)->data[start - 1];
         record->id != TM_NONE; record++)
        tm_course_append(&courses[memo->group_of_id.data[record->id]],
                         (TmCourse){.high = record->high, .last = record->last});
    return TRUE;
}

void tm_peak_memo_keep(TmPeakMemo *memo, guint level, guint32 block, const TmCourse *courses)
{
    Records *records = records_around(memo, level, block);
    gsize start = records->len;

    if (g_atomic_int_get(&memo->n_records) > MAX_RECORDS)
        return;
    for (gsize i = 0; i < memo->id_of_group.len; i++)
        if (courses[i].high || courses[i].last)
            tm_vector_push(records,
                           (Record){courses[i].high, courses[i].last, memo->id_of_group.data[i]});
    tm_vector_push(records, (Record){.id = TM_NONE});
    memo->starts[level].data[block] = start + 1;
    g_atomic_int_add(&memo->n_records, records->len - start);
}
