/* Walks the pivots of both sides together, level by level, and joins groups of one name. */
#include "compare/compare.h"

#include <stdlib.h>
#include <string.h>

#include "base/parallel.h"
#include "compare/sources.h"

#define N_SOURCES (2 * TM_SOURCES_PER_SIDE)

const char *const tm_measure_names[] = {"retained", "allocated", "peak", NULL};

/* One source's part in a node. */
typedef struct {
    TmGroup group;
    TmAmount amount;
    guint32 node;
    guint32 label;
    guint8 source;
    guint8 is_self; /* unlike the group's, also where only another source has deeper frames */
} Part;

typedef TM_VECTOR(Part) Parts;

typedef struct {
    const char *name;
    const char *text;
    guint64 hash;
} Label;

typedef struct {
    TmComparison *comparison;
    TmSide sides[2];
    const TmView *view;
    TmMeasure measure;
    GCancellable *cancellable;
    GError *errors[2];
    TmPivotSource sources[N_SOURCES]; /* the baseline's first */

    /* The baseline's program goes by the other's name, where each has its own. */
    const char *old_program;
    const char *new_program;

    TM_VECTOR(Label) labels;
    TmIntMap label_of_value[N_SOURCES][TM_N_COLUMNS];
    TmIntMap label_of_name;
    TmGroups groups;
    Parts children;
    GString *scratch;
} Join;

static gboolean has_custom_heap(const TmTrace *trace)
{
    const TmTable *table = trace->tables[TM_TABLE_HEAP];

    for (gsize i = 0; table && i < table->origins.len; i++)
        if (table->origins.data[i].nested)
            return TRUE;
    return FALSE;
}

static gboolean has_heap_address(const TmTrace *trace)
{
    const TmTable *table = trace->tables[TM_TABLE_HEAP];

    for (gsize i = 0; table && i < table->origins.len; i++)
        if (g_str_has_prefix(tm_trace_text(trace, table->origins.data[i].labels[TM_LABEL_HANDLE]),
                             "0x"))
            return TRUE;
    return FALSE;
}

TmColumns tm_comparison_default_keys(TmTableKind table, const TmTrace *baseline,
                                     const TmTrace *trace)
{
    TmColumns keys = tm_table_info(table)->default_keys;
    int process = tm_columns_find(&keys, TM_COLUMN_PROCESS);

    if (process >= 0)
        keys.items[process] = TM_COLUMN_PROCESS_NAME;
    tm_columns_remove(&keys, TM_COLUMN_IMPACTING_TYPE);
    if (!(has_custom_heap(baseline) || has_custom_heap(trace)) ||
        (baseline != trace && (has_heap_address(baseline) || has_heap_address(trace))))
        tm_columns_remove(&keys, TM_COLUMN_HANDLE);
    return keys;
}

/* The one program that `trace` has and `other` lacks; otherwise NULL. */
static const char *own_program(const TmTrace *trace, const TmTrace *other)
{
    g_autoptr(GHashTable) others = g_hash_table_new(g_str_hash, g_str_equal);
    const char *own = NULL;

    for (gsize i = 0; i < other->processes.len; i++)
        g_hash_table_add(others, (char *)tm_trace_text(other, other->processes.data[i].name));
    for (gsize i = 0; i < trace->processes.len; i++) {
        const char *name = tm_trace_text(trace, trace->processes.data[i].name);
        if (name == own || g_hash_table_contains(others, name))
            continue;
        if (own)
            return NULL;
        own = name;
    }
    return own;
}

static const char *name_group(Join *join, const Part *part, TmStyle style)
{
    TmColumn key = join->view->keys.items[part->group.level];
    TmStrings *strings = join->comparison->strings;
    GString *out = g_string_truncate(join->scratch, 0);
    gboolean names_program = key == TM_COLUMN_PROCESS_NAME || key == TM_COLUMN_MODULE ||
                             key == TM_COLUMN_STACK || key == TM_COLUMN_STACK_TAG;

    if (part->is_self && !part->group.is_self)
        return style == TM_STYLE_PEOPLE ? "[self]" : "";
    tm_pivot_append_name(join->sources[part->source].pivot, &part->group, style, out);
    if (names_program && part->source < TM_SOURCES_PER_SIDE && join->old_program &&
        join->new_program && g_str_has_prefix(out->str, join->old_program) &&
        strchr("!", out->str[strlen(join->old_program)]))
        g_string_prepend(g_string_erase(out, 0, (gssize)strlen(join->old_program)),
                         join->new_program);
    return tm_strings_get(strings, tm_strings_intern(strings, out->str, (gssize)out->len));
}

