/* One preset of a profile: its keys, columns, order, chart and queries. */
#include <string.h>

#include "formats/profiles/query.h"
#include "formats/profiles/reader.h"
#include "formats/profiles/wpa-names.h"

const char *const tm_stack_mode_names[] = {"TopDown", "Inverted", "Callees", "Callers", NULL};

enum {
    GOLD_BAR,
    BLUE_BAR,
    LEFT_FREEZE_BAR,
    RIGHT_FREEZE_BAR,
    N_BARS
};

typedef struct {
    TmProfileReader *reader;
    const xmlNode *node;
    TmPreset *preset;
    gboolean is_old_schema;
    gint64 sort_priority;
    TmColumns graphed;
} PresetReader;

static gboolean is_column(const xmlNode *node)
{
    return tm_xml_is(node, "Column") || tm_xml_is(node, "HdvColumnViewModelPreset");
}

static gboolean has_column(const xmlNode *preset, const char *name)
{
    for (const xmlNode *node = preset; (node = tm_xml_next(preset, node));)
        if (is_column(node) && tm_xml_says(node, "Name", name))
            return TRUE;
    return FALSE;
}

/* For the tables whose GUIDs in WPA are not known. */
static TmTableKind recognise_table(const xmlNode *preset)
{
    if (has_column(preset, "Pool Tag") && has_column(preset, "Paged"))
        return TM_TABLE_POOL;
    if (has_column(preset, "IO Time") && strcasestr(tm_xml_text(preset, "Name"), " fault"))
        return TM_TABLE_HARD_FAULTS;
    return TM_N_TABLES;
}

/* The attributes are no counts, but positions in one list of the columns and the four bars. */
static gboolean count_columns_before_bars(const PresetReader *reader, gint64 *before,
                                          GError **error)
{
    static const char *const names[N_BARS] = {"KeyColumnCount", "GraphColumnCount",
                                              "LeftFrozenColumnCount", "RightFrozenColumnCount"};
    /* The old schema leaves out an attribute that is 0. */
    gint64 at[N_BARS] = {0, G_MAXINT, reader->is_old_schema ? 0 : G_MAXINT, G_MAXINT};

    for (guint bar = 0; bar < N_BARS; bar++)
        if (!tm_xml_integer(reader->node, names[bar], &at[bar], error))
            return FALSE;
    for (guint bar = 0; bar < N_BARS; bar++) {
        before[bar] = at[bar];
        for (guint other = 0; other < N_BARS; other++)
            before[bar] -= at[other] < at[bar];
    }
    return TRUE;
}

static void skip_column(PresetReader *reader, const xmlNode *node, const char *why)
{
    const char *aggregation = tm_xml_text(node, "AggregationMode");

    tm_profile_reader_skip(reader->reader, "Column “%s”%s%s%s of “%s”: %s",
                           tm_xml_text(node, "Name"), *aggregation ? " (" : "", aggregation,
                           *aggregation ? ")" : "", reader->preset->name, why);
}

static TmColumn apply_aggregation(const xmlNode *node, TmColumn column, TmTableKind table)
{
    if (tm_xml_says(node, "AggregationMode", "Count"))
        return TM_COLUMN_COUNT;
    if (column == TM_COLUMN_SIZE && tm_xml_says(node, "AggregationMode", "Peak"))
        return tm_table_has_column(table, TM_COLUMN_PEAK) ? TM_COLUMN_PEAK : TM_COLUMN_NONE;

    /* A column that has no sum shows on single rows, whatever WPA would show on groups. */
    gboolean is_summed = tm_xml_says(node, "AggregationMode", "Sum") ||
                         tm_xml_says(node, "AggregationMode", "None") ||
                         tm_xml_says(node, "AggregationMode", "");
    return is_summed || !tm_column_info(column)->sums ? column : TM_COLUMN_NONE;
}

static TmColumn identify_column(PresetReader *reader, const xmlNode *node, gboolean is_key)
{
    TmTableKind table = reader->preset->view.table;
    TmColumn column =
        tm_wpa_find_column(tm_xml_text(node, "Guid"), tm_xml_text(node, "Name"), table);

    if (!column && table == TM_TABLE_COMMIT &&
        tm_wpa_is_impacting_stack(tm_xml_text(node, "Guid"))) {
        skip_column(reader, node, "Tidemark has no decommit stacks, and shows the commit stack");
        column = TM_COLUMN_STACK;
    }
    for (const xmlNode *option = node; (option = tm_xml_next(node, option));) {
        if (column == TM_COLUMN_STACK && tm_xml_says(option, "Mode", "StackTag"))
            column = TM_COLUMN_STACK_TAG;
        if (column == TM_COLUMN_STACK && tm_xml_says(option, "Mode", "FrameTags"))
            skip_column(reader, node, "Tidemark has no frame tags, and shows the frames");
    }
    if (!is_key)
        column = apply_aggregation(node, column, table);
    if (!column) {
        skip_column(reader, node, "Tidemark has no such column");
    } else if (is_key && tm_column_info(column)->depends == TM_BY_GROUP) {
        skip_column(reader, node, "it cannot be a key");
        column = TM_COLUMN_NONE;
    }
    return column;
}

