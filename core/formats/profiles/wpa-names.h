/* How WPA's files identify tables and columns. */
#pragma once

#include "analysis/columns.h"

/* For pool and hard faults, WPA's own is not known, and the GUID is ours. */
const char *tm_wpa_table_guid(TmTableKind table);

/* TM_N_TABLES for one that we lack. */
TmTableKind tm_wpa_find_table(const char *guid);

/* NULL for a column that only we have. */
const char *tm_wpa_column_guid(TmColumn column, TmTableKind table);
const char *tm_wpa_column_name(TmColumn column, TmTableKind table);

/* By GUID first, since names vary by version. TM_COLUMN_NONE for one that we lack. */
TmColumn tm_wpa_find_column(const char *guid, const char *name, TmTableKind table);

/* The commit table's column that holds the commit's or the decommit's stack, whichever counts. */
gboolean tm_wpa_is_impacting_stack(const char *guid);

/* As tm_column_parse(), with WPA's other names and the series' name and depth. */
gboolean tm_wpa_column_parse(const char *name, TmTableKind table, TmColumn *column, GError **error);
