/* Search, descent, filters from a selection, flames and renaming, held against the open table. */
#include <math.h>
#include <string.h>

#include "model.h"

typedef void (*Check)(const Model *model, TmExplorer *explorer, TmQuery *query,
                      const TmOutline *whole);

static void for_random_tables(gconstpointer check)
{
    for (guint32 seed = 0; seed < 200; seed++) {
        g_autoptr(Model) model = model_new(seed, 300);
        g_autoptr(TmExplorer) explorer = tm_explorer_new(model->trace);
        g_auto(TmQuery) query = {.range = model_next_range(model, tm_trace_range(model->trace))};

        model_random_view(model, &query.view);
        query.view.sort = model_below(model, 2) ? TM_COLUMN_COUNT : query.view.keys.items[0];

        g_autoptr(TmOutline) whole = model_open_all(model, explorer, &query);
        if (tm_outline_length(whole))
            ((Check)check)(model, explorer, &query, whole);
    }
}

static void check_find(const Model *model, TmExplorer *explorer, TmQuery *query,
                       const TmOutline *whole)
{
    g_autoptr(TmFilter) match =
        tm_filter_term(TM_COLUMN_LINE_NAME, TM_CONTAINS, "F1", TM_CASE_IGNORED, NULL);
    g_auto(TmValues) expected = {};
    gboolean backward = model_below(model, 2) == 0;
    TmLineId id = 0;

    for (guint32 i = 0; i < tm_outline_length(whole); i++) {
        g_autoptr(GString) name = g_string_new("");
        tm_outline_append_name(whole, i, name);
        if (strstr(name->str, "f1"))
            tm_vector_push(&expected, (gint64)tm_outline_line(whole, i).id);
    }
    tm_id_set_clear(&query->expanded);
    for (gsize i = 0; i <= expected.len; i++) {
        id = tm_explorer_find(explorer, query, match, id, backward, NULL, NULL);
        gsize nth = expected.len ? i % expected.len : 0;
        g_assert_cmpuint(
            id, ==,
            !expected.len ? 0 : (TmLineId)expected.data[backward ? expected.len - 1 - nth : nth]);
    }

    g_autoptr(TmOutline) opened = tm_explorer_outline(explorer, query, NULL, NULL);
    g_assert_true(!id || tm_outline_find(opened, id) != TM_NONE);
}

static void check_descend(const Model *model, TmExplorer *explorer, TmQuery *query,
                          const TmOutline *whole)
{
    query->view.sort = TM_COLUMN_NONE;
    query->view.ascending = FALSE;
    tm_id_set_clear(&query->expanded);

    TmLineId id = tm_explorer_descend(explorer, query, 0, G_MAXUINT, NULL, NULL);
    TmLineId single = tm_explorer_descend(explorer, query, id, 1, NULL, NULL);
    g_autoptr(TmOutline) outline = tm_explorer_outline(explorer, query, NULL, NULL);
    guint32 index = tm_outline_find(outline, id);
    gint64 count = 0;
    gint64 size = 0;

    /* Sorted by size, the heaviest path is the table's first lines. */
    g_assert_cmpuint(index, ==, tm_outline_line(outline, index).depth);
    for (guint32 i = index + 1;
         i < tm_outline_length(outline) && tm_outline_line(outline, i).parent == index; i++) {
        g_assert_cmpint(tm_outline_line(outline, i).kind, ==, TM_LINE_SINGLE);
        g_assert_cmpint(
            tm_outline_value(outline, i, TM_COLUMN_SIZE), <=,
            tm_outline_value(outline, tm_outline_find(outline, single), TM_COLUMN_SIZE));
        count++;
        size += model->rows.data[tm_outline_line(outline, i).subject.row].size;
    }
    g_assert_cmpint(count, ==, tm_outline_value(outline, index, TM_COLUMN_COUNT));
    g_assert_cmpint(size, ==, tm_outline_value(outline, index, TM_COLUMN_SIZE));
}

