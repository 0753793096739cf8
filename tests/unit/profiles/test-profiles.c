#include <string.h>

#include "formats/profiles/profile.h"
#include "formats/profiles/query.h"

static char *scratch_file(const char *name)
{
    g_mkdir_with_parents(g_get_user_cache_dir(), 0700);
    return g_build_filename(g_get_user_cache_dir(), name, NULL);
}

static TmProfile *load(const char *path)
{
    g_autoptr(GError) error = NULL;
    TmProfile *profile = tm_profile_load(path, &error);

    g_assert_no_error(error);
    return profile;
}

static const TmPreset *graph_at(const TmProfile *profile, guint tab, guint graph)
{
    g_assert_cmpuint(tab, <, profile->tabs->len);
    return ((TmProfileTab *)profile->tabs->pdata[tab])->graphs->pdata[graph];
}

static void assert_columns(const TmColumns *columns, const char *expected)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (guint i = 0; i < columns->len; i++)
        g_string_append_printf(names, "%s%s", i ? "," : "",
                               tm_column_info(columns->items[i])->name);
    g_assert_cmpstr(names->str, ==, expected);
}

static void assert_same_query(const TmFilter *a, const TmFilter *b, TmTableKind table)
{
    g_autofree char *first = tm_filter_describe(a, table);
    g_autofree char *second = tm_filter_describe(b, table);

    g_assert_cmpstr(first, ==, second);
}

static void assert_same_presets(const GPtrArray *first, const GPtrArray *second)
{
    g_assert_cmpuint(first->len, ==, second->len);
    for (guint i = 0; i < first->len; i++) {
        const TmPreset *a = first->pdata[i];
        const TmPreset *b = second->pdata[i];
        g_assert_cmpstr(a->name, ==, b->name);
        g_assert_cmpint(a->chart, ==, b->chart);
        g_assert_cmpint(a->layout, ==, b->layout);
        g_assert_cmpint(a->view.table, ==, b->view.table);
        g_assert_true(tm_columns_equal(&a->view.keys, &b->view.keys));
        g_assert_true(tm_columns_equal(&a->view.columns, &b->view.columns));
        g_assert_cmpint(a->view.sort, ==, b->view.sort);
        g_assert_cmpint(a->view.ascending, ==, b->view.ascending);
        g_assert_cmpint(a->view.stack_mode, ==, b->view.stack_mode);
        g_assert_cmpstr(a->view.focus_frame, ==, b->view.focus_frame);
        g_assert_cmpint(!a->view.stack_tags, ==, !b->view.stack_tags);
        assert_same_query(a->view.filter, b->view.filter, a->view.table);
        assert_same_query(a->expand, b->expand, a->view.table);
        assert_same_query(a->select, b->select, a->view.table);
    }
}

static void assert_survives_saving(const TmProfile *profile)
{
    g_autofree char *path = scratch_file("saved.wpaProfile");

    g_assert_true(tm_profile_save(profile, path, NULL));

    g_autoptr(TmProfile) loaded = load(path);
    g_assert_cmpstr(loaded->skipped->len ? loaded->skipped->pdata[0] : NULL, ==, NULL);
    assert_same_presets(profile->presets, loaded->presets);
    g_assert_cmpuint(profile->tabs->len, ==, loaded->tabs->len);
    for (guint i = 0; i < profile->tabs->len; i++) {
        const TmProfileTab *a = profile->tabs->pdata[i];
        const TmProfileTab *b = loaded->tabs->pdata[i];
        g_assert_cmpstr(a->title, ==, b->title);
        assert_same_presets(a->graphs, b->graphs);
    }
}

static void test_builtin(void)
{
    const TmProfile *profile = tm_profile_builtin();
    gboolean seen[TM_N_TABLES] = {};

    g_assert_cmpstr(profile->skipped->len ? profile->skipped->pdata[0] : NULL, ==, NULL);
    for (guint i = 0; i < profile->presets->len; i++) {
        const TmPreset *preset = profile->presets->pdata[i];
        TmTableKind table = preset->view.table;
        if (!seen[table]) {
            g_assert_true(
                tm_columns_equal(&preset->view.keys, &tm_table_info(table)->default_keys));
            g_assert_cmpint(preset->chart, ==, TM_CHART_STACKED);
        }
        seen[table] = TRUE;
    }
    for (TmTableKind table = 0; table < TM_N_TABLES; table++)
        g_assert_true(seen[table]);
    assert_survives_saving(profile);
}

