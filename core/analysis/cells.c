#include "analysis/cells.h"

#include "analysis/text-column.h"
#include "base/parallel.h"

struct _TmCells {
    TmTrace *trace;
    const TmTable *table;
    TmStackTags *stack_tags;
    TmTextColumn *tags_column;
    const TmTextColumn *texts[TM_N_COLUMNS];
    TmDependence depends[TM_N_COLUMNS];
};

TmCells *tm_cells_new(TmTrace *trace, TmTableKind table, TmStackTags *stack_tags)
{
    TmCells *cells = g_atomic_rc_box_new0(TmCells);

    cells->trace = tm_trace_ref(trace);
    cells->table = trace->tables[table];
    cells->stack_tags = tm_stack_tags_ref(stack_tags);
    return cells;
}

static void clear_cells(gpointer data)
{
    TmCells *cells = data;

    g_clear_pointer(&cells->tags_column, tm_text_column_free);
    tm_stack_tags_unref(cells->stack_tags);
    tm_trace_unref(cells->trace);
}

TmCells *tm_cells_ref(TmCells *cells)
{
    return g_atomic_rc_box_acquire(cells);
}

void tm_cells_unref(TmCells *cells)
{
    g_atomic_rc_box_release_full(cells, clear_cells);
}

TmTrace *tm_cells_trace(const TmCells *cells)
{
    return cells->trace;
}

void tm_cells_prepare(TmCells *cells, TmColumn column)
{
    const TmColumnInfo *info = tm_column_info(column);
    TmTableKind table = cells->table->kind;

    if (cells->texts[column] || info->type > TM_VALUE_TREE || info->depends == TM_BY_GROUP)
        return;
    cells->depends[column] = info->depends;
    if (column == TM_COLUMN_STACK_TAG)
        cells->texts[column] = cells->tags_column =
            tm_text_column_new_tags(cells->trace, table, cells->stack_tags);
    else
        cells->texts[column] = tm_text_column_get(cells->trace, table, column);
}

static inline gint64 unless(gint64 value, gint64 blank)
{
    return value == blank ? TM_NO_VALUE : value;
}

static gint64 row_value(const TmCells *cells, TmColumn column, TmSubject subject)
{
    const TmTable *table = cells->table;
    guint32 row = subject.row;

    switch (column) {
    case TM_COLUMN_ROW:
        return (gint64)row + 1;
    case TM_COLUMN_ADDRESS:
        return unless(tm_packed_get(&table->address, row), 0);
    case TM_COLUMN_TIME:
    case TM_COLUMN_ALLOC_TIME:
        return unless(tm_table_alloc_time(table, row), TM_TIME_BEFORE);
    case TM_COLUMN_FREE_TIME:
        return unless(tm_table_free_time(table, row), TM_TIME_NEVER);
    case TM_COLUMN_LIFETIME: {
        TmTime start = tm_table_alloc_time(table, row);
        TmTime end = tm_table_free_time(table, row);
        return CLAMP(end, 0, cells->trace->duration) - MAX(start, 0);
    }
    case TM_COLUMN_IO_TIME:
        return row < table->io_time.len ? tm_packed_get(&table->io_time, row) : TM_NO_VALUE;
    case TM_COLUMN_SIZE_BUCKET:
        return tm_bucket_end(tm_bucket_number(tm_table_size(table, row)));
    case TM_COLUMN_IMPACTING_SIZE:
        return tm_impacting_size(subject.kind, tm_table_size(table, row));
    case TM_COLUMN_LEFT_AT_EXIT:
        return tm_table_site_origin(table, subject.site)->freed_by == TM_FREED_BY_EXIT
                   ? tm_table_size(table, row)
                   : 0;
    case TM_COLUMN_SIZE:
    case TM_COLUMN_PEAK:
        return tm_table_size(table, row);
    case TM_COLUMN_COUNT:
        return 1;
    default:
        return TM_NO_VALUE;
    }
}

