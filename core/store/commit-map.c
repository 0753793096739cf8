#include "store/commit-map.h"

#include "base/sort.h"

/* A run of pages with one fate. `began` and `ended` number the calls, and index `times`. */
typedef struct {
    guint64 start;
    guint64 end;
    guint32 process;
    guint32 site;
    guint32 began;
    guint32 ended;
    TmFreedBy freed_by;
} Piece;

struct _TmCommitMap {
    GTree *live; /* owns Pieces, by process and start */
    TM_VECTOR(Piece) ended;
    TmValues times;
};

static int compare_pieces(gconstpointer a, gconstpointer b, gpointer unused)
{
    const Piece *left = a;
    const Piece *right = b;

    if (left->process != right->process)
        return left->process < right->process ? -1 : 1;
    return (left->start > right->start) - (left->start < right->start);
}

TmCommitMap *tm_commit_map_new(void)
{
    TmCommitMap *map = g_new0(TmCommitMap, 1);

    map->live = g_tree_new_full(compare_pieces, NULL, g_free, NULL);
    return map;
}

void tm_commit_map_free(TmCommitMap *map)
{
    g_tree_unref(map->live);
    tm_vector_clear(&map->ended);
    tm_vector_clear(&map->times);
    g_free(map);
}

static void add_live(TmCommitMap *map, Piece piece, guint64 start, guint64 end)
{
    piece.start = start;
    piece.end = end;
    if (start < end)
        g_tree_insert(map->live, g_memdup2(&piece, sizeof piece), NULL);
}

/* The lowest live piece that overlaps the range. */
static Piece *first_overlap(const TmCommitMap *map, guint32 process, guint64 start, guint64 end)
{
    GTreeNode *above = g_tree_upper_bound(map->live, &(Piece){.start = start, .process = process});
    GTreeNode *nodes[] = {above ? g_tree_node_previous(above) : g_tree_node_last(map->live), above};

    for (guint i = 0; i < G_N_ELEMENTS(nodes) && start < end; i++) {
        Piece *piece = nodes[i] ? g_tree_node_key(nodes[i]) : NULL;
        if (piece && piece->process == process && piece->end > start && piece->start < end)
            return piece;
    }
    return NULL;
}

void tm_commit_map_commit(TmCommitMap *map, TmTime time, guint32 process, guint32 site,
                          guint64 start, guint64 end)
{
    Piece fresh = {.process = process, .site = site, .began = map->times.len, .ended = TM_NONE};

    tm_vector_push(&map->times, time);
    for (const Piece *held; (held = first_overlap(map, process, start, end)); start = held->end)
        add_live(map, fresh, start, held->start);
    add_live(map, fresh, start, end);
}

guint64 tm_commit_map_decommit(TmCommitMap *map, TmTime time, guint32 process, guint64 start,
                               guint64 end, TmFreedBy freed_by)
{
    guint64 bytes = 0;

    for (const Piece *held; (held = first_overlap(map, process, start, end));) {
        Piece piece = *held;
        g_tree_remove(map->live, &piece);
        add_live(map, piece, piece.start, start);
        add_live(map, piece, end, piece.end);

        piece.start = MAX(piece.start, start);
        piece.end = MIN(piece.end, end);
        piece.ended = map->times.len;
        piece.freed_by = freed_by;
        tm_vector_push(&map->ended, piece);
        bytes += piece.end - piece.start;
    }
    tm_vector_push(&map->times, time);
    return bytes;
}

void tm_commit_map_exit(TmCommitMap *map, TmTime time, guint32 process)
{
    tm_commit_map_decommit(map, time, process, 0, G_MAXUINT64, TM_FREED_BY_EXIT);
}

guint32 tm_commit_map_site_at(const TmCommitMap *map, guint32 process, guint64 address)
{
    const Piece *piece = first_overlap(map, process, address, address + 1);

    return piece ? piece->site : TM_NONE;
}

void tm_commit_map_finish(TmCommitMap *map, TmTraceBuilder *trace)
{
    TmTableBuilder *table = tm_trace_builder_table(trace, TM_TABLE_COMMIT);
    gsize n_ended = map->ended.len;
    g_auto(TmIds) by_beginning = {};
    g_auto(TmValues) beginnings = {};
    g_auto(TmIds) rows = {};

    for (GTreeNode *node = g_tree_node_first(map->live); node; node = g_tree_node_next(node))
        tm_vector_push(&map->ended, *(Piece *)g_tree_node_key(node));
    g_tree_remove_all(map->live);

    const Piece *pieces = map->ended.data;
    tm_vector_resize(&by_beginning, map->ended.len);
    tm_vector_resize(&beginnings, map->ended.len);
    tm_vector_resize(&rows, map->ended.len);
    for (gsize i = 0; i < map->ended.len; i++) {
        by_beginning.data[i] = i;
        beginnings.data[i] = pieces[i].began;
    }
    tm_sort_ids(&by_beginning, beginnings.data);

    /* The first n_ended pieces are already in the order of their ends: merge the two orders. */
    for (gsize next_begin = 0, next_end = 0; next_begin < rows.len || next_end < n_ended;) {
        guint32 id = next_begin < rows.len ? by_beginning.data[next_begin] : TM_NONE;
        if (id != TM_NONE && (next_end == n_ended || pieces[id].began < pieces[next_end].ended)) {
            rows.data[id] =
                tm_table_builder_begin(table, map->times.data[pieces[id].began], pieces[id].site,
                                       pieces[id].end - pieces[id].start, pieces[id].start);
            next_begin++;
        } else {
            tm_table_builder_end(table, map->times.data[pieces[next_end].ended],
                                 rows.data[next_end], pieces[next_end].freed_by);
            next_end++;
        }
    }
    tm_vector_clear(&map->ended);
}
