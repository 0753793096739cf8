#include "base/ranks.h"

#include "base/int-map.h"
#include "base/parallel.h"
#include "base/sort.h"

#define MAX_PARTS 4
#define N_RECENT 65536

/* Until its rank is known, an item holds a *ticket*: the index of its key's word, times 64, and the
 * key's place in that word. */
static_assert(TM_MOST_RANKS + TM_RANK_BATCH < TM_NONE / 64);

/* The keys from 64 times `prefix` on. */
typedef struct {
    union {
        guint64 prefix;
        guint64 first_rank; /* once the parts are merged */
    };
    guint64 keys;
} Word;

/* Each part of the items finds its keys by itself. */
typedef struct {
    TM_VECTOR(Word) words;
    TmIntMap word_of_prefix;
    TM_VECTOR(guint64) unclaimed; /* by word: keys that come first in this part, and are to come */
} Part;

typedef struct {
    TmIds *ranks;
    TmIds *firsts;
    TmKeysFunc read_keys;
    gconstpointer data;
    gsize most;
    GCancellable *cancellable;
    guint n_parts;
    Part parts[MAX_PARTS];
} Job;

static gsize part_start(const Job *job, guint part)
{
    gsize n_batches = (job->ranks->len + TM_RANK_BATCH - 1) / TM_RANK_BATCH;

    return MIN(job->ranks->len, tm_share(n_batches, part, job->n_parts) * TM_RANK_BATCH);
}

static guint32 find_word(Part *part, guint64 prefix)
{
    guint32 index = tm_int_map_get(&part->word_of_prefix, prefix);

    if (index == TM_NONE) {
        tm_int_map_put(&part->word_of_prefix, prefix, index = part->words.len);
        tm_vector_push(&part->words, (Word){.prefix = prefix});
    }
    return index;
}

static inline gsize recent_place(guint64 prefix)
{
    return (prefix + prefix / N_RECENT) % N_RECENT;
}

/* Gives tickets for the keys whose words were used lately, and lists the others. Returns their
 * number. */
TM_VECTORIZED static guint find_recent(const Word *words, const guint32 *recent,
                                       const guint64 *keys, guint count, guint32 *restrict tickets,
                                       guint32 *restrict missed)
{
    guint n_missed = 0;

    for (gsize i = 0; i < count; i++) {
        guint32 index = recent[recent_place(keys[i] / 64)];
        tickets[i] = index * 64 + keys[i] % 64;
        if (G_UNLIKELY(words[index].prefix != keys[i] / 64))
            missed[n_missed++] = i;
    }
    return n_missed;
}

TM_VECTORIZED static void mark_keys(Word *restrict words, const guint32 *tickets, gsize count)
{
    for (gsize i = 0; i < count; i++)
        words[tickets[i] / 64].keys |= (guint64)1 << tickets[i] % 64;
}

static void give_tickets(guint index, gpointer data)
{
    Job *job = data;
    Part *part = &job->parts[index];
    g_autofree guint32 *recent = g_new0(guint32, N_RECENT);
    gsize end = part_start(job, index + 1);
    guint64 keys[TM_RANK_BATCH];
    guint32 missed[TM_RANK_BATCH];

    find_word(part, 0);
    for (gsize first = part_start(job, index); first < end; first += TM_RANK_BATCH) {
        guint count = MIN(TM_RANK_BATCH, end - first);
        guint32 *tickets = &job->ranks->data[first];
        if (part->words.len > job->most + 1 || g_cancellable_is_cancelled(job->cancellable))
            break;
        job->read_keys(first, count, keys, job->data);

        guint n_missed = find_recent(part->words.data, recent, keys, count, tickets, missed);
        for (guint i = 0; i < n_missed; i++)
            tm_int_map_prefetch(&part->word_of_prefix, keys[missed[i]] / 64);
        for (guint i = 0; i < n_missed; i++) {
            guint64 key = keys[missed[i]];
            guint32 word = recent[recent_place(key / 64)] = find_word(part, key / 64);
            tickets[missed[i]] = word * 64 + key % 64;
        }
        mark_keys(part->words.data, tickets, count);
    }
    tm_int_map_clear(&part->word_of_prefix);
}

typedef struct {
    Job *job;
    TmIds orders[MAX_PARTS]; /* each part's words, by prefix */
} Merging;

