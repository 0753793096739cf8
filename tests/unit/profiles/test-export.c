#include "export/export.h"
#include "export/text-table.h"
#include "export/text.h"
#include "store/trace-builder.h"

/* 2 KB that "=app" frees at 3 s, from the stack ?!0x10, ?!0x20. */
static TmTrace *make_trace(void)
{
    g_autoptr(TmTraceBuilder) builder = tm_trace_builder_new("test", "test");
    TmTableBuilder *heap = tm_trace_builder_table(builder, TM_TABLE_HEAP);
    TmStacks *stacks = &builder->trace->stacks;
    TmOrigin origin = {tm_trace_builder_process(builder, 7, "=app")};
    guint32 node = TM_NO_STACK;

    for (guint64 offset = 0x10; offset <= 0x20; offset += 0x10)
        node = tm_stacks_node(stacks, node, tm_stacks_location(stacks, TM_UNKNOWN_MODULE, offset));

    guint32 site = tm_table_builder_site(heap, tm_table_builder_origin(heap, &origin), node);
    guint32 row = tm_table_builder_begin(heap, TM_SECOND, site, 2048, 0x1000);
    tm_table_builder_end(heap, 3 * TM_SECOND, row, TM_FREED_BY_FREE);
    return tm_trace_builder_finish(builder, NULL);
}

static gboolean open_all(const TmLine *line, const TmTotals *totals, const TmTotals *within,
                         gpointer data)
{
    return TRUE;
}

static void test_outline(void)
{
    g_autoptr(TmTrace) trace = make_trace();
    TmView view = {TM_TABLE_HEAP,
                   {2, {TM_COLUMN_PROCESS, TM_COLUMN_STACK}},
                   .columns = {2, {TM_COLUMN_IMPACTING_SIZE, TM_COLUMN_ADDRESS}}};
    g_autoptr(TmPivot) pivot = tm_pivot_new(trace, &view, tm_trace_range(trace), NULL, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(TmIdSet) selected = {};

    tm_pivot_set_range(pivot, (TmRange){2 * TM_SECOND, 4 * TM_SECOND});

    g_autoptr(TmOutline) outline = tm_outline_new(pivot, &view, open_all, NULL, NULL, NULL);
    tm_export_outline(outline, NULL, &(TmCsvOptions){',', TM_STYLE_PLAIN}, text);
    g_assert_cmpstr(text->str, ==,
                    "Process,Stack,Impacting Size,Address\n"
                    "'=app (7),,-2048,\n"
                    "'=app (7),?!0x10,-2048,\n"
                    "'=app (7),?!0x10;?!0x20,-2048,\n"
                    "'=app (7),?!0x10;?!0x20,-2048,0x1000\n");

    tm_id_set_put(&selected, tm_outline_line(outline, 2).id, TRUE);
    tm_export_outline(outline, &selected, &(TmCsvOptions){'\t', TM_STYLE_PEOPLE},
                      g_string_truncate(text, 0));
    g_assert_cmpstr(text->str, ==,
                    "Process\tStack\tImpacting Size\tAddress\n"
                    "'=app (7)\t ?!0x20\t-2 KB\t\n");
}

static void test_wide_text_lines_up(void)
{
    g_autoptr(TmTextTable) table = tm_text_table_new();
    g_autoptr(GString) text = g_string_new(NULL);
    const char *cells[] = {"日本語", "1", "e\u0301", "22", "\t", ""};

    tm_text_table_add_column(table, "Name", TM_ALIGN_LEFT);
    tm_text_table_add_column(table, "N", TM_ALIGN_RIGHT);
    for (guint i = 0; i < G_N_ELEMENTS(cells); i++)
        tm_text_table_add_cell(table, cells[i]);
    tm_text_table_append(table, text);
    g_assert_cmpstr(text->str, ==, "Name     N\n日本語   1\ne\u0301       22\n\\x09\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/export/outline", test_outline);
    g_test_add_func("/export/wide-text-lines-up", test_wide_text_lines_up);
    return g_test_run();
}
