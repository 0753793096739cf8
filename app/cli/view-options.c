#include "view-options.h"

#include <string.h>

#include "cli.h"
#include "formats/profiles/profile.h"
#include "formats/profiles/query.h"

void cli_view_options_add(CliViewOptions *options, GOptionContext *context)
{
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionArg texts = G_OPTION_ARG_FILENAME_ARRAY;
    const GOptionEntry entries[] = {
        {"table", 't', 0, text, &options->table, "commit, heap, pool, resident or hard-faults",
         "NAME"},
        {"group-by", 'g', 0, text, &options->group_by, "The keys, in order; '' lists single rows",
         "COLUMN,…"},
        {"columns", 'c', 0, text, &options->columns, "What to show after the keys", "COLUMN,…"},
        {"from", 0, 0, text, &options->range.from, "Start of the range: 1.5, 250ms or a mark",
         "TIME"},
        {"to", 0, 0, text, &options->range.to, "End of the range, which it leaves out", "TIME"},
        {"at", 0, 0, text, &options->range.at, "Only what was live at a time, mark or snapshot",
         "TIME"},
        {"filter", 0, 0, texts, &options->filters,
         "Keep these rows; stack=NAME looks in each frame", "COLUMN=VALUE"},
        {"exclude", 0, 0, texts, &options->excludes, "Leave these rows out", "COLUMN=VALUE"},
        {"query", 0, 0, texts, &options->queries, "Keep the rows that match: 'Size:>2MB'",
         "WPA-QUERY"},
        {"sort", 0, 0, text, &options->sort, "Sums go largest first, other columns ascending",
         "COLUMN"},
        {"reverse", 0, 0, G_OPTION_ARG_NONE, &options->reverse, "Sort the other way round"},
        {"limit", 'n', 0, text, &options->limit, "At most N rows (text: a level); 0 for all", "N"},
        {"stack-tags", 0, 0, texts, &options->stack_tags, "Rules for the stack-tag column", "FILE"},
        {"inverted", 0, 0, G_OPTION_ARG_NONE, &options->inverted,
         "Start stacks at the innermost frame"},
        {"callers", 0, 0, text, &options->callers, "Start stacks at FRAME and go outward", "FRAME"},
        {"callees", 0, 0, text, &options->callees, "Start stacks at FRAME and go inward", "FRAME"},
        {NULL},
    };

    g_option_context_add_main_entries(context, entries, NULL);
}

