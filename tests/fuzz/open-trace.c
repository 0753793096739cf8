#include "analysis/explorer.h"
#include "formats/open.h"
#include "fuzz.h"

#define N_PIXELS 16
#define N_STEPS 8

static void show(TmExplorer *explorer, const TmQuery *query)
{
    g_autoptr(TmOutline) outline = tm_explorer_outline(explorer, query, NULL, NULL);
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint32 line = 0; outline && line < tm_outline_length(outline); line++) {
        g_string_truncate(text, 0);
        tm_outline_append_name(outline, line, text);
        for (guint i = 0; i < query->view.columns.len; i++)
            tm_outline_append_cell(outline, line, query->view.columns.items[i], TM_STYLE_PEOPLE,
                                   text);
    }
    if (outline && !tm_table_info(query->view.table)->timeless)
        tm_graph_unref(tm_explorer_graph(explorer, query, N_PIXELS, NULL, NULL));
}

static void explore(TmTrace *trace, TmTableKind table)
{
    g_autoptr(TmExplorer) explorer = tm_explorer_new(trace);
    g_auto(TmQuery) query = {.range = tm_trace_range(trace)};

    tm_view_init(&query.view, table);
    tm_view_add_left_at_exit(&query.view, trace);
    if (tm_table_has_column(table, TM_COLUMN_PEAK))
        tm_columns_add(&query.view.columns, TM_COLUMN_PEAK);
    tm_explorer_descend(explorer, &query, 0, N_STEPS, NULL, NULL);
    show(explorer, &query);
    query.range = (TmRange){query.range.to / 3, query.range.to - query.range.to / 3};
    show(explorer, &query);
}

void fuzz_open_trace(const guint8 *data, gsize size)
{
    const char *path = fuzz_file(data, size);
    g_autoptr(GError) error = NULL;

    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);

    g_autoptr(TmTrace) trace = tm_trace_open(path, NULL, NULL, &error);
    g_assert_true(trace ? !error : error && g_str_has_prefix(error->message, path));
    for (TmTableKind table = 0; trace && table < TM_N_TABLES; table++)
        if (trace->tables[table])
            explore(trace, table);
}
