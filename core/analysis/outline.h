/* The open part of a grouped table, sorted and flattened. It never changes; any thread may read it.
 */
#pragma once

#include "analysis/id-set.h"
#include "analysis/pivot.h"

/* A group lists at most this many single rows, and then a TM_LINE_MORE. */
#define TM_MAX_SINGLE_LINES 1000000

typedef enum {
    TM_LINE_GROUP,
    TM_LINE_SINGLE, /* one allocation */
    TM_LINE_MORE,   /* stands for single rows that are not listed */
} TmLineKind;

typedef struct {
    TmLineId id;
    TmGroup group;      /* for a single row, the group that it is in */
    TmSubject subject;  /* subject.row is the table's row for a single row */
    guint32 parent;     /* an index, or TM_NONE at the top level */
    guint32 depth;      /* from 0 */
    guint32 tree_depth; /* within a stack or path tree, from 0 */
    TmColumn key : 8;   /* the column that its name belongs in; TM_COLUMN_NONE unless a group */
    TmLineKind kind : 8;
    guint expanded : 1; /* every group can be */
} TmLine;

typedef struct _TmOutline TmOutline;

/* Says whether to open a group. `within` is the nearest group above it that is no frame, or all.
 * Several threads may call it at once. */
typedef gboolean (*TmOpenFunc)(const TmLine *line, const TmTotals *totals, const TmTotals *within,
                               gpointer data);

/* `view` gives the columns and the order, and groups like the pivot. Only fails when cancelled. */
TmOutline *tm_outline_new(TmPivot *pivot, const TmView *view, TmOpenFunc open, gpointer data,
                          GCancellable *cancellable, GError **error);
TmOutline *tm_outline_ref(TmOutline *outline);
void tm_outline_unref(TmOutline *outline);

const TmView *tm_outline_view(const TmOutline *outline);
const TmCells *tm_outline_cells(const TmOutline *outline);
guint32 tm_outline_length(const TmOutline *outline);
TmLine tm_outline_line(const TmOutline *outline, guint32 index);

/* The line's `parent`, quicker. */
guint32 tm_outline_parent(const TmOutline *outline, guint32 index);

/* The index of the line, or TM_NONE. Linear. */
guint32 tm_outline_find(const TmOutline *outline, TmLineId id);

/* The line's own name, for people: a key's value, a frame, "#12" for a single row. */
void tm_outline_append_name(const TmOutline *outline, guint32 index, GString *out);

/* `column` is one of the view's columns, or any row-level one (alloc-time) for a single row.
 * Index TM_NONE is the total of all rows. A blank cell is TM_NO_VALUE. */
gint64 tm_outline_value(const TmOutline *outline, guint32 index, TmColumn column);
void tm_outline_append_cell(const TmOutline *outline, guint32 index, TmColumn column, TmStyle style,
                            GString *out);

/* The largest magnitude in a summed column, which bars are scaled to. */
gint64 tm_outline_largest(const TmOutline *outline, TmColumn column);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmOutline, tm_outline_unref)