void cli_view_options_clear(CliViewOptions *options)
{
    char *texts[] = {options->table, options->group_by, options->columns, options->sort,
                     options->limit, options->callers,  options->callees};

    for (guint i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    cli_range_options_clear(&options->range);
    g_strfreev(options->filters);
    g_strfreev(options->excludes);
    g_strfreev(options->queries);
    g_strfreev(options->stack_tags);
}

static gboolean fail_in(const char *option, GError **error)
{
    g_prefix_error(error, "%s: ", option);
    return FALSE;
}

static TmFilter *parse_term(const char *text, TmTableKind table, GError **error)
{
    const char *equals = strchr(text, '=');
    TmColumn column;

    if (!equals) {
        g_set_error(error, TM_ERROR, TM_ERROR_USAGE, "“%s” is not COLUMN=VALUE", text);
        return NULL;
    }

    g_autofree char *name = g_strndup(text, equals - text);
    g_autofree char *value = g_utf8_make_valid(equals + 1, -1);
    if (!tm_column_parse(name, table, &column, error))
        return NULL;
    return tm_filter_term(column, column == TM_COLUMN_STACK ? TM_CONTAINS : TM_EQUAL, value,
                          TM_CASE_PREFERRED, error);
}

/* A row has one value in a column, so several are alternatives. A stack can hold them all. */
static gboolean add_filters(char **texts, TmView *view, GError **error)
{
    TmFilter *by_column[TM_N_COLUMNS] = {};

    for (; texts && *texts; texts++) {
        TmFilter *term = parse_term(*texts, view->table, error);
        if (!term)
            break;

        TmFilter **joined = &by_column[term->column];
        *joined = (term->column == TM_COLUMN_STACK ? tm_filter_and : tm_filter_or)(*joined, term);
    }
    for (guint i = 0; i < TM_N_COLUMNS; i++)
        view->filter = tm_filter_and(view->filter, by_column[i]);
    return !texts || !*texts;
}

static gboolean parse_filters(const CliViewOptions *options, TmView *view, GError **error)
{
    if (!add_filters(options->filters, view, error))
        return fail_in("--filter", error);
    for (char **text = options->excludes; text && *text; text++) {
        TmFilter *term = parse_term(*text, view->table, error);
        if (!term)
            return fail_in("--exclude", error);
        view->filter = tm_filter_and(view->filter, tm_filter_not(term));
    }
    for (char **text = options->queries; text && *text; text++) {
        TmFilter *query;
        if (!tm_query_text_parse(*text, view->table, &query, error))
            return fail_in("--query", error);
        view->filter = tm_filter_and(view->filter, query);
    }
    for (TmColumn column = TM_COLUMN_NONE + 1; column < TM_N_COLUMNS; column++)
        if (!tm_column_info(column)->tables && tm_filter_uses(view->filter, column))
            return tm_fail(error, TM_ERROR_USAGE,
                           "--query: it tests rows, and only groups have a [%s]",
                           tm_column_info(column)->title);
    return TRUE;
}

static gboolean parse_columns(const CliViewOptions *options, TmView *view, GError **error)
{
    if (options->group_by && !tm_columns_parse(options->group_by, view->table, &view->keys, error))
        return fail_in("--group-by", error);
    for (guint i = 0; i < view->keys.len; i++) {
        const TmColumnInfo *key = tm_column_info(view->keys.items[i]);
        if (key->depends == TM_BY_GROUP)
            return tm_fail(error, TM_ERROR_USAGE, "--group-by: %s cannot be a key", key->name);
    }
    if (options->columns && !tm_columns_parse(options->columns, view->table, &view->columns, error))
        return fail_in("--columns", error);
    if (view->keys.len + view->columns.len == 0)
        return tm_fail(error, TM_ERROR_USAGE, "--group-by and --columns are both empty");

    if (options->sort && !tm_column_parse(options->sort, view->table, &view->sort, error))
        return fail_in("--sort", error);
    if (!options->sort && options->reverse)
        view->sort = view->keys.len ? TM_COLUMN_SIZE : TM_COLUMN_ROW;
    if (view->sort)
        view->ascending = tm_column_info(view->sort)->sums == options->reverse;
    return TRUE;
}

static gboolean parse_stack_mode(const CliViewOptions *options, TmView *view, GError **error)
{
    guint n_modes = options->inverted + !!options->callers + !!options->callees;

    if (n_modes > 1)
        return tm_fail(error, TM_ERROR_USAGE, "give one of --inverted, --callers and --callees");
    if (n_modes && tm_columns_find(&view->keys, TM_COLUMN_STACK) < 0)
        return tm_fail(error, TM_ERROR_USAGE,
                       "--inverted, --callers and --callees need stack among the keys");
    view->stack_mode = options->inverted  ? TM_STACKS_INVERTED
                       : options->callers ? TM_STACKS_CALLERS
                       : options->callees ? TM_STACKS_CALLEES
                                          : TM_STACKS_TOP_DOWN;
    view->focus_frame = g_strdup(options->callers ? options->callers : options->callees);
    return TRUE;
}

gboolean cli_view_options_parse(const CliViewOptions *options, TmView *view, gsize *limit,
                                GError **error)
{
    TmTableKind table;
    gint64 number = 0;

    if (!options->table)
        return tm_fail(error, TM_ERROR_USAGE,
                       "--table is missing; it takes: commit, heap, pool, resident, hard-faults");
    if (!tm_table_parse(options->table, &table, error))
        return fail_in("--table", error);
    tm_view_init(view, table);
    if (options->limit && (!tm_parse_integer(options->limit, &number, NULL) || number < 0))
        return tm_fail(error, TM_ERROR_USAGE, "--limit takes a number of rows, not “%s”",
                       options->limit);
    *limit = number;
    if (!parse_columns(options, view, error) || !parse_filters(options, view, error) ||
        !parse_stack_mode(options, view, error) || !cli_range_options_check(&options->range, error))
        return FALSE;

    if (options->stack_tags)
        view->stack_tags = tm_stack_tags_new();
    for (char **path = options->stack_tags; path && *path; path++)
        if (!tm_stack_tags_read(view->stack_tags, *path, error))
            return FALSE;
    return TRUE;
}

typedef enum {
    MATCH_WHOLE,
    MATCH_FUNCTION,
    MATCH_PART,
    N_MATCHES
} Match;

static gboolean frame_matches(const TmCalls *calls, guint32 label, const char *name, Match match)
{
    const char *frame = tm_strings_get(calls->labels, label);
    const char *function = tm_strings_get(calls->parts, calls->frames.data[label].function);

    if (match == MATCH_FUNCTION)
        return g_str_has_prefix(function, name) && strchr("(", function[strlen(name)]);
    return match == MATCH_WHOLE ? g_str_equal(frame, name) : strcasestr(frame, name) != NULL;
}

gboolean cli_view_find_focus(TmView *view, TmTrace *trace, GError **error)
{
    if (!view->focus_frame)
        return TRUE;

    const TmCalls *calls = tm_calls_get(trace);
    g_autoptr(GString) found = g_string_new(NULL);
    guint n_found = 0;
    for (Match match = 0; match < N_MATCHES && !n_found; match++)
        for (guint32 label = 1; label < calls->frames.len; label++)
            if (frame_matches(calls, label, view->focus_frame, match))
                cli_append_choice(found, n_found++, tm_strings_get(calls->labels, label));
    if (n_found == 0)
        return tm_fail(error, TM_ERROR_USAGE, "no frame is named “%s”", view->focus_frame);
    if (n_found > 1)
        return tm_fail(error, TM_ERROR_USAGE, "“%s” could be %u frames: %s", view->focus_frame,
                       n_found, found->str);
    g_free(view->focus_frame);
    view->focus_frame = g_strdup(found->str);
    return TRUE;
}
