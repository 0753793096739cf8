/* From a frame's line back to the recorded stacks: for its source lines, and across new names. */
#include "analysis/explorer/private.h"

/* How many frames lie between a site's innermost one and the group's. */
static guint32 frames_below(const TmPivot *pivot, const TmGroup *frame, guint32 site)
{
    const TmKeyTree *keys = &pivot->key_tree;
    guint32 call = tm_cells_value(pivot->cells, TM_COLUMN_STACK, (TmSubject){site, TM_NONE});
    guint32 node = tm_key_tree_node(keys, call);
    guint32 top = frame->place;
    guint32 n_frames = 0;

    if (keys->inversion) {
        top = node;
        node = call;
        n_frames = frame->place - 1;
    }
    for (; node != top; node = keys->tree->parent.data[node])
        n_frames++;
    return n_frames;
}

/* Where a frame's group lies in a site's stack as it was recorded: the node, and its symbol. */
static guint32 recorded_node(const TmPivot *pivot, const TmGroup *frame, guint32 site,
                             guint32 *symbol)
{
    const TmTrace *trace = tm_cells_trace(pivot->cells);
    guint32 node = tm_table_site_stack(pivot->table, site);

    for (*symbol = frames_below(pivot, frame, site);;
         node = tm_stacks_caller(&trace->stacks, node)) {
        guint32 n_frames =
            tm_location_n_frames(trace, tm_stacks_node_location(&trace->stacks, node));
        if (*symbol < n_frames)
            return node;
        *symbol -= n_frames;
    }
}

static gboolean is_stack_frame(const TmLine *line)
{
    return line->key == TM_COLUMN_STACK && !line->group.is_self;
}

static int compare_source_lines(gconstpointer a, gconstpointer b)
{
    gint64 left = ((const TmSourceLine *)a)->size;
    gint64 right = ((const TmSourceLine *)b)->size;

    return (left < right) - (left > right);
}

/* The index + 1 in `lines` of the site's line of source, which it adds if need be; or TM_NONE. */
static guint32 source_line_of(const TmPivot *pivot, const TmGroup *frame, guint32 site,
                              TmIntMap *indexes, GArray *lines)
{
    const TmTrace *trace = tm_cells_trace(pivot->cells);
    guint32 nth;
    guint32 node = recorded_node(pivot, frame, site, &nth);
    TmLocationNames known =
        tm_names_get(trace->names, tm_stacks_node_location(&trace->stacks, node));
    const TmSymbol *symbol =
        known.n_symbols ? &trace->names->symbols.data[known.first_symbol + nth] : NULL;

    if (!symbol || !symbol->file)
        return TM_NONE;

    guint64 key = (guint64)symbol->file << 32 | symbol->line;
    if (tm_int_map_get(indexes, key) == TM_NONE) {
        TmSourceLine line = {tm_strings_get(trace->names->strings, symbol->file), symbol->line};
        tm_int_map_put(indexes, key, g_array_append_val(lines, line)->len);
    }
    return tm_int_map_get(indexes, key);
}

GArray *tm_explorer_source_lines(TmExplorer *explorer, const TmQuery *query, TmLineId id,
                                 GCancellable *cancellable, GError **error)
{
    const TmPivot *pivot = tm_explorer_pivot(explorer, query, cancellable, error);
    g_auto(TmLines) lines = {};
    g_auto(TmIds) line_of_site = {};
    g_auto(TmIntMap) indexes = {};
    TmSlotRef refs[TM_SCAN_BATCH];
    TmScan scan;

    if (!pivot)
        return NULL;
    tm_lines_in_sight(pivot, &query->expanded, &lines);

    GArray *found = g_array_new(FALSE, FALSE, sizeof(TmSourceLine));
    guint32 index = tm_lines_find(&lines, id);
    if (index == TM_NONE || !is_stack_frame(&lines.data[index]))
        return found;

    const TmGroup *frame = &lines.data[index].group;
    tm_vector_resize(&line_of_site, tm_table_n_sites(pivot->table));
    for (tm_pivot_scan_range(pivot, &scan); tm_scan_rows(&scan);) {
        tm_pivot_scan_slots(pivot, &scan, refs);
        for (guint i = 0; i < scan.n_rows; i++) {
            guint32 row = scan.rows[i];
            if (!tm_pivot_group_has_row(pivot, frame, row, refs[i]))
                continue;
            guint32 *line = &line_of_site.data[pivot->table->site.data[row]];
            if (!*line)
                *line = source_line_of(pivot, frame, pivot->table->site.data[row], &indexes, found);
            if (*line != TM_NONE) {
                g_array_index(found, TmSourceLine, *line - 1).count++;
                g_array_index(found, TmSourceLine, *line - 1).size +=
                    tm_table_size(pivot->table, row);
            }
        }
    }
    g_array_sort(found, compare_source_lines);
    return found;
}

