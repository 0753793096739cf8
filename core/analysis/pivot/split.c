#include "analysis/pivot/split.h"

#include "analysis/pivot/row-order.h"
#include "base/parallel.h"

#define N_TASKS 8
#define DESCRIBED_AT_ONCE 256

typedef struct {
    TmRowSet rows;
    TmClasses *classes;
    TmSlotRefs refs; /* by new class */
} Job;

static TmColumns row_keys(const TmView *view)
{
    TmColumns keys = {};

    for (guint level = 0; level < view->keys.len; level++)
        if (tm_column_info(view->keys.items[level])->depends == TM_BY_ROW)
            tm_columns_add(&keys, view->keys.items[level]);
    return keys;
}

gboolean tm_view_ranks_rows(const TmView *view)
{
    TmColumns keys = row_keys(view);

    return keys.len > 1 || (keys.len && keys.items[0] != TM_COLUMN_SIZE_BUCKET);
}

gboolean tm_check_group_count(gsize n_groups, GError **error)
{
    return n_groups <= TM_MAX_GROUPS ||
           tm_fail(
               error, TM_ERROR_LIMIT,
               "these keys make more than %d groups; zoom in or filter first, or list single rows",
               TM_MAX_GROUPS);
}

static void list_words(Job *job, GCancellable *cancellable)
{
    TmIds *places = &job->classes->place_of_word;

    if (job->rows.pivot->sieve.mask)
        tm_row_mask_fill(job->rows.pivot->sieve.mask, cancellable);
    tm_vector_resize(places, (tm_table_n_rows(job->rows.pivot->table) + 63) / 64);
    /* The first is always there, for those that are left out to point to. */
    tm_vector_resize(&job->rows.words, 1);
    for (guint32 word = 1; word < places->len && !g_cancellable_is_cancelled(cancellable); word++) {
        if (!tm_kept_in_word(job->rows.pivot, word))
            continue;
        places->data[word] = job->rows.words.len * 64;
        tm_vector_push(&job->rows.words, word);
    }
}

/* It may lie past the last row. */
static inline gsize row_at(const Job *job, guint32 place)
{
    return (gsize)job->rows.words.data[place / 64] * 64 + place % 64;
}

/* One step at a time for a batch of classes, so that their cache misses overlap. */
static void describe_batch(const Job *job, gsize first, gsize count)
{
    const TmPivot *pivot = job->rows.pivot;
    const TmTable *table = pivot->table;
    guint32 *rows = &job->classes->firsts.data[first];
    guint32 *sites = &job->classes->sites.data[first];
    TmSlotRef *refs = &job->refs.data[first];
    gboolean by_kind = tm_row_mask_varies_by_kind(pivot->sieve.mask);
    guint32 classes[DESCRIBED_AT_ONCE];

    for (gsize i = 0; i < count; i++) {
        rows[i] = MIN(row_at(job, rows[i]), tm_table_n_rows(table) - 1);
        __builtin_prefetch(&table->site.data[rows[i]]);
    }
    for (gsize i = 0; i < count; i++)
        sites[i] = table->site.data[rows[i]];
    for (gsize i = 0; i < count; i++)
        classes[i] = pivot->classes->of_site.data[sites[i]];
    for (gsize i = 0; i < count; i++) {
        TmSlotRef old = pivot->slot_of_class.data[classes[i]];
        TmKinds kinds = by_kind ? tm_row_mask_kinds(pivot->sieve.mask, rows[i]) : TM_ALL_KINDS;
        refs[i] = (TmSlotRef){old.kinds & kinds, old.nested, old.exited, first + i};
    }
    for (const TmColumn *key = job->rows.keys.items;
         key < job->rows.keys.items + job->rows.keys.len; key++)
        tm_cells_gather_rows(pivot->cells, *key, rows, count, &pivot->row_values[*key].data[first]);
}

static void describe_part(guint task, gpointer data)
{
    const Job *job = data;
    gsize n_classes = tm_classes_count(job->classes);
    gsize end = tm_share(n_classes, task + 1, N_TASKS);

    for (gsize id = tm_share(n_classes, task, N_TASKS); id < end; id += DESCRIBED_AT_ONCE)
        describe_batch(job, id, MIN(DESCRIBED_AT_ONCE, end - id));
}

static void hand_over(Job *job, TmPivot *pivot)
{
    gsize n_classes = tm_classes_count(job->classes);
    gsize last = row_at(job, job->classes->firsts.data[n_classes - 1]);

    tm_vector_resize(&job->refs, n_classes + (pivot->sieve.mask != NULL));
    tm_vector_resize(&job->classes->sites, n_classes);
    for (guint i = 0; i < job->rows.keys.len; i++)
        tm_vector_resize(&pivot->row_values[job->rows.keys.items[i]], n_classes);
    tm_parallel(N_TASKS, describe_part, job);
    if (!(tm_kept_in_word(pivot, last / 64) >> last % 64 & 1))
        job->refs.data[n_classes - 1] = (TmSlotRef){};
    tm_vector_clear(&pivot->slot_of_class);
    pivot->slot_of_class = job->refs;
    tm_pivot_take_classes(pivot, job->classes);
}

gboolean tm_pivot_split_rows(TmPivot *pivot, GCancellable *cancellable, GError **error)
{
    Job job = {{pivot, row_keys(&pivot->view)}, g_new0(TmClasses, 1)};

    job.classes->table = pivot->table;
    list_words(&job, cancellable);

    gboolean ok = tm_rank_rows(&job.rows, &job.classes->of_row, &job.classes->firsts, cancellable);
    if (ok)
        hand_over(&job, pivot);
    else
        tm_classes_free(job.classes);
    tm_vector_clear(&job.rows.words);
    return ok || (!g_cancellable_set_error_if_cancelled(cancellable, error) &&
                  tm_check_group_count(G_MAXSIZE, error));
}
