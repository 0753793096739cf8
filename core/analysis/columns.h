/* The tables and their columns, described once. Everything else works from these descriptions. */
#pragma once

#include "store/trace.h"

typedef enum {
    TM_COLUMN_NONE,
    TM_COLUMN_PROCESS,
    TM_COLUMN_PROCESS_NAME,
    TM_COLUMN_PID,
    TM_COLUMN_THREAD,
    TM_COLUMN_COMMIT_KIND,
    TM_COLUMN_HANDLE,
    TM_COLUMN_ALLOCATED_TYPE,
    TM_COLUMN_POOL_TAG,
    TM_COLUMN_POOL_TAG_MODULE,
    TM_COLUMN_POOL_KIND,
    TM_COLUMN_PAGED,
    TM_COLUMN_PAGE_CATEGORY,
    TM_COLUMN_PAGE_LIST,
    TM_COLUMN_PATH,
    TM_COLUMN_PATH_TREE,
    TM_COLUMN_SNAPSHOT,
    TM_COLUMN_TYPE,
    TM_COLUMN_IMPACTING_TYPE,
    TM_COLUMN_STACK,
    TM_COLUMN_MODULE,
    TM_COLUMN_FUNCTION,
    TM_COLUMN_SOURCE,
    TM_COLUMN_STACK_TAG,
    TM_COLUMN_FREED_BY,
    TM_COLUMN_SUPPRESSED_BY,
    TM_COLUMN_ROW,
    TM_COLUMN_ADDRESS,
    TM_COLUMN_ALLOC_TIME,
    TM_COLUMN_FREE_TIME,
    TM_COLUMN_LIFETIME,
    TM_COLUMN_TIME,
    TM_COLUMN_IO_TIME,
    TM_COLUMN_SIZE_BUCKET,
    TM_COLUMN_COUNT,
    TM_COLUMN_IMPACTING_SIZE,
    TM_COLUMN_SIZE,
    TM_COLUMN_LEFT_AT_EXIT,
    TM_COLUMN_PEAK,
    /* In filters only, and in no table: a group's own name, its key's title, its depth from 1. */
    TM_COLUMN_LINE_NAME,
    TM_COLUMN_SERIES_NAME,
    TM_COLUMN_SERIES_DEPTH,
    TM_N_COLUMNS,
} TmColumn;

typedef enum {
    TM_VALUE_TEXT,
    TM_VALUE_TREE, /* as a key it opens level by level; at most one such column a table */
    TM_VALUE_NUMBER,
    TM_VALUE_ADDRESS,
    TM_VALUE_COUNT,
    TM_VALUE_BYTES,
    TM_VALUE_TIME,
    TM_VALUE_DURATION,
} TmValueType;

/* What a value depends on. Keys and filters are cheapest on those before TM_BY_ROW. */
typedef enum {
    TM_BY_ORIGIN,
    TM_BY_FRAMES, /* the stack by name, and the origin */
    TM_BY_SITE,
    TM_BY_KIND, /* how the row lies to the range */
    TM_BY_ROW,
    TM_BY_GROUP, /* cannot be a key */
} TmDependence;

typedef struct {
    const char *name;
    const char *title;
    TmValueType type;
    TmDependence depends;
    guint tables;  /* a bit per TmTableKind */
    gboolean sums; /* groups show a sum (or a peak); other columns are blank there */
    const char *help;
    const char *commit_title; /* where WPA's commit table has a title of its own */
    TmLabel label;            /* for the columns that show a TmOrigin label */
} TmColumnInfo;

/* No column appears twice. */
typedef struct {
    guint len;
    TmColumn items[TM_N_COLUMNS];
} TmColumns;

typedef struct {
    const char *name;
    const char *title;
    const char *short_title;
    TmColumns default_keys;
    TmColumns row_columns; /* what tells single rows apart */
    gboolean timeless;     /* the range does not apply */
} TmTableInfo;

const TmColumnInfo *tm_column_info(TmColumn column);
const TmTableInfo *tm_table_info(TmTableKind table);
const char *tm_column_title(TmColumn column, TmTableKind table);
gboolean tm_table_has_column(TmTableKind table, TmColumn column);

/* By name or title; letter case, spaces, `-` and `_` do not matter. Errors list the choices. */
gboolean tm_table_parse(const char *text, TmTableKind *table, GError **error);
gboolean tm_column_parse(const char *text, TmTableKind table, TmColumn *column, GError **error);

/* A list with commas between; it may be empty. */
gboolean tm_columns_parse(const char *text, TmTableKind table, TmColumns *columns, GError **error);

/* The position of `column`, or -1. */
int tm_columns_find(const TmColumns *columns, TmColumn column);

/* A column that is already there moves. A position past the end appends. */
void tm_columns_insert(TmColumns *columns, guint position, TmColumn column);
void tm_columns_add(TmColumns *columns, TmColumn column);
void tm_columns_remove(TmColumns *columns, TmColumn column);
gboolean tm_columns_equal(const TmColumns *a, const TmColumns *b);
