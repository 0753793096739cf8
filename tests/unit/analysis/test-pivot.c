/* Outlines and listings against brute force, through pans and jumps. */
#include <string.h>

#include "analysis/listing.h"
#include "export/paths.h"
#include "model.h"
#include "store/trace-builder.h"

typedef struct {
    gint64 values[TM_N_COLUMNS];
    gint64 outstanding;
} Expected;

static void count_row(Expected *expected, const ModelRow *row, const char *kind)
{
    expected->values[TM_COLUMN_COUNT]++;
    expected->values[TM_COLUMN_SIZE] += row->size;
    expected->values[TM_COLUMN_IMPACTING_SIZE] += g_str_equal(kind, "AIFO")   ? row->size
                                                  : g_str_equal(kind, "AOFI") ? -row->size
                                                                              : 0;
    expected->values[TM_COLUMN_LEFT_AT_EXIT] += g_str_equal(row->freed_by, "exit") ? row->size : 0;
    expected->outstanding += kind[1] == 'O' ? row->size : 0;
    expected->values[TM_COLUMN_PEAK] = expected->outstanding;
}

/* Every line's numbers, by its path. */
static GHashTable *expect(const Model *model, const TmQuery *query)
{
    GHashTable *lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GPtrArray) lines_of_row =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

    g_hash_table_insert(lines, g_strdup(""), g_new0(Expected, 1));
    for (guint32 row = 0; row < model->rows.len; row++) {
        gsize counts_from;
        g_autofree char *path = model_path(model, row, query, &counts_from);
        g_ptr_array_add(lines_of_row, g_ptr_array_new());
        for (gsize length = 0; path && length <= strlen(path); length++) {
            if (length && path[length - 1] != '\n')
                continue;
            g_autofree char *start = g_strndup(path, length);
            if (!g_hash_table_contains(lines, start))
                g_hash_table_insert(lines, g_strdup(start), g_new0(Expected, 1));
            if (length >= counts_from) {
                count_row(g_hash_table_lookup(lines, start), &model->rows.data[row],
                          model_kind(&model->rows.data[row], query->range));
                g_ptr_array_add(lines_of_row->pdata[row], g_hash_table_lookup(lines, start));
            }
        }
    }
    for (gsize i = 0; i < model->events.len; i++) {
        const ModelEvent *event = &model->events.data[i];
        const GPtrArray *above = lines_of_row->pdata[event->row];
        for (guint j = 0;
             event->time >= query->range.from && event->time < query->range.to && j < above->len;
             j++) {
            Expected *line = above->pdata[j];
            line->outstanding += model->rows.data[event->row].size * (event->is_free ? -1 : 1);
            line->values[TM_COLUMN_PEAK] = MAX(line->values[TM_COLUMN_PEAK], line->outstanding);
        }
    }
    return lines;
}

static void check_order(const TmView *view, gint64 earlier, gint64 later)
{
    g_assert_true(view->ascending ? earlier <= later : earlier >= later);
}

static void check_outline(const TmOutline *outline, GHashTable *lines)
{
    const TmView *view = tm_outline_view(outline);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_auto(TmIntMap) previous_child = {};
    g_auto(TmIdSet) ids = {};
    GHashTableIter iter;
    gpointer path;

    for (guint32 i = TM_NONE; i + 1 <= tm_outline_length(outline); i++) {
        char *own_path = model_line_path(outline, i);
        const Expected *expected = g_hash_table_lookup(lines, own_path);
        g_assert_nonnull(expected);
        g_assert_true(g_hash_table_add(seen, own_path));
        for (guint j = 0; j < view->columns.len; j++)
            g_assert_cmpint(tm_outline_value(outline, i, view->columns.items[j]), ==,
                            expected->values[view->columns.items[j]]);
        if (i == TM_NONE)
            continue;

        TmLine line = tm_outline_line(outline, i);
        guint32 sibling = tm_int_map_put(&previous_child, line.parent, i);
        if (sibling != TM_NONE)
            check_order(view, tm_outline_value(outline, sibling, view->sort),
                        tm_outline_value(outline, i, view->sort));
        tm_id_set_put(&ids, line.id, TRUE);
        if (i % 997 == 0)
            g_assert_cmpuint(tm_outline_find(outline, line.id), ==, i);
        if (tm_column_info(line.key)->type != TM_VALUE_TREE)
            g_assert_cmpint(tm_cells_value(tm_outline_cells(outline), line.key, line.subject), ==,
                            line.group.value);
    }
    g_assert_cmpuint(ids.count, ==, tm_outline_length(outline));

    /* A frame that calls nothing has no line for its own rows. */
    for (g_hash_table_iter_init(&iter, lines); g_hash_table_iter_next(&iter, &path, NULL);)
        g_assert_true(g_hash_table_contains(seen, path) || g_str_has_suffix(path, "<end>\n"));
}

