#include "analysis/row-test.h"

#include "analysis/cells.h"
#include "base/bits.h"
#include "base/parallel.h"

/* Above any size or time, with room to add one to it. */
#define BEYOND (((gint64)1 << 62) + 1)
#define ROWS_PER_LIFETIME_BOUND 512

/* The numbers from `low` to `high`, or all the others. */
typedef struct {
    gint64 low;
    gint64 high;
    gboolean outside;
} Interval;

/* The same as [from, to) among 32-bit numbers, where TM_NONE stays open. */
typedef struct {
    guint32 from;
    guint32 to;
} Bounds;

struct _TmRowTest {
    const TmTable *table;
    TmColumn column;
    Interval interval;
    Bounds bounds;         /* of sizes, free numbers or rows */
    guint32 n_before;      /* the rows that have no alloc-time */
    TmIds lifetime_bounds; /* free numbers: by run of rows, where it may and must hold */
};

/* Numbers lie below the term's, within them, or above. It holds for one of those three parts, or
 * for all but one. Addresses are shifted, to order as signed numbers do. */
static Interval interval_of(const TmFilter *term)
{
    gint64 shift = term->column == TM_COLUMN_ADDRESS ? G_MININT64 : 0;
    gboolean below = tm_term_matches_order(term, -1);
    gboolean within = tm_term_matches_order(term, 0);
    gboolean above = tm_term_matches_order(term, 1);

    if (below == above)
        return (Interval){term->low ^ shift, term->high ^ shift, !within};
    if (below == within)
        return (Interval){G_MININT64, term->high ^ shift, !within};
    return (Interval){term->low ^ shift, G_MAXINT64, !within};
}

static Interval clamp_interval(Interval interval)
{
    return (Interval){CLAMP(interval.low, -BEYOND, BEYOND), CLAMP(interval.high, -BEYOND, BEYOND),
                      interval.outside};
}

/* The largest size, or -1, whose bucket is at most `value`. */
static gint64 bucket_floor(gint64 value)
{
    return value <= 0 ? MAX(value, -1) : (gint64)1 << (g_bit_storage(value) - 1);
}

/* The sizes for which a term holds. Equal sets get equal intervals. */
static Interval sizes_of(const TmFilter *term, TmKind kind)
{
    Interval sizes = clamp_interval(interval_of(term));

    if (term->column == TM_COLUMN_SIZE_BUCKET)
        sizes =
            (Interval){bucket_floor(sizes.low - 1) + 1, bucket_floor(sizes.high), sizes.outside};
    if (term->column == TM_COLUMN_IMPACTING_SIZE && kind == TM_AOFI)
        sizes = (Interval){-sizes.high, -sizes.low, sizes.outside};
    sizes.low = MAX(sizes.low, 0);
    return sizes.high < sizes.low ? (Interval){0, BEYOND, !sizes.outside} : sizes;
}

TmKinds tm_row_test_kinds(const TmFilter *term)
{
    Interval rising = sizes_of(term, TM_AIFO);
    Interval falling = sizes_of(term, TM_AOFI);
    gboolean never_rising = !rising.low && rising.high == BEYOND && rising.outside;
    gboolean never_falling = !falling.low && falling.high == BEYOND && falling.outside;

    if (tm_term_matches_number(term, 0))
        return 0;
    if (never_rising || never_falling)
        return never_falling ? 1 << TM_AIFO : 1 << TM_AOFI;
    return rising.low == falling.low && rising.high == falling.high &&
                   rising.outside == falling.outside
               ? 1 << TM_AIFO | 1 << TM_AOFI
               : 0;
}

static Bounds bounds_of_times(const TmPacked *times, Interval interval)
{
    guint32 counts[2];

    tm_packed_count_below(times, (gint64[]){interval.low, interval.high + 1}, 2, counts);
    return (Bounds){counts[0], counts[1]};
}

/* A run of rows began between two times, so most of their lifetimes compare as their ends do. */
static void bound_lifetimes(TmRowTest *test, Interval lifetimes)
{
    const TmTable *table = test->table;
    guint32 n_rows = tm_table_n_rows(table);

    for (gsize row = 0; row < n_rows; row += ROWS_PER_LIFETIME_BOUND) {
        TmTime first = tm_table_alloc_time(table, row);
        TmTime last = tm_table_alloc_time(table, MIN(row + ROWS_PER_LIFETIME_BOUND, n_rows) - 1);
        TmTime ends[] = {MAX(first, 0) + lifetimes.low, MAX(last, 0) + lifetimes.high + 1,
                         MAX(last, 0) + lifetimes.low, MAX(first, 0) + lifetimes.high + 1};
        /* An end before the trace's start counts as 0. */
        for (guint i = 0; i < G_N_ELEMENTS(ends); i++)
            ends[i] = ends[i] > 0 ? ends[i] : G_MININT64;
        tm_vector_reserve(&test->lifetime_bounds, test->lifetime_bounds.len + G_N_ELEMENTS(ends));
        tm_packed_count_below(&table->free_time, ends, G_N_ELEMENTS(ends),
                              &test->lifetime_bounds.data[test->lifetime_bounds.len]);
        test->lifetime_bounds.len += G_N_ELEMENTS(ends);
    }
}

