/* Turns selected lines into a filter. */
#include "analysis/explorer/private.h"

/* Each pinned stack costs a byte a site. */
#define MAX_PINNED 32

void tm_lines_selected(const TmLines *lines, const TmIdSet *selected, TmIds *indexes)
{
    g_auto(TmBytes) covered = {};

    tm_vector_resize(&covered, lines->len);
    for (guint32 i = 1; i < lines->len; i++) {
        gboolean is_selected = tm_id_set_has(selected, lines->data[i].id);
        if (is_selected && !covered.data[lines->data[i].parent])
            tm_vector_push(indexes, i);
        covered.data[i] = is_selected | covered.data[lines->data[i].parent];
    }
}

/* `labels` run from the line's own frame back to the tree's first. */
static gboolean site_has_frames(const TmPivot *pivot, guint32 site, const TmGroup *group,
                                const TmIds *labels, gboolean whole)
{
    const TmTree *tree = pivot->key_tree.tree;
    guint32 node =
        tm_key_tree_node(&pivot->key_tree, tm_cells_value(pivot->cells, pivot->key_tree.column,
                                                          (TmSubject){site, TM_NONE}));

    if (node == TM_NONE)
        return FALSE;
    if (!pivot->key_tree.inversion)
        return whole ? node == group->place
                     : node >= group->place && node < tree->end.data[group->place];
    for (gsize i = labels->len; i-- > 0; node = tree->parent.data[node])
        if (tree->label.data[node] != labels->data[i])
            return FALSE;
    return !whole || !node;
}

/* `whole` asks for the stacks that end at the line, and not those that go on. */
static TmFilter *tree_term(const TmPivot *pivot, const TmLines *lines, guint32 index,
                           gboolean whole, gboolean pinned)
{
    const TmKeyTree *keys = &pivot->key_tree;
    g_autoptr(GString) text = g_string_new("");
    g_auto(TmIds) labels = {};

    for (guint32 at = index; lines->data[at].key == keys->column; at = lines->data[at].parent)
        if (!lines->data[at].group.is_self)
            tm_vector_push(&labels, lines->data[at].group.value);
    for (gsize i = 0; i < labels.len; i++)
        g_string_append_printf(
            text, "%s;",
            tm_strings_get(keys->tree->labels,
                           labels.data[keys->inversion ? i : labels.len - 1 - i]));

    TmOperator op = keys->node_of_call.len ? TM_CONTAINS
                    : whole                ? TM_EQUAL
                    : keys->inversion      ? TM_ENDS_WITH
                                           : TM_STARTS_WITH;
    TmFilter *term = tm_filter_term(keys->column, op, text->str, TM_CASE_EXACT, NULL);
    if (pinned || keys->node_of_call.len) {
        guint8 *sites = g_malloc(tm_table_n_sites(pivot->table));
        for (guint32 site = 0; site < tm_table_n_sites(pivot->table); site++)
            sites[site] = site_has_frames(pivot, site, &lines->data[index].group, &labels, whole);
        term->sites = g_bytes_new_take(sites, tm_table_n_sites(pivot->table));
        term->sites_table = pivot->table->serial;
    }
    return term;
}

static TmFilter *value_term(TmColumn column, const TmCells *cells, gint64 value)
{
    g_autoptr(GString) text = g_string_new("");

    tm_cells_append(cells, column, value, TM_STYLE_PLAIN, text);
    return tm_filter_term(column, TM_EQUAL, text->str, TM_CASE_EXACT, NULL);
}

static TmFilter *line_filter(const TmPivot *pivot, const TmLines *lines, guint32 index,
                             gboolean pinned)
{
    TmFilter *filter = NULL;
    TmColumn below = TM_COLUMN_NONE;

    for (guint32 at = index; at; below = lines->data[at].key, at = lines->data[at].parent) {
        const TmLine *line = &lines->data[at];
        if (line->key != pivot->key_tree.column)
            filter = tm_filter_and(value_term(line->key, pivot->cells, line->group.value), filter);
        else if (line->key != below)
            filter = tm_filter_and(
                tree_term(pivot, lines, at, at != index || line->group.is_self, pinned), filter);
    }
    return filter;
}

TmFilter *tm_explorer_selection_filter(TmExplorer *explorer, const TmQuery *query,
                                       GCancellable *cancellable, GError **error)
{
    const TmPivot *pivot = tm_explorer_pivot(explorer, query, cancellable, error);
    g_autoptr(GPtrArray) alternatives = g_ptr_array_new();
    g_auto(TmLines) lines = {};
    g_auto(TmIds) selected = {};
    g_auto(TmIds) rows = {};

    if (!pivot)
        return NULL;
    tm_lines_in_sight(pivot, &query->expanded, &lines);
    tm_lines_selected(&lines, &query->selected, &selected);
    tm_lines_singles(pivot, &lines, &query->selected, &rows);
    for (gsize i = 0; i < selected.len; i++)
        g_ptr_array_add(alternatives,
                        line_filter(pivot, &lines, selected.data[i], selected.len <= MAX_PINNED));
    for (gsize i = 0; i < rows.len; i++) {
        TmFilter *term = value_term(TM_COLUMN_ROW, pivot->cells, (gint64)rows.data[i] + 1);
        TmSubject subject = {pivot->table->site.data[rows.data[i]], rows.data[i]};
        /* A custom heap's block counts only if the filter names its heap. */
        if (tm_table_site_origin(pivot->table, subject.site)->nested) {
            tm_cells_prepare(pivot->cells, TM_COLUMN_HANDLE);
            term =
                tm_filter_and(value_term(TM_COLUMN_HANDLE, pivot->cells,
                                         tm_cells_value(pivot->cells, TM_COLUMN_HANDLE, subject)),
                              term);
        }
        g_ptr_array_add(alternatives, term);
    }
    return tm_filter_join(TM_FILTER_OR, (TmFilter **)alternatives->pdata, alternatives->len);
}
