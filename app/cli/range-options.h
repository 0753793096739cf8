/* The options that choose a range of a trace, or a moment, by times or marks. */
#pragma once

#include "store/trace.h"

typedef struct {
    char *from;
    char *to;
    char *at;
} CliRangeOptions;

void cli_range_options_clear(CliRangeOptions *options);

/* Checks all that needs no trace. */
gboolean cli_range_options_check(const CliRangeOptions *options, GError **error);

/* The time of the first mark or snapshot of that name. */
gboolean cli_find_mark(const TmTrace *trace, const char *name, TmTime *time, GError **error);

gboolean cli_find_range(const CliRangeOptions *options, const TmTrace *trace, TmRange *range,
                        GError **error);
