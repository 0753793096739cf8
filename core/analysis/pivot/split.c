/* All that orders a row is written as one long number, whose rank among those of all rows is the
 * row's slot. A number of more than 63 bits takes several rounds, each of which begins with the
 * rank from the one before. */
#include "analysis/pivot/split.h"

#include "base/bits.h"
#include "base/parallel.h"
#include "base/ranks.h"

#define N_TASKS 8
#define ROUND_BITS 63
/* Above all others, so that the dropped rows are the last class. */
#define DROPPED ((guint64)1 << ROUND_BITS)
#define MAX_FIELDS (2 * TM_N_COLUMNS + 2)

static_assert(TM_MAX_GROUPS < TM_MOST_RANKS);

/* Some bits of the long number. */
typedef struct {
    enum {
        FROM_SLOT, /* where the old slot lies among those with the same keys further up */
        FROM_KEY,
        FROM_KINDS,
    } source;
    guint index; /* which row-level key; for a slot, the one that the field comes before */
    guint shift; /* in the source */
    guint width;
    guint place; /* in the round's number */
} Field;

typedef struct {
    TmPivot *pivot;
    TmColumns keys;
    TmIds digits[TM_N_COLUMNS + 1]; /* for FROM_SLOT: by index and old slot */
    guint n_fields;
    Field fields[MAX_FIELDS]; /* the highest first */
    TmClasses *classes;
    TmSlotRefs refs; /* by new class */

    /* The present round. */
    guint n_taken;
    Field taken[MAX_FIELDS];
    guint rank_place; /* 0 in the first */
    TM_VECTOR(guint64) bits_of_class;
} Job;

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

/* The old slots are in the order of the other keys, which the row-level ones cut into stretches.
 * Each stretch gets a digit, as in 2.1.4. */
static void number_stretches(Job *job)
{
    const TmPivot *pivot = job->pivot;

    for (guint i = 0; i <= job->keys.len; i++)
        tm_vector_resize(&job->digits[i], tm_pivot_n_slots(pivot));
    for (guint32 slot = 1; slot < tm_pivot_n_slots(pivot); slot++) {
        int level = job->keys.len ? tm_pivot_level_of_difference(pivot, slot) : 0;
        guint i = 0;
        for (; i < job->keys.len && tm_columns_find(&pivot->view.keys, job->keys.items[i]) < level;
             i++)
            job->digits[i].data[slot] = job->digits[i].data[slot - 1];
        job->digits[i].data[slot] = job->digits[i].data[slot - 1] + 1;
    }
}

typedef struct {
    const TmPivot *pivot;
    TmColumn key;
    guint64 differing[N_TASKS];
} Survey;

TM_VECTORIZED static void survey_part(guint task, gpointer data)
{
    Survey *survey = data;
    const TmCells *cells = survey->pivot->cells;
    gsize n_rows = tm_table_n_rows(survey->pivot->table);
    gsize end =
        MIN(n_rows, tm_share(n_rows / TM_RANK_BATCH + 1, task + 1, N_TASKS) * TM_RANK_BATCH);
    gint64 values[TM_RANK_BATCH];
    guint64 differing = 0;

    tm_cells_read_rows(cells, survey->key, 0, MIN(n_rows, 1), values);

    gint64 sample = n_rows ? values[0] : 0;
    for (gsize row = tm_share(n_rows / TM_RANK_BATCH + 1, task, N_TASKS) * TM_RANK_BATCH; row < end;
         row += TM_RANK_BATCH) {
        gsize count = MIN(TM_RANK_BATCH, end - row);
        tm_cells_read_rows(cells, survey->key, row, count, values);
        for (gsize i = 0; i < count; i++)
            differing |= values[i] ^ sample;
    }
    survey->differing[task] = differing;
}

/* The bits in which a key's values differ. */
static guint64 survey_key(const TmPivot *pivot, TmColumn key)
{
    Survey survey = {pivot, key};
    guint64 differing = 0;

    tm_parallel(N_TASKS, survey_part, &survey);
    for (guint task = 0; task < N_TASKS; task++)
        differing |= survey.differing[task];
    return differing;
}

static void add_field(Job *job, Field field, guint64 differing)
{
    if (!differing)
        return;
    field.shift = __builtin_ctzll(differing);
    field.width = 64 - __builtin_clzll(differing) - field.shift;
    job->fields[job->n_fields++] = field;
}

static void plan_fields(Job *job)
{
    const TmRowMask *mask = job->pivot->sieve.mask;

    number_stretches(job);
    for (guint i = 0; i <= job->keys.len; i++) {
        guint32 differing = 0;
        for (gsize slot = 0; slot < job->digits[i].len; slot++)
            differing |= job->digits[i].data[slot];
        add_field(job, (Field){FROM_SLOT, i}, differing);
        if (i < job->keys.len)
            add_field(job, (Field){FROM_KEY, i}, survey_key(job->pivot, job->keys.items[i]));
    }
    add_field(job, (Field){FROM_KINDS}, tm_row_mask_varies_by_kind(mask) ? TM_ALL_KINDS : 0);
}

G_ALWAYS_INLINE static inline guint64 field_bits(Field field, guint64 source)
{
    return (source >> field.shift & tm_low_bits(field.width)) << field.place;
}