static gint64 count_with(TmExplorer *explorer, const TmQuery *query, TmFilter *filter)
{
    g_auto(TmQuery) filtered = {};

    tm_query_copy(&filtered, query);
    filtered.view.filter = tm_filter_and(filtered.view.filter, filter);

    g_autoptr(TmOutline) outline = tm_explorer_outline(explorer, &filtered, NULL, NULL);
    return tm_outline_value(outline, TM_NONE, TM_COLUMN_COUNT);
}

static void unpin(TmFilter *filter)
{
    g_clear_pointer(&filter->sites, g_bytes_unref);
    for (guint i = 0; filter->operands && i < filter->operands->len; i++)
        unpin(filter->operands->pdata[i]);
}

static void check_selection_filter(const Model *model, TmExplorer *explorer, TmQuery *query,
                                   const TmOutline *whole)
{
    guint32 index = model_below(model, tm_outline_length(whole));
    gint64 count = tm_outline_value(whole, index, TM_COLUMN_COUNT);
    g_autofree char *path = model_line_path(whole, index);

    tm_id_set_put(&query->selected, tm_outline_line(whole, index).id, TRUE);

    g_autoptr(TmFilter) filter = tm_explorer_selection_filter(explorer, query, NULL, NULL);
    g_assert_cmpint(count_with(explorer, query, tm_filter_ref(filter)), ==, count);
    if (!strstr(path, "Pool"))
        g_assert_cmpint(count_with(explorer, query, tm_filter_not(tm_filter_ref(filter))), ==,
                        tm_outline_value(whole, TM_NONE, TM_COLUMN_COUNT) - count);

    /* A saved filter has only its text. */
    unpin(filter);
    if (query->view.stack_mode < TM_STACKS_CALLEES)
        g_assert_cmpint(count_with(explorer, query, tm_filter_ref(filter)), ==, count);
}

static void check_flame(const Model *model, TmExplorer *explorer, TmQuery *query,
                        const TmOutline *whole)
{
    g_autoptr(TmFlame) flame =
        tm_explorer_flame(explorer, query, TM_COLUMN_COUNT, 0, 0, NULL, NULL);

    g_assert_cmpint(flame->total, ==, tm_outline_value(whole, TM_NONE, TM_COLUMN_COUNT));
    for (gsize i = 0; i < flame->boxes.len; i++) {
        const TmFlameBox *box = &flame->boxes.data[i];
        const TmFlameBox *parent =
            box->parent == TM_NONE ? &(TmFlameBox){.width = 1} : &flame->boxes.data[box->parent];
        guint32 line = tm_outline_find(whole, box->id);
        g_assert_cmpuint(line, !=, TM_NONE);
        if (!tm_outline_line(whole, line).group.with_nested)
            g_assert_cmpint(box->value, ==, tm_outline_value(whole, line, TM_COLUMN_COUNT));
        g_assert_cmpfloat_with_epsilon(box->width, (double)box->value / (double)flame->total, 1e-9);
        g_assert_true(box->start > parent->start - 1e-9 &&
                      box->start + box->width < parent->start + parent->width + 1e-9);
    }
    if (!flame->boxes.len)
        return;

    TmLineId focus = flame->boxes.data[model_below(model, flame->boxes.len)].id;
    g_autoptr(TmFlame) focused =
        tm_explorer_flame(explorer, query, TM_COLUMN_COUNT, focus, 0, NULL, NULL);
    g_assert_cmpfloat(focused->boxes.data[tm_flame_find(focused, focus)].width, ==, 1);
}

