#include "formats/native/event-columns.h"

#include "base/parallel.h"

#define PART 2048

TM_VECTORIZED static guint64 add_up(guint64 *values, gsize count, gboolean are_signed, guint64 sum)
{
    for (gsize i = 0; are_signed && i < count; i++)
        values[i] = tm_unzigzag(values[i]);
#pragma GCC unroll 8
    for (gsize i = 0; i < count; i++)
        values[i] = sum += values[i];
    return sum;
}

TM_VECTORIZED static guint64 upper_bound(const guint64 *values, gsize count)
{
    guint64 all_bits = 0;
    guint32 highest = 0;

    for (gsize i = 0; i < count; i++) {
        all_bits |= values[i];
        highest = MAX(highest, (guint32)values[i]);
    }
    return all_bits > G_MAXUINT32 ? all_bits : highest;
}

TM_VECTORIZED static gsize count_allocations(TmCursor kinds)
{
    guint32 count = 0;

    for (; kinds.at < kinds.end; kinds.at++)
        count += *kinds.at == TM_EVENT_ALLOCATE;
    return count;
}

static gsize n_words(const TmEventColumns *columns, TmEventColumn column)
{
    gsize count = columns->counts[column];

    return column == TM_EVENT_COLUMN_KIND ? count / sizeof(guint64) + 2 : count;
}

const guint64 *tm_event_column(const TmEventColumns *columns, TmEventColumn column)
{
    const guint64 *values = columns->values;

    for (TmEventColumn earlier = 0; earlier < column; earlier++)
        values += n_words(columns, earlier);
    return values;
}

/* A part at a time, which stays in the nearest cache through all the steps. */
static gboolean unpack_column(TmEventColumns *columns, TmEventColumn column, TmCursor *in)
{
    guint64 *values = (guint64 *)tm_event_column(columns, column);
    gsize room = columns->counts[TM_EVENT_COLUMN_KIND];
    guint64 sum = 0;
    gsize count = 0;

    columns->highest[column] = 0;
    for (gsize n; count < room && tm_cursor_more(in); count += n) {
        n = tm_get_numbers(in, &values[count], MIN(PART, room - count));
        if (column != TM_EVENT_COLUMN_SIZE && column != TM_EVENT_COLUMN_ORIGIN)
            sum = add_up(&values[count], n, column != TM_EVENT_COLUMN_TIME, sum);

        guint64 highest = column == TM_EVENT_COLUMN_ADDRESS ? 0 : upper_bound(&values[count], n);
        columns->highest[column] = MAX(columns->highest[column], highest);
    }
    columns->counts[column] = count;
    return !in->damaged && in->at == in->end;
}

gboolean tm_event_columns_unpack(TmCursor *in, TmBytes *out)
{
    TmCursor packed[TM_N_EVENT_COLUMNS];

    tm_get_columns(in, packed, TM_N_EVENT_COLUMNS);

    const TmCursor *kinds = &packed[TM_EVENT_COLUMN_KIND];
    gsize n_events = kinds->end - kinds->at;
    if (in->damaged || n_events > TM_NATIVE_MAX_EVENTS)
        return FALSE;
    tm_vector_resize(out, sizeof(TmEventColumns) +
                              TM_N_EVENT_COLUMNS * sizeof(guint64) * (n_events + 1));

    TmEventColumns *columns = (TmEventColumns *)out->data;
    columns->counts[TM_EVENT_COLUMN_KIND] = n_events;
    memcpy(columns->values, kinds->at, n_events);
    for (TmEventColumn column = TM_EVENT_COLUMN_TIME; column < TM_N_EVENT_COLUMNS; column++)
        if (!unpack_column(columns, column, &packed[column]))
            return FALSE;
    return columns->counts[TM_EVENT_COLUMN_STACK] >= count_allocations(*kinds);
}