static void sort_words(guint index, gpointer data)
{
    Merging *merging = data;
    Part *part = &merging->job->parts[index];
    TmIds *order = &merging->orders[index];
    g_auto(TmValues) prefixes = {};

    tm_vector_resize(order, part->words.len);
    tm_vector_resize(&prefixes, part->words.len);
    tm_vector_resize(&part->unclaimed, part->words.len);
    for (guint32 i = 0; i < part->words.len; i++) {
        order->data[i] = i;
        prefixes.data[i] = (gint64)part->words.data[i].prefix;
    }
    tm_sort_ids(order, prefixes.data);
}

/* The prefix of a part's `nth` word in order; above all past the last. */
static guint64 prefix_at(const Merging *merging, guint part, gsize nth)
{
    const TmIds *order = &merging->orders[part];
    const Part *own = &merging->job->parts[part];

    if (nth + 16 < order->len) {
        __builtin_prefetch(&own->words.data[order->data[nth + 16]]);
        __builtin_prefetch(&own->unclaimed.data[order->data[nth + 16]]);
    }
    return nth < order->len ? own->words.data[order->data[nth]].prefix : G_MAXUINT64;
}

/* Gives each word the keys of all parts, and the rank of the lowest. Returns how many there are. */
static gsize merge_words(Job *job)
{
    Merging merging = {job};
    gsize next[MAX_PARTS] = {};
    guint64 prefixes[MAX_PARTS] = {};
    gsize n_ranks = 0;

    tm_parallel(job->n_parts, sort_words, &merging);
    /* Each part has a word for the prefix 0. */
    for (guint64 prefix = 0; prefix != G_MAXUINT64;) {
        Word *alike[MAX_PARTS];
        guint n_alike = 0;
        guint64 keys = 0;
        guint64 following = G_MAXUINT64;
        for (guint i = 0; i < job->n_parts; i++) {
            if (prefixes[i] == prefix) {
                guint32 index = merging.orders[i].data[next[i]];
                alike[n_alike] = &job->parts[i].words.data[index];
                job->parts[i].unclaimed.data[index] = alike[n_alike]->keys & ~keys;
                keys |= alike[n_alike++]->keys;
                prefixes[i] = prefix_at(&merging, i, ++next[i]);
            }
            following = MIN(following, prefixes[i]);
        }
        for (guint i = 0; i < n_alike; i++)
            *alike[i] = (Word){.first_rank = n_ranks, .keys = keys};
        n_ranks += __builtin_popcountll(keys);
        prefix = following;
    }
    for (guint i = 0; i < job->n_parts; i++)
        tm_vector_clear(&merging.orders[i]);
    return n_ranks;
}

TM_VECTORIZED static void redeem_tickets(guint index, gpointer data)
{
    Job *job = data;
    const Word *words = job->parts[index].words.data;
    guint64 *restrict unclaimed = job->parts[index].unclaimed.data;
    guint32 *restrict ranks = job->ranks->data;
    guint32 *restrict firsts = job->firsts->data;

    for (gsize i = part_start(job, index), end = part_start(job, index + 1); i < end; i++) {
        guint32 word = ranks[i] / 64;
        guint64 key = (guint64)1 << ranks[i] % 64;
        ranks[i] = words[word].first_rank + __builtin_popcountll(words[word].keys & (key - 1));
        if (unclaimed[word] & key) {
            unclaimed[word] ^= key;
            firsts[ranks[i]] = i;
        }
    }
}

gboolean tm_rank_keys(TmIds *ranks, TmIds *firsts, TmKeysFunc read_keys, gconstpointer data,
                      gsize most, GCancellable *cancellable)
{
    Job job = {
        ranks, firsts, read_keys, data, most, cancellable, MIN(tm_parallel_width(), MAX_PARTS)};

    tm_parallel(job.n_parts, give_tickets, &job);

    gboolean ok = !g_cancellable_is_cancelled(cancellable);
    for (guint i = 0; i < job.n_parts; i++)
        ok &= job.parts[i].words.len <= most + 1;

    gsize n_ranks = ok ? merge_words(&job) : 0;
    ok &= n_ranks <= most;
    if (ok) {
        tm_vector_resize(firsts, n_ranks);
        tm_parallel(job.n_parts, redeem_tickets, &job);
    }
    for (guint i = 0; i < job.n_parts; i++) {
        tm_vector_clear(&job.parts[i].words);
        tm_vector_clear(&job.parts[i].unclaimed);
    }
    return ok;
}
