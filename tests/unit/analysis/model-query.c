/* The meaning of every key and filter, a row at a time. */
#include "model.h"

#include <string.h>

static TmFilter *random_term(const Model *model)
{
    static const struct {
        TmColumn column;
        TmOperator op;
        const char *text;
    } terms[] = {
        {TM_COLUMN_PID, TM_EQUAL, "100"},
        {TM_COLUMN_PROCESS_NAME, TM_NOT_EQUAL, "odd"},
        {TM_COLUMN_THREAD, TM_GREATER, "7"},
        {TM_COLUMN_HANDLE, TM_EQUAL, "Pool"},
        {TM_COLUMN_HANDLE, TM_EQUAL, "malloc"},
        {TM_COLUMN_IMPACTING_TYPE, TM_EQUAL, "Impacting"},
        {TM_COLUMN_IMPACTING_TYPE, TM_EQUAL, "Transient"},
        {TM_COLUMN_TYPE, TM_NOT_EQUAL, "AIFO"},
        {TM_COLUMN_STACK, TM_CONTAINS, "f1"},
        {TM_COLUMN_STACK, TM_CONTAINS, "inlined"},
        {TM_COLUMN_FUNCTION, TM_EQUAL, "f2"},
        {TM_COLUMN_FREED_BY, TM_EQUAL, ""},
        {TM_COLUMN_SIZE, TM_GREATER, "16"},
        {TM_COLUMN_IMPACTING_SIZE, TM_GREATER, "0"},
        {TM_COLUMN_IMPACTING_SIZE, TM_LESS, "17"},
        {TM_COLUMN_ADDRESS, TM_NOT_EQUAL, "0x20"},
    };
    static const char *const sizes[] = {"0",    "1",          "15",         "16",
                                        "17",   "64",         "1000",       "1024",
                                        "4096", "4294967295", "5368709120", "8589934592"};
    guint i = model_below(model, G_N_ELEMENTS(terms) + 6);

    if (i >= G_N_ELEMENTS(terms)) {
        TmOperator op = model_below(model, TM_GREATER_OR_EQUAL + 1);
        return tm_filter_term(i % 2 ? TM_COLUMN_SIZE : TM_COLUMN_SIZE_BUCKET, op,
                              sizes[model_below(model, G_N_ELEMENTS(sizes))], TM_CASE_EXACT, NULL);
    }
    return tm_filter_term(terms[i].column, terms[i].op, terms[i].text, TM_CASE_EXACT, NULL);
}

static TmFilter *random_filter(const Model *model, guint depth)
{
    guint choice = depth ? model_below(model, 5) : 0;

    if (choice < 2)
        return random_term(model);

    TmFilter *first = random_filter(model, depth - 1);
    if (choice == 2)
        return tm_filter_not(first);
    return (choice == 3 ? tm_filter_and : tm_filter_or)(first, random_filter(model, depth - 1));
}

void model_random_view(const Model *model, TmView *view)
{
    static const TmColumn keys[] = {
        TM_COLUMN_PROCESS,     TM_COLUMN_PROCESS_NAME,   TM_COLUMN_PID,
        TM_COLUMN_THREAD,      TM_COLUMN_HANDLE,         TM_COLUMN_HANDLE,
        TM_COLUMN_TYPE,        TM_COLUMN_IMPACTING_TYPE, TM_COLUMN_IMPACTING_TYPE,
        TM_COLUMN_STACK,       TM_COLUMN_STACK,          TM_COLUMN_STACK,
        TM_COLUMN_FUNCTION,    TM_COLUMN_FREED_BY,       TM_COLUMN_ADDRESS,
        TM_COLUMN_SIZE_BUCKET, TM_COLUMN_SIZE_BUCKET,    TM_COLUMN_ALLOC_TIME,
        TM_COLUMN_ROW,
    };

    tm_view_clear(view);
    tm_view_init(view, TM_TABLE_HEAP);
    tm_columns_add(&view->columns, TM_COLUMN_LEFT_AT_EXIT);
    tm_columns_add(&view->columns, TM_COLUMN_PEAK);
    view->sort = view->columns.items[model_below(model, view->columns.len)];
    view->ascending = model_below(model, 2) == 0;
    if (model_below(model, 4)) {
        view->keys.len = 0;
        for (guint n = 1 + model_below(model, 4); n; n--)
            tm_columns_add(&view->keys, keys[model_below(model, G_N_ELEMENTS(keys))]);
    }
    if (model_below(model, 2))
        view->filter = random_filter(model, 2);
    if (model_below(model, 2)) {
        view->stack_mode = model_below(model, 4);
        view->focus_frame = g_strdup_printf("app!f%u", model_below(model, 5));
    }
}