static void append_key(TmPaths *paths, const TmCells *cells, TmColumn key, gint64 value,
                       GString *out)
{
    if (key != TM_COLUMN_STACK) {
        tm_cells_append(cells, key, value, TM_STYLE_PLAIN, out);
        g_string_append_c(out, '\n');
        return;
    }
    tm_paths_read(paths, value);
    for (gsize i = 0; value && i < paths->labels.len; i++)
        g_string_append_printf(out, "%s\n",
                               tm_strings_get(paths->tree->labels, paths->labels.data[i]));
    g_string_append(out, "<end>\n");
}

static void check_listing(const Model *model, TmPivot *pivot, const TmQuery *query,
                          GHashTable *lines)
{
    const TmView *view = &query->view;
    g_autoptr(TmListing) listing = tm_listing_new(pivot, view, 0);
    g_autoptr(GHashTable) deepest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    TmPaths paths;

    tm_paths_init(&paths,
                  &(TmRows){.view = view, .cells = tm_pivot_cells(pivot), .listing = listing});
    for (guint32 row = 0; row < model->rows.len; row++) {
        gsize counts_from;
        char *path = model_path(model, row, query, &counts_from);
        if (path)
            g_hash_table_add(deepest, path);
    }
    for (gsize i = 0; i < tm_listing_length(listing); i++) {
        g_autoptr(GString) path = g_string_new("");
        for (guint level = 0; level < view->keys.len; level++)
            append_key(&paths, tm_pivot_cells(pivot), view->keys.items[level],
                       tm_listing_value(listing, i, view->keys.items[level]), path);
        g_assert_true(g_hash_table_remove(deepest, path->str));

        const Expected *expected = g_hash_table_lookup(lines, path->str);
        for (guint j = 0; j < view->columns.len; j++)
            g_assert_cmpint(tm_listing_value(listing, i, view->columns.items[j]), ==,
                            expected->values[view->columns.items[j]]);
        if (i)
            check_order(view, tm_listing_value(listing, i - 1, view->sort),
                        tm_listing_value(listing, i, view->sort));
    }
    g_assert_cmpuint(g_hash_table_size(deepest), ==, 0);
    tm_paths_clear(&paths);
}

static void check_random_views(guint32 seed, guint n_events, guint n_ranges)
{
    g_autoptr(Model) model = model_new(seed, n_events);
    g_autoptr(TmExplorer) explorer = tm_explorer_new(model->trace);
    g_auto(TmQuery) query = {};

    for (guint n_views = 0; n_views < 5; n_views++) {
        (n_views % 3 ? model_refilter : model_random_view)(model, &query.view);
        g_autoptr(TmPivot) pivot =
            tm_pivot_new(model->trace, &query.view, tm_trace_range(model->trace), NULL, NULL);
        for (guint i = 0; i < n_ranges; i++) {
            query.range = model_next_range(model, query.range);
            g_autoptr(GHashTable) lines = expect(model, &query);
            g_autoptr(TmOutline) outline = model_open_all(model, explorer, &query);
            check_outline(outline, lines);
            tm_pivot_set_range(pivot, query.range);
            check_listing(model, pivot, &query, lines);
        }
    }
}

static void test_small_traces(void)
{
    for (guint32 seed = 0; seed < 150; seed++)
        check_random_views(seed, 1 + seed * 4, 5);
}