/* Takes as many bits as fit from the fields at `*next`. */
static void plan_round(Job *job, guint *next)
{
    guint room =
        ROUND_BITS - (job->classes->firsts.len ? g_bit_storage(job->classes->firsts.len) : 0);

    for (job->n_taken = 0; *next < job->n_fields && room; job->n_taken++) {
        Field *left = &job->fields[*next];
        Field *field = &job->taken[job->n_taken];
        *field = *left;
        field->width = MIN(left->width, room);
        left->width -= field->width;
        field->shift += left->width;
        room -= field->width;
        *next += !left->width;
    }
    job->rank_place = 0;
    for (guint i = job->n_taken; i-- > 0; job->rank_place += job->taken[i].width)
        job->taken[i].place = job->rank_place;

    const TmPivot *pivot = job->pivot;
    tm_vector_resize(&job->bits_of_class, tm_classes_count(pivot->classes));
    for (gsize id = 0; id < job->bits_of_class.len; id++) {
        TmSlotRef ref = pivot->slot_of_class.data[id];
        guint64 bits = ref.kinds ? 0 : DROPPED;
        for (const Field *field = job->taken; ref.kinds && field < job->taken + job->n_taken;
             field++)
            if (field->source == FROM_SLOT)
                bits |= field_bits(*field, job->digits[field->index].data[ref.slot]);
        job->bits_of_class.data[id] = bits;
    }
}

/* How a row counts, if the mask keeps it. */
static inline TmSlotRef ref_of_row(const TmPivot *pivot, guint32 row)
{
    TmSlotRef ref = pivot->slot_of_class.data[tm_class_of_row(pivot->classes, row)];

    ref.kinds &= tm_row_mask_kinds(pivot->sieve.mask, row);
    return ref;
}

TM_VECTORIZED static void read_numbers(guint32 first, guint count, guint64 *restrict numbers,
                                       gconstpointer data)
{
    const Job *job = data;
    const TmPivot *pivot = job->pivot;
    const TmRowMask *mask = pivot->sieve.mask;
    const guint32 *sites = &pivot->table->site.data[first];
    const guint32 *class_of_site = pivot->classes->of_site.data;
    const guint64 *bits_of_class = job->bits_of_class.data;
    const guint32 *ranks = &job->classes->of_row.data[first];
    gint64 values[TM_RANK_BATCH];

    for (gsize i = 0; i < count; i++)
        numbers[i] = bits_of_class[class_of_site[sites[i]]];
    for (gsize i = 0; job->classes->firsts.len && i < count; i++)
        numbers[i] |= (guint64)ranks[i] << job->rank_place;
    for (guint n = 0; n < job->n_taken; n++) {
        Field field = job->taken[n];
        if (field.source != FROM_KEY)
            continue;
        tm_cells_read_rows(pivot->cells, job->keys.items[field.index], first, count, values);
        for (gsize i = 0; i < count; i++)
            numbers[i] |= field_bits(field, values[i] ^ G_MININT64);
    }
    for (gsize i = 0; mask && i < count; i++) {
        TmKinds kinds = ref_of_row(pivot, first + i).kinds;
        if (job->n_taken && job->taken[job->n_taken - 1].source == FROM_KINDS)
            numbers[i] |= field_bits(job->taken[job->n_taken - 1], kinds);
        numbers[i] |= kinds ? 0 : DROPPED;
    }
    for (gsize i = 0; i < count; i++)
        numbers[i] = numbers[i] & DROPPED ? DROPPED : numbers[i];
}

static gboolean rank_rows(Job *job, GCancellable *cancellable, GError **error)
{
    TmClasses *classes = job->classes;
    guint next = 0;

    tm_vector_resize(&classes->of_row, tm_table_n_rows(classes->table));
    do {
        plan_round(job, &next);
        if (!tm_rank_keys(&classes->of_row, &classes->firsts, read_numbers, job, TM_MAX_GROUPS,
                          cancellable))
            return !g_cancellable_set_error_if_cancelled(cancellable, error) &&
                   tm_check_group_count(G_MAXSIZE, error);
    } while (next < job->n_fields);
    return TRUE;
}

static void describe_part(guint task, gpointer data)
{
    const Job *job = data;
    const TmPivot *pivot = job->pivot;
    const guint32 *firsts = job->classes->firsts.data;
    gsize first = tm_share(job->refs.len, task, N_TASKS);
    gsize end = tm_share(job->refs.len, task + 1, N_TASKS);

    for (gsize id = first; id < end; id++)
        job->refs.data[id] = ref_of_row(pivot, firsts[id]);
    for (const TmColumn *key = job->keys.items; key < job->keys.items + job->keys.len; key++)
        for (gsize id = first; id < end; id++)
            pivot->row_values[*key].data[id] =
                tm_cells_value(pivot->cells, *key, (TmSubject){.row = firsts[id]});
}

static void hand_over(Job *job)
{
    TmPivot *pivot = job->pivot;

    tm_vector_resize(&job->refs, tm_classes_count(job->classes));
    for (guint i = 0; i < job->keys.len; i++)
        tm_vector_resize(&pivot->row_values[job->keys.items[i]], job->refs.len);
    tm_parallel(N_TASKS, describe_part, job);
    tm_vector_clear(&pivot->slot_of_class);
    pivot->slot_of_class = job->refs;
    tm_pivot_take_classes(pivot, job->classes);
    g_clear_pointer(&pivot->sieve.mask, tm_row_mask_free);
}

gboolean tm_pivot_split_rows(TmPivot *pivot, GCancellable *cancellable, GError **error)
{
    g_autofree Job *job = g_new0(Job, 1);

    job->pivot = pivot;
    job->keys = tm_view_row_keys(&pivot->view);
    job->classes = g_new0(TmClasses, 1);
    job->classes->table = pivot->table;
    plan_fields(job);

    gboolean ok = rank_rows(job, cancellable, error);
    if (ok)
        hand_over(job);
    else
        tm_classes_free(job->classes);
    for (guint i = 0; i <= job->keys.len; i++)
        tm_vector_clear(&job->digits[i]);
    tm_vector_clear(&job->bits_of_class);
    return ok;
}
