#include "analysis/pivot/entries.h"

#include "analysis/pivot/private.h"
#include "base/parallel.h"

/* So that a piece's lines stay in the nearest cache. */
#define SLOTS_PER_PIECE 192
#define PIECES_PER_TASK 64

/* Where the children that lie in some of their parent's slots were put. */
typedef struct {
    guint32 first;
    guint32 count;
} Piece;

typedef struct {
    TmLines lines;
    TM_VECTOR(TmTotals) totals;
} Scratch;

typedef struct {
    TmEntries *entries;
    TmPivot *pivot;
    TmColumns totalled;
    TmOpenFunc open;
    gpointer open_data;
    GCancellable *cancellable;
    GMutex lock; /* for the entries' lengths, and `opened` */

    TmOpened parent;
    TmLine parent_line;
    TM_VECTOR(Piece) pieces;
} Job;

static void clear_scratch(Scratch *scratch)
{
    tm_vector_clear(&scratch->lines);
    tm_vector_clear(&scratch->totals);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scratch, clear_scratch)

static void reserve_entries(const Job *job, gsize count)
{
    tm_vector_reserve(&job->entries->lines, count);
    for (guint i = 0; i < job->totalled.len; i++)
        tm_vector_reserve(&job->entries->sums[job->totalled.items[i]], count);
}

static void copy_entries(const Job *job, const TmLine *lines, const TmTotals *totals, Piece piece)
{
    for (gsize i = 0; i < piece.count; i++)
        job->entries->lines.data[piece.first + i] = lines[i];
    for (guint c = 0; c < job->totalled.len; c++) {
        TmColumn column = job->totalled.items[c];
        gint64 *sums = job->entries->sums[column].data;
        for (gsize i = 0; i < piece.count; i++)
            sums[piece.first + i] = tm_totals_value(&totals[i], column);
    }
}

static Piece add_lines(Job *job, Scratch *scratch)
{
    TmEntries *entries = job->entries;
    Piece piece;

    tm_vector_reserve(&scratch->totals, scratch->lines.len);
    piece.count = tm_pivot_total_lines(job->pivot, scratch->lines.data, scratch->lines.len,
                                       scratch->totals.data);

    g_mutex_lock(&job->lock);
    piece.first = entries->lines.len;
    entries->lines.len += piece.count;
    reserve_entries(job, entries->lines.len);
    g_mutex_unlock(&job->lock);

    copy_entries(job, scratch->lines.data, scratch->totals.data, piece);
    for (guint32 i = 0; i < piece.count; i++) {
        const TmLine *line = &scratch->lines.data[i];
        const TmTotals *totals = &scratch->totals.data[i];
        if (!job->open(line, totals, &job->parent.within, job->open_data))
            continue;

        gboolean is_frame = tm_pivot_group_is_frame(job->pivot, &line->group);
        entries->lines.data[piece.first + i].expanded = TRUE;
        g_mutex_lock(&job->lock);
        tm_vector_push(
            &entries->opened,
            (TmOpened){piece.first + i, .within = is_frame ? job->parent.within : *totals});
        g_mutex_unlock(&job->lock);
    }
    return piece;
}

static void add_pieces(guint task, gpointer data)
{
    Job *job = data;
    const TmGroup *whole = &job->parent_line.group;
    gsize first = (gsize)task * PIECES_PER_TASK;
    TmLine part = job->parent_line;
    g_auto(Scratch) scratch = {};

    if (g_cancellable_is_cancelled(job->cancellable))
        return;
    part.group.last = tm_pivot_cut(job->pivot, whole, whole->first + first * SLOTS_PER_PIECE);
    for (gsize i = first; i < MIN(first + PIECES_PER_TASK, job->pieces.len); i++) {
        part.group.first = part.group.last;
        part.group.last = tm_pivot_cut(job->pivot, whole, whole->first + (i + 1) * SLOTS_PER_PIECE);
        scratch.lines.len = 0;
        if (part.group.first < part.group.last)
            tm_lines_children(job->pivot, part, job->parent.entry - 1, &scratch.lines);
        job->pieces.data[i] = add_lines(job, &scratch);
    }
}

static void add_children(Job *job, Scratch *scratch)
{
    const TmGroup *group = &job->parent_line.group;
    gsize n_slots = group->last - group->first;

    if (n_slots > SLOTS_PER_PIECE && tm_pivot_can_cut(job->pivot, group)) {
        tm_vector_resize(&job->pieces, (n_slots + SLOTS_PER_PIECE - 1) / SLOTS_PER_PIECE);
        /* The entries must not move while threads write to them. */
        reserve_entries(job, job->entries->lines.len + n_slots);
        tm_parallel((job->pieces.len + PIECES_PER_TASK - 1) / PIECES_PER_TASK, add_pieces, job);
    } else {
        scratch->lines.len = job->pieces.len = 0;
        tm_lines_shown_children(job->pivot, job->parent_line, job->parent.entry - 1,
                                &scratch->lines);
        tm_vector_push(&job->pieces, add_lines(job, scratch));
    }
}

static void list_by_slot(const Job *job)
{
    TmIds *by_slot = &job->entries->by_slot;

    tm_vector_reserve(by_slot, job->entries->lines.len);
    for (const Piece *piece = job->pieces.data; piece < job->pieces.data + job->pieces.len; piece++)
        for (guint32 i = 0; i < piece->count; i++)
            by_slot->data[by_slot->len++] = piece->first + i;
}

static void add_root(const Job *job)
{
    TmLine root = tm_lines_root(job->pivot);
    TmTotals all = tm_pivot_totals(job->pivot, &root.group);

    reserve_entries(job, job->entries->lines.len = 1);
    copy_entries(job, &root, &all, (Piece){0, 1});
    tm_vector_push(&job->entries->by_slot, 0);
    tm_vector_push(&job->entries->opened, (TmOpened){.within = all});
}

gboolean tm_entries_gather(TmEntries *entries, TmPivot *pivot, const TmColumns *columns,
                           TmOpenFunc open, gpointer data, GCancellable *cancellable,
                           GError **error)
{
    Job job = {entries, pivot, .open = open, .open_data = data, .cancellable = cancellable};
    g_auto(Scratch) scratch = {};

    for (guint i = 0; i < columns->len; i++)
        if (tm_totals_value(&(TmTotals){}, columns->items[i]) != TM_NO_VALUE)
            tm_columns_add(&job.totalled, columns->items[i]);
    g_mutex_init(&job.lock);
    add_root(&job);
    for (gsize i = 0; i < entries->opened.len; i++) {
        guint32 first_child = entries->lines.len;
        job.parent = entries->opened.data[i];
        job.parent_line = entries->lines.data[job.parent.entry];
        add_children(&job, &scratch);
        if (g_cancellable_is_cancelled(cancellable))
            break;
        list_by_slot(&job);
        entries->opened.data[i].first_child = first_child;
        entries->opened.data[i].n_children = entries->lines.len - first_child;
    }
    for (guint i = 0; i < job.totalled.len; i++)
        entries->sums[job.totalled.items[i]].len = entries->lines.len;
    tm_vector_clear(&job.pieces);
    g_mutex_clear(&job.lock);
    return !g_cancellable_set_error_if_cancelled(cancellable, error);
}

void tm_entries_clear(TmEntries *entries)
{
    for (TmColumn column = 0; column < TM_N_COLUMNS; column++)
        tm_vector_clear(&entries->sums[column]);
    tm_vector_clear(&entries->lines);
    tm_vector_clear(&entries->by_slot);
    tm_vector_clear(&entries->opened);
}
