/* A line's children that have rows in the range, with their totals. A key such as `address` can
 * give it millions, so they come in rounds of pieces, which all processors work on. */
#pragma once

#include "analysis/pivot/lines.h"

#define TM_MAX_PIECES 16

typedef struct {
    TmLines lines;
    TM_VECTOR(TmTotals) totals;
    guint32 first; /* the slots that they lie in */
    guint32 last;
} TmPiece;

/* A zeroed one is ready, and may serve for one line after another. */
typedef struct {
    TmPivot *pivot;
    TmLine line;
    guint32 parent;
    guint32 next; /* the first slot of the next round */

    guint n_pieces;
    TmPiece pieces[TM_MAX_PIECES]; /* in the order of their slots */
} TmPieces;

/* The children get `parent` as given. */
void tm_pieces_start(TmPieces *pieces, TmPivot *pivot, TmLine line, guint32 parent);

/* Goes to the next round. FALSE at the end. */
gboolean tm_pieces_next(TmPieces *pieces);
void tm_pieces_clear(TmPieces *pieces);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TmPieces, tm_pieces_clear)
