/* WPA's query syntax: [Impacting Type]:="Impacting" AND Size:>2MB */
#pragma once

#include "analysis/filter.h"

/* Blank text gives TRUE and a NULL filter. Errors are TM_ERROR_USAGE, and say where and why. */
gboolean tm_query_text_parse(const char *text, TmTableKind table, TmFilter **filter,
                             GError **error);

/* Text that parses back to the same filter; the syntax has no way to say how letter case counts. */
char *tm_query_text_print(const TmFilter *filter, TmTableKind table);
