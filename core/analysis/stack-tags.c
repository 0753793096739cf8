#include "analysis/stack-tags.h"

#include <string.h>

typedef struct {
    char *tag;
    GPatternSpec *module;
    GPatternSpec *function;
    gint64 priority;
    TmHint hint;
    gboolean hint_has_function;
} Rule;

struct _TmStackTags {
    TM_VECTOR(Rule) rules;
    GPtrArray *files;
};

TmStackTags *tm_stack_tags_new(void)
{
    TmStackTags *tags = g_atomic_rc_box_new0(TmStackTags);

    tags->files = g_ptr_array_new_with_free_func(g_free);
    return tags;
}

void tm_stack_tags_add_rule(TmStackTags *tags, const TmTagRule *rule)
{
    g_autofree char *module = g_utf8_casefold(rule->module, -1);

    tm_vector_push(&tags->rules, (Rule){g_strdup(rule->tag), g_pattern_spec_new(module),
                                        g_pattern_spec_new(rule->function), rule->priority,
                                        rule->hint, rule->hint_has_function});
}

void tm_stack_tags_add_file(TmStackTags *tags, const char *path)
{
    g_ptr_array_add(tags->files, g_canonicalize_filename(path, NULL));
}

const GPtrArray *tm_stack_tags_files(const TmStackTags *tags)
{
    return tags->files;
}

static void clear_tags(gpointer data)
{
    TmStackTags *tags = data;

    for (gsize i = 0; i < tags->rules.len; i++) {
        g_free(tags->rules.data[i].tag);
        g_pattern_spec_free(tags->rules.data[i].module);
        g_pattern_spec_free(tags->rules.data[i].function);
    }
    tm_vector_clear(&tags->rules);
    g_ptr_array_unref(tags->files);
}

TmStackTags *tm_stack_tags_ref(TmStackTags *tags)
{
    return tags ? g_atomic_rc_box_acquire(tags) : NULL;
}

void tm_stack_tags_unref(TmStackTags *tags)
{
    if (tags)
        g_atomic_rc_box_release_full(tags, clear_tags);
}

static GPtrArray *rules_of_module(const TmStackTags *tags, const char *module)
{
    g_autofree char *folded = g_utf8_casefold(module, -1);
    GPtrArray *rules = g_ptr_array_new();

    for (gsize i = 0; i < tags->rules.len; i++)
        if (g_pattern_spec_match_string(tags->rules.data[i].module, folded))
            g_ptr_array_add(rules, &tags->rules.data[i]);
    return rules;
}

/* Rules name functions as Windows does, without the parameters that C++ names carry on Linux. */
static char *without_parameters(const char *function)
{
    const char *at = strrchr(function, ')');

    for (int depth = 0; at && at > function; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0)
            return g_strndup(function, at - function);
    }
    return NULL;
}

static const Rule *best_rule(const GPtrArray *rules, const char *function)
{
    g_autofree char *bare = rules->len ? without_parameters(function) : NULL;
    const Rule *best = NULL;

    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        if ((!best || rule->priority > best->priority) &&
            (g_pattern_spec_match_string(rule->function, function) ||
             (bare && g_pattern_spec_match_string(rule->function, bare))))
            best = rule;
    }
    return best;
}

static const Rule **match_frames(const TmStackTags *tags, const TmCalls *calls)
{
    const Rule **rule_of_frame = g_new0(const Rule *, calls->frames.len);
    g_autoptr(GHashTable) by_module =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);

    for (gsize i = 1; i < calls->frames.len; i++) {
        const TmFrame *frame = &calls->frames.data[i];
        const char *module = tm_strings_get(calls->parts, frame->module);
        GPtrArray *rules = g_hash_table_lookup(by_module, module);
        if (!rules) {
            rules = rules_of_module(tags, module);
            g_hash_table_insert(by_module, (gpointer)module, rules);
        }
        rule_of_frame[i] = best_rule(rules, tm_strings_get(calls->parts, frame->function));
    }
    return rule_of_frame;
}

/* `neighbour` is a frame, or 0 for none. */
static guint32 name_tag(const Rule *rule, const TmCalls *calls, guint32 neighbour, TmStrings *texts)
{
    if (!neighbour)
        return tm_strings_intern(texts, rule->tag, -1);
    return tm_strings_printf(
        texts, "%s(%s)", rule->tag,
        rule->hint_has_function
            ? tm_strings_get(calls->labels, neighbour)
            : tm_strings_get(calls->parts, calls->frames.data[neighbour].module));
}

void tm_stack_tags_apply(const TmStackTags *tags, const TmCalls *calls, TmStrings *texts,
                         TmIds *tag_of_node)
{
    const TmTree *tree = calls->tree;
    const guint32 *label = tree->label.data;
    guint32 n_nodes = tm_tree_n_nodes(tree);
    guint32 other = tm_strings_intern(texts, TM_UNTAGGED, -1);

    tm_vector_resize(tag_of_node, n_nodes);
    for (guint32 node = 0; node < n_nodes; node++)
        tag_of_node->data[node] = other;
    if (!tags)
        return;

    g_autofree const Rule **rule_of_frame = match_frames(tags, calls);
    /* The node, at or above each one, whose rule wins there; the root where none does. */
    g_autofree guint32 *winner = g_new0(guint32, n_nodes);

    for (guint32 node = 1; node < n_nodes; node++) {
        guint32 parent = tree->parent.data[node];
        const Rule *own = rule_of_frame[label[node]];
        const Rule *above = rule_of_frame[label[winner[parent]]];
        guint32 *tag = &tag_of_node->data[node];

        winner[node] = winner[parent];
        if (own && (!above || own->priority >= above->priority)) {
            winner[node] = node;
            *tag = name_tag(own, calls, own->hint == TM_HINT_CALLER ? label[parent] : 0, texts);
        } else if (above && above->hint == TM_HINT_CALLEE && winner[parent] == parent) {
            *tag = name_tag(above, calls, label[node], texts);
        } else {
            *tag = tag_of_node->data[parent];
        }
    }
}
