/* The options that say what to show of a trace: table, grouping, filters, order and range. */
#pragma once

#include "analysis/view.h"
#include "range-options.h"

typedef struct {
    char *table;
    char *group_by;
    char *columns;
    CliRangeOptions range;
    char **filters;
    char **excludes;
    char **queries;
    char *sort;
    gboolean reverse;
    char *limit;
    char **stack_tags;
    gboolean inverted;
    char *callers;
    char *callees;
} CliViewOptions;

void cli_view_options_add(CliViewOptions *options, GOptionContext *context);
void cli_view_options_clear(CliViewOptions *options);

/* Checks all that needs no trace. `view` must be zeroed; `limit` is 0 without --limit. */
gboolean cli_view_options_parse(const CliViewOptions *options, TmView *view, gsize *limit,
                                GError **error);

/* Completes the name that --callers or --callees gave to one of the trace's frames. */
gboolean cli_view_find_focus(TmView *view, TmTrace *trace, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CliViewOptions, cli_view_options_clear)
