/* Finds a group's children by searching its run of slots, so that only what shows is ever built. */
#include "analysis/pivot/private.h"

TmGroup tm_pivot_root(const TmPivot *pivot)
{
    return (TmGroup){.last = tm_pivot_n_slots(pivot), .level = -1, .kinds = pivot->kinds};
}

TmSubject tm_pivot_subject(const TmPivot *pivot, const TmGroup *group)
{
    TmSubject subject = group->first < group->last ? tm_pivot_slot_subject(pivot, group->first)
                                                   : (TmSubject){0, TM_NONE};

    subject.kind = group->kinds ? __builtin_ctz(group->kinds) : TM_AIFI;
    return subject;
}

/* Reads what tells the children of one group apart. Equal values are neighbours. */
typedef struct {
    const TmPivot *pivot;
    TmColumn key;
    guint32 place;
} Probe;

/* In an inverted tree: the frame `place` steps out from the innermost, or 0 past the last. */
static guint32 outward_label(const TmPivot *pivot, guint32 slot, guint32 place)
{
    return tm_inversion_label(pivot->key_tree.inversion, tm_pivot_slot_node(pivot, slot), place);
}

static gint64 work_out_value(const Probe *probe, guint32 slot)
{
    const TmPivot *pivot = probe->pivot;

    if (probe->key != pivot->key_tree.column)
        return tm_cells_value(pivot->cells, probe->key, tm_pivot_slot_subject(pivot, slot));
    return pivot->key_tree.inversion ? outward_label(pivot, slot, probe->place)
                                     : tm_pivot_slot_node(pivot, slot);
}

static inline gint64 probe_value(const Probe *probe, guint32 slot)
{
    const gint64 *known = probe->pivot->row_values[probe->key].data;

    return known ? known[slot] : work_out_value(probe, slot);
}

/* The first slot of (first, last) whose value is above `most`. Runs are mostly whole or short. */
static inline guint32 run_end(const Probe *probe, guint32 first, guint32 last, gint64 most)
{
    guint32 step = 1;

    if (first + 1 == last || probe_value(probe, last - 1) <= most)
        return last;
    for (last--; first + step < last && probe_value(probe, first + step) <= most; step *= 2)
        first += step;
    for (last = MIN(last, first + step); first + 1 < last;) {
        guint32 middle = first + (last - first) / 2;
        if (probe_value(probe, middle) <= most)
            first = middle;
        else
            last = middle;
    }
    return last;
}

static void add_kind_children(const TmPivot *pivot, TmGroup child, TmColumn key, TmGroups *children)
{
    for (TmKinds left = child.kinds; left; left &= ~child.kinds) {
        child.value = tm_cells_value(pivot->cells, key, (TmSubject){.kind = __builtin_ctz(left)});
        child.kinds = 0;
        for (TmKind kind = 0; kind < TM_N_KINDS; kind++)
            if (tm_cells_value(pivot->cells, key, (TmSubject){.kind = kind}) == child.value)
                child.kinds |= left & 1 << kind;
        tm_vector_push(children, child);
    }
}

/* `like` is the parent, at the children's level. Its `place` is a node when top-down, and a depth
 * when inverted. If this were inlined, it would be pieced together again for each child. */
[[gnu::noinline]] static void add_children(const TmPivot *pivot, const TmGroup *like, TmColumn key,
                                           TmGroups *children)
{
    const TmTree *tree = key == pivot->key_tree.column ? pivot->key_tree.tree : NULL;
    gboolean top_down = tree && !pivot->key_tree.inversion;
    Probe probe = {pivot, key, like->place};
    guint32 sibling = probe.place + 1;

    for (guint32 first = like->first; first < like->last;) {
        tm_vector_push(children, *like);

        TmGroup *child = &children->data[children->len - 1];
        gint64 most = child->value = probe_value(&probe, first);
        if (top_down && most == probe.place) {
            child->value = 0;
        } else if (top_down) {
            while (tree->end.data[sibling] <= most)
                sibling = tree->end.data[sibling];
            most = tree->end.data[sibling] - 1;
            child->value = tree->label.data[sibling];
        }
        if (tree) {
            child->is_self = !child->value;
            child->place = child->is_self ? probe.place : top_down ? sibling : probe.place + 1;
        }
        child->first = first;
        child->last = first = run_end(&probe, first, like->last, most);
    }
}

/* Whether it is a frame under which some stack goes on. Those that end there sort first. */
static gboolean has_deeper_frames(const TmPivot *pivot, const TmGroup *group)
{
    if (!tm_pivot_group_is_frame(pivot, group))
        return FALSE;
    if (pivot->key_tree.inversion)
        return outward_label(pivot, group->last - 1, group->place) != 0;
    return tm_pivot_slot_node(pivot, group->last - 1) != group->place;
}

gboolean tm_pivot_is_deepest(const TmPivot *pivot, const TmGroup *group)
{
    return group->level + 1 == (int)pivot->view.keys.len && !has_deeper_frames(pivot, group);
}

gboolean tm_pivot_has_briefs(const TmPivot *pivot, const TmGroup *group)
{
    return group->level + 1 < (int)pivot->view.keys.len &&
           pivot->row_values[pivot->view.keys.items[group->level + 1]].len &&
           !has_deeper_frames(pivot, group);
}

guint32 tm_pivot_cut(const TmPivot *pivot, const TmGroup *group, guint32 slot)
{
    Probe probe = {pivot, pivot->view.keys.items[group->level + 1]};

    if (slot == group->first || slot >= group->last)
        return MIN(slot, group->last);
    return run_end(&probe, slot - 1, group->last, probe_value(&probe, slot - 1));
}

void tm_pivot_children(const TmPivot *pivot, const TmGroup *group, TmGroups *children)
{
    TmGroup child = *group;

    if (!has_deeper_frames(pivot, group)) {
        child.level++;
        child.place = child.is_self = 0;
    }
    if (child.level == (int)pivot->view.keys.len || child.first == child.last)
        return;

    TmColumn key = pivot->view.keys.items[child.level];
    child.with_nested |= key == TM_COLUMN_HANDLE;
    if (tm_column_info(key)->depends == TM_BY_KIND)
        add_kind_children(pivot, child, key, children);
    else
        add_children(pivot, &child, key, children);
}

void tm_group_append_name(const TmGroup *group, TmColumn key, const TmCells *cells, TmStyle style,
                          GString *out)
{
    gsize start = out->len;

    if (!key)
        return;
    if (tm_column_info(key)->type == TM_VALUE_TREE)
        g_string_append(out, tm_strings_get(tm_cells_texts(cells, key), group->value));
    else
        tm_cells_append(cells, key, group->value, style, out);
    if (out->len > start || style != TM_STYLE_PEOPLE)
        return;
    if (group->is_self && group->place)
        g_string_append(out, "[self]");
    else if (key == TM_COLUMN_FREED_BY || key == TM_COLUMN_FREE_TIME)
        g_string_append(out, "[never freed]");
    else
        g_string_append(out, key == TM_COLUMN_STACK ? "[no stack]" : "[none]");
}

void tm_pivot_append_name(const TmPivot *pivot, const TmGroup *group, TmStyle style, GString *out)
{
    tm_group_append_name(group, tm_pivot_group_key(pivot, group), pivot->cells, style, out);
}
