#include "analysis/pivot/entries.h"

#include "analysis/pivot/private.h"
#include "base/parallel.h"

/* So that a piece's briefs and totals stay in the nearest cache. */
#define SLOTS_PER_PIECE 256
#define PIECES_PER_TASK 64

/* Where the children that lie in some of their parent's slots were put. */
typedef struct {
    guint32 first;
    guint32 count;
} Piece;

typedef struct {
    TmEntries *entries;
    TmPivot *pivot;
    TmColumns totalled;
    TmOpenFunc open;
    gpointer open_data;
    GCancellable *cancellable;
    GMutex lock; /* for the entries' length, and `opened` */

    TmOpened parent;
    TmLine parent_line;
    TM_VECTOR(Piece) pieces;
    guint32 pattern; /* of the closed children; that of the open ones follows it */
    TmLines children;
} Job;

static void reserve_entries(const Job *job, gsize count)
{
    tm_vector_reserve(&job->entries->briefs, count);
    for (guint i = 0; i < job->totalled.len; i++)
        tm_vector_reserve(&job->entries->sums[job->totalled.items[i]], count);
}

static inline void put_sums(const Job *job, const TmTotals *totals, Piece piece)
{
    for (guint c = 0; c < job->totalled.len; c++) {
        TmColumn column = job->totalled.items[c];
        gint64 *sums = job->entries->sums[column].data;
        for (gsize i = 0; i < piece.count; i++)
            sums[piece.first + i] = tm_totals_value(&totals[i], column);
    }
}

static inline gboolean open_if_asked(Job *job, guint32 entry, const TmLine *line,
                                     const TmTotals *totals)
{
    if (!job->open(line, totals, &job->parent.within, job->open_data))
        return FALSE;

    gboolean is_frame = tm_pivot_group_is_frame(job->pivot, &line->group);
    g_mutex_lock(&job->lock);
    tm_vector_push(&job->entries->opened,
                   (TmOpened){entry, .within = is_frame ? job->parent.within : *totals});
    g_mutex_unlock(&job->lock);
    return TRUE;
}

static Piece add_briefs(Job *job, const TmGroup *part)
{
    TmEntries *entries = job->entries;
    TmBrief briefs[SLOTS_PER_PIECE];
    TmTotals totals[SLOTS_PER_PIECE];
    Piece piece = {.count = tm_pivot_total_briefs(job->pivot, part, briefs, totals)};
    TmLine line = entries->patterns.data[job->pattern];
    TmLineId seed = line.id;

    g_mutex_lock(&job->lock);
    piece.first = entries->briefs.len;
    entries->briefs.len += piece.count;
    g_mutex_unlock(&job->lock);

    put_sums(job, totals, piece);
    for (guint32 i = 0; i < piece.count; i++) {
        TmBrief *brief = &entries->briefs.data[piece.first + i];
        *brief = briefs[i];
        tm_line_fill_in(&line, seed, &briefs[i]);
        line.subject.site = job->pivot->classes->sites.data[briefs[i].first];
        brief->pattern = job->pattern + open_if_asked(job, piece.first + i, &line, &totals[i]);
    }
    return piece;
}

static void add_pieces(guint task, gpointer data)
{
    Job *job = data;
    const TmGroup *whole = &job->parent_line.group;
    gsize first = (gsize)task * PIECES_PER_TASK;
    TmGroup part = job->entries->patterns.data[job->pattern].group;

    if (g_cancellable_is_cancelled(job->cancellable))
        return;
    part.last = tm_pivot_cut(job->pivot, whole, whole->first + first * SLOTS_PER_PIECE);
    for (gsize i = first; i < MIN(first + PIECES_PER_TASK, job->pieces.len); i++) {
        part.first = part.last;
        part.last = tm_pivot_cut(job->pivot, whole, whole->first + (i + 1) * SLOTS_PER_PIECE);
        job->pieces.data[i] = part.first < part.last ? add_briefs(job, &part) : (Piece){};
    }
}

