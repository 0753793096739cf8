#include "export/paths.h"

#include <string.h>

static TmColumn find_tree(const TmColumns *columns)
{
    for (guint i = 0; i < columns->len; i++)
        if (tm_column_info(columns->items[i])->type == TM_VALUE_TREE)
            return columns->items[i];
    return TM_COLUMN_NONE;
}

void tm_paths_init(TmPaths *paths, const TmRows *rows)
{
    const TmView *view = rows->view;
    TmColumn key = find_tree(&view->keys);

    *paths = (TmPaths){.column = key ? key : find_tree(&view->columns), .listing = rows->listing};
    paths->encoded = g_string_new(NULL);
    if (!paths->column)
        return;
    paths->tree = tm_cells_tree(rows->cells, paths->column);
    tm_vector_resize(&paths->by_label, tm_strings_count(paths->tree->labels));
}

void tm_paths_clear(TmPaths *paths)
{
    tm_vector_clear(&paths->labels);
    tm_vector_clear(&paths->by_label);
    g_string_free(paths->encoded, TRUE);
}

void tm_paths_read(TmPaths *paths, guint32 node)
{
    tm_listing_path(paths->listing, paths->column, node, &paths->labels);
}

void tm_paths_append(TmPaths *paths, TmEncodeFunc encode, char separator, char joint, GString *out)
{
    gboolean needs_quotes = joint == separator && paths->labels.len > 1;
    gsize length = 0;

    for (gsize i = 0; i < paths->labels.len; i++) {
        guint32 id = paths->labels.data[i];
        TmEncodedLabel *label = &paths->by_label.data[id];
        if (!label->length) {
            label->start = paths->encoded->len;
            label->needs_quotes =
                encode(paths->encoded, tm_strings_get(paths->tree->labels, id), separator);
            g_string_append_c(paths->encoded, joint);
            label->length = paths->encoded->len - label->start;
        }
        needs_quotes |= label->needs_quotes;
        length += label->length;
    }
    if (needs_quotes)
        g_string_append_c(out, '"');
    g_string_set_size(out, out->len + length);

    char *at = out->str + out->len - length;
    for (gsize i = 0; i < paths->labels.len; i++) {
        const TmEncodedLabel *label = &paths->by_label.data[paths->labels.data[i]];
        at = mempcpy(at, paths->encoded->str + label->start, label->length);
    }
    g_string_truncate(out, out->len - 1);
    if (needs_quotes)
        g_string_append_c(out, '"');
}
