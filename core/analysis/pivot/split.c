#include "analysis/pivot/split.h"

#include "base/parallel.h"

#define MAX_PARTS 4
#define BATCH 512
#define MEMO_BITS 15

/* Numbers the combinations of an id and a row's value. */
typedef struct {
    TmIntMap value_ids;
    TmPairs pairs;
} Splitter;

/* Each part of the rows numbers its classes by itself. The first then takes in the others'. */
typedef struct {
    Splitter splitters[TM_N_COLUMNS];
    TmPairs classes;
    TM_VECTOR(TmSlotRef) refs;
    TmIds first_rows;
} Part;

typedef struct {
    TmPivot *pivot;
    const TmMatcher *matcher;
    GCancellable *cancellable;
    TmColumns keys;
    gboolean by_size_alone;
    TmClasses *classes;
    guint n_parts;
    Part parts[MAX_PARTS];
} Job;

static gboolean needs_only_sizes(const TmView *view, const TmMatcher *matcher)
{
    for (TmColumn column = TM_COLUMN_NONE + 1; column < TM_COLUMN_LINE_NAME; column++) {
        const TmColumnInfo *info = tm_column_info(column);
        if (info->depends >= TM_BY_ROW && info->type != TM_VALUE_BYTES &&
            (tm_columns_find(&view->keys, column) >= 0 ||
             (matcher && tm_filter_uses(view->filter, column))))
            return FALSE;
    }
    return !tm_matcher_depends(matcher, TM_BY_SITE);
}

TmColumns tm_view_row_keys(const TmView *view)
{
    TmColumns keys = {};

    for (guint level = 0; level < view->keys.len; level++)
        if (tm_column_info(view->keys.items[level])->depends == TM_BY_ROW)
            tm_columns_add(&keys, view->keys.items[level]);
    return keys;
}

gboolean tm_check_group_count(gsize n_groups, GError **error)
{
    return n_groups <= TM_MAX_GROUPS ||
           tm_fail(error, TM_ERROR_LIMIT,
                   "these keys make more than %d groups; filter first, or list single rows",
                   TM_MAX_GROUPS);
}

static guint32 value_id(Splitter *splitter, gint64 value)
{
    guint32 id = tm_int_map_get(&splitter->value_ids, value);

    if (id == TM_NONE) {
        id = splitter->value_ids.count;
        tm_int_map_put(&splitter->value_ids, value, id);
    }
    return id;
}

/* One step at a time for all the rows, so that their cache misses overlap. */
static void classify(const Job *job, Part *part, const guint32 *rows, guint n_rows, guint32 *ids)
{
    const TmPivot *pivot = job->pivot;
    const guint32 *sites = pivot->table->site.data;
    TmSlotRef refs[BATCH];

    for (guint i = 0; i < n_rows; i++)
        refs[i] = tm_pivot_row_slot(pivot, rows[i]);
    for (guint i = 0; job->matcher && i < n_rows; i++)
        if (refs[i].kinds)
            refs[i].kinds = tm_matcher_kinds(job->matcher, (TmSubject){sites[rows[i]], rows[i]});
    for (guint i = 0; i < n_rows; i++)
        ids[i] = refs[i].slot * (refs[i].kinds != 0);

    for (guint k = 0; k < job->keys.len; k++) {
        Splitter *splitter = &part->splitters[k];
        gint64 values[BATCH];
        TmPair pairs[BATCH];
        for (guint i = 0; i < n_rows; i++) {
            values[i] = refs[i].kinds ? tm_cells_value(pivot->cells, job->keys.items[k],
                                                       (TmSubject){sites[rows[i]], rows[i]})
                                      : 0;
            tm_int_map_prefetch(&splitter->value_ids, values[i]);
        }
        /* The value comes first, since most have only one pair, which takes no hashing. */
        for (guint i = 0; i < n_rows; i++)
            pairs[i] = (TmPair){value_id(splitter, values[i]), ids[i]};
        tm_pairs_prefetch(&splitter->pairs, pairs, n_rows);
        for (guint i = 0; i < n_rows; i++)
            ids[i] = tm_pairs_intern(&splitter->pairs, pairs[i].first, pairs[i].second);
    }

    /* 0 is kept for the rows that are dropped, which may be most. */
    TmPair classes[BATCH];
    for (guint i = 0; i < n_rows; i++)
        classes[i] = (TmPair){(ids[i] + 1) * (refs[i].kinds != 0), refs[i].kinds};
    tm_pairs_prefetch(&part->classes, classes, n_rows);
    for (guint i = 0; i < n_rows; i++) {
        ids[i] = tm_pairs_intern(&part->classes, classes[i].first, classes[i].second);
        if (G_UNLIKELY(ids[i] == part->refs.len)) {
            tm_vector_push(&part->refs, refs[i]);
            tm_vector_push(&part->first_rows, rows[i]);
        }
    }
}

/* Where only sizes split the old classes: the new class of a pair of them that was seen lately. */
typedef struct __attribute__((packed, aligned(4))) {
    guint64 key; /* 0 in an empty entry */
    guint32 id;
} Memo;

static inline Memo *find_memo(Memo *memos, guint64 key)
{
    return &memos[key * 0x9e3779b97f4a7c15 >> (64 - MEMO_BITS)];
}

