#include "range-options.h"

#include <string.h>

#include "cli.h"

void cli_range_options_clear(CliRangeOptions *options)
{
    g_free(options->from);
    g_free(options->to);
    g_free(options->at);
}

static gboolean check_order(TmRange range, GError **error)
{
    return range.from <= range.to || tm_fail(error, TM_ERROR_USAGE, "--from lies after --to");
}

/* Text that is no time may be a mark, which only the trace can tell; a number with a comma is not.
 */
gboolean cli_range_options_check(const CliRangeOptions *options, GError **error)
{
    const char *texts[] = {options->from, options->to, options->at};
    TmTime times[] = {0, TM_TIME_NEVER, 0};

    if (options->at && (options->from || options->to))
        return tm_fail(error, TM_ERROR_USAGE, "--at cannot go with --from or --to");
    for (guint i = 0; i < G_N_ELEMENTS(texts); i++) {
        gboolean has_comma = texts[i] && texts[i][strspn(texts[i], "0123456789")] == ',';
        if (texts[i] && !tm_parse_time(texts[i], TM_SECOND, &times[i], has_comma ? error : NULL) &&
            has_comma)
            return FALSE;
        if (times[i] < 0)
            return tm_fail(error, TM_ERROR_USAGE,
                           "“%s” is negative; times count from the trace's start", texts[i]);
    }
    return check_order((TmRange){times[0], times[1]}, error);
}

gboolean cli_find_mark(const TmTrace *trace, const char *name, TmTime *time, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (int exact = TRUE; exact >= FALSE; exact--) {
        for (gsize i = 0; i < trace->marks.len; i++) {
            const char *text = tm_trace_text(trace, trace->marks.data[i].name);
            if ((exact ? strcmp : g_ascii_strcasecmp)(text, name) == 0) {
                *time = trace->marks.data[i].time;
                return TRUE;
            }
            if (exact)
                cli_append_choice(names, i, text);
        }
    }
    return tm_fail(error, TM_ERROR_USAGE, "the trace has no mark “%s”%s%s", name,
                   names->len ? "; it has: " : "", names->str);
}

static gboolean find_time(const TmTrace *trace, const char *option, const char *text, TmTime *time,
                          GError **error)
{
    g_autoptr(GError) not_time = NULL;
    g_autoptr(GError) not_mark = NULL;

    if (!text || tm_parse_time(text, TM_SECOND, time, &not_time))
        return *time >= 0 ||
               tm_fail(error, TM_ERROR_USAGE, "%s: times count from the trace's start", option);
    return cli_find_mark(trace, text, time, &not_mark) ||
           tm_fail(error, TM_ERROR_USAGE, "%s: %s, and %s", option, not_time->message,
                   not_mark->message);
}

gboolean cli_find_range(const CliRangeOptions *options, const TmTrace *trace, TmRange *range,
                        GError **error)
{
    *range = tm_trace_range(trace);
    if (!find_time(trace, "--from", options->from, &range->from, error) ||
        !find_time(trace, "--to", options->to, &range->to, error) ||
        !find_time(trace, "--at", options->at, &range->from, error))
        return FALSE;
    if (range->from > trace->duration) {
        g_autoptr(GString) end = g_string_new(NULL);
        tm_append_duration(end, trace->duration);
        cli_say("%s ends at %s, before the range starts", trace->path, end->str);
    }
    if (!options->to)
        range->to = options->at ? range->from : MAX(range->from, range->to);
    return check_order(*range, error);
}