static TmPreset *random_preset(GRand *random)
{
    TmView view = {g_rand_int_range(random, 0, TM_N_TABLES), .columns = {1, {TM_COLUMN_COUNT}}};

    for (guint i = 0; i < 12; i++) {
        TmColumn column = g_rand_int_range(random, 1, TM_N_COLUMNS);
        gboolean is_key = g_rand_boolean(random) && tm_column_info(column)->depends != TM_BY_GROUP;
        if (!tm_table_has_column(view.table, column))
            continue;
        tm_columns_add(is_key ? &view.keys : &view.columns, column);
        view.sort = column;
        view.ascending = g_rand_boolean(random);
    }

    TmPreset *preset = tm_preset_new("<a> & \"é\"\n&amp;", &view);
    preset->chart = g_rand_int_range(random, 0, TM_CHART_FLAME + 1);
    preset->layout = g_rand_int_range(random, 0, TM_LAYOUT_GRAPH + 1);
    preset->view.stack_mode = g_rand_int_range(random, 0, TM_STACKS_CALLERS + 1);
    if (preset->view.stack_mode >= TM_STACKS_CALLEES)
        preset->view.focus_frame = g_strdup("app!operator<<(int&)");
    tm_query_text_parse("Size:<4KB OR NOT Process:~=\"a&b\"", view.table, &preset->view.filter,
                        NULL);
    tm_query_text_parse("[Series Depth]:<3", view.table, &preset->expand, NULL);
    tm_query_text_parse("[Series Name]:=Process", view.table, &preset->select, NULL);
    g_assert_true(preset->view.filter && preset->expand && preset->select);
    return preset;
}

static void test_saved_views(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    g_autoptr(TmProfile) profile = tm_profile_new();
    g_autofree char *tags_path = scratch_file("my.stacktags");

    g_file_set_contents(tags_path, "<Tag><Tag Name='A'><Entrypoint Module='a'/></Tag></Tag>", -1,
                        NULL);

    g_autoptr(TmStackTags) tags = tm_stack_tags_load(tags_path, NULL);
    g_assert_nonnull(tags);
    for (guint t = 0; t < 20; t++) {
        TmProfileTab *tab = tm_profile_add_tab(profile, "Tab <1>");
        for (guint g = 0; g < 20; g++) {
            TmPreset *preset = random_preset(random);
            preset->view.stack_tags = tm_stack_tags_ref(tags);
            g_ptr_array_add(tab->graphs, preset);
        }
    }
    assert_survives_saving(profile);
}

static const char *corpus(void)
{
    const char *folder = g_getenv("TIDEMARK_CORPUS");

    if (folder && g_file_test(folder, G_FILE_TEST_IS_DIR))
        return folder;
    g_test_skip("no corpus");
    return NULL;
}

static guint load_all(const char *path)
{
    g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
    guint n_loaded = 0;

    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *child = g_build_filename(path, name, NULL);
        n_loaded += load_all(child);
    }
    if (g_str_has_suffix(path, ".wpaProfile")) {
        g_autoptr(TmProfile) profile = load(path);
        assert_survives_saving(profile);
        n_loaded++;
    } else if (g_str_has_suffix(path, ".stacktags")) {
        g_autoptr(GError) error = NULL;
        tm_stack_tags_unref(tm_stack_tags_load(path, &error));
        g_assert_no_error(error);
        n_loaded++;
    }
    return n_loaded;
}

static void test_corpus_loads(void)
{
    if (corpus())
        g_assert_cmpuint(load_all(corpus()), >=, 24);
}

static TmProfile *load_from_corpus(const char *name)
{
    g_autofree char *path = g_build_filename(corpus(), "mso-scripts", name, NULL);

    return load(path);
}

static void test_corpus_meaning(void)
{
    if (!corpus())
        return;

    g_autoptr(TmProfile) heap = load_from_corpus("WPAP/Heap.wpaProfile");
    const TmPreset *preset = graph_at(heap, 0, 0);
    g_assert_cmpstr(preset->name, ==, "Outstanding Allocations by Size");
    assert_columns(&preset->view.keys, "process,type,stack");
    assert_columns(&preset->view.columns, "peak,count,size");
    g_assert_cmpint(preset->view.sort, ==, TM_COLUMN_SIZE);
    g_assert_false(preset->view.ascending);
    g_assert_nonnull(preset->view.stack_tags);
    g_assert_cmpint(graph_at(heap, 0, 1)->chart, ==, TM_CHART_LIFETIMES);
    g_assert_nonnull(strstr(heap->skipped->pdata[0], "“Count” (Peak)"));

    g_autoptr(TmProfile) resident = load_from_corpus("WPAP/ResidentSet.wpaProfile");
    preset = graph_at(resident, 0, 1);
    assert_columns(&preset->view.keys, "page-list,page-category,process-name,process,path");
    g_assert_cmpint(preset->layout, ==, TM_LAYOUT_TABLE);

    g_autoptr(TmProfile) old = load_from_corpus("PreWin10/WPAP/Heap.wpaProfile");
    g_assert_cmpstr(((TmProfileTab *)old->tabs->pdata[0])->title, ==, "VirtualAlloc (All)");
    g_assert_cmpint(graph_at(old, 0, 0)->view.table, ==, TM_TABLE_COMMIT);
    g_assert_cmpint(graph_at(old, 1, 0)->view.table, ==, TM_TABLE_HEAP);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
    g_test_add_func("/profiles/builtin", test_builtin);
    g_test_add_func("/profiles/saved-views", test_saved_views);
    g_test_add_func("/profiles/corpus-loads", test_corpus_loads);
    g_test_add_func("/profiles/corpus-meaning", test_corpus_meaning);
    return g_test_run();
}