static guint64 hash_text(const char *text)
{
    guint64 hash = 0;

    for (; *text; text++)
        hash = tm_hash(hash + (guchar)*text);
    return hash;
}

/* Parts get one label if they read the same. */
static guint32 label_of(Join *join, const Part *part)
{
    TmIntMap *known = &join->label_of_value[part->source][part->group.level];
    guint64 value = !part->is_self ? part->group.value : part->group.place ? -1 : -2;
    guint32 label = tm_int_map_get(known, value);

    if (label != TM_NONE)
        return label;

    Label named = {name_group(join, part, TM_STYLE_PEOPLE), name_group(join, part, TM_STYLE_PLAIN)};
    named.hash = hash_text(named.name) + tm_hash(hash_text(named.text));
    label = tm_int_map_get(&join->label_of_name, named.hash);
    if (label == TM_NONE) {
        label = join->labels.len;
        tm_int_map_put(&join->label_of_name, named.hash, label);
        tm_vector_push(&join->labels, named);
    }
    tm_int_map_put(known, value, label);
    return label;
}

static gboolean is_frame(const Join *join, const Part *part)
{
    return part->group.level >= 0 && !part->is_self &&
           tm_column_info(join->view->keys.items[part->group.level])->type == TM_VALUE_TREE;
}

/* Every frame gets a self child for the stacks that end there, so that the sources agree. */
static void list_children(Join *join, Part part)
{
    const TmPivotSource *source = &join->sources[part.source];

    join->groups.len = 0;
    tm_pivot_children(source->pivot, &part.group, &join->groups);
    if (is_frame(join, &part) &&
        !(join->groups.len && join->groups.data[0].level == part.group.level)) {
        part.is_self = TRUE;
        part.label = label_of(join, &part);
        tm_vector_push(&join->children, part);
        return;
    }
    for (gsize i = 0; i < join->groups.len; i++) {
        part.group = join->groups.data[i];
        part.is_self = part.group.is_self;
        if (tm_pivot_source_amount(source, part.group, &part.amount)) {
            part.label = label_of(join, &part);
            tm_vector_push(&join->children, part);
        }
    }
}

/* Fills `join->children`. A self child without siblings gives way to its own children. */
static void gather_children(Join *join, const Part *parts, gsize n_parts)
{
    Part selves[N_SOURCES];
    gsize n_selves = 0;

    join->children.len = 0;
    for (gsize i = 0; i < n_parts; i++)
        list_children(join, parts[i]);
    if (!is_frame(join, parts))
        return;
    for (; n_selves < join->children.len; n_selves++) {
        if (!join->children.data[n_selves].is_self || n_selves == N_SOURCES)
            return;
        selves[n_selves] = join->children.data[n_selves];
    }
    join->children.len = 0;
    for (gsize i = 0; i < n_selves; i++)
        list_children(join, selves[i]);
}

static void add_part(TmCompared *node, const Part *part)
{
    TmAmount *amount = part->source < TM_SOURCES_PER_SIDE ? &node->baseline : &node->value;

    amount->count += part->amount.count;
    amount->bytes += part->amount.bytes;
}

static int compare_labels(const void *a, const void *b)
{
    guint32 left = ((const Part *)a)->label;
    guint32 right = ((const Part *)b)->label;

    return (left > right) - (left < right);
}

static int compare_changes(const void *a, const void *b)
{
    const TmCompared *nodes[] = {a, b};
    gint64 left = tm_compared_difference(a).bytes;
    gint64 right = tm_compared_difference(b).bytes;

    if (ABS(left) != ABS(right))
        return ABS(left) > ABS(right) ? -1 : 1;
    if (nodes[0]->value.bytes != nodes[1]->value.bytes)
        return nodes[0]->value.bytes > nodes[1]->value.bytes ? -1 : 1;
    return strcmp(nodes[0]->text, nodes[1]->text);
}

