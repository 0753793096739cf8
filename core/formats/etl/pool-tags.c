#include "formats/etl/pool-tags.h"

#include <string.h>

#include "formats/small-file.h"

/* Microsoft's file is about 300 KB. */
#define MAX_FILE_SIZE (16 << 20)
#define FORM "\"Tag - driver.sys - description\""

struct _EtlPoolTags {
    GHashTable *modules; /* by tag, which may have the wildcards ? and * */
};

/* Tags and modules are ASCII, so dropping every other byte reads UTF-8, UTF-16 and any code page
 * alike, with or without a byte order mark. */
static char *read_ascii(const char *path, GError **error)
{
    gsize size;
    g_autofree char *text = tm_read_small_file(path, MAX_FILE_SIZE, &size, error);
    g_autoptr(GString) ascii = g_string_new(NULL);

    if (!text)
        return NULL;
    for (gsize i = 0; i < size; i++) {
        /* Lines copied from a web page have UTF-8's no-break spaces and dashes. */
        if (i >= 1 && memcmp(text + i - 1, "\u00a0", 2) == 0)
            text[i] = ' ';
        if (i >= 2 &&
            (memcmp(text + i - 2, "\u2013", 3) == 0 || memcmp(text + i - 2, "\u2014", 3) == 0))
            text[i] = '-';
        if (g_ascii_isprint(text[i]) || g_ascii_isspace(text[i]))
            g_string_append_c(ascii, text[i]);
    }
    return g_strdup(ascii->str);
}

static void add_entry(EtlPoolTags *tags, const GMatchInfo *match)
{
    g_autofree char *tag = g_match_info_fetch(match, 1);
    g_autofree char *binary = g_match_info_fetch(match, 2);

    /* `<unknown>` names nothing, and `nt!mm` is a part of the kernel. */
    if (binary[0] == '<' || g_hash_table_contains(tags->modules, tag))
        return;
    binary[strcspn(binary, "!")] = '\0';
    gboolean is_kernel = g_ascii_strcasecmp(binary, "nt") == 0;
    g_hash_table_insert(tags->modules, g_steal_pointer(&tag),
                        g_ascii_strdown(is_kernel ? ETL_KERNEL_MODULE : binary, -1));
}

static void read_entries(EtlPoolTags *tags, char *text, TmTraceBuilder *builder)
{
    g_autoptr(GRegex) comment = g_regex_new("^(//|#|;|(?i)rem($|\\s++[^-]))", 0, 0, NULL);
    g_autoptr(GRegex) entry =
        g_regex_new("^(\\S(?:.{0,2}\\S)?)\\s++-\\s*+([^-\\s]\\S*+)(\\s++-|$)", 0, 0, NULL);

    for (char *line; (line = strsep(&text, "\r\n"));) {
        g_autoptr(GMatchInfo) match = NULL;

        if (!*g_strstrip(line) || g_regex_match(comment, line, 0, NULL))
            continue;
        if (g_regex_match(entry, line, 0, &match))
            add_entry(tags, match);
        else
            tm_trace_builder_notice(
                builder, "unread-pool-tags", 1,
                "Lines of the pool tags file that do not read like " FORM
                ", such as \"%.60s\". Their tags take their module from the stack.",
                line);
    }
}

EtlPoolTags *etl_pool_tags_load(const char *path, TmTraceBuilder *builder, GError **error)
{
    g_autoptr(EtlPoolTags) tags = g_new(EtlPoolTags, 1);
    g_autofree char *name = g_filename_display_name(path);
    g_autofree char *text = read_ascii(path, error);

    tags->modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (text)
        read_entries(tags, text, builder);
    if (g_hash_table_size(tags->modules))
        return g_steal_pointer(&tags);
    if (text)
        g_set_error_literal(error, TM_ERROR, TM_ERROR_FORMAT, "no line in it reads like " FORM);
    g_prefix_error(error, "cannot use the pool tags of %s: ", name);
    return NULL;
}

void etl_pool_tags_free(EtlPoolTags *tags)
{
    g_hash_table_unref(tags->modules);
    g_free(tags);
}

const char *etl_pool_tags_module(const EtlPoolTags *tags, const char *tag)
{
    /* Bit 3 of `wild` hides the first character, so that the longest fixed start wins. */
    for (guint wild = 0; wild < 15; wild++) {
        char pattern[5];
        g_snprintf(pattern, sizeof pattern, "%-4s", tag);
        for (guint i = 0; i < 4; i++)
            if (wild & 8 >> i)
                pattern[i] = '?';

        const char *module = g_hash_table_lookup(tags->modules, g_strchomp(pattern));
        /* A star stands for all the characters that remain. */
        if (!module && wild && !(wild & (wild + 1))) {
            g_strlcpy(pattern + 4 - g_bit_storage(wild), "*", 2);
            module = g_hash_table_lookup(tags->modules, pattern);
        }
        if (module)
            return module;
    }
    return NULL;
}