/* The child of `line` that holds the subject. */
static gboolean step_toward(const TmPivot *pivot, TmLine *line, TmSubject subject)
{
    TmSlotRef ref = pivot->slot_of_class.data[tm_pivot_subject_class(pivot, subject)];
    g_auto(TmLines) children = {};

    tm_lines_children(pivot, *line, TM_NONE, &children);
    for (gsize i = 0; ref.kinds && i < children.len; i++) {
        const TmGroup *group = &children.data[i].group;
        if (ref.slot >= group->first && ref.slot < group->last &&
            group->kinds >> subject.kind & 1) {
            *line = children.data[i];
            return TRUE;
        }
    }
    return FALSE;
}

/* Opens the way to what `old` has become. One frame may now be several, of which the first counts.
 */
static void carry_line(const TmPivot *old_pivot, const TmLine *old, const TmQuery *old_query,
                       const TmPivot *pivot, TmQuery *query)
{
    guint32 symbol;
    guint32 node = is_stack_frame(old)
                       ? recorded_node(old_pivot, &old->group, old->subject.site, &symbol)
                       : TM_NO_STACK;
    TmLine line = tm_lines_root(pivot);
    gboolean arrived = FALSE;

    for (TmLineId parent = 0; step_toward(pivot, &line, old->subject); parent = line.id) {
        gboolean is_it =
            line.key == old->key &&
            (node ? is_stack_frame(&line) &&
                        recorded_node(pivot, &line.group, old->subject.site, &symbol) == node
                  : line.group.is_self == old->group.is_self &&
                        (old->group.is_self || line.tree_depth == old->tree_depth));
        if (arrived && !is_it)
            break;
        if (parent)
            tm_id_set_put(&query->expanded, parent, TRUE);
        if (is_it && !arrived && tm_id_set_has(&old_query->selected, old->id))
            tm_id_set_put(&query->selected, line.id, TRUE);
        if (is_it && !arrived && tm_id_set_has(&old_query->disabled, old->id))
            tm_id_set_put(&query->disabled, line.id, TRUE);
        if (is_it && old->expanded)
            tm_id_set_put(&query->expanded, line.id, TRUE);
        if (is_it && !old->expanded)
            break;
        arrived |= is_it;
    }
}

gboolean tm_explorer_rename(TmExplorer *explorer, TmTrace *trace, TmQuery *query,
                            GCancellable *cancellable, GError **error)
{
    const TmPivot *old_pivot = tm_explorer_pivot(explorer, query, cancellable, error);
    TmPivot *pivot =
        old_pivot ? tm_pivot_new(trace, &query->view, explorer->reach, cancellable, error) : NULL;
    g_auto(TmQuery) old_query = {};
    g_auto(TmLines) lines = {};

    if (!pivot)
        return FALSE;
    tm_query_copy(&old_query, query);
    tm_lines_in_sight(old_pivot, &query->expanded, &lines);
    for (gsize i = 1; i < lines.len; i++)
        tm_id_set_put(&query->selected, lines.data[i].id, FALSE);
    for (gsize i = 1; i < lines.len; i++) {
        const TmLine *line = &lines.data[i];
        if (line->expanded || tm_id_set_has(&old_query.selected, line->id) ||
            tm_id_set_has(&old_query.disabled, line->id))
            carry_line(old_pivot, line, &old_query, pivot, query);
    }

    tm_explorer_drop_pivot(explorer);
    explorer->pivot = pivot;
    tm_trace_ref(trace);
    tm_trace_unref(explorer->trace);
    explorer->trace = trace;
    return TRUE;
}
