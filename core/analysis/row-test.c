#include "analysis/row-test.h"

#include "analysis/cells.h"
#include "base/bits.h"
#include "base/parallel.h"

/* Above any size or time, with room to add one to it. */
#define BEYOND (((gint64)1 << 62) + 1)
#define ROWS_PER_RUN 1024
#define RUNS_PER_TASK 32

/* The free numbers between which a term on lifetimes may hold for a run of rows, and must. */
enum {
    MAY_FROM,
    MAY_TO,
    MUST_FROM,
    MUST_TO,
    N_BOUNDS
};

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
    Bounds bounds;                 /* of sizes, free numbers or rows */
    guint32 n_before;              /* the rows that have no alloc-time */
    gboolean blank_is_unlike_zero; /* a row without an address has 0 in the column */
    TmIds lifetime_bounds;         /* N_BOUNDS for each run */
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
static void bound_lifetimes(guint task, gpointer data)
{
    const TmRowTest *test = data;
    const TmTable *table = test->table;
    Interval lifetimes = clamp_interval(test->interval);
    gsize first = (gsize)task * RUNS_PER_TASK;
    gsize n_runs = MIN(RUNS_PER_TASK, test->lifetime_bounds.len / N_BOUNDS - first);
    TmTime ends[RUNS_PER_TASK * N_BOUNDS];

    for (gsize i = 0; i < n_runs; i++) {
        gsize row = (first + i) * ROWS_PER_RUN;
        TmTime earliest = tm_table_alloc_time(table, row);
        TmTime latest =
            tm_table_alloc_time(table, MIN(row + ROWS_PER_RUN, tm_table_n_rows(table)) - 1);
        TmTime *end = &ends[i * N_BOUNDS];
        end[MAY_FROM] = MAX(earliest, 0) + lifetimes.low;
        end[MAY_TO] = MAX(latest, 0) + lifetimes.high + 1;
        end[MUST_FROM] = MAX(latest, 0) + lifetimes.low;
        end[MUST_TO] = MAX(earliest, 0) + lifetimes.high + 1;
        /* An end before the trace's start counts as 0. */
        for (guint bound = 0; bound < N_BOUNDS; bound++)
            end[bound] = end[bound] > 0 ? end[bound] : G_MININT64;
    }
    tm_packed_count_below(&table->free_time, ends, n_runs * N_BOUNDS,
                          &test->lifetime_bounds.data[first * N_BOUNDS]);
}

TmRowTest *tm_row_test_new(const TmFilter *term, const TmTable *table, TmKind kind)
{
    if (term->op >= TM_CONTAINS)
        return NULL;

    TmRowTest test = {table, term->column, interval_of(term)};
    gsize n_runs = (tm_table_n_rows(table) + ROWS_PER_RUN - 1) / ROWS_PER_RUN;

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
        tm_vector_resize(&test.lifetime_bounds, n_runs * N_BOUNDS);
        tm_parallel((n_runs + RUNS_PER_TASK - 1) / RUNS_PER_TASK, bound_lifetimes, &test);
        break;
    case TM_COLUMN_ADDRESS:
        test.blank_is_unlike_zero =
            tm_term_matches_number(term, TM_NO_VALUE) != tm_term_matches_number(term, 0);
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
        inside = tm_packed_between(&table->address, rows.first, test->interval.low ^ G_MININT64,
                                   test->interval.high ^ G_MININT64);
        if (test->blank_is_unlike_zero)
            inside ^= tm_packed_between(&table->address, rows.first, 0, 0);
    } else {
        if (test->column == TM_COLUMN_LIFETIME) {
            const guint32 *bounds =
                &test->lifetime_bounds.data[(gsize)rows.first / ROWS_PER_RUN * N_BOUNDS];
            inside = within(&table->free_number, rows, bounds[MUST_FROM], bounds[MUST_TO]);
            unsure = within(&table->free_number, rows, bounds[MAY_FROM], bounds[MAY_TO]) & ~inside;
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
