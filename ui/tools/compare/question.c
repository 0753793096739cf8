#include "tools/compare/question.h"

#include "compare/browse.h"
#include "compare/write.h"

#define NARROWEST_BOX 0.0005

static const TmGrouping groupings[] = {
    {"By Stack", TM_COLUMN_STACK},
    {"By Inverted Stack", TM_COLUMN_STACK, TM_STACKS_INVERTED},
    {"By Function", TM_COLUMN_FUNCTION},
    {"By Module", TM_COLUMN_MODULE},
    {"By Allocated Type", TM_COLUMN_ALLOCATED_TYPE},
    {"By Pool Tag", TM_COLUMN_POOL_TAG},
    {"By Size Bucket", TM_COLUMN_SIZE_BUCKET},
};

const TmGrouping *tm_grouping_nth(TmTableKind table, guint n)
{
    static const TmGrouping by_file = {"By File"};

    if (!tm_table_has_column(table, TM_COLUMN_STACK))
        return n ? NULL : &by_file;
    for (guint i = 0; i < G_N_ELEMENTS(groupings); i++)
        if (tm_table_has_column(table, groupings[i].key) && n-- == 0)
            return &groupings[i];
    return NULL;
}

static TmComparison *compare(const TmQuestion *question, GCancellable *cancellable, GError **error)
{
    const TmSide *sides = question->sides;
    g_auto(TmView) view = {};

    tm_view_init(&view, question->table);
    view.keys = tm_comparison_default_keys(question->table, sides[0].trace, sides[1].trace);
    view.stack_mode = question->grouping->stack_mode;
    if (question->grouping->key) {
        tm_columns_remove(&view.keys, TM_COLUMN_STACK);
        tm_columns_add(&view.keys, question->grouping->key);
    }
    return tm_comparison_new(sides[0], sides[1], &view, question->measure, cancellable, error);
}

/* A file that is there already stays until the new one is whole. */
static void write_csv(const TmQuestion *question, GError **error)
{
    TmComparisonStyle style = {
        TM_COMPARISON_CSV, {2, {TM_COLUMN_COUNT, TM_COLUMN_SIZE}}, TM_COLUMN_SIZE};
    g_autoptr(GFile) file = g_file_new_for_path(question->csv_path);
    g_autoptr(GCancellable) give_up = g_cancellable_new();
    g_autoptr(GFileOutputStream) out =
        g_file_replace(file, NULL, FALSE, G_FILE_CREATE_REPLACE_DESTINATION, NULL, error);

    if (!out)
        return;
    gboolean is_whole =
        tm_comparison_write(question->comparison, &style, G_OUTPUT_STREAM(out), error);
    if (!is_whole)
        g_cancellable_cancel(give_up);
    g_output_stream_close(G_OUTPUT_STREAM(out), give_up, is_whole ? error : NULL);
}

void tm_question_answer(gpointer data, GCancellable *cancellable, GError **error)
{
    TmQuestion *question = data;

    if (!question->comparison)
        question->comparison = compare(question, cancellable, error);
    if (question->comparison && question->csv_path)
        write_csv(question, error);
    else if (question->comparison)
        question->flame =
            tm_comparison_flame(question->comparison, question->flame_focus, NARROWEST_BOX);
}

void tm_question_free(gpointer data)
{
    g_autofree TmQuestion *question = data;

    g_clear_pointer(&question->sides[0].trace, tm_trace_unref);
    g_clear_pointer(&question->sides[1].trace, tm_trace_unref);
    g_clear_pointer(&question->comparison, tm_comparison_unref);
    g_clear_pointer(&question->flame, tm_flame_unref);
    g_free(question->csv_path);
}
