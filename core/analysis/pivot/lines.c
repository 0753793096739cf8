#include "analysis/pivot/lines.h"

#include "analysis/pivot/private.h"

#define MAX_KNOWN_LINES 50000

/* FNV-1a. Ids are saved with a trace's state, so they come from names, never from enum values. */
static guint64 hash_text(guint64 hash, const char *text)
{
    for (; *text; text++)
        hash = (hash ^ (guchar)*text) * 0x100000001b3;
    return tm_hash(hash + 1);
}

static TmLineId seed_under(const TmLine *line, TmColumn key)
{
    return hash_text(line->id, tm_column_info(key)->name);
}

TmLine tm_lines_root(const TmPivot *pivot)
{
    return (TmLine){
        .group = tm_pivot_root(pivot), .parent = TM_NONE, .depth = TM_NONE, .expanded = TRUE};
}

void tm_lines_children(const TmPivot *pivot, TmLine line, guint32 parent, TmLines *children)
{
    TmGroups groups = {};

    tm_pivot_children(pivot, &line.group, &groups);
    if (!groups.len)
        return;

    TmColumn key = tm_pivot_group_key(pivot, &groups.data[0]);
    const TmStrings *texts =
        tm_column_info(key)->type <= TM_VALUE_TREE ? tm_cells_texts(pivot->cells, key) : NULL;
    guint64 seed = seed_under(&line, key);
    tm_vector_reserve(children, children->len + groups.len);
    for (gsize i = 0; i < groups.len; i++) {
        const TmGroup *group = &groups.data[i];
        tm_vector_push(children,
                       (TmLine){
                           .id = texts ? hash_text(seed, tm_strings_get(texts, group->value))
                                       : tm_number_id(seed, group->value),
                           .group = *group,
                           .subject = tm_pivot_subject(pivot, group),
                           .parent = parent,
                           .depth = line.depth + 1,
                           .tree_depth = key == line.key ? line.tree_depth + 1 : 0,
                           .key = key,
                       });
    }
    tm_vector_clear(&groups);
}

TmLine tm_lines_pattern(const TmPivot *pivot, TmLine line, guint32 parent)
{
    g_auto(TmLines) first = {};

    line.group.last = line.group.first + 1;
    tm_lines_children(pivot, line, parent, &first);
    first.data[0].id = seed_under(&line, first.data[0].key);
    return first.data[0];
}

static gboolean same_group(const TmGroup *a, const TmGroup *b)
{
    return a->first == b->first && a->last == b->last && a->place == b->place &&
           a->level == b->level && a->kinds == b->kinds;
}

/* Known lines lie in runs: a line with the number of its children in `parent`, and then those. */
static void remember_children(TmPivot *pivot, TmLine line, const TmLines *children, gsize start)
{
    TmLines *known = &pivot->known_lines;

    if (known->len > MAX_KNOWN_LINES) {
        known->len = 0;
        tm_int_map_clear(&pivot->known_line_of_id);
    }
    line.parent = children->len - start;
    tm_int_map_put(&pivot->known_line_of_id, line.id, known->len);
    tm_vector_push(known, line);
    for (gsize i = start; i < children->len; i++)
        tm_vector_push(known, children->data[i]);
}

void tm_lines_shown_children(TmPivot *pivot, TmLine line, guint32 parent, TmLines *children)
{
    guint32 index = tm_int_map_get(&pivot->known_line_of_id, line.id);
    const TmLine *known = index == TM_NONE ? NULL : &pivot->known_lines.data[index];
    gsize start = children->len;

    if (!known || !same_group(&known->group, &line.group)) {
        tm_lines_children(pivot, line, parent, children);
        if (children->len - start <= MAX_KNOWN_LINES)
            remember_children(pivot, line, children, start);
        return;
    }
    for (guint32 i = 0; i < known->parent; i++) {
        tm_vector_push(children, known[i + 1]);
        children->data[start + i].parent = parent;
    }
}

void tm_lines_in_sight(const TmPivot *pivot, const TmIdSet *expanded, TmLines *lines)
{
    tm_vector_push(lines, tm_lines_root(pivot));
    for (guint32 i = 0; i < lines->len; i++) {
        lines->data[i].expanded = !i || tm_id_set_has(expanded, lines->data[i].id);
        if (lines->data[i].expanded)
            tm_lines_children(pivot, lines->data[i], i, lines);
    }
}

guint32 tm_lines_find(const TmLines *lines, TmLineId id)
{
    for (guint32 i = 0; i < lines->len; i++)
        if (lines->data[i].id == id)
            return i;
    return TM_NONE;
}

void tm_lines_singles(const TmPivot *pivot, const TmLines *lines, const TmIdSet *ids, TmIds *rows)
{
    g_auto(TmValues) listed = {};

    tm_id_set_list(ids, &listed);
    for (gsize i = 0; i < lines->len; i++) {
        const TmLine *line = &lines->data[i];
        if (!line->expanded || !tm_pivot_is_deepest(pivot, &line->group))
            continue;
        for (gsize j = 0; j < listed.len; j++) {
            guint64 row = (guint64)listed.data[j] - tm_single_id(line->id, 0);
            if (row < tm_table_n_rows(pivot->table))
                tm_vector_push(rows, row);
        }
    }
}
