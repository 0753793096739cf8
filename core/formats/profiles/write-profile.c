/* Writes WPA's current schema. What WPA lacks goes into attributes of our own namespace. */
#include <string.h>

#include "formats/profiles/query.h"
#include "formats/profiles/reader.h"
#include "formats/profiles/wpa-names.h"

#define STACK_TAG_SERVICE "StackFrameTag.{67F56EBD-2E82-493B-BF4F-712A1D0F018B}"

static void set(xmlNode *node, const char *attribute, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);

    /* XML has no way to write most control characters. */
    for (char *at = valid; *at; at++)
        if (g_ascii_iscntrl(*at) && !strchr("\t\n\r\x7f", *at))
            *at = '?';
    xmlSetProp(node, BAD_CAST attribute, BAD_CAST valid);
}

static void set_number(xmlNode *node, const char *attribute, guint number)
{
    g_autofree char *text = g_strdup_printf("%u", number);

    set(node, attribute, text);
}

/* The same name always gives the same GUID. */
static void set_guid_from(xmlNode *node, const char *name)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);
    g_autofree char *guid = g_strdup_printf("%.8s-%.4s-%.4s-%.4s-%.12s", hash, hash + 8, hash + 12,
                                            hash + 16, hash + 20);

    set(node, "Guid", guid);
}

static void set_query(xmlNode *node, const char *attribute, const TmFilter *filter,
                      TmTableKind table)
{
    g_autofree char *text = tm_query_text_print(filter, table);

    if (filter)
        set(node, attribute, text);
}

static xmlNode *add(xmlNode *parent, const char *name)
{
    return xmlNewChild(parent, NULL, BAD_CAST name, NULL);
}

static void add_column(xmlNode *columns, const TmView *view, TmColumn column, gboolean is_key)
{
    /* WPA has these as options of another column. */
    TmColumn base = column == TM_COLUMN_PEAK        ? TM_COLUMN_SIZE
                    : column == TM_COLUMN_STACK_TAG ? TM_COLUMN_STACK
                                                    : column;
    const char *guid = tm_wpa_column_guid(base, view->table);
    xmlNode *node = add(columns, "Column");

    if (guid)
        set(node, "Guid", guid);
    else
        set_guid_from(node, tm_column_info(base)->name);
    set(node, "Name", tm_wpa_column_name(base, view->table));
    if (!is_key && tm_column_info(column)->sums)
        set(node, "AggregationMode", column == TM_COLUMN_PEAK ? "Peak" : "Sum");
    if (column == view->sort)
        set(node, "SortOrder", view->ascending ? "Ascending" : "Descending");
    set_number(node, "SortPriority", column == view->sort ? 0 : xmlChildElementCount(columns));
    set(node, "Width", tm_column_info(column)->type <= TM_VALUE_TREE ? "200" : "100");
    set(node, "IsVisible", "true");
    if (base == TM_COLUMN_STACK)
        node = add(node, "StackOptionsParameter");
    if (column == TM_COLUMN_STACK_TAG)
        set(node, "Mode", "StackTag");
}

static void add_preset(xmlNode *parent, const TmPreset *preset)
{
    const TmView *view = &preset->view;
    xmlNode *node = add(parent, "Preset");
    guint n_columns = view->keys.len + view->columns.len;
    guint n_graphed =
        view->columns.len && tm_column_info(view->columns.items[view->columns.len - 1])->sums;

    set(node, "Name", preset->name ? preset->name : "");
    if (preset->chart == TM_CHART_STACKED || preset->chart == TM_CHART_FLAME)
        set(node, "GraphChartType", preset->chart == TM_CHART_FLAME ? "Flame" : "StackedLine");
    if (tm_table_has_column(view->table, TM_COLUMN_PEAK))
        set(node, "AggregationOverTime", "OutstandingPeak");
    /* Each bar's position counts the bars before it. */
    set_number(node, "LeftFrozenColumnCount", 0);
    set_number(node, "KeyColumnCount", view->keys.len + 1);
    set_number(node, "RightFrozenColumnCount", n_columns - n_graphed + 2);
    set_number(node, "GraphColumnCount", n_columns - n_graphed + 3);
    set_query(node, "InitialFilterQuery", view->filter, view->table);
    set(node, "InitialFilterShouldKeep", "true");
    set_query(node, "InitialExpansionQuery", preset->expand, view->table);
    set_query(node, "InitialSelectionQuery", preset->select, view->table);
    if (preset->chart == TM_CHART_LIFETIMES)
        set(node, "tidemark:Chart", "Lifetimes");
    if (view->stack_mode != TM_STACKS_TOP_DOWN)
        set(node, "tidemark:StackMode", tm_stack_mode_names[view->stack_mode]);
    if (view->focus_frame)
        set(node, "tidemark:FocusFrame", view->focus_frame);

    xmlNode *columns = add(node, "Columns");
    for (guint i = 0; i < view->keys.len; i++)
        add_column(columns, view, view->keys.items[i], TRUE);
    for (guint i = 0; i < view->columns.len; i++)
        add_column(columns, view, view->columns.items[i], FALSE);
}

