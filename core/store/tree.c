#include "store/tree.h"

#include <string.h>

void tm_tree_draft_init(TmPairs *draft, guint32 root_label)
{
    *draft = (TmPairs){};
    tm_vector_push(&draft->items, (TmPair){0, root_label});
}

TmTree *tm_tree_new(TmPairs *draft, const TmStrings *labels, TmIds *nodes)
{
    TmTree *tree = g_new0(TmTree, 1);
    const TmPair *items = draft->items.data;
    gsize n = draft->items.len;
    g_auto(TmIds) numbers = {};

    tm_pairs_seal(draft);
    tree->labels = labels;
    tm_vector_resize(&tree->parent, n);
    tm_vector_resize(&tree->label, n);
    tm_vector_resize(&tree->end, n);
    tm_vector_resize(&numbers, n);

    /* `numbers` first counts descendants. A parent precedes its children in the draft. */
    for (gsize i = n - 1; i > 0; i--)
        numbers.data[items[i].first] += numbers.data[i] + 1;

    /* A node's `end` moves up as each child takes its run of numbers. */
    numbers.data[0] = 0;
    tree->label.data[0] = items[0].second;
    tree->end.data[0] = 1;
    for (gsize i = 1; i < n; i++) {
        guint32 parent = numbers.data[items[i].first];
        guint32 node = tree->end.data[parent];
        tree->end.data[parent] += numbers.data[i] + 1;
        numbers.data[i] = node;
        tree->parent.data[node] = parent;
        tree->label.data[node] = items[i].second;
        tree->end.data[node] = node + 1;
    }

    for (gsize i = 0; i < nodes->len; i++)
        nodes->data[i] = numbers.data[nodes->data[i]];
    tm_pairs_clear(draft);
    return tree;
}

void tm_tree_free(TmTree *tree)
{
    tm_vector_clear(&tree->parent);
    tm_vector_clear(&tree->label);
    tm_vector_clear(&tree->end);
    g_free(tree);
}

void tm_tree_append_path(const TmTree *tree, guint32 node, GString *out)
{
    gsize length = 0;

    for (guint32 at = node; at; at = tree->parent.data[at])
        length += tm_strings_length(tree->labels, tree->label.data[at]) + (at != node);

    /* Written from the end, since only the way up is stored. */
    g_string_set_size(out, out->len + length);
    char *end = out->str + out->len;
    for (guint32 at = node; at; at = tree->parent.data[at]) {
        if (at != node)
            *--end = ';';
        length = tm_strings_length(tree->labels, tree->label.data[at]);
        end = memcpy(end - length, tm_tree_text(tree, at), length);
    }
}