static void test_traces_with_checkpoints(void)
{
    for (guint32 seed = 1000; seed < 1010; seed++)
        check_random_views(seed, 15000, 5);
}

/* Such keys group only the rows that ranges have reached, of a trace as long as these. */
static void test_keys_by_rows(void)
{
    guint n_partial = 0;

    for (guint32 seed = 1500; seed < 1512; seed++) {
        g_autoptr(Model) model = model_new(seed, 40000);
        g_autoptr(TmExplorer) explorer = tm_explorer_new(model->trace);
        TmTime middle = model->trace->duration / 2;
        g_auto(TmQuery) query = {.range = {middle, middle + middle / 8}};

        model_view_by_rows(model, &query.view);

        g_autoptr(TmPivot) pivot = tm_pivot_new(model->trace, &query.view, query.range, NULL, NULL);
        n_partial += !tm_pivot_reaches(pivot, tm_trace_range(model->trace));
        for (guint i = 0; i < 4; i++) {
            g_autoptr(GHashTable) lines = expect(model, &query);
            g_autoptr(TmOutline) outline = model_open_all(model, explorer, &query);
            check_outline(outline, lines);
            if (i % 2)
                model_refilter(model, &query.view);
            query.range = model_next_range(model, query.range);
        }
    }
    g_assert_cmpuint(n_partial, >, 6);
}

static gboolean is_among(const TmLine *line, const TmTotals *totals, const TmTotals *within,
                         gpointer ids)
{
    return tm_id_set_has(ids, line->id);
}

/* Peaks are kept by blocks of events, of which these traces have all sizes. Lines open and close.
 */
static void test_peaks_through_zooms(void)
{
    for (guint32 seed = 1700; seed < 1712; seed++) {
        g_autoptr(Model) model = model_new(seed, seed % 2 ? 600000 : 30000);
        g_autoptr(TmExplorer) explorer = tm_explorer_new(model->trace);
        g_auto(TmQuery) query = {.range = tm_trace_range(model->trace)};

        model_random_view(model, &query.view);
        for (guint i = 0; i < 12; i++) {
            g_autoptr(TmOutline) kept = tm_explorer_outline(explorer, &query, NULL, NULL);
            g_autoptr(TmPivot) pivot =
                tm_pivot_new(model->trace, &query.view, query.range, NULL, NULL);
            tm_pivot_set_range(pivot, query.range);

            g_autoptr(TmOutline) fresh =
                tm_outline_new(pivot, &query.view, is_among, &query.expanded, NULL, NULL);
            guint32 length = tm_outline_length(kept);
            g_assert_cmpuint(length, ==, tm_outline_length(fresh));
            for (guint32 line = TM_NONE; line + 1 <= length; line++)
                g_assert_cmpint(tm_outline_value(kept, line, TM_COLUMN_PEAK), ==,
                                tm_outline_value(fresh, line, TM_COLUMN_PEAK));
            if (length && i % 4 == 0)
                tm_explorer_descend(explorer, &query,
                                    tm_outline_line(kept, model_below(model, length)).id, 4, NULL,
                                    NULL);
            if (i == 6)
                tm_id_set_clear(&query.expanded);
            query.range =
                i % 3 ? model_next_range(model, query.range) : tm_trace_range(model->trace);
        }
    }
}