void model_view_by_rows(const Model *model, TmView *view)
{
    static const TmColumn keys[] = {TM_COLUMN_ADDRESS, TM_COLUMN_ALLOC_TIME, TM_COLUMN_ROW};

    model_random_view(model, view);
    view->keys.len = MIN(view->keys.len, 2);

    TmColumn key = keys[model_below(model, G_N_ELEMENTS(keys))];
    tm_columns_insert(&view->keys, model_below(model, view->keys.len + 1), key);
}

void model_refilter(const Model *model, TmView *view)
{
    g_clear_pointer(&view->filter, tm_filter_unref);
    if (model_below(model, 4))
        view->filter = random_filter(model, model_below(model, 2));
}

const char *model_kind(const ModelRow *row, TmRange range)
{
    if (row->start >= range.to || row->end < range.from)
        return NULL;
    if (row->start >= range.from)
        return row->end < range.to ? "AIFI" : "AIFO";
    return row->end < range.to ? "AOFI" : "AOFO";
}

char *model_cell(const Model *model, guint32 index, TmColumn column, TmRange range)
{
    const ModelRow *row = &model->rows.data[index];
    const char *kind = model_kind(row, range);
    guint n_frames = g_strv_length(row->frames);
    gint64 bucket = MIN(row->size, 1);

    switch (column) {
    case TM_COLUMN_PROCESS:
        return g_strdup_printf("%s (%u)", row->process % 2 ? "odd" : "even", 100 + row->process);
    case TM_COLUMN_PROCESS_NAME:
        return g_strdup(row->process % 2 ? "odd" : "even");
    case TM_COLUMN_PID:
        return g_strdup_printf("%u", 100 + row->process);
    case TM_COLUMN_THREAD:
        return g_strdup_printf("%u", row->thread);
    case TM_COLUMN_HANDLE:
        return g_strdup((const char *[]){"malloc", "0x2a0000", "Pool"}[row->heap]);
    case TM_COLUMN_TYPE:
        return g_strdup(kind);
    case TM_COLUMN_IMPACTING_TYPE:
        return g_strdup(kind[1] != kind[3] ? "Impacting"
                        : kind[1] == 'I'   ? "Transient"
                                           : "Persistent");
    case TM_COLUMN_STACK:
        return g_strjoinv(";", row->frames);
    case TM_COLUMN_FUNCTION:
        return g_strdup(n_frames ? row->frames[n_frames - 1] + strlen("app!") : "");
    case TM_COLUMN_FREED_BY:
        return g_strdup(row->freed_by);
    case TM_COLUMN_ALLOC_TIME:
        return row->start < 0 ? g_strdup("")
                              : g_strdup_printf("%d.%09d", (int)(row->start / 1000000000),
                                                (int)(row->start % 1000000000));
    case TM_COLUMN_ROW:
        return g_strdup_printf("%u", index + 1);
    case TM_COLUMN_ADDRESS:
        return row->address ? g_strdup_printf("0x%" G_GINT64_MODIFIER "x", row->address)
                            : g_strdup("");
    case TM_COLUMN_SIZE_BUCKET:
        while (bucket < row->size)
            bucket *= 2;
        return g_strdup_printf("%" G_GINT64_FORMAT, bucket);
    case TM_COLUMN_IMPACTING_SIZE:
        return g_strdup_printf("%" G_GINT64_FORMAT,
                               row->size * ((kind[3] == 'O') - (kind[1] == 'O')));
    default:
        g_assert_cmpint(column, ==, TM_COLUMN_SIZE);
        return g_strdup_printf("%" G_GINT64_FORMAT, row->size);
    }
}

static gboolean passes(const Model *model, guint32 row, const TmFilter *filter, TmRange range)
{
    guint n_passed = 0;

    if (filter->kind == TM_FILTER_TERM) {
        g_autofree char *cell = model_cell(model, row, filter->column, range);
        if (filter->op == TM_CONTAINS)
            return strstr(cell, filter->text) != NULL;
        gint64 excess = filter->op > TM_NOT_EQUAL ? g_ascii_strtoll(cell, NULL, 10) -
                                                        g_ascii_strtoll(filter->text, NULL, 10)
                                                  : 0;
        if (filter->op == TM_GREATER || filter->op == TM_LESS_OR_EQUAL)
            return (excess > 0) == (filter->op == TM_GREATER);
        if (filter->op == TM_LESS || filter->op == TM_GREATER_OR_EQUAL)
            return (excess < 0) == (filter->op == TM_LESS);
        return g_str_equal(cell, filter->text) == (filter->op == TM_EQUAL);
    }
    for (guint i = 0; i < filter->operands->len; i++)
        n_passed += passes(model, row, filter->operands->pdata[i], range);
    if (filter->kind == TM_FILTER_AND)
        return n_passed == filter->operands->len;
    return (n_passed > 0) == (filter->kind == TM_FILTER_OR);
}