static void check_source_lines(const Model *model, TmExplorer *explorer, TmQuery *query,
                               const TmOutline *whole)
{
    for (guint32 i = 0; i < tm_outline_length(whole); i++) {
        g_autoptr(GArray) lines =
            tm_explorer_source_lines(explorer, query, tm_outline_line(whole, i).id, NULL, NULL);
        g_autoptr(GString) name = g_string_new("");
        gint64 count = 0;
        gint64 size = 0;

        tm_outline_append_name(whole, i, name);
        for (guint j = 0; j < lines->len; j++) {
            const TmSourceLine *line = &g_array_index(lines, TmSourceLine, j);
            g_autofree char *function = g_str_equal(line->file, "a.h")
                                            ? g_strdup("app!inlined")
                                            : g_strdup_printf("app!f%u", line->line % 5);
            g_assert_cmpstr(name->str, ==, function);
            g_assert_true(!j || line[-1].size >= line->size);
            count += line->count;
            size += line->size;
        }
        gboolean has_source =
            g_str_has_prefix(name->str, "app!") && !g_str_has_prefix(name->str, "app!0x");
        g_assert_cmpint(count, ==, has_source ? tm_outline_value(whole, i, TM_COLUMN_COUNT) : 0);
        g_assert_cmpint(size, ==, has_source ? tm_outline_value(whole, i, TM_COLUMN_SIZE) : 0);
    }
}

/* As when symbols arrive: the selected address becomes a name, still selected and in sight. */
static void check_rename(const Model *model, TmExplorer *explorer, TmQuery *query,
                         const TmOutline *whole)
{
    g_autoptr(TmTrace) nameless = tm_trace_with_names(model->trace, tm_names_new());
    g_autoptr(TmExplorer) early = tm_explorer_new(nameless);
    g_auto(TmQuery) place = {.range = query->range};

    tm_view_init(&place.view, TM_TABLE_HEAP);
    tm_id_set_put(&place.selected, tm_explorer_descend(early, &place, 0, G_MAXUINT, NULL, NULL),
                  TRUE);

    g_autoptr(TmOutline) before = tm_explorer_outline(early, &place, NULL, NULL);
    g_assert_true(tm_explorer_rename(early, model->trace, &place, NULL, NULL));

    g_autoptr(TmOutline) after = tm_explorer_outline(early, &place, NULL, NULL);
    g_auto(TmValues) selected = {};
    tm_id_set_list(&place.selected, &selected);
    g_assert_cmpuint(selected.len, ==, 1);

    guint32 old = 0;
    while (tm_outline_line(before, old).expanded)
        old++;
    guint32 now = tm_outline_find(after, selected.data[0]);
    g_assert_cmpuint(now, !=, TM_NONE);
    g_assert_cmpint(tm_outline_line(after, now).key, ==, TM_COLUMN_STACK);
    g_assert_cmpuint(tm_outline_line(after, now).depth + 1, >=, tm_outline_line(before, old).depth);
    g_assert_cmpint(tm_outline_value(after, now, TM_COLUMN_COUNT), >=,
                    tm_outline_value(before, old, TM_COLUMN_COUNT));
}

static void test_cancel(void)
{
    g_autoptr(Model) model = model_new(1, 300);
    g_autoptr(TmExplorer) explorer = tm_explorer_new(model->trace);
    g_autoptr(GCancellable) cancellable = g_cancellable_new();
    g_autoptr(GError) error = NULL;
    g_auto(TmQuery) query = {.range = tm_trace_range(model->trace)};

    tm_view_init(&query.view, TM_TABLE_HEAP);
    g_cancellable_cancel(cancellable);
    g_assert_null(tm_explorer_outline(explorer, &query, cancellable, &error));
    g_assert_error(error, G_IO_ERROR, G_IO_ERROR_CANCELLED);

    g_autoptr(TmOutline) outline = tm_explorer_outline(explorer, &query, NULL, NULL);
    g_assert_cmpuint(tm_outline_length(outline), >, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/explorer/find", check_find, for_random_tables);
    g_test_add_data_func("/explorer/descend", check_descend, for_random_tables);
    g_test_add_data_func("/explorer/selection-filter", check_selection_filter, for_random_tables);
    g_test_add_data_func("/explorer/flame", check_flame, for_random_tables);
    g_test_add_data_func("/explorer/source-lines", check_source_lines, for_random_tables);
    g_test_add_data_func("/explorer/rename", check_rename, for_random_tables);
    g_test_add_func("/explorer/cancel", test_cancel);
    return g_test_run();
}
