/* From a frame's line back to the recorded stacks, and so across new names. */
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

guint32 tm_recorded_node(const TmPivot *pivot, const TmGroup *frame, guint32 site, guint32 *symbol)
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
    guint32 node = tm_line_is_stack_frame(old)
                       ? tm_recorded_node(old_pivot, &old->group, old->subject.site, &symbol)
                       : TM_NO_STACK;
    TmLine line = tm_lines_root(pivot);
    gboolean arrived = FALSE;

    for (TmLineId parent = 0; step_toward(pivot, &line, old->subject); parent = line.id) {
        gboolean is_it =
            line.key == old->key &&
            (node ? tm_line_is_stack_frame(&line) &&
                        tm_recorded_node(pivot, &line.group, old->subject.site, &symbol) == node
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