static gboolean names_custom_heap(const TmFilter *filter)
{
    if (!filter || filter->kind == TM_FILTER_NOT)
        return FALSE;
    for (guint i = 0; filter->operands && i < filter->operands->len; i++)
        if (names_custom_heap(filter->operands->pdata[i]))
            return TRUE;
    return g_strcmp0(filter->text, "Pool") == 0;
}

static gboolean append_frames(GString *path, GStrv frames, const TmView *view)
{
    int first = 0;
    int last = (int)g_strv_length(frames) - 1;
    gboolean inverted =
        view->stack_mode == TM_STACKS_INVERTED || view->stack_mode == TM_STACKS_CALLERS;

    while (view->stack_mode == TM_STACKS_CALLEES && first <= last &&
           !g_str_equal(frames[first], view->focus_frame))
        first++;
    while (view->stack_mode == TM_STACKS_CALLERS && first <= last &&
           !g_str_equal(frames[last], view->focus_frame))
        last--;
    for (int i = first; i <= last; i++)
        g_string_append_printf(path, "%s\n", frames[inverted ? last - i : i]);
    g_string_append(path, "<end>\n");
    return first <= last || view->stack_mode < TM_STACKS_CALLEES;
}

char *model_path(const Model *model, guint32 index, const TmQuery *query, gsize *counts_from)
{
    const ModelRow *row = &model->rows.data[index];
    const TmView *view = &query->view;
    g_autoptr(GString) frames = g_string_new("");
    g_autoptr(GString) path = g_string_new("");

    if (!model_kind(row, query->range) || !append_frames(frames, row->frames, view) ||
        (view->filter && !passes(model, index, view->filter, query->range)))
        return NULL;
    *counts_from = row->heap == 2 && !names_custom_heap(view->filter) ? G_MAXSIZE : 0;
    for (guint level = 0; level < view->keys.len; level++) {
        g_autofree char *cell = model_cell(model, index, view->keys.items[level], query->range);
        if (view->keys.items[level] == TM_COLUMN_STACK)
            g_string_append(path, frames->str);
        else
            g_string_append_printf(path, "%s\n", cell);
        if (view->keys.items[level] == TM_COLUMN_HANDLE && *counts_from)
            *counts_from = path->len;
    }
    return *counts_from == G_MAXSIZE ? NULL : g_strdup(path->str);
}

char *model_line_path(const TmOutline *outline, guint32 index)
{
    GString *path = g_string_new("");

    for (guint32 at = index, below = TM_NONE; at != TM_NONE;
         below = at, at = tm_outline_line(outline, at).parent) {
        TmLine line = tm_outline_line(outline, at);
        g_autoptr(GString) name = g_string_new("");
        if (line.key != TM_COLUMN_STACK) {
            tm_cells_append(tm_outline_cells(outline), line.key, line.group.value, TM_STYLE_PLAIN,
                            name);
        } else if (line.group.is_self) {
            g_string_append(name, "<end>");
        } else {
            tm_outline_append_name(outline, at, name);
            if (below != TM_NONE && tm_outline_line(outline, below).key != TM_COLUMN_STACK)
                g_string_append(name, "\n<end>");
        }
        g_string_prepend(path, g_string_append_c(name, '\n')->str);
    }
    return g_string_free(path, FALSE);
}

static gboolean open_unless_deepest(const TmLine *line, const TmTotals *totals,
                                    const TmTotals *within, gpointer pivot)
{
    return !tm_pivot_is_deepest(pivot, &line->group);
}

TmOutline *model_open_all(const Model *model, TmExplorer *explorer, TmQuery *query)
{
    g_autoptr(TmPivot) pivot = tm_pivot_new(model->trace, &query->view, query->range, NULL, NULL);

    tm_pivot_set_range(pivot, query->range);

    g_autoptr(TmOutline) whole =
        tm_outline_new(pivot, &query->view, open_unless_deepest, pivot, NULL, NULL);
    for (guint32 i = 0; i < tm_outline_length(whole); i++)
        tm_id_set_put(&query->expanded, tm_outline_line(whole, i).id,
                      tm_outline_line(whole, i).expanded);
    return tm_explorer_outline(explorer, query, NULL, NULL);
}
