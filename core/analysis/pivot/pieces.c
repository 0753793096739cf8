#include "analysis/pivot/pieces.h"

#include "analysis/pivot/private.h"
#include "base/parallel.h"

/* So that a round stays in the caches. */
#define SLOTS_PER_PIECE 1024

void tm_pieces_start(TmPieces *pieces, TmPivot *pivot, TmLine line, guint32 parent)
{
    pieces->pivot = pivot;
    pieces->line = line;
    pieces->parent = parent;
    pieces->next = line.group.first;
}

static void fill_piece(guint index, gpointer data)
{
    TmPieces *pieces = data;
    /* A copy, since neighbouring pieces share cache lines. */
    TmPiece piece = pieces->pieces[index];
    TmLine line = pieces->line;
    gsize n_kept = 0;

    piece.lines.len = 0;
    if (piece.first == line.group.first && piece.last == line.group.last) {
        tm_lines_shown_children(pieces->pivot, line, pieces->parent, &piece.lines);
    } else {
        line.group.first = piece.first;
        line.group.last = piece.last;
        tm_lines_children(pieces->pivot, line, pieces->parent, &piece.lines);
    }
    tm_vector_reserve(&piece.totals, piece.lines.len);
    for (gsize i = 0; i < piece.lines.len; i++) {
        piece.totals.data[n_kept] = tm_pivot_totals(pieces->pivot, &piece.lines.data[i].group);
        piece.lines.data[n_kept] = piece.lines.data[i];
        n_kept += piece.totals.data[n_kept].any;
    }
    piece.lines.len = piece.totals.len = n_kept;
    pieces->pieces[index] = piece;
}

gboolean tm_pieces_next(TmPieces *pieces)
{
    const TmGroup *group = &pieces->line.group;

    for (pieces->n_pieces = 0; pieces->n_pieces < TM_MAX_PIECES && pieces->next < group->last;) {
        TmPiece *piece = &pieces->pieces[pieces->n_pieces++];
        piece->first = pieces->next;
        piece->last = pieces->next =
            tm_pivot_cut(pieces->pivot, group, piece->first + SLOTS_PER_PIECE);
    }
    tm_parallel(pieces->n_pieces, fill_piece, pieces);
    return pieces->n_pieces > 0;
}

void tm_pieces_clear(TmPieces *pieces)
{
    for (guint i = 0; i < TM_MAX_PIECES; i++) {
        tm_vector_clear(&pieces->pieces[i].lines);
        tm_vector_clear(&pieces->pieces[i].totals);
    }
}
