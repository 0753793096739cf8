#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#include "symbols/search-private.h"

static void add_folders_beside(GPtrArray *places, const char *trace_path)
{
    g_autofree char *folder = g_path_get_dirname(trace_path);
    g_autofree char *symbols = g_build_filename(folder, "symbols", NULL);
    g_autofree char *name = g_path_get_basename(trace_path);
    g_autofree char *lower_name = g_ascii_strdown(name, -1);
    const char *extension = g_strrstr(lower_name, ".etl");

    tm_symbol_places_add_guess(places, folder);
    tm_symbol_places_add_guess(places, symbols);
    /* The folder keeps its name when the trace is compressed afterwards. */
    if (extension)
        name[extension - lower_name + strlen(".etl")] = '\0';
    g_autofree char *ngen = g_strconcat(folder, "/", name, ".NGENPDB", NULL);
    tm_symbol_places_add_guess(places, ngen);
}

static void report_download(double fraction, gpointer data)
{
    TmSymbolSearch *search = data;

    if (search->options->progress)
        search->options->progress(search->from + fraction * (search->to - search->from),
                                  tm_trace_text(search->trace, search->module->name),
                                  search->options->progress_data);
}

TmSymbolSearch *tm_symbol_search_new(const TmTrace *trace, const TmSymbolOptions *options,
                                     GCancellable *cancellable, GError **error)
{
    g_autoptr(TmSymbolSearch) search = g_new0(TmSymbolSearch, 1);

    search->trace = trace;
    search->options = options;
    search->places = tm_symbol_places_new();
    search->listings =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);
    search->fetcher = tm_fetcher_new(report_download, search, cancellable);
    add_folders_beside(search->places, trace->path);
    if (!tm_symbol_places_add_path(search->places, options->path, FALSE, error))
        return NULL;
    if (!tm_symbol_places_add_path(search->places, g_getenv("_NT_SYMBOL_PATH"), TRUE, error)) {
        g_prefix_error(error, "_NT_SYMBOL_PATH: ");
        return NULL;
    }
    return g_steal_pointer(&search);
}

void tm_symbol_search_free(TmSymbolSearch *search)
{
    g_strfreev(search->zip_members);
    g_clear_pointer(&search->zip, g_bytes_unref);
    tm_fetcher_free(search->fetcher);
    g_hash_table_unref(search->listings);
    g_ptr_array_unref(search->places);
    g_free(search);
}

gboolean tm_symbol_search_covers_elf(const TmSymbolSearch *search)
{
    for (guint i = 0; i < search->places->len; i++)
        if (((const TmSymbolPlace *)search->places->pdata[i])->has_elf)
            return TRUE;
    return FALSE;
}

void tm_symbol_search_open(TmSymbolSearch *search, const TmModule *module, double from, double to,
                           TmSearchResult *result)
{
    result->problems = g_string_new(NULL);
    search->module = module;
    search->result = result;
    search->from = from;
    search->to = to;
    if (module->kind == TM_MODULE_PE)
        tm_search_pdb(search);
    else
        tm_search_elf(search);
}

void tm_search_result_clear(TmSearchResult *result)
{
    tm_symbol_file_free(result->file);
    g_free(result->origin);
    if (result->problems)
        g_string_free(result->problems, TRUE);
}

void tm_search_say(TmSymbolSearch *search, const char *format, ...)
{
    GString *problems = search->result->problems;
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    /* A folder may be both beside the trace and on the path. */
    if (!strstr(problems->str, sentence))
        g_string_append_printf(problems, "%s%s", problems->len > 0 ? " " : "", sentence);
}

void tm_search_reject(TmSymbolSearch *search, const char *source, const GError *error)
{
    if (g_error_matches(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND) ||
        g_error_matches(error, G_IO_ERROR, G_IO_ERROR_NOT_DIRECTORY))
        return;
    tm_search_say(search, "%s: %s.", source, error->message);
    search->result->has_failed = TRUE;
}

static gboolean suits_module(const TmSymbolSearch *search, const TmSymbolPlace *place)
{
    return search->module->kind == TM_MODULE_PE ? place->has_pdbs : place->has_elf;
}

gboolean tm_search_uses(const TmSymbolSearch *search, const TmSymbolPlace *place)
{
    return suits_module(search, place) &&
           !(place->is_server && (place->is_down || search->options->offline));
}

