/* Leaks that are known and accepted, as LeakSanitizer's `leak:PATTERN` lines name them.
 *
 * A trace has the patterns that its program embeds and those loaded from files. They hide nothing:
 * they fill the column `suppressed-by`, and findings count what they match apart. */
#pragma once

#include "store/trace.h"

#define TM_MAX_SUPPRESSIONS_SIZE (4 << 20)

/* The same trace with the file's patterns added, as tm_trace_with_names() gives it. Lines that are
 * no suppression are described in `warnings` (of strings, to be freed), which may be NULL. */
TmTrace *tm_suppressions_load(TmTrace *trace, const char *path, GPtrArray *warnings,
                              GError **error);

gboolean tm_suppressions_any(const TmTrace *trace);

/* Fills `text_of_site` with a string of `texts` for each site of the table: the pattern that
 * matches its innermost suppressed frame, or 0. */
void tm_suppressions_apply(const TmTrace *trace, TmTableKind kind, TmStrings *texts,
                           TmIds *text_of_site);

/* A pattern matches any part of the text. `*` stands for anything; `^` and `$` tie it to an end. */
gboolean tm_suppression_matches(const char *pattern, const char *text);
