#include "analysis/view.h"

void tm_view_init(TmView *view, TmTableKind table)
{
    static const TmColumn sums[] = {TM_COLUMN_COUNT, TM_COLUMN_IMPACTING_SIZE, TM_COLUMN_SIZE};

    *view = (TmView){.table = table, .keys = tm_table_info(table)->default_keys};
    for (guint i = 0; i < G_N_ELEMENTS(sums); i++)
        if (tm_table_has_column(table, sums[i]))
            tm_columns_add(&view->columns, sums[i]);
}

void tm_view_add_left_at_exit(TmView *view, const TmTrace *trace)
{
    const TmTable *table = trace->tables[view->table];
    guint after_sums = 0;

    if (!table || tm_columns_find(&view->columns, TM_COLUMN_LEFT_AT_EXIT) >= 0)
        return;
    for (guint i = 0; i < view->columns.len; i++)
        if (tm_column_info(view->columns.items[i])->sums)
            after_sums = i + 1;
    for (gsize i = 0; i < table->origins.len; i++) {
        if (table->origins.data[i].freed_by == TM_FREED_BY_EXIT &&
            tm_table_has_column(view->table, TM_COLUMN_LEFT_AT_EXIT)) {
            tm_columns_insert(&view->columns, after_sums, TM_COLUMN_LEFT_AT_EXIT);
            return;
        }
    }
}

void tm_view_copy(TmView *copy, const TmView *view)
{
    *copy = *view;
    tm_filter_ref(copy->filter);
    tm_stack_tags_ref(copy->stack_tags);
    copy->focus_frame = g_strdup(view->focus_frame);
}

void tm_view_clear(TmView *view)
{
    tm_filter_unref(view->filter);
    tm_stack_tags_unref(view->stack_tags);
    g_free(view->focus_frame);
    *view = (TmView){};
}

gboolean tm_view_groups_like(const TmView *a, const TmView *b)
{
    return a->table == b->table && tm_columns_equal(&a->keys, &b->keys) && a->filter == b->filter &&
           a->stack_mode == b->stack_mode && g_strcmp0(a->focus_frame, b->focus_frame) == 0 &&
           a->stack_tags == b->stack_tags;
}