static void add_view(xmlNode *views, const TmProfileTab *tab)
{
    xmlNode *view = add(views, "View");
    xmlNode *graphs = add(view, "Graphs");
    g_autofree char *unique = g_strdup_printf("view %lu", xmlChildElementCount(views));

    set_guid_from(view, unique);
    set(view, "Title", tab->title ? tab->title : "");
    set(view, "IsVisible", views->children == view ? "true" : "false");
    for (guint i = 0; i < tab->graphs->len; i++) {
        const TmPreset *preset = tab->graphs->pdata[i];
        xmlNode *graph = add(graphs, "Graph");
        set(graph, "Guid", tm_wpa_table_guid(preset->view.table));
        set(graph, "LayoutStyle", tm_layout_names[preset->layout]);
        set(graph, "IsShown", "true");
        add_preset(graph, preset);
    }
    xmlNodeAddContent(add(add(view, "SessionIndices"), "SessionIndex"), BAD_CAST "0");
}

static void add_schemas(xmlNode *schemas, const GPtrArray *presets)
{
    xmlNode *of_table[TM_N_TABLES] = {};

    for (guint i = 0; i < presets->len; i++) {
        const TmPreset *preset = presets->pdata[i];
        xmlNode **list = &of_table[preset->view.table];
        if (!*list) {
            xmlNode *schema = add(schemas, "GraphSchema");
            set(schema, "Guid", tm_wpa_table_guid(preset->view.table));
            *list = add(schema, "PersistedPresets");
        }
        add_preset(*list, preset);
    }
}

static void add_stack_tag_files(xmlNode *references, const GPtrArray *presets, GHashTable *seen)
{
    for (guint i = 0; i < presets->len; i++) {
        const TmStackTags *tags = ((const TmPreset *)presets->pdata[i])->view.stack_tags;
        for (guint f = 0; tags && f < tm_stack_tags_files(tags)->len; f++) {
            char *path = tm_stack_tags_files(tags)->pdata[f];
            if (!g_hash_table_add(seen, path))
                continue;

            xmlNode *reference = add(references, "FileReference");
            set(reference, "FileName", path);
            set(reference, "ServiceMoniker", STACK_TAG_SERVICE);
        }
    }
}

gboolean tm_profile_save(const TmProfile *profile, const char *path, GError **error)
{
    g_autoptr(TmXml) xml = xmlNewDoc(BAD_CAST "1.0");
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    xmlNode *root = xmlNewNode(NULL, BAD_CAST "WpaProfileContainer");

    xmlDocSetRootElement(xml, root);
    xmlNewNs(root, BAD_CAST "http://tempuri.org/SerializableElement.xsd", NULL);
    xmlNewNs(root, BAD_CAST "http://www.w3.org/2001/XMLSchema-instance", BAD_CAST "xsi");
    xmlNewNs(root, BAD_CAST "urn:tidemark:profile", BAD_CAST "tidemark");
    set(root, "Version", "2");

    xmlNode *content = add(root, "Content");
    xmlNode *session = add(add(content, "Sessions"), "Session");
    xmlNode *references = add(session, "FileReferences");
    xmlNode *views = add(content, "Views");
    set(content, "xsi:type", "WpaProfile2");
    set(session, "Index", "0");
    for (guint i = 0; i < profile->tabs->len; i++) {
        const TmProfileTab *tab = profile->tabs->pdata[i];
        add_view(views, tab);
        add_stack_tag_files(references, tab->graphs, seen);
    }
    add_schemas(add(content, "ModifiedGraphs"), profile->presets);
    add_stack_tag_files(references, profile->presets, seen);

    xmlChar *text;
    int length;
    xmlDocDumpFormatMemoryEnc(xml, &text, &length, "utf-8", TRUE);
    gboolean ok = g_file_set_contents(path, (const char *)text, length, error);
    xmlFree(text);
    return ok;
}
