#include <string.h>

#include "symbols/pdb/pdb.h"
#include "symbols/search-private.h"
#include "symbols/unpack.h"

#define MAX_NAME_LENGTH 255

/* Both parts come from the trace, and are checked before they become a path or a URL. */
typedef struct {
    TmSymbolSearch *search;
    const char *name;
    const char *packed_name; /* name.pd_ */
    const char *identity;
} Wanted;

static char *store_path(const Wanted *wanted, const char *file)
{
    return g_strjoin("/", wanted->name, wanted->identity, file, NULL);
}

/* `place` is NULL for the trace's zip, whose PDBs are never cached. */
static gboolean try_bytes(const Wanted *wanted, const TmSymbolPlace *place, GBytes *bytes,
                          const char *source)
{
    TmSearchResult *result = wanted->search->result;
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) pdb = tm_is_cab(bytes) ? tm_unpack(bytes, 0, &error) : g_bytes_ref(bytes);

    result->file = pdb ? tm_pdb_open(pdb, wanted->identity, &error) : NULL;
    if (!result->file) {
        tm_search_reject(wanted->search, source, error);
        return FALSE;
    }
    result->origin = g_strdup(source);
    result->is_complete = TRUE;
    if (place) {
        g_autofree char *relative = store_path(wanted, wanted->name);
        g_free(tm_search_keep(wanted->search, place, relative, pdb));
    }
    return TRUE;
}

static gboolean try_file(const Wanted *wanted, const TmSymbolPlace *place, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = tm_map_regular_file(path, &error);

    if (!bytes)
        tm_search_reject(wanted->search, path, error);
    return bytes && try_bytes(wanted, place, bytes, path);
}

/* In place of a PDB, a store may hold file.ptr: "PATH:" and where it is, or "MSG:" and why not. */
static gboolean try_pointer(const Wanted *wanted, const TmSymbolPlace *place, const char *pointer)
{
    g_autoptr(GBytes) bytes = tm_map_regular_file(pointer, NULL);
    if (!bytes || g_bytes_get_size(bytes) == 0)
        return FALSE;

    g_autofree char *text =
        g_strndup(g_bytes_get_data(bytes, NULL), MIN(g_bytes_get_size(bytes), PATH_MAX));
    g_strstrip(text);
    const char *target = g_str_has_prefix(text, "PATH:") ? text + strlen("PATH:") : text;
    if (g_path_is_absolute(target) && try_file(wanted, place, target))
        return TRUE;
    tm_search_say(wanted->search, "%s says “%s”.", pointer, text);
    return FALSE;
}

static gboolean try_folder(const Wanted *wanted, const TmSymbolPlace *place)
{
    if (g_file_test(place->location, G_FILE_TEST_IS_REGULAR)) {
        g_autofree char *name = g_path_get_basename(place->location);
        return (g_ascii_strcasecmp(name, wanted->name) == 0 ||
                g_ascii_strcasecmp(name, wanted->packed_name) == 0) &&
               try_file(wanted, place, place->location);
    }

    /* A large store has one more level, of each name's first two characters. */
    g_autofree char *marker = tm_search_locate(wanted->search, place->location, "index2.txt");
    g_autofree char *tier =
        g_utf8_substring(wanted->name, 0, MIN(2, g_utf8_strlen(wanted->name, -1)));
    g_autofree char *folder =
        g_build_filename(marker ? tier : "", wanted->name, wanted->identity, NULL);
    const char *const candidates[][2] = {
        {folder, wanted->name},    {folder, wanted->packed_name}, {"", wanted->name},
        {"", wanted->packed_name}, {folder, "file.ptr"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(candidates); i++) {
        g_autofree char *relative = g_build_filename(candidates[i][0], candidates[i][1], NULL);
        g_autofree char *path = tm_search_locate(wanted->search, place->location, relative);
        if (!path || g_file_test(path, G_FILE_TEST_IS_DIR))
            continue;
        if (i + 1 == G_N_ELEMENTS(candidates) ? try_pointer(wanted, place, path)
                                              : try_file(wanted, place, path))
            return TRUE;
    }
    return FALSE;
}

static gboolean try_server(const Wanted *wanted, TmSymbolPlace *server)
{
    const char *const files[] = {wanted->name, wanted->packed_name};

    for (gsize i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *request = store_path(wanted, files[i]);
        g_autofree char *source = g_build_path("/", server->shown, request, NULL);
        g_autoptr(GBytes) reply = tm_search_download(wanted->search, server, request);
        if (reply && try_bytes(wanted, server, reply, source))
            return TRUE;
    }
    return FALSE;
}

static gboolean try_zip(const Wanted *wanted)
{
    TmSymbolSearch *search = wanted->search;

    if (!search->zip_members) {
        search->zip = tm_map_regular_file(search->trace->path, NULL);
        search->zip_members = search->zip ? tm_list_zip(search->zip) : g_new0(char *, 1);
    }
    for (guint i = 0; search->zip_members[i]; i++) {
        const char *member = search->zip_members[i];
        const char *slash = strrchr(member, '/');
        const char *name = slash ? slash + 1 : member;
        if (g_ascii_strcasecmp(name, wanted->name) != 0 &&
            g_ascii_strcasecmp(name, wanted->packed_name) != 0)
            continue;

        g_autoptr(GError) error = NULL;
        g_autofree char *source = g_strdup_printf("%s in %s", member, search->trace->path);
        g_autoptr(GBytes) bytes = tm_unpack(search->zip, i, &error);
        if (bytes && try_bytes(wanted, NULL, bytes, source))
            return TRUE;
        if (error)
            tm_search_reject(search, source, error);
    }
    return FALSE;
}

static const char *file_name_of(const char *windows_path)
{
    const char *name = windows_path;

    for (const char *at = windows_path; *at; at++)
        if (strchr("\\/:", *at))
            name = at + 1;
    return name;
}

static gboolean is_plain_name(const char *name)
{
    for (const char *at = name; *at; at++)
        if (g_ascii_iscntrl(*at))
            return FALSE;
    /* No leading dots: the first two characters may become a folder's name too. */
    return *name && *name != '.' && strlen(name) <= MAX_NAME_LENGTH;
}

static gboolean is_identity(const char *text)
{
    gsize length = strspn(text, "0123456789ABCDEF");

    return !text[length] && length > 32 && length <= 40;
}

void tm_search_pdb(TmSymbolSearch *search)
{
    const char *name = file_name_of(tm_trace_text(search->trace, search->module->pdb_path));
    g_autofree char *identity =
        g_ascii_strup(tm_trace_text(search->trace, search->module->identity), -1);

    if (!*identity) {
        tm_search_say(search, "The trace does not say which PDB belongs to it. Merging the trace "
                              "on the machine that recorded it (xperf -merge) adds that.");
        return;
    }
    if (!is_plain_name(name) || !is_identity(identity)) {
        tm_search_say(search, "The trace gives its PDB a name that cannot be searched for.");
        return;
    }

    g_autofree char *packed_name =
        g_strdup_printf("%.*s_", (int)(g_utf8_prev_char(name + strlen(name)) - name), name);
    Wanted wanted = {search, name, packed_name, identity};
    if (try_zip(&wanted))
        return;
    for (guint i = 0; i < search->places->len; i++) {
        TmSymbolPlace *place = search->places->pdata[i];
        if (tm_search_uses(search, place) &&
            (place->is_server ? try_server(&wanted, place) : try_folder(&wanted, place)))
            return;
    }

    g_autofree char *what = g_strdup_printf("%s (%s)", name, identity);
    tm_search_say_absent(search, what);
}
