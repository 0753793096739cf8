#include "symbols/elf/image.h"
#include "symbols/elf/module.h"
#include "symbols/search-private.h"

typedef struct {
    TmSymbolSearch *search;
    TmElfModule *elf;
    const char *build_id;
    const char *by_build_id; /* .build-id/ab/cdef.debug */
    gboolean is_shared;
} Wanted;

static gboolean is_found(const Wanted *wanted)
{
    return wanted->is_shared ? !tm_elf_module_missing_shared_id(wanted->elf)
                             : tm_elf_module_has_dwarf(wanted->elf);
}

static void try_file(const Wanted *wanted, const char *folder, const char *relative)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *path = g_build_filename(folder, relative, NULL);

    if (!is_found(wanted) && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
        !tm_elf_module_add(wanted->elf, path, &error))
        tm_search_reject(wanted->search, path, error);
}

static void try_folder(const Wanted *wanted, const char *folder)
{
    const TmSymbolSearch *search = wanted->search;

    /* A file that the user named may be meant for another module. */
    if (g_file_test(folder, G_FILE_TEST_IS_REGULAR)) {
        tm_elf_module_add(wanted->elf, folder, NULL);
        return;
    }

    g_autofree char *in_root = g_build_filename("usr/lib/debug", wanted->by_build_id, NULL);
    g_autofree char *debug_info = g_build_filename(wanted->build_id, "debuginfo", NULL);
    g_autofree char *executable = g_build_filename(wanted->build_id, "executable", NULL);
    try_file(wanted, folder, executable);
    try_file(wanted, folder, debug_info);
    try_file(wanted, folder, wanted->by_build_id);
    try_file(wanted, folder, in_root);
    if (wanted->is_shared)
        return;

    /* Rooted, so that no ".." in it leads out of the folder. */
    g_autofree char *path =
        g_canonicalize_filename(tm_trace_text(search->trace, search->module->path), "/");
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *debug_name = g_strconcat(name, ".debug", NULL);
    try_file(wanted, folder, name);
    try_file(wanted, folder, path);
    try_file(wanted, folder, debug_name);
    if (tm_elf_module_debug_link(wanted->elf)) {
        g_autofree char *link = g_path_get_basename(tm_elf_module_debug_link(wanted->elf));
        try_file(wanted, folder, link);
    }
}

/* The cache has the layout of debuginfod's own, so the two can be one folder. */
static void try_server(const Wanted *wanted, TmSymbolPlace *server, const char *kind)
{
    g_autofree char *relative = g_build_filename(wanted->build_id, kind, NULL);
    g_autofree char *request = g_build_filename("buildid", relative, NULL);
    g_autoptr(GBytes) reply = tm_search_download(wanted->search, server, request);
    if (!reply)
        return;

    g_autoptr(GError) error = NULL;
    Elf *elf = tm_elf_open(reply, wanted->build_id, &error);
    if (!elf) {
        g_autofree char *source = g_build_path("/", server->shown, request, NULL);
        tm_search_reject(wanted->search, source, error);
        return;
    }
    elf_end(elf);
    g_autofree char *kept = tm_search_keep(wanted->search, server, relative, reply);
    if (kept)
        try_file(wanted, kept, NULL);
}

/* Looks on the symbol path for the module's debug file, or for the dwz file that this needs. */
static void search_places(TmSymbolSearch *search, TmElfModule *elf, const char *build_id,
                          gboolean is_shared)
{
    g_autofree char *by_build_id = tm_build_id_path(build_id);
    Wanted wanted = {search, elf, build_id, by_build_id, is_shared};

    for (guint i = 0; by_build_id && i < search->places->len && !is_found(&wanted); i++) {
        TmSymbolPlace *place = search->places->pdata[i];
        if (!tm_search_uses(search, place))
            continue;
        if (!place->is_server) {
            try_folder(&wanted, place->location);
            continue;
        }
        try_server(&wanted, place, "debuginfo");
        if (!tm_elf_module_origin(elf))
            try_server(&wanted, place, "executable");
    }
    if (!is_found(&wanted)) {
        g_autofree char *what = g_strdup_printf(
            "%s with build id %s", is_shared ? "The shared (dwz) file" : "A debug file", build_id);
        tm_search_say_absent(search, what);
    }
}

void tm_search_elf(TmSymbolSearch *search)
{
    const char *path = tm_trace_text(search->trace, search->module->path);
    g_autofree char *build_id =
        g_ascii_strdown(tm_trace_text(search->trace, search->module->identity), -1);
    g_autofree char *by_build_id = tm_build_id_path(build_id);
    g_autoptr(GError) error = NULL;

    if (!by_build_id) {
        tm_search_say(search,
                      "It has no build id, so no file can be shown to be of the same build.");
        return;
    }

    TmElfModule *elf = tm_elf_module_new(build_id);
    if (!tm_elf_module_add_installed(elf, path, &error))
        tm_search_reject(search, path, error);
    search_places(search, elf, build_id, FALSE);
    if (tm_elf_module_missing_shared_id(elf))
        search_places(search, elf, tm_elf_module_missing_shared_id(elf), TRUE);

    TmSearchResult *result = search->result;
    result->file = tm_elf_module_as_file(elf);
    result->origin = g_strdup(tm_elf_module_origin(elf));
    result->is_complete = tm_elf_module_has_dwarf(elf) && !tm_elf_module_missing_shared_id(elf);
}
