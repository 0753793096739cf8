#include "formats/native/event-columns.h"

#define CONTINUATION_BITS 0x8080808080808080

/* As tm_get_number(), without a branch on the length, which no processor can predict. */
static inline guint64 get_number(TmCursor *in)
{
    guint64 word = CONTINUATION_BITS;

    if (G_LIKELY(in->end - in->at >= (gssize)sizeof word))
        memcpy(&word, in->at, sizeof word);
    word = GUINT64_FROM_LE(word);

    guint64 ends = ~word & CONTINUATION_BITS;
    if (G_UNLIKELY(!ends))
        return tm_get_number(in);
    in->at += __builtin_ctzll(ends) / 8 + 1;
    word &= (ends ^ (ends - 1)) & ~CONTINUATION_BITS;
    word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
    word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
    return (word & 0x000000000fffffff) | (word & 0x0fffffff00000000) >> 4;
}

/* Returns how many numbers there were, or G_MAXSIZE if they are damaged or too many. */
static gsize unpack_numbers(TmCursor in, TmEventColumn column, guint64 *out, gsize room)
{
    gsize count = 0;
    guint64 sum = 0;

    if (column == TM_EVENT_COLUMN_ADDRESS) {
        while (in.at < in.end && count < room)
            out[count++] = sum += tm_unzigzag(get_number(&in));
    } else {
        /* These are mostly of one byte, and then a branch is the faster way. */
        while (in.at < in.end && count < room) {
            guint64 value = *in.at < 0x80 ? *in.at++ : get_number(&in);
            sum += column == TM_EVENT_COLUMN_STACK ? (guint64)tm_unzigzag(value) : value;
            out[count++] =
                column == TM_EVENT_COLUMN_TIME || column == TM_EVENT_COLUMN_STACK ? sum : value;
        }
    }
    return in.damaged || in.at < in.end ? G_MAXSIZE : count;
}

static gsize n_words(const TmEventColumns *columns, TmEventColumn column)
{
    gsize count = columns->counts[column];

    return (column == TM_EVENT_COLUMN_KIND ? count / sizeof(guint64) : count) + TM_EVENT_LOOKAHEAD;
}

const guint64 *tm_event_column(const TmEventColumns *columns, TmEventColumn column)
{
    const guint64 *values = columns->values;

    for (TmEventColumn earlier = 0; earlier < column; earlier++)
        values += n_words(columns, earlier);
    return values;
}

gboolean tm_event_columns_unpack(TmCursor *in, TmBytes *out)
{
    TmCursor packed[TM_N_EVENT_COLUMNS];

    tm_get_columns(in, packed, TM_N_EVENT_COLUMNS);

    const TmCursor *kinds = &packed[TM_EVENT_COLUMN_KIND];
    gsize n_events = kinds->end - kinds->at;
    if (in->damaged || n_events > TM_NATIVE_MAX_EVENTS)
        return FALSE;
    tm_vector_resize(out, sizeof(TmEventColumns) + TM_N_EVENT_COLUMNS * sizeof(guint64) *
                                                       (n_events + TM_EVENT_LOOKAHEAD));

    TmEventColumns *columns = (TmEventColumns *)out->data;
    columns->counts[TM_EVENT_COLUMN_KIND] = n_events;
    memcpy(columns->values, kinds->at, n_events);
    for (TmEventColumn column = TM_EVENT_COLUMN_TIME; column < TM_N_EVENT_COLUMNS; column++) {
        columns->counts[column] = unpack_numbers(
            packed[column], column, (guint64 *)tm_event_column(columns, column), n_events);
        if (columns->counts[column] == G_MAXSIZE)
            return FALSE;
    }
    return TRUE;
}
