/* All that orders a row is written as one long number, whose rank among those of all rows is the
 * row's slot. A number of more than 63 bits takes several rounds, each of which begins with the
 * rank from the one before. */
#include "analysis/pivot/split.h"

#include "base/bits.h"
#include "base/parallel.h"
#include "base/ranks.h"

#define N_TASKS 8
#define DESCRIBED_AT_ONCE 256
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
    TmIds words;                    /* those of the mask that keep any row */
    TmIds digits[TM_N_COLUMNS + 1]; /* for FROM_SLOT: by index and old slot */
    guint n_fields;
    Field fields[MAX_FIELDS]; /* the highest first */
    gboolean drops_more;      /* than the bits of the mask tell */
    TmClasses *classes;
    TmSlotRefs refs; /* by new class */

    /* The present round. */
    guint n_taken;
    Field taken[MAX_FIELDS];
    guint rank_place; /* 0 in the first */
    TM_VECTOR(guint64) bits_of_class;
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

static guint rows_in_word(const TmPivot *pivot, gsize word)
{
    return MIN(64, tm_table_n_rows(pivot->table) - word * 64);
}

static guint64 kept_rows(const TmPivot *pivot, gsize word)
{
    return pivot->sieve.mask ? tm_row_mask_word(pivot->sieve.mask, word)
                             : tm_low_bits(rows_in_word(pivot, word));
}

static void list_words(Job *job, GCancellable *cancellable)
{
    TmIds *places = &job->classes->place_of_word;

    if (job->pivot->sieve.mask)
        tm_row_mask_fill(job->pivot->sieve.mask, cancellable);
    tm_vector_resize(places, (tm_table_n_rows(job->pivot->table) + 63) / 64);
    for (guint32 word = 0; word < places->len && !g_cancellable_is_cancelled(cancellable); word++) {
        /* The first is always there, for the others to point to. */
        if (word && !kept_rows(job->pivot, word))
            continue;
        places->data[word] = job->words.len * 64;
        tm_vector_push(&job->words, word);
    }
}

typedef struct {
    const Job *job;
    TmColumn key;
    guint64 in_any[N_TASKS];
    guint64 in_all[N_TASKS];
} Survey;

TM_VECTORIZED static void survey_part(guint task, gpointer data)
{
    Survey *survey = data;
    const TmPivot *pivot = survey->job->pivot;
    const TmIds *words = &survey->job->words;
    gsize end = tm_share(words->len, task + 1, N_TASKS);
    guint64 in_any = 0;
    guint64 in_all = G_MAXUINT64;
    gint64 values[64];

    for (gsize i = tm_share(words->len, task, N_TASKS); i < end; i++) {
        gsize count = rows_in_word(pivot, words->data[i]);
        tm_cells_read_rows(pivot->cells, survey->key, words->data[i] * 64, count, values);
        for (gsize j = 0; j < count; j++) {
            in_any |= values[j];
            in_all &= values[j];
        }
    }
    survey->in_any[task] = in_any;
    survey->in_all[task] = in_all;
}