static gboolean read_sort(PresetReader *reader, const xmlNode *node, TmColumn column,
                          GError **error)
{
    gboolean ascending = tm_xml_says(node, "SortOrder", "Ascending");
    gint64 priority = 0;

    if (!ascending && !tm_xml_says(node, "SortOrder", "Descending"))
        return TRUE;
    if (!tm_xml_integer(node, "SortPriority", &priority, error))
        return FALSE;
    if (priority >= 0 && priority < reader->sort_priority) {
        reader->sort_priority = priority;
        reader->preset->view.sort = column;
        reader->preset->view.ascending = ascending;
    }
    return TRUE;
}

static gboolean read_columns(PresetReader *reader, GError **error)
{
    TmView *view = &reader->preset->view;
    gint64 before[N_BARS];
    gint64 position = 0;

    if (!count_columns_before_bars(reader, before, error))
        return FALSE;
    for (const xmlNode *node = reader->node; (node = tm_xml_next(reader->node, node));) {
        gboolean visible = !reader->is_old_schema;
        if (!is_column(node))
            continue;
        if (!tm_xml_flag(node, "IsVisible", &visible, error))
            return FALSE;

        gboolean is_key = position < before[GOLD_BAR];
        gboolean is_graphed = position++ >= before[BLUE_BAR];
        TmColumn column = visible ? identify_column(reader, node, is_key) : TM_COLUMN_NONE;
        if (!column)
            continue;
        tm_columns_add(is_key ? &view->keys : &view->columns, column);
        if (is_graphed)
            tm_columns_add(&reader->graphed, column);
        if (!read_sort(reader, node, column, error))
            return FALSE;
    }
    return TRUE;
}

static void read_chart(PresetReader *reader)
{
    const xmlNode *node = reader->node;
    TmPreset *preset = reader->preset;

    if (tm_xml_says(node, "GraphChartType", "Flame"))
        preset->chart = TM_CHART_FLAME;
    else if (tm_xml_says(node, "Chart", "Lifetimes") ||
             (reader->graphed.len && reader->graphed.items[0] == TM_COLUMN_ALLOC_TIME))
        preset->chart = TM_CHART_LIFETIMES;
    else if (!strcasestr(tm_xml_text(node, "GraphChartType"), "Stacked"))
        preset->chart = TM_CHART_LINES;

    for (TmStackMode mode = 0; tm_stack_mode_names[mode]; mode++)
        if (tm_xml_says(node, "StackMode", tm_stack_mode_names[mode]))
            preset->view.stack_mode = mode;
    if (preset->view.stack_mode >= TM_STACKS_CALLEES)
        preset->view.focus_frame = g_strdup(tm_xml_text(node, "FocusFrame"));
}

static TmFilter *read_line_query(PresetReader *reader, const char *attribute)
{
    const TmView *view = &reader->preset->view;
    TmFilter *filter;
    g_autoptr(GError) error = NULL;

    if (!tm_query_text_parse(tm_xml_text(reader->node, attribute), view->table, &filter, &error))
        tm_profile_reader_skip(reader->reader, "%s of “%s”: %s", attribute, reader->preset->name,
                               error->message);
    return filter;
}

gboolean tm_profile_reader_preset(TmProfileReader *profile_reader, const xmlNode *node,
                                  TmTableKind table, TmPreset **result, GError **error)
{
    const char *name = *tm_xml_text(node, "Name") ? tm_xml_text(node, "Name") : "Unnamed";

    *result = NULL;
    if (table == TM_N_TABLES)
        table = recognise_table(node);
    if (table == TM_N_TABLES) {
        tm_profile_reader_skip(profile_reader, "Graph “%s”: Tidemark has no such table", name);
        return TRUE;
    }

    g_autoptr(TmPreset) preset =
        tm_preset_new(name, &(TmView){table, .stack_tags = profile_reader->stack_tags});
    PresetReader reader = {profile_reader, node, preset, !tm_xml_is(node, "Preset"), G_MAXINT64};
    g_autoptr(GError) cause = NULL;
    gboolean keep = TRUE;
    if (!tm_xml_flag(node, "InitialFilterShouldKeep", &keep, error) ||
        !read_columns(&reader, error))
        return FALSE;

    /* Without its filter, a graph would show other numbers than its author meant. */
    if (!tm_query_text_parse(tm_xml_text(node, "InitialFilterQuery"), table, &preset->view.filter,
                             &cause)) {
        tm_profile_reader_skip(profile_reader, "Graph “%s”: its filter cannot be applied: %s", name,
                               cause->message);
        return TRUE;
    }
    if (preset->view.keys.len + preset->view.columns.len == 0) {
        tm_profile_reader_skip(profile_reader, "Graph “%s”: none of its columns is left", name);
        return TRUE;
    }
    if (!keep)
        preset->view.filter = tm_filter_not(preset->view.filter);
    read_chart(&reader);
    preset->expand = read_line_query(&reader, "InitialExpansionQuery");
    preset->select = read_line_query(&reader, "InitialSelectionQuery");
    *result = g_steal_pointer(&preset);
    return TRUE;
}
