/* Filters on numbers, 64 rows at a step, against the same filters one row at a time. */
#include "analysis/row-mask.h"
#include "model.h"

/* A value that some row has, or one next to it, or one far from all. */
static TmFilter *random_term(const Model *model, const TmCells *cells, TmColumn column)
{
    const TmTable *table = model->trace->tables[TM_TABLE_HEAP];
    guint32 row = model_below(model, tm_table_n_rows(table));
    gint64 value = tm_cells_value(
        cells, column, (TmSubject){table->site.data[row], row, model_below(model, TM_N_KINDS)});
    TmOperator op = model_below(model, value == TM_NO_VALUE ? 2 : TM_GREATER_OR_EQUAL + 1);
    g_autoptr(GString) text = g_string_new("");

    if (value != TM_NO_VALUE && model_below(model, 2))
        value = model_below(model, 8) ? value + model_below(model, 3) - 1
                                      : ((gint64)model_below(model, 3) - 1) * G_MAXUINT32 * 4096;
    tm_cells_append(cells, column, value, TM_STYLE_PLAIN, text);
    return tm_filter_term(column, op, text->str, TM_CASE_EXACT, NULL);
}

static void check_filter(const TmTable *table, TmCells *cells, const TmFilter *filter)
{
    TmView view = {TM_TABLE_HEAP};
    g_autoptr(TmMatcher) plain = tm_matcher_new(filter, &view, cells);
    g_autoptr(TmMatcher) masked = tm_matcher_new(filter, &view, cells);
    g_autoptr(TmRowMask) mask = tm_row_mask_new(masked, table, tm_span_of_table(table), NULL);

    g_assert_nonnull(mask);
    for (guint32 row = 0; row < tm_table_n_rows(table); row++) {
        TmSubject subject = {table->site.data[row], row};
        g_assert_cmpuint(tm_row_mask_kinds(mask, row) & tm_matcher_kinds(masked, subject), ==,
                         tm_matcher_kinds(plain, subject));
    }
}

static void check_reading(const TmTable *table, const TmCells *cells, TmColumn column)
{
    gint64 run[TM_PACKED_READ];

    for (guint32 row = 0; row < tm_table_n_rows(table); row++) {
        gint64 value = tm_cells_value(cells, column, (TmSubject){table->site.data[row], row});
        gint64 gathered;
        if (row % TM_PACKED_READ == 0)
            tm_cells_read_rows(cells, column, row,
                               MIN(TM_PACKED_READ, tm_table_n_rows(table) - row), run);
        tm_cells_gather_rows(cells, column, &row, 1, &gathered);
        g_assert_cmpint(run[row % TM_PACKED_READ], ==, value);
        g_assert_cmpint(gathered, ==, value);
    }
}

static void test_column(gconstpointer data)
{
    TmColumn column = GPOINTER_TO_UINT(data);
    guint n_checked = 0;

    for (guint32 seed = 0; seed < 40; seed++) {
        g_autoptr(Model) model = model_new(seed, 1 + seed * 150);
        g_autoptr(TmCells) cells = tm_cells_new(model->trace, TM_TABLE_HEAP, NULL);
        for (guint i = 0; i < 30; i++) {
            g_autoptr(TmFilter) filter = random_term(model, cells, column);
            if (filter)
                check_filter(model->trace->tables[TM_TABLE_HEAP], cells, filter);
            n_checked += filter != NULL;
        }
        if (tm_column_info(column)->depends == TM_BY_ROW)
            check_reading(model->trace->tables[TM_TABLE_HEAP], cells, column);
    }
    g_assert_cmpuint(n_checked, >, 400);
}

int main(int argc, char **argv)
{
    static const TmColumn columns[] = {
        TM_COLUMN_SIZE,       TM_COLUMN_SIZE_BUCKET,  TM_COLUMN_IMPACTING_SIZE,
        TM_COLUMN_ALLOC_TIME, TM_COLUMN_FREE_TIME,    TM_COLUMN_LIFETIME,
        TM_COLUMN_ADDRESS,    TM_COLUMN_LEFT_AT_EXIT,
    };

    g_test_init(&argc, &argv, NULL);
    for (guint i = 0; i < G_N_ELEMENTS(columns); i++) {
        g_autofree char *path = g_strconcat("/row-mask/", tm_column_info(columns[i])->name, NULL);
        g_test_add_data_func(path, GUINT_TO_POINTER(columns[i]), test_column);
    }
    return g_test_run();
}