/* The bits in which a key's values differ. */
static guint64 survey_key(const Job *job, TmColumn key)
{
    Survey survey = {job, key};

    tm_parallel(N_TASKS, survey_part, &survey);
    for (guint task = 1; task < N_TASKS; task++) {
        survey.in_any[0] |= survey.in_any[task];
        survey.in_all[0] &= survey.in_all[task];
    }
    return survey.in_any[0] & ~survey.in_all[0];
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
            add_field(job, (Field){FROM_KEY, i}, survey_key(job, job->keys.items[i]));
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

/* `place` is that of the word's rows in the new classes. */
G_ALWAYS_INLINE static inline void read_word(const Job *job, gsize place, guint64 *restrict numbers)
{
    const TmPivot *pivot = job->pivot;
    const TmRowMask *mask = pivot->sieve.mask;
    guint32 word = job->words.data[place / 64];
    guint32 first = word * 64;
    gsize count = rows_in_word(pivot, word);
    guint64 kept = kept_rows(pivot, word);
    const guint32 *sites = &pivot->table->site.data[first];
    const guint32 *class_of_site = pivot->classes->of_site.data;
    const guint64 *bits_of_class = job->bits_of_class.data;
    const guint32 *ranks = &job->classes->of_row.data[place];
    gint64 values[64];

#pragma GCC unroll 4
    for (gsize i = 0; i < count; i++)
        numbers[i] = bits_of_class[class_of_site[sites[i]]];
    for (gsize i = 0; job->classes->firsts.len && i < count; i++)
        numbers[i] |= (guint64)ranks[i] << job->rank_place;
    for (guint n = 0; n < job->n_taken; n++) {
        Field field = job->taken[n];
        if (field.source == FROM_KEY)
            tm_cells_read_rows(pivot->cells, job->keys.items[field.index], first, count, values);
        for (gsize i = 0; field.source == FROM_KEY && i < count; i++)
            numbers[i] |= field_bits(field, values[i] ^ G_MININT64);
        for (gsize i = 0; field.source == FROM_KINDS && i < count; i++) {
            TmKinds kinds = tm_row_mask_kinds(mask, first + i) &
                            pivot->slot_of_class.data[class_of_site[sites[i]]].kinds;
            numbers[i] |= kinds ? field_bits(field, kinds) : DROPPED;
        }
    }
    for (kept = ~kept; kept; kept &= kept - 1)
        numbers[__builtin_ctzll(kept)] = DROPPED;
    for (gsize i = 0; job->drops_more && i < count; i++)
        numbers[i] = numbers[i] & DROPPED ? DROPPED : numbers[i];
}

TM_VECTORIZED static void read_numbers(guint32 first, guint count, guint64 *numbers,
                                       gconstpointer job)
{
    for (gsize i = 0; i < count; i += 64)
        read_word(job, first + i, &numbers[i]);
}

static gboolean rank_rows(Job *job, GCancellable *cancellable, GError **error)
{
    TmClasses *classes = job->classes;
    guint next = 0;

    tm_vector_resize(&classes->of_row, job->words.len * 64);
    do {
        plan_round(job, &next);
        if (!tm_rank_keys(&classes->of_row, &classes->firsts, read_numbers, job, TM_MAX_GROUPS,
                          cancellable))
            return !g_cancellable_set_error_if_cancelled(cancellable, error) &&
                   tm_check_group_count(G_MAXSIZE, error);
    } while (next < job->n_fields);
    return TRUE;
}

/* It may lie past the last row. */
static inline gsize row_at(const Job *job, guint32 place)
{
    return (gsize)job->words.data[place / 64] * 64 + place % 64;
}

/* One step at a time for a batch of classes, so that their cache misses overlap. */
static void describe_batch(const Job *job, gsize first, gsize count)
{
    const TmPivot *pivot = job->pivot;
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
    for (const TmColumn *key = job->keys.items; key < job->keys.items + job->keys.len; key++)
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

static void hand_over(Job *job)
{
    TmPivot *pivot = job->pivot;
    gsize n_classes = tm_classes_count(job->classes);
    gsize last = row_at(job, job->classes->firsts.data[n_classes - 1]);

    tm_vector_resize(&job->refs, n_classes + (pivot->sieve.mask != NULL));
    tm_vector_resize(&job->classes->sites, n_classes);
    for (guint i = 0; i < job->keys.len; i++)
        tm_vector_resize(&pivot->row_values[job->keys.items[i]], n_classes);
    tm_parallel(N_TASKS, describe_part, job);
    if (!(kept_rows(pivot, last / 64) >> last % 64 & 1))
        job->refs.data[n_classes - 1] = (TmSlotRef){};
    tm_vector_clear(&pivot->slot_of_class);
    pivot->slot_of_class = job->refs;
    tm_pivot_take_classes(pivot, job->classes);
}

gboolean tm_pivot_split_rows(TmPivot *pivot, GCancellable *cancellable, GError **error)
{
    g_autofree Job *job = g_new0(Job, 1);

    job->pivot = pivot;
    job->keys = row_keys(&pivot->view);
    job->classes = g_new0(TmClasses, 1);
    job->classes->table = pivot->table;
    job->drops_more = pivot->kept.len < tm_classes_count(pivot->classes) ||
                      tm_row_mask_varies_by_kind(pivot->sieve.mask);
    list_words(job, cancellable);
    plan_fields(job);

    gboolean ok = rank_rows(job, cancellable, error);
    if (ok)
        hand_over(job);
    else
        tm_classes_free(job->classes);
    for (guint i = 0; i <= job->keys.len; i++)
        tm_vector_clear(&job->digits[i]);
    tm_vector_clear(&job->words);
    tm_vector_clear(&job->bits_of_class);
    return ok;
}
