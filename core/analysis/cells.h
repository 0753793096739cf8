/* Reads any column of a row as one integer, and turns such a value into text. */
#pragma once

#include "analysis/columns.h"
#include "analysis/kinds.h"
#include "analysis/stack-tags.h"

/* A blank cell. */
#define TM_NO_VALUE G_MININT64

/* A row, or the first row of a group. `row` is TM_NONE where only the site is known. */
typedef struct {
    guint32 site;
    guint32 row;
    TmKind kind;
    guint bucket; /* without a row, where size-bucket is a key: its tm_bucket_number() */
} TmSubject;

typedef enum {
    TM_STYLE_PLAIN,  /* integers and seconds, for programs */
    TM_STYLE_PEOPLE, /* units and separators */
} TmStyle;

/* Size buckets end at 0, 1, 2, 4, 8 and so on. */
static inline guint tm_bucket_number(gint64 size)
{
    return (64 - __builtin_clzll((guint64)size * 2 - 1)) % 64U;
}

static inline gint64 tm_bucket_end(guint number)
{
    return (gint64)((guint64)1 << number >> 1);
}

typedef struct _TmCells TmCells;

TmCells *tm_cells_new(TmTrace *trace, TmTableKind table, TmStackTags *stack_tags);
TmCells *tm_cells_ref(TmCells *cells);
void tm_cells_unref(TmCells *cells);
TmTrace *tm_cells_trace(const TmCells *cells);

/* Must precede any other use of the column, and may take time. Afterwards any thread may read it.
 */
void tm_cells_prepare(TmCells *cells, TmColumn column);

/* Text is an id in tm_cells_texts(), and a stack or path tree is a node of tm_cells_tree(). */
gint64 tm_cells_value(const TmCells *cells, TmColumn column, TmSubject subject);

/* The same for a column that depends on the row, and at most TM_PACKED_READ rows from a multiple of
 * that. `values` has room for that many. */
void tm_cells_read_rows(const TmCells *cells, TmColumn column, guint32 first, guint count,
                        gint64 *values);

/* The same for rows that lie anywhere. */
void tm_cells_gather_rows(const TmCells *cells, TmColumn column, const guint32 *rows, gsize count,
                          gint64 *values);

/* For a column that depends on the origin. */
gint64 tm_cells_origin_value(const TmCells *cells, TmColumn column, guint32 id);

/* Whether a column that depends on the origin has one value throughout. */
gboolean tm_cells_is_constant(const TmCells *cells, TmColumn column);

const TmStrings *tm_cells_texts(const TmCells *cells, TmColumn column);
const TmTree *tm_cells_tree(const TmCells *cells, TmColumn column);

/* A tree's node reads as its whole path from the root, joined by `;`. */
void tm_cells_append(const TmCells *cells, TmColumn column, gint64 value, TmStyle style,
                     GString *out);

/* The same for the types that need no trace. */
void tm_append_value(GString *out, TmValueType type, gint64 value, TmStyle style);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmCells, tm_cells_unref)