void tm_search_say_absent(TmSymbolSearch *search, const char *what)
{
    g_autoptr(GString) list = g_string_new(NULL);

    for (guint i = 0; i < search->places->len; i++) {
        const TmSymbolPlace *place = search->places->pdata[i];
        if (place->is_optional || !suits_module(search, place))
            continue;
        const char *remark = "";
        if (place->is_down)
            remark = " (which does not answer)";
        else if (place->is_server && search->options->offline)
            remark = " (not asked yet)";
        else if (!place->is_server && !g_file_test(place->location, G_FILE_TEST_EXISTS))
            remark = " (which does not exist)";
        g_string_append_printf(list, "%s%s%s", list->len > 0 ? ", " : "", place->shown, remark);
    }
    if (list->len > 0)
        tm_search_say(search, "%s was not found in %s.", what, list->str);
    else
        tm_search_say(search, "%s was not found, and no symbol path is set.", what);
}

static char *fold_case(const char *name)
{
    return g_utf8_validate(name, -1, NULL) ? g_utf8_casefold(name, -1) : g_ascii_strdown(name, -1);
}

static GHashTable *listing_of(TmSymbolSearch *search, const char *folder)
{
    GHashTable *listing = g_hash_table_lookup(search->listings, folder);

    if (!listing) {
        g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
        listing = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
        g_hash_table_insert(search->listings, g_strdup(folder), listing);
        for (const char *name; dir && (name = g_dir_read_name(dir));)
            g_hash_table_insert(listing, fold_case(name), g_strdup(name));
    }
    return listing;
}

char *tm_search_locate(TmSymbolSearch *search, const char *folder, const char *relative)
{
    g_auto(GStrv) names = g_strsplit(relative, "/", -1);
    char *path = g_strdup(folder);

    for (char **name = names; *name && path; name++) {
        g_autofree char *parent = path;
        path = g_build_filename(parent, *name, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            continue;
        g_autofree char *folded = fold_case(*name);
        const char *entry = g_hash_table_lookup(listing_of(search, parent), folded);
        g_free(path);
        path = entry ? g_build_filename(parent, entry, NULL) : NULL;
    }
    return path;
}

static void reject_cache(TmSymbolSearch *search, const char *cache, const char *cause)
{
    tm_search_say(search, "The cache %s cannot be written: %s.", cache, cause);
    search->result->has_failed = TRUE;
}

GBytes *tm_search_download(TmSymbolSearch *search, TmSymbolPlace *server, const char *request)
{
    if (server->is_down)
        return NULL;

    const char *cache = server->caches[g_strv_length(server->caches) - 1];
    g_autofree char *path = g_build_filename(cache, ".download-XXXXXX", NULL);
    int fd = g_mkdir_with_parents(cache, 0777) == 0 ? g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0666)
                                                    : -1;
    if (fd < 0) {
        reject_cache(search, cache, g_strerror(errno));
        return NULL;
    }

    g_autoptr(GError) error = NULL;
    g_autofree char *escaped = g_uri_escape_string(request, "/", FALSE);
    g_autofree char *url = g_build_path("/", server->location, escaped, NULL);
    /* Without a name, the file is gone however this process ends. */
    g_unlink(path);
    g_autoptr(GMappedFile) reply = tm_fetch(search->fetcher, url, fd, &error)
                                       ? g_mapped_file_new_from_fd(fd, TRUE, &error)
                                       : NULL;
    close(fd);
    if (reply)
        return g_mapped_file_get_bytes(reply);

    g_autofree char *shown = g_build_path("/", server->shown, request, NULL);
    tm_search_reject(search, shown, error);
    server->is_down = g_error_matches(error, G_IO_ERROR, G_IO_ERROR_HOST_UNREACHABLE);
    return NULL;
}

/* A file appears in a cache whole or not at all, so that other programs can share the cache. */
char *tm_search_keep(TmSymbolSearch *search, const TmSymbolPlace *place, const char *relative,
                     GBytes *contents)
{
    char *kept = NULL;

    for (char **cache = place->caches; *cache; cache++) {
        g_autofree char *path = g_build_filename(*cache, relative, NULL);
        g_autofree char *folder = g_path_get_dirname(path);
        g_autoptr(GError) error = NULL;
        g_mkdir_with_parents(folder, 0777);
        if (!g_file_set_contents(path, g_bytes_get_data(contents, NULL),
                                 (gssize)g_bytes_get_size(contents), &error))
            reject_cache(search, *cache, error->message);
        else if (!kept)
            kept = g_steal_pointer(&path);
    }
    return kept;
}
