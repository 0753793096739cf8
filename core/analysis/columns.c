#include "analysis/columns.h"

#include <string.h>

#define COMMIT (1U << TM_TABLE_COMMIT)
#define HEAP (1U << TM_TABLE_HEAP)
#define POOL (1U << TM_TABLE_POOL)
#define RESIDENT (1U << TM_TABLE_RESIDENT)
#define FAULTS (1U << TM_TABLE_HARD_FAULTS)
#define LIFETIMES (COMMIT | HEAP | POOL)
#define ALL (LIFETIMES | RESIDENT | FAULTS)

#define LABEL(id, name, title, tables, help)                                                       \
    [TM_COLUMN_##                                                                                  \
        id] = {name, title, TM_VALUE_TEXT, TM_BY_ORIGIN, tables, FALSE, help, NULL, TM_LABEL_##id}
#define COLUMN(id, name, title, type, depends, tables, ...)                                        \
    [TM_COLUMN_##id] = {name, title, TM_VALUE_##type, TM_BY_##depends, tables, FALSE, __VA_ARGS__}
#define SUM(id, name, title, type, depends, tables, help)                                          \
    [TM_COLUMN_##id] = {name, title, TM_VALUE_##type, TM_BY_##depends, tables, TRUE, help}

static const TmColumnInfo column_infos[TM_N_COLUMNS] = {
    COLUMN(NONE, "", "", TEXT, GROUP, 0, ""),
    COLUMN(PROCESS, "process", "Process", TEXT, ORIGIN, ALL, "Name and process id"),
    COLUMN(PROCESS_NAME, "process-name", "Process Name", TEXT, ORIGIN, ALL, "The program's name"),
    COLUMN(PID, "pid", "Process Id", NUMBER, ORIGIN, ALL, "The process id"),
    COLUMN(THREAD, "thread", "Thread", NUMBER, ORIGIN, LIFETIMES | FAULTS,
           "The thread that made the call", "Committing ThreadId"),
    LABEL(COMMIT_KIND, "commit-kind", "Commit Kind", COMMIT,
          "Committed directly, by the allocator, or as a thread's stack"),
    LABEL(HANDLE, "handle", "Handle", HEAP,
          "Which heap: malloc, a Windows heap's address, or a custom heap's name"),
    COLUMN(ALLOCATED_TYPE, "allocated-type", "Allocated Type", TEXT, SITE, HEAP,
           "The type of object, where the program or its symbols tell"),
    LABEL(POOL_TAG, "pool-tag", "Pool Tag", POOL, "The tag; on Linux, the cache or call site"),
    LABEL(POOL_TAG_MODULE, "pool-tag-module", "Pool Tag Module", POOL,
          "The driver or subsystem that owns the tag"),
    LABEL(POOL_KIND, "pool-kind", "Pool Kind", POOL, "Which pool, in detail"),
    LABEL(PAGED, "paged", "Paged", POOL, "Paged or non-paged; on Linux, reclaimable or not"),
    LABEL(PAGE_CATEGORY, "page-category", "Page Category", RESIDENT, "What the page is used for"),
    LABEL(PAGE_LIST, "page-list", "MMList", RESIDENT, "Active, standby, modified and so on"),
    LABEL(PATH, "path", "Path", RESIDENT | FAULTS, "The file behind the page"),
    COLUMN(PATH_TREE, "path-tree", "Path Tree", TREE, FRAMES, RESIDENT | FAULTS,
           "The file, folder by folder"),
    LABEL(SNAPSHOT, "snapshot", "Snapshot", RESIDENT,
          "Which snapshot: the last, unless a key or filter says otherwise"),
    COLUMN(TYPE, "type", "Type", TEXT, KIND, LIFETIMES,
           "Allocated and freed, inside or outside the range"),
    COLUMN(IMPACTING_TYPE, "impacting-type", "Impacting Type", TEXT, KIND, LIFETIMES,
           "Impacting crosses one end of the range, Persistent both, Transient neither"),
    COLUMN(STACK, "stack", "Stack", TREE, FRAMES, LIFETIMES, "The calls that led to it",
           "Commit Stack"),
    COLUMN(MODULE, "module", "Module", TEXT, FRAMES, LIFETIMES, "The innermost frame's module"),
    COLUMN(FUNCTION, "function", "Function", TEXT, FRAMES, LIFETIMES,
           "The innermost frame's function"),
    COLUMN(SOURCE, "source", "Source", TEXT, SITE, LIFETIMES,
           "The innermost frame's file and line"),
    COLUMN(STACK_TAG, "stack-tag", "Stack Tag", TEXT, FRAMES, LIFETIMES,
           "The tag that a .stacktags file gives the stack"),
    COLUMN(FREED_BY, "freed-by", "Freed By", TEXT, ORIGIN, LIFETIMES,
           "free, realloc, destroy or exit; empty if never freed"),
    COLUMN(SUPPRESSED_BY, "suppressed-by", "Suppressed By", TEXT, SITE, LIFETIMES,
           "The leak suppression that matches the stack, if any"),
    COLUMN(ROW, "row", "Row", NUMBER, ROW, ALL, "The row's number in the table, from 1"),
    COLUMN(ADDRESS, "address", "Address", ADDRESS, ROW, ALL, "Where it lies in memory"),
    COLUMN(ALLOC_TIME, "alloc-time", "AllocTime", TIME, ROW, LIFETIMES,
           "When it was allocated; empty if before the trace", "Commit Time"),
    COLUMN(FREE_TIME, "free-time", "FreeTime", TIME, ROW, LIFETIMES,
           "When it was freed; empty if never", "Decommit Time"),
    COLUMN(LIFETIME, "lifetime", "LifeTime", DURATION, ROW, LIFETIMES,
           "How long it lived within the trace", "Commit LifeTime"),
    COLUMN(TIME, "time", "Time", TIME, ROW, FAULTS, "When the fault was resolved"),
    SUM(IO_TIME, "io-time", "IO Time", DURATION, ROW, FAULTS, "How long the thread waited"),
    COLUMN(SIZE_BUCKET, "size-bucket", "Size Bucket", BYTES, ROW, LIFETIMES,
           "The size, rounded up to a power of two"),
    SUM(COUNT, "count", "Count", COUNT, GROUP, ALL, "How many rows overlap the range"),
    SUM(IMPACTING_SIZE, "impacting-size", "Impacting Size", BYTES, GROUP, LIFETIMES,
        "Bytes outstanding at the range's end, less those at its start"),
    SUM(SIZE, "size", "Size", BYTES, ROW, ALL, "Bytes of all rows that overlap the range"),
    SUM(LEFT_AT_EXIT, "left-at-exit", "Left at Exit", BYTES, GROUP, LIFETIMES,
        "Bytes that only their process's exit ended"),
    SUM(PEAK, "peak", "Peak", BYTES, GROUP, LIFETIMES,
        "The most bytes outstanding at once in the range"),
    COLUMN(LINE_NAME, "name", "Name", TEXT, GROUP, 0, "A group's own name"),
    COLUMN(SERIES_NAME, "series-name", "Series Name", TEXT, GROUP, 0, "The title of a group's key"),
    COLUMN(SERIES_DEPTH, "series-depth", "Series Depth", NUMBER, GROUP, 0,
           "A group's depth, from 1"),
};

#define COLUMNS(...)                                                                               \
    {                                                                                              \
        sizeof((TmColumn[]){__VA_ARGS__}) / sizeof(TmColumn),                                      \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }
#define LIFETIME_ROW COLUMNS(TM_COLUMN_ALLOC_TIME, TM_COLUMN_FREE_TIME, TM_COLUMN_ADDRESS)

static const TmTableInfo table_infos[TM_N_TABLES] = {
    [TM_TABLE_COMMIT] = {"commit", "VirtualAlloc Commit LifeTimes", "Commit",
                         COLUMNS(TM_COLUMN_PROCESS, TM_COLUMN_IMPACTING_TYPE, TM_COLUMN_STACK),
                         LIFETIME_ROW},
    [TM_TABLE_HEAP] = {"heap", "Heap Allocations", "Heap",
                       COLUMNS(TM_COLUMN_PROCESS, TM_COLUMN_HANDLE, TM_COLUMN_IMPACTING_TYPE,
                               TM_COLUMN_STACK),
                       LIFETIME_ROW},
    [TM_TABLE_POOL] = {"pool", "Pool", "Pool",
                       COLUMNS(TM_COLUMN_POOL_TAG_MODULE, TM_COLUMN_PAGED, TM_COLUMN_IMPACTING_TYPE,
                               TM_COLUMN_STACK),
                       LIFETIME_ROW},
    [TM_TABLE_RESIDENT] = {"resident", "Resident Set", "Resident Set",
                           COLUMNS(TM_COLUMN_PROCESS, TM_COLUMN_PAGE_CATEGORY, TM_COLUMN_PAGE_LIST,
                                   TM_COLUMN_PATH),
                           COLUMNS(TM_COLUMN_ADDRESS), .timeless = TRUE},
    [TM_TABLE_HARD_FAULTS] = {"hard-faults", "Hard Faults", "Hard Faults",
                              COLUMNS(TM_COLUMN_PROCESS, TM_COLUMN_PATH),
                              COLUMNS(TM_COLUMN_TIME, TM_COLUMN_IO_TIME, TM_COLUMN_ADDRESS)},
};

const TmColumnInfo *tm_column_info(TmColumn column)
{
    return &column_infos[column];
}

const TmTableInfo *tm_table_info(TmTableKind table)
{
    return &table_infos[table];
}

const char *tm_column_title(TmColumn column, TmTableKind table)
{
    const TmColumnInfo *info = &column_infos[column];

    return table == TM_TABLE_COMMIT && info->commit_title ? info->commit_title : info->title;
}

gboolean tm_table_has_column(TmTableKind table, TmColumn column)
{
    return (column_infos[column].tables >> table & 1) != 0;
}

static gboolean same_name(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, " \t-_");
        b += strspn(b, " \t-_");
        if (!*a || g_ascii_tolower(*a) != g_ascii_tolower(*b))
            return !*a && !*b;
    }
}

gboolean tm_table_parse(const char *text, TmTableKind *table, GError **error)
{
    g_autoptr(GString) choices = g_string_new("");

    for (TmTableKind kind = 0; kind < TM_N_TABLES; kind++) {
        if (same_name(text, table_infos[kind].name) || same_name(text, table_infos[kind].title)) {
            *table = kind;
            return TRUE;
        }
        g_string_append_printf(choices, "%s%s", kind ? ", " : "", table_infos[kind].name);
    }
    return tm_fail(error, TM_ERROR_USAGE, "there is no table “%s”; the tables are: %s", text,
                   choices->str);
}

gboolean tm_column_parse(const char *text, TmTableKind table, TmColumn *column, GError **error)
{
    g_autoptr(GString) choices = g_string_new("");

    for (TmColumn each = 0; each < TM_N_COLUMNS; each++) {
        if (!tm_table_has_column(table, each))
            continue;
        const TmColumnInfo *info = &column_infos[each];
        if (same_name(text, info->name) || same_name(text, info->title) ||
            same_name(text, tm_column_title(each, table))) {
            *column = each;
            return TRUE;
        }
        g_string_append_printf(choices, "%s%s", choices->len ? ", " : "", info->name);
    }
    return tm_fail(error, TM_ERROR_USAGE, "the %s table has no column “%s”; its columns are: %s",
                   table_infos[table].name, text, choices->str);
}

gboolean tm_columns_parse(const char *text, TmTableKind table, TmColumns *columns, GError **error)
{
    g_auto(GStrv) names = g_strsplit(text, ",", -1);
    TmColumns parsed = {};

    for (char **name = names; *name; name++) {
        TmColumn column;
        if (!*g_strstrip(*name))
            continue;
        if (!tm_column_parse(*name, table, &column, error))
            return FALSE;
        if (tm_columns_find(&parsed, column) >= 0)
            return tm_fail(error, TM_ERROR_USAGE, "the column “%s” is named twice", *name);
        tm_columns_add(&parsed, column);
    }
    *columns = parsed;
    return TRUE;
}

int tm_columns_find(const TmColumns *columns, TmColumn column)
{
    for (guint i = 0; i < columns->len; i++)
        if (columns->items[i] == column)
            return (int)i;
    return -1;
}

void tm_columns_insert(TmColumns *columns, guint position, TmColumn column)
{
    tm_columns_remove(columns, column);
    position = MIN(position, columns->len);
    for (guint i = columns->len++; i > position; i--)
        columns->items[i] = columns->items[i - 1];
    columns->items[position] = column;
}

void tm_columns_add(TmColumns *columns, TmColumn column)
{
    if (tm_columns_find(columns, column) < 0)
        columns->items[columns->len++] = column;
}

void tm_columns_remove(TmColumns *columns, TmColumn column)
{
    guint kept = 0;

    for (guint i = 0; i < columns->len; i++)
        if (columns->items[i] != column)
            columns->items[kept++] = columns->items[i];
    columns->len = kept;
}

gboolean tm_columns_equal(const TmColumns *a, const TmColumns *b)
{
    return a->len == b->len && memcmp(a->items, b->items, a->len * sizeof *a->items) == 0;
}
