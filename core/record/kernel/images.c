#include "record/kernel/images.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "record/clocks.h"
#include "record/text-files.h"

/* kallsyms gives no sizes, so this much is allowed for the last function of a section. */
#define LAST_FUNCTION_SIZE 4096
#define MAX_READINGS 20

static TmKernelImage *find_module(const TmKernelImages *images, const char *name, gsize length)
{
    for (gsize i = 0; i < images->modules.len; i++) {
        TmKernelImage *module = &images->modules.data[i];
        if (strncmp(module->name, name, length) == 0 && !module->name[length])
            return module;
    }
    return NULL;
}

const TmKernelImage *tm_kernel_images_find(const TmKernelImages *images, const char *module)
{
    return find_module(images, module, strlen(module));
}

/* "dummy 16384 0 - Live 0xffffffffc0345000" */
static void parse_modules(TmKernelImages *images, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

    for (GStrv line = lines; *line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, " ", -1);
        if (g_strv_length(words) < 6)
            continue;

        TmKernelImage module = {
            .name = g_string_chunk_insert(images->strings, words[0]),
            .start = g_ascii_strtoull(words[5], NULL, 16),
            .size = g_ascii_strtoull(words[1], NULL, 10),
        };
        tm_vector_push(&images->modules, module);
    }
}

/* "ffffffffc0345010 t dummy_setup\t[dummy]" */
[[gnu::nonnull]] static void parse_symbols(TmKernelImages *images, const char *text)
{
    for (const char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
        char *type = NULL;
        guint64 address = *line == '\n' ? 0 : strtoull(line, &type, 16);
        const char *tab = memchr(line, '\t', end - line);

        if (!tab && text + images->kernel_text_length == line)
            images->kernel_text_length = end + 1 - text;
        if (!address || end - type < 4 || !strchr("tTW", type[1]) || (tab && end - tab < 4))
            continue;

        TmKernelImage *image = tab ? find_module(images, tab + 2, end - tab - 3) : &images->kernel;
        /* The compiler's copies and parts (name.isra.0, name.cold) count as their function. */
        const char *name = type + 3;
        gsize length = strcspn(name, ".$\t\n");
        if (image && length)
            tm_vector_push(&image->symbols,
                           (TmKernelSymbol){
                               address, g_string_chunk_insert_len(images->strings, name, length)});
    }
}

/* Of several names for one address the last is used, so aliases that say little come first. */
static int compare_symbols(const void *a, const void *b)
{
    const TmKernelSymbol *left = a;
    const TmKernelSymbol *right = b;

    if (left->address != right->address)
        return left->address < right->address ? -1 : 1;

    int order = (int)strspn(right->name, "_") - (int)strspn(left->name, "_");
    if (!order)
        order = g_str_has_suffix(right->name, "_module") - g_str_has_suffix(left->name, "_module");
    return order ? order : strcmp(left->name, right->name);
}

static void find_bounds(TmKernelImage *image)
{
    const TmKernelSymbol *symbols = image->symbols.data;
    gboolean is_module = image->size != 0;

    if (!image->symbols.len) {
        image->end = image->start ? image->start + image->size : 0;
        return;
    }
    qsort(image->symbols.data, image->symbols.len, sizeof *symbols, compare_symbols);
    if (!is_module)
        image->start = symbols[0].address;
    /* Since Linux 6.4 a module's data lies apart, so its size would reach into other modules. */
    image->end = image->start;
    for (gsize i = 0; i < image->symbols.len; i++)
        if (!is_module || symbols[i].address - image->start < image->size)
            image->end = (symbols[i].address | (LAST_FUNCTION_SIZE - 1)) + 1 + LAST_FUNCTION_SIZE;
}

TmKernelImages *tm_kernel_images_parse(const char *kallsyms, const char *modules)
{
    TmKernelImages *images = g_new0(TmKernelImages, 1);

    images->strings = g_string_chunk_new(1 << 16);
    images->kernel.name = "vmlinux";
    parse_modules(images, modules ? modules : "");
    parse_symbols(images, kallsyms ? kallsyms : "");
    find_bounds(&images->kernel);
    for (gsize i = 0; i < images->modules.len; i++)
        find_bounds(&images->modules.data[i]);
    return images;
}

static gboolean have_same_modules(const TmKernelImages *left, const TmKernelImages *right)
{
    if (left->modules.len != right->modules.len)
        return FALSE;
    for (gsize i = 0; i < left->modules.len; i++) {
        const TmKernelImage *a = &left->modules.data[i];
        const TmKernelImage *b = &right->modules.data[i];
        if (!g_str_equal(a->name, b->name) || a->start != b->start || a->size != b->size)
            return FALSE;
    }
    return TRUE;
}

/* The kernel walks kallsyms by position, so it skips symbols if meanwhile a module goes, or ends
 * its start-up and trades its table for a shorter one. The list of modules shows both: the size of
 * a module drops under the same lock as its table. */
TmKernelImages *tm_kernel_images_read_from(const char *modules_path, TmReadKallsyms read_kallsyms,
                                           gpointer data)
{
    for (int attempt = 1;; attempt++) {
        gint64 time = tm_monotonic_time();
        g_autofree char *before = tm_read_text_at(AT_FDCWD, "%s", modules_path);
        g_autofree char *kallsyms = read_kallsyms(data);
        g_autofree char *after = tm_read_text_at(AT_FDCWD, "%s", modules_path);
        g_autoptr(TmKernelImages) images = tm_kernel_images_parse(kallsyms, before);
        g_autoptr(TmKernelImages) later = tm_kernel_images_parse(NULL, after);

        images->time = time;
        if (have_same_modules(images, later))
            return g_steal_pointer(&images);
        if (attempt < MAX_READINGS)
            continue;
        /* A missing symbol would give its code the name of the one before. */
        for (gsize i = 0; i < images->modules.len; i++) {
            images->modules.data[i].symbols.len = 0;
            find_bounds(&images->modules.data[i]);
        }
        return g_steal_pointer(&images);
    }
}

static char *read_all_kallsyms(gpointer data)
{
    return tm_read_text_at(AT_FDCWD, TM_KALLSYMS);
}

TmKernelImages *tm_kernel_images_read(void)
{
    return tm_kernel_images_read_from(TM_MODULE_LIST, read_all_kallsyms, NULL);
}

void tm_kernel_images_free(TmKernelImages *images)
{
    for (gsize i = 0; i < images->modules.len; i++)
        tm_vector_clear(&images->modules.data[i].symbols);
    tm_vector_clear(&images->modules);
    tm_vector_clear(&images->kernel.symbols);
    g_string_chunk_free(images->strings);
    g_free(images);
}

const char *tm_kernel_image_function(const TmKernelImage *image, guint64 address)
{
    const TmKernelSymbol *symbols = image->symbols.data;
    gsize low = 0;

    for (gsize high = image->symbols.len; low < high;) {
        gsize middle = (low + high) / 2;
        if (symbols[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low)
        return NULL;

    /* A function of the code that stays cannot reach into the code that starts the module. */
    const TmKernelSymbol *symbol = &symbols[low - 1];
    gboolean symbol_stays = symbol->address >= image->start && symbol->address < image->end;
    return symbol_stays && address >= image->end ? NULL : symbol->name;
}