static void test_single_rows(void)
{
    for (guint32 seed = 2000; seed < 2060; seed++) {
        g_autoptr(Model) model = model_new(seed, 500);
        g_auto(TmQuery) query = {.range = model_next_range(model, tm_trace_range(model->trace))};
        gsize line = 0;

        model_random_view(model, &query.view);
        query.view.keys.len = query.view.sort = 0;
        if (seed % 2)
            tm_columns_add(&query.view.columns, TM_COLUMN_HANDLE);

        g_autoptr(TmPivot) pivot =
            tm_pivot_new(model->trace, &query.view, tm_trace_range(model->trace), NULL, NULL);
        tm_pivot_set_range(pivot, query.range);

        g_autoptr(TmListing) listing = tm_listing_new(pivot, &query.view, 0);
        /* The column shows a custom heap's rows, as the key does. */
        if (seed % 2)
            tm_columns_add(&query.view.keys, TM_COLUMN_HANDLE);
        for (guint32 i = 0; i < model->rows.len; i++) {
            const ModelRow *row = &model->rows.data[i];
            gsize counts_from;
            g_autofree char *path = model_path(model, i, &query, &counts_from);
            if (!path)
                continue;
            g_assert_cmpint(tm_listing_value(listing, line, TM_COLUMN_ROW), ==, i + 1);
            g_assert_cmpint(tm_listing_value(listing, line, TM_COLUMN_SIZE), ==, row->size);
            g_assert_cmphex(tm_listing_value(listing, line, TM_COLUMN_ADDRESS), ==,
                            row->address ? row->address : (guint64)TM_NO_VALUE);
            g_assert_cmpint(tm_listing_value(listing, line, TM_COLUMN_ALLOC_TIME), ==,
                            row->start < 0 ? TM_NO_VALUE : row->start);
            g_assert_cmpint(tm_listing_value(listing, line, TM_COLUMN_FREE_TIME), ==,
                            *row->freed_by ? row->end : TM_NO_VALUE);
            line++;
        }
        g_assert_cmpuint(line, ==, tm_listing_length(listing));
    }
}

static gboolean stays_shut(const TmLine *line, const TmTotals *totals, const TmTotals *within,
                           gpointer unused)
{
    return FALSE;
}

static void test_more_single_rows_than_lines(void)
{
    g_autoptr(TmTraceBuilder) builder = tm_trace_builder_new("many", "model");
    TmTableBuilder *table = tm_trace_builder_table(builder, TM_TABLE_HEAP);
    TmOrigin origin = {.process = tm_trace_builder_process(builder, 1, "many")};
    guint32 site = tm_table_builder_site(table, tm_table_builder_origin(table, &origin), 0);
    g_autoptr(GString) name = g_string_new("");
    g_auto(TmView) view = {};

    for (guint32 row = 0; row < TM_MAX_SINGLE_LINES + 7; row++)
        tm_table_builder_begin(table, row, site, row + 1, 0);

    g_autoptr(TmTrace) trace = tm_trace_builder_finish(builder, NULL);
    tm_view_init(&view, TM_TABLE_HEAP);
    view.keys.len = 0;
    view.sort = TM_COLUMN_SIZE;

    g_autoptr(TmPivot) pivot = tm_pivot_new(trace, &view, tm_trace_range(trace), NULL, NULL);
    tm_pivot_set_range(pivot, tm_trace_range(trace));

    g_autoptr(TmOutline) outline = tm_outline_new(pivot, &view, stays_shut, NULL, NULL, NULL);
    guint32 more = TM_MAX_SINGLE_LINES;
    g_assert_cmpuint(tm_outline_length(outline), ==, more + 1);
    g_assert_cmpint(tm_outline_value(outline, more - 1, TM_COLUMN_SIZE), ==, 8);
    g_assert_cmpint(tm_outline_value(outline, more - 1, TM_COLUMN_IMPACTING_SIZE), ==, 8);
    g_assert_cmpint(tm_outline_value(outline, more, TM_COLUMN_COUNT), ==, 7);
    for (guint32 i = more - 1; i <= more; i++) {
        tm_outline_append_name(outline, i, name);
        g_assert_cmpuint(tm_outline_find(outline, tm_outline_line(outline, i).id), ==, i);
    }
    g_assert_cmpstr(name->str, ==, "#8… 7 more");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/pivot/small-traces", test_small_traces);
    g_test_add_func("/pivot/traces-with-checkpoints", test_traces_with_checkpoints);
    g_test_add_func("/pivot/keys-by-rows", test_keys_by_rows);
    g_test_add_func("/pivot/peaks-through-zooms", test_peaks_through_zooms);
    g_test_add_func("/pivot/single-rows", test_single_rows);
    g_test_add_func("/pivot/more-single-rows-than-lines", test_more_single_rows_than_lines);
    return g_test_run();
}