/* 0 for a row that cannot be remembered: the size column does not hold the largest sizes. */
static void make_keys(const TmPivot *pivot, guint32 first, guint n_rows, guint64 *restrict keys)
{
    const guint32 *sizes = &pivot->table->size.data[first];

    for (guint i = 0; i < n_rows; i++)
        keys[i] = sizes[i] == TM_NONE
                      ? 0
                      : (guint64)(tm_pivot_row_class(pivot, first + i) + 1) << 32 | sizes[i];
}

/* Lists the rows whose class is not remembered, and returns their number. */
static guint recall(Memo *memos, const guint64 *keys, guint32 first, guint n_rows,
                    guint32 *restrict class_of_row, guint32 *restrict missed)
{
    guint n_missed = 0;

    for (guint i = 0; i < n_rows; i++) {
        const Memo *memo = find_memo(memos, keys[i]);
        class_of_row[first + i] = memo->id;
        missed[n_missed] = first + i;
        n_missed += (memo->key != keys[i]) | !keys[i];
    }
    return n_missed;
}

static void classify_part(guint index, gpointer data)
{
    Job *job = data;
    Part *part = &job->parts[index];
    TmIds *class_of_row = &job->classes->of_row;
    gsize end = tm_share(class_of_row->len, index + 1, job->n_parts);
    g_autofree Memo *memos = g_new0(Memo, 1 << MEMO_BITS);
    guint64 keys[BATCH] = {};
    guint32 rows[BATCH];
    guint32 ids[BATCH];

    for (gsize row = tm_share(class_of_row->len, index, job->n_parts); row < end; row += BATCH) {
        if (part->refs.len > TM_MAX_GROUPS || g_cancellable_is_cancelled(job->cancellable))
            return;
        if (job->by_size_alone)
            make_keys(job->pivot, row, MIN(BATCH, end - row), keys);

        guint n_rows = recall(memos, keys, row, MIN(BATCH, end - row), class_of_row->data, rows);
        classify(job, part, rows, n_rows, ids);
        for (guint i = 0; i < n_rows; i++) {
            class_of_row->data[rows[i]] = ids[i];
            *find_memo(memos, keys[rows[i] - row]) = (Memo){keys[rows[i] - row], ids[i]};
        }
    }
}

static void merge_part(Job *job, guint index)
{
    const TmIds *first_rows = &job->parts[index].first_rows;
    TmIds *class_of_row = &job->classes->of_row;
    gsize end = tm_share(class_of_row->len, index + 1, job->n_parts);
    g_auto(TmIds) merged = {};

    tm_vector_resize(&merged, first_rows->len);
    for (gsize i = 0; i < merged.len; i += BATCH)
        classify(job, &job->parts[0], &first_rows->data[i], MIN(BATCH, merged.len - i),
                 &merged.data[i]);
    for (gsize row = tm_share(class_of_row->len, index, job->n_parts); row < end; row++)
        class_of_row->data[row] = merged.data[class_of_row->data[row]];
}

static void clear_part(Part *part)
{
    for (guint i = 0; i < TM_N_COLUMNS; i++) {
        tm_int_map_clear(&part->splitters[i].value_ids);
        tm_pairs_clear(&part->splitters[i].pairs);
    }
    tm_pairs_clear(&part->classes);
    tm_vector_clear(&part->refs);
    tm_vector_clear(&part->first_rows);
}

gboolean tm_pivot_split_rows(TmPivot *pivot, const TmMatcher *matcher, GCancellable *cancellable,
                             GError **error)
{
    g_autofree Job *job = g_new0(Job, 1);
    const Part *all = &job->parts[0];

    job->pivot = pivot;
    job->matcher = matcher;
    job->cancellable = cancellable;
    job->n_parts = MIN(tm_parallel_width(), MAX_PARTS);
    job->keys = tm_view_row_keys(&pivot->view);
    job->by_size_alone = needs_only_sizes(&pivot->view, matcher);
    job->classes = g_new0(TmClasses, 1);
    job->classes->table = pivot->table;
    tm_vector_resize(&job->classes->of_row, tm_table_n_rows(pivot->table));
    tm_parallel(job->n_parts, classify_part, job);

    gboolean ok = !g_cancellable_set_error_if_cancelled(cancellable, error);
    for (guint i = 1; ok && i < job->n_parts; i++) {
        ok = tm_check_group_count(MAX(all->refs.len, job->parts[i].refs.len), error);
        if (ok)
            merge_part(job, i);
    }
    ok = ok && tm_check_group_count(all->refs.len, error);
    if (ok) {
        tm_vector_resize(&pivot->slot_of_class, all->refs.len);
        for (gsize i = 0; i < all->refs.len; i++) {
            pivot->slot_of_class.data[i] = all->refs.data[i];
            tm_classes_add(job->classes, all->first_rows.data[i], pivot->classes,
                           tm_class_of_row(pivot->classes, all->first_rows.data[i]));
        }
        tm_pivot_take_classes(pivot, job->classes);
    } else {
        tm_classes_free(job->classes);
    }
    for (guint i = 0; i < job->n_parts; i++)
        clear_part(&job->parts[i]);
    return ok;
}
