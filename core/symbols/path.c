#include "symbols/path.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static void free_place(gpointer data)
{
    g_autofree TmSymbolPlace *place = data;

    g_free(place->location);
    g_free(place->shown);
    g_strfreev(place->caches);
}

GPtrArray *tm_symbol_places_new(void)
{
    return g_ptr_array_new_with_free_func(free_place);
}

static void add_place(GPtrArray *places, TmSymbolPlace place, const char *location,
                      GPtrArray *caches)
{
    g_autoptr(GUri) uri =
        place.is_server ? g_uri_parse(location, G_URI_FLAGS_HAS_PASSWORD, NULL) : NULL;

    place.location = g_strdup(location);
    place.shown = uri ? g_uri_to_string_partial(uri, G_URI_HIDE_USERINFO) : g_strdup(location);
    place.caches = g_new0(char *, (caches ? caches->len : 0) + 1);
    for (guint i = 0; caches && i < caches->len; i++)
        place.caches[i] = g_strdup(caches->pdata[i]);
    g_ptr_array_add(places, g_memdup2(&place, sizeof place));
}

void tm_symbol_places_add_guess(GPtrArray *places, const char *folder)
{
    add_place(places, (TmSymbolPlace){.has_pdbs = TRUE, .is_optional = TRUE}, folder, NULL);
}

static gboolean is_keyword(const char *text, const char *keyword)
{
    return g_ascii_strcasecmp(text, keyword) == 0;
}

static gboolean is_url(const char *text)
{
    const char *scheme = g_uri_peek_scheme(text);

    return g_strcmp0(scheme, "http") == 0 || g_strcmp0(scheme, "https") == 0;
}

/* Paths are often pasted from Windows, with its quotes. */
static char *trim(char *text)
{
    gsize length = strlen(g_strstrip(text));

    if (length >= 2 && text[0] == '"' && text[length - 1] == '"') {
        memmove(text, text + 1, length - 2);
        text[length - 2] = '\0';
    }
    return text;
}

static char *expand_folder(const char *folder)
{
    if (g_str_has_prefix(folder, "~/") || g_str_equal(folder, "~"))
        return g_build_filename(g_get_home_dir(), folder + 1, NULL);
    if (g_strcmp0(g_uri_peek_scheme(folder), "file") == 0) {
        char *path = g_filename_from_uri(folder, NULL, NULL);
        if (path)
            return path;
    }
    return g_strdup(folder);
}

static void add_cache(GPtrArray *places, TmSymbolPlace kind, const char *folder, GPtrArray *caches)
{
    /* C:\symbols would become a folder of that name wherever the command happens to run. */
    gboolean is_on_windows =
        (g_ascii_isalpha(folder[0]) && folder[1] == ':') || folder[0] == '\\' || folder[0] == '%';
    char *path = *folder && !is_on_windows
                     ? expand_folder(folder)
                     : g_build_filename(g_get_user_cache_dir(), "tidemark", "symbols", NULL);

    kind.is_optional = TRUE;
    add_place(places, kind, path, caches);
    g_ptr_array_add(caches, path);
}

/* Every part but the last is a cache for those to its right. */
static gboolean add_chain(GPtrArray *places, TmSymbolPlace kind, char **parts,
                          GPtrArray *outer_caches, GError **error)
{
    g_autoptr(GPtrArray) caches =
        g_ptr_array_copy(outer_caches, (GCopyFunc)(GCallback)g_strdup, NULL);

    for (char **part = parts; *part; part++) {
        g_autofree char *location = expand_folder(*part);
        if (is_url(location)) {
            if (caches->len == 0)
                add_cache(places, kind, "", caches);
            TmSymbolPlace server = kind;
            server.is_server = TRUE;
            add_place(places, server, location, caches);
        } else if (strstr(location, "://")) {
            return tm_fail(error, TM_ERROR_USAGE,
                           "a symbol server's address starts with http:// or https://, unlike “%s”",
                           location);
        } else if (part[1] || !*location) {
            add_cache(places, kind, location, caches);
        } else {
            add_place(places, kind, location, caches);
        }
    }
    return TRUE;
}

static gboolean add_element(GPtrArray *places, char *element, gboolean is_for_windows,
                            GPtrArray *caches, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(trim(element), "*", -1);
    TmSymbolPlace kind = {.has_pdbs = TRUE, .has_elf = !is_for_windows};

    for (char **part = parts; *part; part++)
        trim(*part);
    if (!parts[0] || !parts[1])
        return add_chain(places, kind, parts, caches, error);
    if (is_keyword(parts[0], "srv"))
        return add_chain(places, kind, parts + 1, caches, error);
    if (is_keyword(parts[0], "symsrv")) /* followed by the name of a DLL */
        return add_chain(places, kind, parts + 2, caches, error);
    if (is_keyword(parts[0], "debuginfod"))
        return add_chain(places, (TmSymbolPlace){.has_elf = TRUE}, parts + 1, caches, error);
    if (is_keyword(parts[0], "cache") && !parts[2] && !is_url(parts[1])) {
        add_cache(places, (TmSymbolPlace){.has_pdbs = TRUE, .has_elf = TRUE}, parts[1], caches);
        return TRUE;
    }
    return tm_fail(error, TM_ERROR_USAGE,
                   "“%s” in the symbol path is none of FOLDER, cache*FOLDER, srv*[CACHE*]STORE and "
                   "debuginfod*[CACHE*]URL; put a semicolon between elements",
                   element);
}

gboolean tm_symbol_places_add_path(GPtrArray *places, const char *text, gboolean is_for_windows,
                                   GError **error)
{
    if (!text)
        return TRUE;

    g_autofree char *whole =
        g_strdup(g_str_has_prefix(text, BYTE_ORDER_MARK) ? text + strlen(BYTE_ORDER_MARK) : text);
    g_strstrip(whole);
    if (*whole == '"' && strchr(whole + 1, '"') == whole + strlen(whole) - 1)
        trim(whole);

    g_auto(GStrv) elements = g_strsplit_set(whole, ";\n", -1);
    g_autoptr(GPtrArray) caches = g_ptr_array_new_with_free_func(g_free);
    for (char **element = elements; *element; element++)
        if (!add_element(places, *element, is_for_windows, caches, error))
            return FALSE;
    return TRUE;
}