static void add_children_in_brief(Job *job)
{
    TmLines *patterns = &job->entries->patterns;
    TmLine pattern = tm_lines_pattern(job->pivot, job->parent_line, job->parent.entry - 1);
    gsize n_slots = job->parent_line.group.last - job->parent_line.group.first;

    job->pattern = patterns->len;
    tm_vector_push(patterns, pattern);
    pattern.expanded = TRUE;
    tm_vector_push(patterns, pattern);
    tm_vector_resize(&job->pieces, (n_slots + SLOTS_PER_PIECE - 1) / SLOTS_PER_PIECE);
    /* The entries must not move while threads write to them. */
    reserve_entries(job, job->entries->briefs.len + n_slots);
    tm_parallel((job->pieces.len + PIECES_PER_TASK - 1) / PIECES_PER_TASK, add_pieces, job);
}

static void add_line(const Job *job, const TmLine *line, const TmTotals *totals)
{
    guint32 entry = job->entries->briefs.len;

    reserve_entries(job, (gsize)entry + 1);
    put_sums(job, totals, (Piece){entry, 1});
    tm_entries_add_line(job->entries, line);
}

static void add_whole_children(Job *job)
{
    guint32 first = job->entries->briefs.len;

    job->children.len = job->pieces.len = 0;
    tm_lines_shown_children(job->pivot, job->parent_line, job->parent.entry - 1, &job->children);
    for (gsize i = 0; i < job->children.len; i++) {
        TmLine *line = &job->children.data[i];
        TmTotals totals = tm_pivot_totals(job->pivot, &line->group);
        if (!totals.any)
            continue;
        line->expanded = open_if_asked(job, job->entries->briefs.len, line, &totals);
        add_line(job, line, &totals);
    }
    tm_vector_push(&job->pieces, (Piece){first, job->entries->briefs.len - first});
}

static void list_by_slot(const Job *job)
{
    TmIds *by_slot = &job->entries->by_slot;

    tm_vector_reserve(by_slot, job->entries->briefs.len);
    for (gsize n = 0; n < job->pieces.len; n++) {
        Piece piece = job->pieces.data[n];
        guint32 *listed = &by_slot->data[by_slot->len];
        for (guint32 i = 0; i < piece.count; i++)
            listed[i] = piece.first + i;
        by_slot->len += piece.count;
    }
}

static void add_root(const Job *job)
{
    TmLine root = tm_lines_root(job->pivot);
    TmTotals all = tm_pivot_totals(job->pivot, &root.group);

    add_line(job, &root, &all);
    tm_vector_push(&job->entries->by_slot, 0);
    tm_vector_push(&job->entries->opened, (TmOpened){.within = all});
}

gboolean tm_entries_gather(TmEntries *entries, TmPivot *pivot, const TmColumns *columns,
                           TmOpenFunc open, gpointer data, GCancellable *cancellable,
                           GError **error)
{
    Job job = {entries, pivot, .open = open, .open_data = data, .cancellable = cancellable};

    for (guint i = 0; i < columns->len; i++)
        if (tm_totals_value(&(TmTotals){}, columns->items[i]) != TM_NO_VALUE)
            tm_columns_add(&job.totalled, columns->items[i]);
    entries->table = pivot->table;
    g_mutex_init(&job.lock);
    add_root(&job);
    for (gsize i = 0; i < entries->opened.len; i++) {
        guint32 first_child = entries->briefs.len;
        job.parent = entries->opened.data[i];
        job.parent_line = tm_entries_line(entries, job.parent.entry);

        const TmGroup *group = &job.parent_line.group;
        if (group->last - group->first > SLOTS_PER_PIECE && tm_pivot_has_briefs(pivot, group))
            add_children_in_brief(&job);
        else
            add_whole_children(&job);
        if (g_cancellable_is_cancelled(cancellable))
            break;
        list_by_slot(&job);
        entries->opened.data[i].first_child = first_child;
        entries->opened.data[i].n_children = entries->briefs.len - first_child;
    }
    for (guint i = 0; i < job.totalled.len; i++)
        entries->sums[job.totalled.items[i]].len = entries->briefs.len;
    tm_vector_clear(&job.pieces);
    tm_vector_clear(&job.children);
    g_mutex_clear(&job.lock);
    return !g_cancellable_set_error_if_cancelled(cancellable, error);
}

void tm_entries_clear(TmEntries *entries)
{
    for (TmColumn column = 0; column < TM_N_COLUMNS; column++)
        tm_vector_clear(&entries->sums[column]);
    tm_vector_clear(&entries->briefs);
    tm_vector_clear(&entries->patterns);
    tm_vector_clear(&entries->by_slot);
    tm_vector_clear(&entries->opened);
}
