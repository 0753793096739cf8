#include "record/mappings.h"

#include "base/sort.h"

struct _TmMappings {
    GTree *tree; /* owns TmMappings that do not overlap, by their ends */
};

static int compare_ends(gconstpointer a, gconstpointer b, gpointer unused)
{
    return TM_COMPARE(((const TmMapping *)a)->end, ((const TmMapping *)b)->end);
}

static void insert(TmMappings *mappings, TmMapping mapping, guint64 start, guint64 end)
{
    mapping.start = start;
    mapping.end = end;
    if (start < end)
        g_tree_insert(mappings->tree, g_memdup2(&mapping, sizeof mapping), NULL);
}

TmMappings *tm_mappings_new(TmMappings *original)
{
    TmMappings *mappings = g_new(TmMappings, 1);
    TmMapping part = {};

    mappings->tree = g_tree_new_full(compare_ends, NULL, g_free, NULL);
    while (original && tm_mappings_find(original, part.end, G_MAXUINT64, &part))
        insert(mappings, part, part.start, part.end);
    return mappings;
}

void tm_mappings_free(TmMappings *mappings)
{
    g_tree_unref(mappings->tree);
    g_free(mappings);
}

static const TmMapping *first_in(TmMappings *mappings, guint64 start, guint64 end)
{
    GTreeNode *node = g_tree_upper_bound(mappings->tree, &(TmMapping){.end = start});
    const TmMapping *found = node ? g_tree_node_key(node) : NULL;

    return found && MAX(found->start, start) < end ? found : NULL;
}

gboolean tm_mappings_find(TmMappings *mappings, guint64 start, guint64 end, TmMapping *part)
{
    const TmMapping *found = first_in(mappings, start, end);

    if (found)
        *part = (TmMapping){MAX(found->start, start), MIN(found->end, end), found->kind,
                            found->writable};
    return found != NULL;
}

gboolean tm_mappings_remove(TmMappings *mappings, guint64 start, guint64 end)
{
    gboolean any_writable = FALSE;

    for (const TmMapping *found; (found = first_in(mappings, start, end));) {
        TmMapping whole = *found;
        g_tree_remove(mappings->tree, &whole);
        insert(mappings, whole, whole.start, start);
        insert(mappings, whole, end, whole.end);
        any_writable |= whole.writable;
    }
    return any_writable;
}

void tm_mappings_set(TmMappings *mappings, TmMapping mapping)
{
    if (mapping.start >= mapping.end)
        return;
    tm_mappings_remove(mappings, mapping.start, mapping.end);

    /* A heap that grows a page at a time stays one entry. */
    const TmMapping *below = first_in(mappings, mapping.start - 1, mapping.start);
    if (below && below->kind == mapping.kind && below->writable == mapping.writable) {
        mapping.start = below->start;
        g_tree_remove(mappings->tree, below);
    }
    insert(mappings, mapping, mapping.start, mapping.end);
}
