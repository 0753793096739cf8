#include "symbols/elf/module.h"

#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/demangle.h"
#include "symbols/elf/dwarf-index.h"
#include "symbols/elf/image.h"

#define DEBUG_ROOT "/usr/lib/debug"

/* Only libdw's plain interface is used: its libdwfl half would ask $DEBUGINFOD_URLS by itself. */
struct _TmElfModule {
    TmSymbolFile file;
    char *build_id;
    GPtrArray *images;
    TmElfImage *richest;
    const char *debug_link;
    GElf_Word debug_link_crc;
    gboolean is_overwritten;
    char *shared_id;
    TmElfImage *shared;

    gboolean has_opened_dwarf;
    TmDwarfIndex *dwarf;
    GHashTable *demangled; /* by the symbol's address in memory */
};

static const char *demangled(TmElfModule *module, const char *symbol)
{
    char *name = g_hash_table_lookup(module->demangled, symbol);

    if (!name) {
        name = tm_demangle(symbol);
        g_hash_table_insert(module->demangled, (gpointer)symbol, name);
    }
    return name;
}

static gboolean find_in_dwarf(TmElfModule *module, guint64 address, TmFound *found)
{
    /* Without dwz's file the DWARF has few names, and libdw would take any file at its path. */
    if (!module->has_opened_dwarf && tm_elf_module_has_dwarf(module) &&
        !tm_elf_module_missing_shared_id(module)) {
        module->has_opened_dwarf = TRUE;
        module->dwarf =
            tm_dwarf_index_new(tm_elf_image_elf(module->richest),
                               module->shared ? tm_elf_image_elf(module->shared) : NULL);
    }
    return module->dwarf && tm_dwarf_index_find(module->dwarf, address, found);
}

static void find(TmSymbolFile *file, guint64 return_address, TmFound *found)
{
    TmElfModule *module = (TmElfModule *)file;
    guint64 address = return_address - 1;
    guint64 start = 0;

    for (guint i = 0; i < module->images->len && !module->is_overwritten; i++)
        module->is_overwritten = tm_elf_image_is_overwritten(module->images->pdata[i]);
    if (module->is_overwritten)
        return;

    for (guint i = 0; i < module->images->len && !start; i++)
        start = tm_elf_image_function_start(module->images->pdata[i], address);
    if (!find_in_dwarf(module, address, found)) {
        const char *symbol =
            module->richest ? tm_elf_image_symbol(module->richest, address, &start) : NULL;
        for (guint i = 0; i < module->images->len && !symbol; i++)
            symbol = tm_elf_image_symbol(module->images->pdata[i], address, &start);
        if (symbol && found->n_frames == 0)
            found->frames[found->n_frames++] = (TmFoundFrame){};
        if (symbol && (!found->frames[0].function || tm_is_mangled(symbol)))
            found->frames[0].function = demangled(module, symbol);
    }
    if (start)
        found->function_offset = return_address - start;
}

static void free_module(TmSymbolFile *file)
{
    g_autofree TmElfModule *module = (TmElfModule *)file;

    g_clear_pointer(&module->dwarf, tm_dwarf_index_free);
    g_hash_table_unref(module->demangled);
    g_ptr_array_unref(module->images);
    g_clear_pointer(&module->shared, tm_elf_image_free);
    g_free(module->shared_id);
    g_free(module->build_id);
}

TmElfModule *tm_elf_module_new(const char *build_id)
{
    TmElfModule *module = g_new0(TmElfModule, 1);

    module->file = (TmSymbolFile){find, free_module};
    module->build_id = g_strdup(build_id);
    module->images = g_ptr_array_new_with_free_func((GDestroyNotify)tm_elf_image_free);
    module->demangled = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return module;
}

TmSymbolFile *tm_elf_module_as_file(TmElfModule *module)
{
    return &module->file;
}

static int richness(const TmElfImage *image)
{
    return 2 * tm_elf_image_has_dwarf(image) + tm_elf_image_has_symbol_table(image);
}

static void find_installed_shared_file(TmElfModule *module)
{
    const char *link;

    module->shared_id = tm_elf_image_shared_file(module->richest, &link);
    g_autofree char *by_id = module->shared_id ? tm_build_id_path(module->shared_id) : NULL;
    if (!by_id)
        return;

    g_autofree char *real_path = realpath(tm_elf_image_path(module->richest), NULL);
    g_autofree char *folder = g_path_get_dirname(real_path ? real_path : "/");
    g_autofree char *linked = g_canonicalize_filename(link, folder);
    g_autofree char *installed = g_build_filename(DEBUG_ROOT, by_id, NULL);
    module->shared = tm_elf_image_open(linked, module->shared_id, NULL);
    if (!module->shared)
        module->shared = tm_elf_image_open(installed, module->shared_id, NULL);
}

gboolean tm_elf_module_add(TmElfModule *module, const char *path, GError **error)
{
    if (tm_elf_module_missing_shared_id(module)) {
        module->shared = tm_elf_image_open(path, module->shared_id, error);
        return module->shared != NULL;
    }

    g_autoptr(TmElfImage) image = tm_elf_image_open(path, module->build_id, error);

    if (!image)
        return FALSE;
    if (!*module->build_id && module->debug_link &&
        tm_elf_image_crc(image) != module->debug_link_crc)
        return tm_fail(error, TM_ERROR_FORMAT, "it is from another build (its checksum differs)");

    if (!module->debug_link)
        module->debug_link =
            dwelf_elf_gnu_debuglink(tm_elf_image_elf(image), &module->debug_link_crc);
    if (!module->richest || richness(image) > richness(module->richest))
        module->richest = image;
    if (module->richest == image && tm_elf_image_has_dwarf(image) && !module->shared_id)
        find_installed_shared_file(module);
    g_ptr_array_add(module->images, g_steal_pointer(&image));
    return TRUE;
}

static void try_debug_file(TmElfModule *module, const char *root, const char *folder,
                           const char *name)
{
    if (!name || tm_elf_module_has_dwarf(module))
        return;

    g_autofree char *path = g_build_filename(root, folder, name, NULL);
    tm_elf_module_add(module, path, NULL);
}

gboolean tm_elf_module_add_installed(TmElfModule *module, const char *path, GError **error)
{
    gboolean has_binary = tm_elf_module_add(module, path, error);
    g_autofree char *by_id = tm_build_id_path(module->build_id);
    g_autofree char *real_path = realpath(path, NULL);

    try_debug_file(module, DEBUG_ROOT, "", by_id);
    if (real_path) {
        g_autofree char *folder = g_path_get_dirname(real_path);
        try_debug_file(module, folder, "", module->debug_link);
        try_debug_file(module, folder, ".debug", module->debug_link);
        try_debug_file(module, DEBUG_ROOT, folder, module->debug_link);
    }
    return has_binary;
}

const char *tm_elf_module_debug_link(const TmElfModule *module)
{
    return module->debug_link;
}

const char *tm_elf_module_missing_shared_id(const TmElfModule *module)
{
    return module->shared ? NULL : module->shared_id;
}

gboolean tm_elf_module_has_dwarf(const TmElfModule *module)
{
    return module->richest && tm_elf_image_has_dwarf(module->richest);
}

const char *tm_elf_module_origin(const TmElfModule *module)
{
    return module->richest ? tm_elf_image_path(module->richest) : NULL;
}

char *tm_build_id_path(const char *build_id)
{
    g_autofree char *id = g_ascii_strdown(build_id, -1);

    if (strlen(id) < 4 || id[strspn(id, "0123456789abcdef")])
        return NULL;
    return g_strdup_printf(".build-id/%.2s/%s.debug", id, id + 2);
}
