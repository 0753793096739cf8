/* All that orders a row is written as one long number, whose rank among those of all rows is the
 * row's. A number of more than 63 bits takes several rounds, each of which begins with the
 * rank from the one before. */
#include "analysis/pivot/row-order.h"

#include "base/parallel.h"
#include "base/ranks.h"

#define N_TASKS 8
#define ROUND_BITS 63
/* Above all others, so that the dropped rows come last. */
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
    const TmPivot *pivot;
    TmColumns keys;
    const TmIds *words;
    const TmIds *ranks;
    TmIds digits[TM_N_COLUMNS + 1]; /* for FROM_SLOT: by index and old slot */
    guint n_fields;
    Field fields[MAX_FIELDS]; /* the highest first */
    gboolean drops_more;      /* than the bits of the mask tell */

    /* The present round. */
    gsize n_ranks_before; /* 0 in the first */
    guint rank_place;
    guint n_taken;
    Field taken[MAX_FIELDS];
    TM_VECTOR(guint64) bits_of_class;
} Job;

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
    const Job *job;
    TmColumn key;
    guint64 in_any[N_TASKS];
    guint64 in_all[N_TASKS];
} Survey;

TM_VECTORIZED static void survey_part(guint task, gpointer data)
{
    Survey *survey = data;
    const TmPivot *pivot = survey->job->pivot;
    const TmIds *words = survey->job->words;
    gsize end = tm_share(words->len, task + 1, N_TASKS);
    guint64 in_any = 0;
    guint64 in_all = G_MAXUINT64;
    gint64 values[64];

    for (gsize i = tm_share(words->len, task, N_TASKS); i < end; i++) {
        gsize count = tm_rows_in_word(pivot->table, words->data[i]);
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
    guint room = ROUND_BITS - (job->n_ranks_before ? g_bit_storage(job->n_ranks_before) : 0);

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

/* `place` is that of the word's first row. */
G_ALWAYS_INLINE static inline void read_word(const Job *job, gsize place, guint64 *restrict numbers)
{
    const TmPivot *pivot = job->pivot;
    const TmRowMask *mask = pivot->sieve.mask;
    guint32 word = job->words->data[place / 64];
    guint32 first = word * 64;
    gsize count = tm_rows_in_word(pivot->table, word);
    guint64 kept = tm_kept_in_word(pivot, word);
    const guint32 *sites = &pivot->table->site.data[first];
    const guint32 *class_of_site = pivot->classes->of_site.data;
    const guint64 *bits_of_class = job->bits_of_class.data;
    const guint32 *ranks = &job->ranks->data[place];
    gint64 values[64];

#pragma GCC unroll 4
    for (gsize i = 0; i < count; i++)
        numbers[i] = bits_of_class[class_of_site[sites[i]]];
    for (gsize i = 0; job->n_ranks_before && i < count; i++)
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

gboolean tm_rank_rows(const TmRowSet *rows, TmIds *ranks, TmIds *firsts, GCancellable *cancellable)
{
    const TmPivot *pivot = rows->pivot;
    Job job = {pivot, rows->keys, &rows->words, ranks};
    guint next = 0;
    gboolean ok;

    job.drops_more = pivot->kept.len < tm_classes_count(pivot->classes) ||
                     tm_row_mask_varies_by_kind(pivot->sieve.mask);
    plan_fields(&job);
    tm_vector_resize(ranks, rows->words.len * 64);
    do {
        plan_round(&job, &next);
        ok = tm_rank_keys(ranks, firsts, read_numbers, &job, TM_MAX_GROUPS, cancellable);
        job.n_ranks_before = firsts->len;
    } while (ok && next < job.n_fields);
    for (guint i = 0; i <= job.keys.len; i++)
        tm_vector_clear(&job.digits[i]);
    tm_vector_clear(&job.bits_of_class);
    return ok;
}