TM_VECTORIZED void tm_cells_read_rows(const TmCells *cells, TmColumn column, guint32 first,
                                      guint count, gint64 *restrict values)
{
    const TmTable *table = cells->table;

    if (column == TM_COLUMN_ADDRESS) {
        tm_packed_read(&table->address, first, values);
        for (gsize i = 0; i < count; i++)
            values[i] = unless(values[i], 0);
    } else if (column == TM_COLUMN_SIZE) {
        for (gsize i = 0; i < count; i++)
            values[i] = tm_table_size(table, first + i);
    } else {
        for (guint32 i = 0; i < count; i++)
            values[i] = row_value(cells, column, (TmSubject){.row = first + i});
    }
}

void tm_cells_gather_rows(const TmCells *cells, TmColumn column, const guint32 *rows, gsize count,
                          gint64 *values)
{
    if (column == TM_COLUMN_ADDRESS)
        tm_packed_gather(&cells->table->address, rows, count, values);
    for (gsize i = 0; i < count; i++)
        values[i] = column == TM_COLUMN_ADDRESS
                        ? unless(values[i], 0)
                        : row_value(cells, column, (TmSubject){.row = rows[i]});
}

gint64 tm_cells_origin_value(const TmCells *cells, TmColumn column, guint32 id)
{
    const TmOrigin *origin = &cells->table->origins.data[id];

    if (cells->texts[column])
        return cells->texts[column]->values[id];
    return column == TM_COLUMN_PID ? unless(cells->trace->processes.data[origin->process].pid, -1)
                                   : unless(origin->thread, 0);
}

gint64 tm_cells_value(const TmCells *cells, TmColumn column, TmSubject subject)
{
    const TmTable *table = cells->table;

    if (cells->texts[column]) {
        TmDependence depends = cells->depends[column];
        return cells->texts[column]
            ->values[depends == TM_BY_ORIGIN ? table->sites.items.data[subject.site].second
                     : depends == TM_BY_KIND ? subject.kind
                                             : subject.site];
    }
    if (column == TM_COLUMN_PID || column == TM_COLUMN_THREAD)
        return tm_cells_origin_value(cells, column, table->sites.items.data[subject.site].second);
    if (subject.row != TM_NONE)
        return row_value(cells, column, subject);
    return column == TM_COLUMN_SIZE_BUCKET ? tm_bucket_end(subject.bucket) : TM_NO_VALUE;
}

gboolean tm_cells_is_constant(const TmCells *cells, TmColumn column)
{
    for (guint32 origin = 1; origin < cells->table->origins.len; origin++)
        if (tm_cells_origin_value(cells, column, origin) != tm_cells_origin_value(cells, column, 0))
            return FALSE;
    return TRUE;
}

const TmStrings *tm_cells_texts(const TmCells *cells, TmColumn column)
{
    return cells->texts[column]->texts;
}

const TmTree *tm_cells_tree(const TmCells *cells, TmColumn column)
{
    return cells->texts[column]->tree;
}

void tm_cells_append(const TmCells *cells, TmColumn column, gint64 value, TmStyle style,
                     GString *out)
{
    const TmTextColumn *texts = cells->texts[column];

    if (!texts || value == TM_NO_VALUE)
        tm_append_value(out, tm_column_info(column)->type, value, style);
    else if (texts->tree)
        tm_tree_append_path(texts->tree, value, out);
    else
        g_string_append(out, tm_strings_get(texts->texts, value));
}

void tm_append_value(GString *out, TmValueType type, gint64 value, TmStyle style)
{
    gboolean for_people = style == TM_STYLE_PEOPLE;

    if (value == TM_NO_VALUE)
        return;
    if (type == TM_VALUE_ADDRESS) {
        g_string_append_printf(out, "0x%" G_GINT64_MODIFIER "x", value);
    } else if (type == TM_VALUE_COUNT && for_people) {
        tm_append_count(out, value);
    } else if (type == TM_VALUE_BYTES && for_people) {
        tm_append_bytes(out, value);
    } else if (type == TM_VALUE_DURATION && for_people) {
        tm_append_duration(out, value);
    } else if (type == TM_VALUE_TIME || type == TM_VALUE_DURATION) {
        tm_append_seconds(out, value);
        if (for_people)
            g_string_append(g_string_truncate(out, out->len - 3), " s"); /* to the microsecond */
    } else {
        tm_append_integer(out, value);
    }
}
