#include "formats/heaptrack/lines.h"

#include <string.h>

#include "base/bits.h"
#include "base/parallel.h"
#include "formats/heaptrack/hex.h"
#include "formats/pipeline.h"

#define READ_SIZE (128 << 10)
#define N_RUNS 8
#define BATCH 512

typedef struct {
    TmBytes bytes;
    TmIds starts;
    TmIds events;
} Run;

typedef struct {
    TmSource *source;
    TmLinesFunc func;
    gpointer data;
    GError **error;
    gboolean refused;

    Run runs[N_RUNS];
    TmBytes unfinished; /* the start of a line that the next read completes */
    GError *read_error;
} Lines;

/* Leaves whole lines in `run`, and returns whether more may follow. */
static gboolean read_run(Lines *lines, TmBytes *run)
{
    TmBytes *unfinished = &lines->unfinished;

    run->len = 0;
    if (unfinished->len > TM_MAX_LINE)
        return tm_fail(&lines->read_error, TM_ERROR_LIMIT, "a line is longer than %d MB",
                       TM_MAX_LINE >> 20);
    tm_vector_reserve(run, unfinished->len + READ_SIZE + TM_LINES_PADDING);
    memcpy(run->data, unfinished->data, unfinished->len);

    gssize n_read =
        tm_source_read(lines->source, run->data + unfinished->len, READ_SIZE, &lines->read_error);
    if (n_read < 0)
        return FALSE;

    gsize length = unfinished->len + n_read;
    const guint8 *newline = memrchr(run->data, '\n', length);
    run->len = newline ? newline + 1 - run->data : 0;
    tm_vector_resize(unfinished, length - run->len);
    memcpy(unfinished->data, run->data + run->len, unfinished->len);
    return n_read == READ_SIZE;
}

/* `heads` are the first 8 bytes of each line. No step here branches, so that they go in vectors. */
TM_VECTORIZED static void find_events(const guint64 *heads, const guint32 *starts, gsize count,
                                      guint32 *restrict events)
{
    for (gsize i = 0; i < count; i++) {
        guint64 n_digits = (guint64)(starts[i + 1] - starts[i]) - strlen("+ \n");
        guint64 sign = (heads[i] & 0xffff) - (' ' << 8 | '+');
        guint64 unused_bits = (64 - 8 * n_digits) % 64;
        guint64 bytes = heads[i] >> 16 << unused_bits;
        guint64 letters = tm_hex_letters(bytes);
        guint64 wrong = tm_hex_others(bytes, letters) >> unused_bits |
                        (sign & ~(guint64)('-' - '+')) | (n_digits - 1) >> 3;
        guint64 event =
            tm_hex_value(bytes, letters) << TM_LINE_NUMBER_SHIFT | TM_LINE_IS_EVENT | sign >> 1;
        events[i] = event & -(guint64)(wrong == 0);
    }
}

/* With the newlines found first, no line waits for the one before it. */
TM_VECTORIZED static void cut_lines(Run *run)
{
    const guint8 *text = run->bytes.data;
    gsize length = run->bytes.len;
    guint64 heads[BATCH];
    guint32 start = 0;

    run->events.len = 0;
    for (gsize at = 0; at < length;) {
        gsize first = run->events.len;
        gsize count = 0;
        tm_vector_reserve(&run->starts, first + BATCH + 1);

        guint32 *restrict starts = &run->starts.data[first];
        for (; at < length && count <= BATCH - 64; at += 64) {
            for (guint64 ends = tm_bits_equal(&text[at], '\n') & tm_low_bits(MIN(64, length - at));
                 ends; ends &= ends - 1) {
                heads[count] = tm_load_word(&text[start]);
                starts[count++] = start;
                start = at + 1 + __builtin_ctzll(ends);
            }
        }
        starts[count] = start;
        tm_vector_resize(&run->events, first + count);
        find_events(heads, starts, count, &run->events.data[first]);
    }
}

static TmFilled fill(guint buffer, gpointer data)
{
    Lines *lines = data;
    gboolean more = read_run(lines, &lines->runs[buffer].bytes);

    cut_lines(&lines->runs[buffer]);
    return more ? TM_FILLED : TM_FILLED_LAST;
}

static gboolean take(guint buffer, gpointer data)
{
    Lines *lines = data;
    const Run *run = &lines->runs[buffer];
    const char *text = (const char *)run->bytes.data;

    lines->refused =
        run->bytes.len &&
        !lines->func(&(TmLineRun){text, run->events.len, run->starts.data, run->events.data},
                     lines->data, lines->error);
    return !lines->refused;
}

gboolean tm_read_lines(TmSource *source, TmLinesFunc func, gpointer data, gboolean *cut_off,
                       GError **error)
{
    Lines lines = {source, func, data, error};

    tm_vector_reserve(&lines.unfinished, 1);
    tm_pipeline_run(&(TmPipeline){N_RUNS, fill, take}, &lines);
    *cut_off = lines.unfinished.len > 0;
    tm_vector_clear(&lines.unfinished);
    for (guint i = 0; i < N_RUNS; i++) {
        tm_vector_clear(&lines.runs[i].bytes);
        tm_vector_clear(&lines.runs[i].starts);
        tm_vector_clear(&lines.runs[i].events);
    }
    if (lines.read_error)
        g_propagate_error(lines.refused ? NULL : error, lines.read_error);
    return !lines.refused && !lines.read_error;
}
