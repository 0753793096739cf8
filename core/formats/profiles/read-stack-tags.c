#include "formats/profiles/profile.h"
#include "formats/profiles/xml.h"

#define MAX_TAG_LENGTH 1024

static gboolean is_tag(const xmlNode *node)
{
    return tm_xml_is(node, "Tag") || tm_xml_is(node, "HintTag");
}

/* The names of the tags around an entry point, joined by backslashes. */
static gboolean read_name(const xmlNode *tag, GString *name, GError **error)
{
    for (; is_tag(tag); tag = tag->parent) {
        const char *part = tm_xml_text(tag, "Name");
        if (*part && name->len)
            g_string_prepend_c(name, '\\');
        g_string_prepend(name, part);
        if (name->len > MAX_TAG_LENGTH)
            return tm_xml_fail(tag, error, "a tag's name may have at most %d bytes",
                               MAX_TAG_LENGTH);
    }
    return TRUE;
}

static gboolean read_hint(const xmlNode *tag, TmTagRule *rule, GError **error)
{
    gboolean only_module = TRUE;

    if (!tm_xml_is(tag, "HintTag"))
        return TRUE;
    if (tm_xml_says(tag, "HintOperator", "Caller"))
        rule->hint = TM_HINT_CALLER;
    else if (tm_xml_says(tag, "HintOperator", "Callee"))
        rule->hint = TM_HINT_CALLEE;
    else
        return tm_xml_fail(tag, error, "HintOperator must be Caller or Callee");
    if (!tm_xml_flag(tag, "OnlyShowModule", &only_module, error))
        return FALSE;
    rule->hint_has_function = !only_module;
    return TRUE;
}

static char *read_pattern(const xmlNode *entry, const char *attribute)
{
    return g_strstrip(
        g_strdup(tm_xml_says(entry, attribute, "") ? "*" : tm_xml_text(entry, attribute)));
}

/* With `tags` NULL, only checks the entry. */
static gboolean read_entry(const xmlNode *entry, TmStackTags *tags, GError **error)
{
    g_autoptr(GString) name = g_string_new(NULL);
    g_autofree char *module = read_pattern(entry, "Module");
    g_autofree char *function = read_pattern(entry, "Method");
    TmTagRule rule = {.module = module, .function = function};

    if (!read_name(entry->parent, name, error))
        return FALSE;
    if (!is_tag(entry->parent))
        return tm_xml_fail(entry, error, "an Entrypoint must lie in a Tag");
    if (tm_xml_says(entry, "Module", "") && tm_xml_says(entry, "Method", ""))
        return tm_xml_fail(entry, error, "an Entrypoint needs a Module or a Method");
    if (!tm_xml_integer(entry->parent, "Priority", &rule.priority, error) ||
        !read_hint(entry->parent, &rule, error))
        return FALSE;
    /* A nameless tag keeps its stacks from the rules that it outranks. */
    rule.tag = name->len ? name->str : TM_UNTAGGED;
    if (tags)
        tm_stack_tags_add_rule(tags, &rule);
    return TRUE;
}

static gboolean read_entries(const xmlNode *root, TmStackTags *tags, GError **error)
{
    for (const xmlNode *node = root; (node = tm_xml_next(root, node));)
        if (tm_xml_is(node, "Entrypoint") && !read_entry(node, tags, error))
            return FALSE;
    return TRUE;
}

gboolean tm_stack_tags_read(TmStackTags *tags, const char *path, GError **error)
{
    g_autoptr(TmXml) xml = tm_xml_load(path, error);

    if (!xml)
        return FALSE;

    const xmlNode *root = xmlDocGetRootElement(xml);
    if (!is_tag(root))
        return tm_xml_fail(root, error, "not a .stacktags file: it starts with <%s>, not <Tag>",
                           root->name);
    if (!read_entries(root, NULL, error))
        return FALSE;
    tm_stack_tags_add_file(tags, path);
    return read_entries(root, tags, error);
}

TmStackTags *tm_stack_tags_load(const char *path, GError **error)
{
    g_autoptr(TmStackTags) tags = tm_stack_tags_new();

    return tm_stack_tags_read(tags, path, error) ? g_steal_pointer(&tags) : NULL;
}