/* Makes nodes of `join->children`, and queues their parts in the nodes' order. */
static void add_children(Join *join, guint32 parent, Parts *queue)
{
    TmComparison *comparison = join->comparison;
    const Part *parts = join->children.data;
    gsize n_parts = join->children.len;
    guint32 first = comparison->nodes.len;

    if (n_parts > 1)
        qsort(join->children.data, n_parts, sizeof *parts, compare_labels);
    for (guint32 i = 0; i < n_parts; i++) {
        const Label *label = &join->labels.data[parts[i].label];
        TmCompared child = {
            .id = tm_hash(comparison->nodes.data[parent].id + label->hash) | 1,
            .name = label->name,
            .text = label->text,
            .parent = parent,
            .first_child = i, /* for now, its first part */
            .depth = parent ? comparison->nodes.data[parent].depth + 1 : 0,
            .key = comparison->keys.items[parts[i].group.level],
            .is_self = parts[i].is_self,
        };
        if (!i || parts[i].label != parts[i - 1].label)
            tm_vector_push(&comparison->nodes, child);
        add_part(&comparison->nodes.data[comparison->nodes.len - 1], &parts[i]);
    }

    TmCompared *nodes = comparison->nodes.data;
    nodes[parent].first_child = first;
    nodes[parent].n_children = comparison->nodes.len - first;
    if (nodes[parent].n_children > 1)
        qsort(nodes + first, nodes[parent].n_children, sizeof *nodes, compare_changes);
    for (guint32 node = first; node < comparison->nodes.len; node++) {
        guint32 start = nodes[node].first_child;
        for (gsize i = start; i < n_parts && parts[i].label == parts[start].label; i++) {
            tm_vector_push(queue, parts[i]);
            queue->data[queue->len - 1].node = node;
        }
    }
}

static void join_sources(Join *join)
{
    Parts levels[2] = {};

    tm_vector_push(&join->comparison->nodes, (TmCompared){0, "Total", "", .parent = TM_NONE});
    for (guint8 source = 0; source < N_SOURCES; source++) {
        if (join->sources[source].pivot) {
            Part root = {tm_pivot_root(join->sources[source].pivot), .source = source};
            tm_pivot_source_amount(&join->sources[source], root.group, &root.amount);
            add_part(join->comparison->nodes.data, &root);
            tm_vector_push(&levels[0], root);
        }
    }
    for (guint depth = 0; levels[depth % 2].len && !g_cancellable_is_cancelled(join->cancellable);
         depth++) {
        Parts *level = &levels[depth % 2];
        for (gsize start = 0, end = 0; start < level->len; start = end) {
            while (end < level->len && level->data[end].node == level->data[start].node)
                end++;
            gather_children(join, level->data + start, end - start);
            add_children(join, level->data[start].node, &levels[(depth + 1) % 2]);
        }
        level->len = 0;
    }
    tm_vector_clear(&levels[0]);
    tm_vector_clear(&levels[1]);
}

/* A side without the table is left empty, unless neither has it: then the pivot says why. */
static void open_side(guint side, gpointer data)
{
    Join *join = data;
    TmTableKind table = join->view->table;

    if (join->sides[side].trace->tables[table] || !join->sides[!side].trace->tables[table])
        tm_side_open(join->sides[side], join->view, join->measure,
                     &join->sources[side * TM_SOURCES_PER_SIDE], join->cancellable,
                     &join->errors[side]);
}

static void clear_join(Join *join)
{
    for (guint source = 0; source < N_SOURCES; source++) {
        g_clear_pointer(&join->sources[source].pivot, tm_pivot_free);
        for (guint level = 0; level < TM_N_COLUMNS; level++)
            tm_int_map_clear(&join->label_of_value[source][level]);
    }
    g_clear_error(&join->errors[0]);
    g_clear_error(&join->errors[1]);
    tm_int_map_clear(&join->label_of_name);
    tm_vector_clear(&join->labels);
    tm_vector_clear(&join->groups);
    tm_vector_clear(&join->children);
    g_string_free(join->scratch, TRUE);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Join, clear_join)

TmComparison *tm_comparison_new(TmSide baseline, TmSide side, const TmView *view, TmMeasure measure,
                                GCancellable *cancellable, GError **error)
{
    g_autoptr(TmComparison) comparison = g_atomic_rc_box_new0(TmComparison);
    g_auto(Join) join = {
        comparison,
        {baseline, side},
        view,
        measure,
        cancellable,
        .old_program = own_program(baseline.trace, side.trace),
        .new_program = own_program(side.trace, baseline.trace),
        .scratch = g_string_new(""),
    };

    *comparison = (TmComparison){view->table, view->keys, .strings = tm_strings_new()};
    tm_parallel(2, open_side, &join);
    if (join.errors[0] || join.errors[1]) {
        g_propagate_error(error, g_steal_pointer(&join.errors[!join.errors[0]]));
        return NULL;
    }
    join_sources(&join);
    if (g_cancellable_set_error_if_cancelled(cancellable, error))
        return NULL;
    return g_steal_pointer(&comparison);
}

TmComparison *tm_comparison_ref(TmComparison *comparison)
{
    return g_atomic_rc_box_acquire(comparison);
}

static void clear_comparison(gpointer data)
{
    TmComparison *comparison = data;

    tm_vector_clear(&comparison->nodes);
    tm_strings_free(comparison->strings);
}

void tm_comparison_unref(TmComparison *comparison)
{
    g_atomic_rc_box_release_full(comparison, clear_comparison);
}
