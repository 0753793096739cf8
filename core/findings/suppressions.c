#include "findings/suppressions.h"

#include <string.h>

#include "formats/small-file.h"

#define PREFIX "leak:"

/* UTF-8, or UTF-16 with a byte order mark. */
static char *read_text(const char *path, GError **error)
{
    gsize size;
    g_autofree char *bytes = tm_read_small_file(path, TM_MAX_SUPPRESSIONS_SIZE, &size, error);

    if (!bytes)
        return NULL;
    if (g_str_has_prefix(bytes, "\xff\xfe") || g_str_has_prefix(bytes, "\xfe\xff"))
        return g_convert(bytes, (gssize)size, "UTF-8", "UTF-16", NULL, NULL, error);
    if (strlen(bytes) < size) {
        g_set_error(error, TM_ERROR, TM_ERROR_FORMAT,
                    "it is neither UTF-8 nor UTF-16 with a byte order mark");
        return NULL;
    }
    return g_utf8_make_valid(bytes + (g_str_has_prefix(bytes, "\xef\xbb\xbf") ? 3 : 0), -1);
}

TmTrace *tm_suppressions_load(TmTrace *trace, const char *path, GPtrArray *warnings, GError **error)
{
    g_autofree char *name = g_filename_display_name(path);
    g_autofree char *text = read_text(path, error);

    if (!text) {
        g_prefix_error(error, "%s: ", name);
        return NULL;
    }

    TmNames *names = tm_names_copy(trace->names);
    g_auto(GStrv) lines = g_regex_split_simple("\r\n|\r|\n", text, G_REGEX_RAW, 0);
    guint n_ignored = 0;
    guint first_ignored = 0;
    for (guint i = 0; lines[i]; i++) {
        char *line = g_strstrip(lines[i]);
        gboolean is_leak = g_ascii_strncasecmp(line, PREFIX, strlen(PREFIX)) == 0;
        const char *pattern = is_leak ? g_strchug(line + strlen(PREFIX)) : "";
        if (*pattern)
            tm_vector_push(&names->suppressions, tm_strings_intern(names->strings, pattern, -1));
        else if (*line && *line != '#' && !n_ignored++)
            first_ignored = i + 1;
    }
    if (n_ignored && warnings)
        g_ptr_array_add(warnings,
                        n_ignored == 1
                            ? g_strdup_printf("%s: line %u is not leak:PATTERN, and is ignored",
                                              name, first_ignored)
                            : g_strdup_printf("%s: line %u and %u more are not leak:PATTERN, and "
                                              "are ignored",
                                              name, first_ignored, n_ignored - 1));
    return tm_trace_with_names(trace, names);
}

gboolean tm_suppressions_any(const TmTrace *trace)
{
    return trace->suppressions.len || trace->names->suppressions.len;
}

gboolean tm_suppression_matches(const char *pattern, const char *text)
{
    gboolean at_start = *pattern == '^';

    if (!*text || !*pattern)
        return FALSE;
    for (pattern += at_start;; at_start = FALSE) {
        gsize length = strcspn(pattern, "*$");
        gsize left = strlen(text);
        const char *found = memmem(text, left, pattern, length);

        if (!found || (at_start && found != text))
            return FALSE;
        if (pattern[length] == '$')
            return at_start ? left == length : memcmp(text + left - length, pattern, length) == 0;
        if (!pattern[length])
            return TRUE;
        text = found + length;
        pattern += length + 1;
    }
}

typedef struct {
    const TmStrings *texts;
    TmIds patterns; /* in `texts` */
} Patterns;

/* The first pattern that matches a string of `strings`, or 0. `known` holds answers, plus 1. */
static guint32 match(const Patterns *patterns, const TmStrings *strings, guint32 string,
                     guint32 *known)
{
    for (gsize i = 0; !known[string] && i < patterns->patterns.len; i++)
        if (tm_suppression_matches(tm_strings_get(patterns->texts, patterns->patterns.data[i]),
                                   tm_strings_get(strings, string)))
            known[string] = patterns->patterns.data[i] + 1;
    known[string] = MAX(known[string], 1);
    return known[string] - 1;
}

/* Gives the pattern of each location. */
static guint32 *match_locations(const Patterns *patterns, const TmTrace *trace)
{
    const TmNames *names = trace->names;
    g_autofree guint32 *of_name = g_new0(guint32, tm_strings_count(names->strings));
    g_autofree guint32 *of_path = g_new0(guint32, tm_strings_count(trace->strings));
    guint32 *of_location = g_new(guint32, trace->stacks.locations.len);

    for (guint32 location = 0; location < trace->stacks.locations.len; location++) {
        const TmModule *module =
            &trace->stacks.modules.data[trace->stacks.locations.data[location].module];
        TmLocationNames known = tm_names_get(names, location);
        guint32 found = 0;

        for (guint32 i = 0; i < 2 * known.n_symbols && !found; i++) {
            const TmSymbol *symbol = &names->symbols.data[known.first_symbol + i / 2];
            found =
                match(patterns, names->strings, i % 2 ? symbol->file : symbol->function, of_name);
        }
        if (!found)
            found = match(patterns, trace->strings, module->path ? module->path : module->name,
                          of_path);
        of_location[location] = found;
    }
    return of_location;
}

static void add_patterns(Patterns *patterns, TmStrings *texts, const TmIds *ids,
                         const TmStrings *strings)
{
    for (gsize i = 0; i < ids->len; i++)
        tm_vector_push(&patterns->patterns,
                       tm_strings_intern(texts, tm_strings_get(strings, ids->data[i]), -1));
}

void tm_suppressions_apply(const TmTrace *trace, TmTableKind kind, TmStrings *texts,
                           TmIds *text_of_site)
{
    const TmTable *table = trace->tables[kind];
    const TmStacks *stacks = &trace->stacks;
    Patterns patterns = {texts};

    tm_vector_resize(text_of_site, tm_table_n_sites(table));
    if (!tm_suppressions_any(trace))
        return;

    add_patterns(&patterns, texts, &trace->names->suppressions, trace->names->strings);
    add_patterns(&patterns, texts, &trace->suppressions, trace->strings);

    g_autofree guint32 *of_location = match_locations(&patterns, trace);
    g_autofree guint32 *of_stack = g_new0(guint32, stacks->nodes.items.len);
    for (guint32 stack = 1; stack < stacks->nodes.items.len; stack++) {
        guint32 own = of_location[tm_stacks_node_location(stacks, stack)];
        of_stack[stack] = own ? own : of_stack[tm_stacks_caller(stacks, stack)];
    }
    for (guint32 site = 0; site < text_of_site->len; site++)
        text_of_site->data[site] = of_stack[tm_table_site_stack(table, site)];
    tm_vector_clear(&patterns.patterns);
}
