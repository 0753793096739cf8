#include "formats/native/event-columns.h"

#include "base/parallel.h"

#define CONTINUATION_BITS 0x8080808080808080
#define STRIDE 64

static inline guint64 load_word(const guint8 *at)
{
    guint64 word;

    memcpy(&word, at, sizeof word);
    return GUINT64_FROM_LE(word);
}

/* A bit for each of STRIDE bytes that ends a number. */
static inline guint64 find_ends(const guint8 *bytes)
{
    guint64 ends = 0;

#pragma GCC unroll 8
    for (guint i = 0; i < STRIDE; i += sizeof(guint64))
        ends |= (~load_word(bytes + i) & CONTINUATION_BITS) * 0x0002040810204081 >> 56 << i;
    return ends;
}

/* Gives each number as the 8 bytes from its start, until few bytes or little room are left. With
 * their ends found first, no number waits for the one before it. */
TM_VECTORIZED static gsize cut_numbers(TmCursor *in, guint64 *restrict out, gsize room)
{
    const guint8 *start = in->at;
    gsize count = 0;

    for (const guint8 *bytes = start; (in->end - bytes) / 2 >= STRIDE && room - count >= STRIDE;
         bytes += STRIDE) {
        for (guint64 ends = find_ends(bytes); ends; ends &= ends - 1) {
            out[count++] = load_word(start);
            start = bytes + 1 + (guint)__builtin_ctzll(ends);
        }
    }
    in->at = start;
    return count;
}

/* Turns such words into their numbers. Returns FALSE if any goes on past its word. */
TM_VECTORIZED static gboolean squeeze_numbers(guint64 *words, gsize count)
{
    guint64 unended = 0;

    for (gsize i = 0; i < count; i++) {
        guint64 ends = ~words[i] & CONTINUATION_BITS;
        guint64 word = words[i] & (ends ^ (ends - 1)) & ~CONTINUATION_BITS;
        unended |= ~ends & (ends - 1);
        word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
        word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
        words[i] = (word & 0x000000000fffffff) | (word & 0x0fffffff00000000) >> 4;
    }
    return !(unended >> 63);
}

/* Returns how many numbers there were, or G_MAXSIZE if they are damaged or too many. */
static gsize unpack_numbers(TmCursor all, guint64 *out, gsize room)
{
    TmCursor in = all;
    gsize count = cut_numbers(&in, out, room);

    if (!squeeze_numbers(out, count)) {
        in = all;
        count = 0;
    }
    while (in.at < in.end && count < room)
        out[count++] = tm_get_number(&in);
    return in.damaged || in.at < in.end ? G_MAXSIZE : count;
}

TM_VECTORIZED static void add_up(guint64 *values, gsize count, gboolean are_signed)
{
    guint64 sum = 0;

    for (gsize i = 0; are_signed && i < count; i++)
        values[i] = tm_unzigzag(values[i]);
#pragma GCC unroll 8
    for (gsize i = 0; i < count; i++)
        values[i] = sum += values[i];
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
    for (TmEventColumn column = TM_EVENT_COLUMN_TIME; column < TM_N_EVENT_COLUMNS; column++) {
        guint64 *values = (guint64 *)tm_event_column(columns, column);
        columns->counts[column] = unpack_numbers(packed[column], values, n_events);
        if (columns->counts[column] == G_MAXSIZE)
            return FALSE;
        if (column != TM_EVENT_COLUMN_SIZE && column != TM_EVENT_COLUMN_ORIGIN)
            add_up(values, columns->counts[column], column != TM_EVENT_COLUMN_TIME);
        if (column != TM_EVENT_COLUMN_ADDRESS)
            columns->highest[column] = upper_bound(values, columns->counts[column]);
    }
    return columns->counts[TM_EVENT_COLUMN_STACK] >= count_allocations(*kinds);
}
