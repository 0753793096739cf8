#include "panel/panel-private.h"

#include "model/edits.h"
#include "views/splitter.h"

/* More lines than anyone picks by hand are not worth keeping. */
#define MAX_SAVED_IDS 10000
#define MAX_WEIGHT 1000

static void save_ids(GKeyFile *places, const char *group, const char *key, const TmIdSet *set)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(TmValues) ids = {};

    if (set->count <= MAX_SAVED_IDS)
        tm_id_set_list(set, &ids);
    for (gsize i = 0; i < ids.len; i++)
        g_string_append_printf(text, "%" G_GINT64_MODIFIER "x;", ids.data[i]);
    g_key_file_set_value(places, group, key, text->str);
}

static void load_ids(GKeyFile *places, const char *group, const char *key, TmIdSet *set)
{
    g_auto(GStrv) ids = g_key_file_get_string_list(places, group, key, NULL, NULL);

    tm_id_set_clear(set);
    for (char **id = ids; id && *id; id++)
        tm_id_set_put(set, g_ascii_strtoull(*id, NULL, 16), TRUE);
}

static char *width_key(TmColumn column)
{
    return g_strconcat("width-", tm_column_info(column)->name, NULL);
}

static void save_sizes(TmPanel *self, GKeyFile *places, const char *group)
{
    g_key_file_set_double(places, group, "height", tm_splitter_get_weight(GTK_WIDGET(self)));
    g_key_file_set_double(places, group, "picture-share",
                          tm_splitter_get_weight(GTK_WIDGET(self->pictures)));
    for (TmColumn column = TM_COLUMN_NONE + 1; column < TM_N_COLUMNS; column++) {
        g_autofree char *key = width_key(column);
        int width = tm_table_view_get_width(self->table, column);

        if (width)
            g_key_file_set_integer(places, group, key, width);
    }
}

static void restore_sizes(TmPanel *self, GKeyFile *places, const char *group)
{
    double height = g_key_file_get_double(places, group, "height", NULL);
    double share = g_key_file_get_double(places, group, "picture-share", NULL);

    if (height > 0 && height < MAX_WEIGHT)
        tm_splitter_set_weight(GTK_WIDGET(self), height);
    if (share > 0 && share < 1)
        tm_panel_share_height(self, share);
    for (TmColumn column = TM_COLUMN_NONE + 1; column < TM_N_COLUMNS; column++) {
        g_autofree char *key = width_key(column);
        int width = g_key_file_get_integer(places, group, key, NULL);

        if (width > 0)
            tm_table_view_set_width(self->table, column, width);
    }
}

void tm_panel_save_place(TmPanel *self, GKeyFile *places, const char *group)
{
    const TmQuery *query = &self->analysis->query;

    g_key_file_set_uint64(places, group, "cursor", self->analysis->cursor);
    save_ids(places, group, "expanded", &query->expanded);
    save_ids(places, group, "selected", &query->selected);
    save_ids(places, group, "disabled", &query->disabled);
    save_sizes(self, places, group);
}

void tm_panel_restore_place(TmPanel *self, GKeyFile *places, const char *group)
{
    TmQuery *query = &self->analysis->query;

    tm_analysis_select(self->analysis, g_key_file_get_uint64(places, group, "cursor", NULL));
    load_ids(places, group, "expanded", &query->expanded);
    load_ids(places, group, "selected", &query->selected);
    load_ids(places, group, "disabled", &query->disabled);
    tm_analysis_lines_changed(self->analysis);
    restore_sizes(self, places, group);
}

void tm_panel_copy_place(TmPanel *self, TmPanel *original)
{
    const TmAnalysis *from = original->analysis;
    TmAnalysis *to = self->analysis;
    g_autoptr(GKeyFile) sizes = g_key_file_new();

    tm_analysis_select(to, from->cursor);
    tm_id_set_merge(&to->query.expanded, &from->query.expanded);
    tm_id_set_merge(&to->query.selected, &from->query.selected);
    tm_id_set_merge(&to->query.disabled, &from->query.disabled);
    tm_analysis_lines_changed(to);
    save_sizes(original, sizes, "panel");
    restore_sizes(self, sizes, "panel");
}
