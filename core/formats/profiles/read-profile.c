/* A profile's views, graphs and files, in the current schema and in that of Windows 8.1. */
#include <string.h>

#include "formats/profiles/reader.h"
#include "formats/profiles/wpa-names.h"

#define MAX_FILES 100

const char *const tm_layout_names[] = {"All", "DataTable", "GraphAndLegend", NULL};

void tm_profile_reader_skip(TmProfileReader *reader, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (g_hash_table_contains(reader->said, text))
        return;
    g_hash_table_add(reader->said, text);
    g_ptr_array_add(reader->profile->skipped, g_steal_pointer(&text));
}

/* A path from Windows leads nowhere here, and its letter case never mattered. */
static char *find_file(const char *folder, const char *name)
{
    g_autofree char *slashed = g_strdelimit(g_strdup(name), "\\", '/');
    g_autofree char *path = g_canonicalize_filename(slashed, folder);
    g_autofree char *base = g_path_get_basename(slashed);
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);

    for (const char *entry; !g_file_test(path, G_FILE_TEST_IS_REGULAR);) {
        do
            entry = dir ? g_dir_read_name(dir) : NULL;
        while (entry && g_ascii_strcasecmp(entry, base) != 0);
        if (!entry)
            return NULL;
        g_free(path);
        path = g_build_filename(folder, entry, NULL);
    }
    return g_steal_pointer(&path);
}

static void read_file_reference(TmProfileReader *reader, const xmlNode *node, const char *folder)
{
    const char *name = tm_xml_text(node, "FileName");
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_autoptr(GError) error = NULL;

    if (!g_str_has_suffix(lower, ".stacktags") &&
        !g_str_has_prefix(tm_xml_text(node, "ServiceMoniker"), "StackFrameTag")) {
        tm_profile_reader_skip(reader, "File “%s”: only stack tag files are read", name);
        return;
    }

    g_autofree char *path = find_file(folder, name);
    if (!path) {
        tm_profile_reader_skip(reader, "File “%s”: not found; put it beside the profile", name);
        return;
    }
    if (!reader->stack_tags)
        reader->stack_tags = tm_stack_tags_new();
    if (!g_ptr_array_find_with_equal_func((GPtrArray *)tm_stack_tags_files(reader->stack_tags),
                                          path, g_str_equal, NULL) &&
        !tm_stack_tags_read(reader->stack_tags, path, &error))
        tm_profile_reader_skip(reader, "File “%s”: %s", name, error->message);
}

static gboolean read_files(TmProfileReader *reader, const xmlNode *root, const char *folder,
                           GError **error)
{
    guint n_files = 0;

    for (const xmlNode *node = root; (node = tm_xml_next(root, node));) {
        if (!tm_xml_is(node, "FileReference"))
            continue;
        if (++n_files > MAX_FILES)
            return tm_xml_fail(node, error, "a profile may refer to at most %d files", MAX_FILES);
        read_file_reference(reader, node, folder);
    }
    return TRUE;
}

static gboolean is_preset(const xmlNode *node)
{
    return tm_xml_is(node, "Preset") || tm_xml_is(node, "HdvViewModelPreset");
}

static gboolean is_view(const xmlNode *node)
{
    return tm_xml_is(node, "View") || tm_xml_is(node, "AnalysisView");
}

static gboolean is_graph(const xmlNode *node)
{
    return tm_xml_is(node, "Graph") || tm_xml_is(node, "GraphSchema") ||
           tm_xml_is(node, "HdvViewModelPresetCollection") ||
           g_str_has_suffix((const char *)node->name, "GraphTreeItem");
}

static const xmlNode *find_above(const xmlNode *node, gboolean (*wanted)(const xmlNode *))
{
    for (; node->type == XML_ELEMENT_NODE; node = node->parent)
        if (wanted(node))
            return node;
    return NULL;
}

static TmTableKind table_of_graph(const xmlNode *graph)
{
    if (tm_xml_is(graph, "CommitLifetimeGraphTreeItem"))
        return TM_TABLE_COMMIT;
    if (tm_xml_is(graph, "FullHeapGraphTreeItem"))
        return TM_TABLE_HEAP;
    return tm_wpa_find_table(tm_xml_text(graph, *tm_xml_text(graph, "Guid") ? "Guid" : "ClsID"));
}

static const char *title_of_view(const xmlNode *view)
{
    for (const xmlNode *node = view; (node = tm_xml_next(view, node));)
        if (tm_xml_is(node, "ViewTitle"))
            return tm_xml_text(node, "Title");
    return *tm_xml_text(view, "Title") ? tm_xml_text(view, "Title") : "Analysis";
}

static gboolean read_presets(TmProfileReader *reader, const xmlNode *root, GError **error)
{
    const xmlNode *view_of_tab = NULL;
    TmProfileTab *tab = NULL;

    for (const xmlNode *node = root; (node = tm_xml_next(root, node));) {
        if (is_graph(node) && find_above(node, is_view) && !xmlFirstElementChild((xmlNode *)node))
            tm_profile_reader_skip(reader, "Graph %s: it has no preset", tm_xml_text(node, "Guid"));

        const xmlNode *graph = is_preset(node) ? find_above(node, is_graph) : NULL;
        TmPreset *preset = NULL;
        if (graph && find_above(node->parent, is_preset))
            return tm_xml_fail(node, error, "a preset lies inside another");
        if (graph && !tm_profile_reader_preset(reader, node, table_of_graph(graph), &preset, error))
            return FALSE;
        if (!preset)
            continue;

        for (TmLayout layout = 0; tm_layout_names[layout]; layout++)
            if (tm_xml_says(graph, "LayoutStyle", tm_layout_names[layout]) ||
                tm_xml_says(graph, "LayoutStyleFree", tm_layout_names[layout]))
                preset->layout = layout;

        const xmlNode *view = find_above(graph, is_view);
        if (view && view != view_of_tab) {
            view_of_tab = view;
            tab = tm_profile_add_tab(reader->profile, title_of_view(view));
        }
        g_ptr_array_add(view ? tab->graphs : reader->profile->presets, preset);
    }
    return TRUE;
}

gboolean tm_profile_read(TmProfile *profile, TmXml *xml, const char *folder, GError **error)
{
    const xmlNode *root = xmlDocGetRootElement(xml);

    if (!tm_xml_is(root, "WpaProfileContainer") && !tm_xml_is(root, "WpaProfile"))
        return tm_xml_fail(root, error, "not a WPA profile: it starts with <%s>", root->name);

    g_autoptr(GHashTable) said = g_hash_table_new(g_str_hash, g_str_equal);
    TmProfileReader reader = {profile, .said = said};
    gboolean ok = read_files(&reader, root, folder, error) && read_presets(&reader, root, error);

    tm_stack_tags_unref(reader.stack_tags);
    return ok;
}

TmProfile *tm_profile_load(const char *path, GError **error)
{
    g_autoptr(TmXml) xml = tm_xml_load(path, error);
    g_autoptr(TmProfile) profile = tm_profile_new();
    g_autofree char *whole_path = g_canonicalize_filename(path, NULL);
    g_autofree char *folder = g_path_get_dirname(whole_path);

    return xml && tm_profile_read(profile, xml, folder, error) ? g_steal_pointer(&profile) : NULL;
}