TmRowTest *tm_row_test_new(const TmFilter *term, const TmTable *table, TmKind kind)
{
    TmRowTest test = {table, term->column, interval_of(term)};

    switch (term->column) {
    case TM_COLUMN_SIZE:
    case TM_COLUMN_SIZE_BUCKET:
    case TM_COLUMN_IMPACTING_SIZE:
        test.column = TM_COLUMN_SIZE;
        test.interval = sizes_of(term, kind);
        test.bounds =
            (Bounds){MIN(test.interval.low, TM_NONE), MIN(test.interval.high + 1, TM_NONE)};
        break;
    case TM_COLUMN_TIME:
    case TM_COLUMN_ALLOC_TIME:
        test.column = TM_COLUMN_ALLOC_TIME;
        test.bounds = bounds_of_times(&table->alloc_time, clamp_interval(test.interval));
        test.n_before = tm_table_edge_at(table, 0).allocs;
        break;
    case TM_COLUMN_FREE_TIME:
        test.bounds = bounds_of_times(&table->free_time, clamp_interval(test.interval));
        break;
    case TM_COLUMN_LIFETIME:
        bound_lifetimes(&test, clamp_interval(test.interval));
        break;
    case TM_COLUMN_ADDRESS:
        break;
    default:
        return NULL;
    }
    return g_memdup2(&test, sizeof test);
}

void tm_row_test_free(TmRowTest *test)
{
    tm_vector_clear(&test->lifetime_bounds);
    g_free(test);
}

G_ALWAYS_INLINE static inline guint64 within(const TmIds *column, TmRowWord rows, guint32 from,
                                             guint32 to)
{
    return from < to ? tm_bits_between(&column->data[rows.first], rows.count, from, to - 1) : 0;
}

G_ALWAYS_INLINE static inline guint64 none_in(const TmIds *column, TmRowWord rows)
{
    return tm_bits_between(&column->data[rows.first], rows.count, TM_NONE, TM_NONE);
}

static inline guint64 rows_below(TmRowWord rows, guint32 limit)
{
    return limit > rows.first ? tm_low_bits(MIN(limit - rows.first, 64)) : 0;
}

G_ALWAYS_INLINE static inline guint64 test_addresses(const TmRowTest *test, TmRowWord rows,
                                                     guint64 *unsure)
{
    gint64 addresses[64] = {};
    guint8 inside[64];
    guint8 blank[64];
    Interval interval = test->interval;

    tm_packed_read(&test->table->address, rows.first, rows.count, addresses);
    for (guint i = 0; i < 64; i++) {
        inside[i] = ((addresses[i] ^ G_MININT64) >= interval.low) &
                    ((addresses[i] ^ G_MININT64) <= interval.high);
        blank[i] = !addresses[i];
    }
    *unsure = tm_bits_of_flags(blank);
    return tm_bits_of_flags(inside);
}

TM_VECTORIZED guint64 tm_row_test_run(const TmRowTest *test, TmRowWord rows, guint64 *open)
{
    const TmTable *table = test->table;
    guint64 unsure = 0;
    guint64 inside;

    if (test->column == TM_COLUMN_SIZE) {
        inside = within(&table->size, rows, test->bounds.from, test->bounds.to);
        unsure = table->huge_sizes.len ? none_in(&table->size, rows) : 0;
    } else if (test->column == TM_COLUMN_ALLOC_TIME) {
        inside = rows_below(rows, test->bounds.to) & ~rows_below(rows, test->bounds.from);
        unsure = rows_below(rows, test->n_before);
    } else if (test->column == TM_COLUMN_ADDRESS) {
        inside = test_addresses(test, rows, &unsure);
    } else {
        if (test->column == TM_COLUMN_LIFETIME) {
            const guint32 *bounds =
                &test->lifetime_bounds.data[(gsize)rows.first / ROWS_PER_LIFETIME_BOUND * 4];
            inside = within(&table->free_number, rows, bounds[2], bounds[3]);
            unsure = within(&table->free_number, rows, bounds[0], bounds[1]) & ~inside;
        } else {
            inside = within(&table->free_number, rows, test->bounds.from, test->bounds.to);
        }
        if (table->latest_free.data[rows.first / 64] == TM_NONE)
            unsure |= none_in(&table->free_number, rows);
    }

    guint64 holding = (test->interval.outside ? ~inside : inside) & *open & ~unsure;
    *open &= unsure;
    return holding;
}
