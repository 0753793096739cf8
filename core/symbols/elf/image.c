#include "symbols/elf/image.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "symbols/spans.h"
#include "symbols/symbol-file.h"

typedef struct {
    const guint8 *data;
    gsize size;
    guint64 address;
} Section;

struct _TmElfImage {
    char *path;
    struct stat status;
    GBytes *bytes;
    Elf *elf;
    gboolean has_dwarf;
    gboolean has_symbol_table;
    Section unwind_index;
    Section unwind_table;
    Section shared_link;

    Elf_Scn *symbol_section; /* .symtab, or else .dynsym */
    gsize symbol_strings;
    Elf_Data *symbols; /* set once `functions` is read */
    TmSpans functions; /* ids are symbol numbers */
};

static Section section_of(Elf_Scn *section, const GElf_Shdr *header)
{
    Elf_Data *data = elf_rawdata(section, NULL);

    return data && data->d_buf ? (Section){data->d_buf, data->d_size, header->sh_addr}
                               : (Section){};
}

static void find_sections(TmElfImage *image)
{
    size_t names;

    if (elf_getshdrstrndx(image->elf, &names) != 0)
        return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
            continue;

        const char *name = elf_strptr(image->elf, names, header.sh_name);
        if (header.sh_type == SHT_SYMTAB ||
            (header.sh_type == SHT_DYNSYM && !image->has_symbol_table)) {
            image->has_symbol_table = header.sh_type == SHT_SYMTAB;
            image->symbol_section = section;
            image->symbol_strings = header.sh_link;
        } else if (g_strcmp0(name, ".eh_frame_hdr") == 0) {
            image->unwind_index = section_of(section, &header);
        } else if (g_strcmp0(name, ".eh_frame") == 0) {
            image->unwind_table = section_of(section, &header);
        } else if (g_strcmp0(name, ".gnu_debugaltlink") == 0) {
            image->shared_link = section_of(section, &header);
        } else if (g_strcmp0(name, ".debug_info") == 0 || g_strcmp0(name, ".zdebug_info") == 0) {
            image->has_dwarf = TRUE;
        }
    }
}

static char *hexadecimal(const guint8 *bytes, gssize length)
{
    GString *text = g_string_new(NULL);

    for (gssize i = 0; i < length; i++)
        g_string_append_printf(text, "%02x", bytes[i]);
    return g_string_free(text, FALSE);
}

char *tm_elf_build_id(Elf *elf)
{
    const void *id = NULL;
    gssize length = dwelf_elf_gnu_build_id(elf, &id);

    return hexadecimal(id, length);
}

static gboolean check_build(Elf *elf, const char *build_id, GError **error)
{
    if (elf_kind(elf) != ELF_K_ELF)
        return tm_fail(error, TM_ERROR_FORMAT, "it is not an ELF file");

    g_autofree char *own_id = tm_elf_build_id(elf);
    if (g_ascii_strcasecmp(own_id, build_id) != 0)
        return tm_fail(error, TM_ERROR_FORMAT, "it is from another build (its build id is %s)",
                       *own_id ? own_id : "missing");
    return TRUE;
}

Elf *tm_elf_open(GBytes *bytes, const char *build_id, GError **error)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory((char *)g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));

    if (check_build(elf, build_id, error))
        return elf;
    elf_end(elf);
    return NULL;
}

TmElfImage *tm_elf_image_open(const char *path, const char *build_id, GError **error)
{
    g_autoptr(TmElfImage) image = g_new0(TmElfImage, 1);

    image->path = g_strdup(path);
    stat(path, &image->status);
    image->bytes = tm_map_regular_file(path, error);
    image->elf = image->bytes ? tm_elf_open(image->bytes, build_id, error) : NULL;
    if (!image->elf)
        return NULL;
    find_sections(image);
    return g_steal_pointer(&image);
}

void tm_elf_image_free(TmElfImage *image)
{
    tm_vector_clear(&image->functions);
    elf_end(image->elf);
    g_clear_pointer(&image->bytes, g_bytes_unref);
    g_free(image->path);
    g_free(image);
}

const char *tm_elf_image_path(const TmElfImage *image)
{
    return image->path;
}

Elf *tm_elf_image_elf(const TmElfImage *image)
{
    return image->elf;
}

gboolean tm_elf_image_has_dwarf(const TmElfImage *image)
{
    return image->has_dwarf;
}

gboolean tm_elf_image_has_symbol_table(const TmElfImage *image)
{
    return image->has_symbol_table;
}

guint32 tm_elf_image_crc(const TmElfImage *image)
{
    return crc32_z(0, g_bytes_get_data(image->bytes, NULL), g_bytes_get_size(image->bytes));
}

char *tm_elf_image_shared_file(const TmElfImage *image, const char **path)
{
    const Section *link = &image->shared_link;
    const guint8 *path_end = link->size > 0 ? memchr(link->data, 0, link->size) : NULL;

    if (!path_end)
        return NULL;
    *path = (const char *)link->data;
    return hexadecimal(path_end + 1, link->data + link->size - (path_end + 1));
}

gboolean tm_elf_image_is_overwritten(const TmElfImage *image)
{
    const struct stat *then = &image->status;
    struct stat now;

    return stat(image->path, &now) == 0 && now.st_dev == then->st_dev &&
           now.st_ino == then->st_ino &&
           (now.st_size != then->st_size || now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != then->st_mtim.tv_nsec);
}

static gint64 read_signed(const Section *section, gsize offset)
{
    gint32 value;

    memcpy(&value, section->data + offset, sizeof value);
    return value;
}

guint64 tm_elf_image_function_start(const TmElfImage *image, guint64 address)
{
    /* The one form that linkers write: a header, then sorted (function, entry) offsets. */
    static const guint8 form[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                  DW_EH_PE_datarel | DW_EH_PE_sdata4};
    enum {
        HEADER = 12,
        PAIR = 8,
        ENTRY_START = 8,
        ENTRY_LENGTH = 12,
        ENTRY_END = 16
    };
    const Section *index = &image->unwind_index;
    const Section *table = &image->unwind_table;

    if (index->size < HEADER || memcmp(index->data, form, sizeof form) != 0)
        return 0;

    gsize low = 0;
    gsize high = MIN((guint32)read_signed(index, 8), (index->size - HEADER) / PAIR);
    while (low < high) {
        gsize middle = low + (high - low) / 2;
        if (index->address + read_signed(index, HEADER + middle * PAIR) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return 0;

    gsize pair = HEADER + (low - 1) * PAIR;
    guint64 start = index->address + read_signed(index, pair);
    guint64 entry = index->address + read_signed(index, pair + 4) - table->address;
    if (table->size < ENTRY_END || entry > table->size - ENTRY_END)
        return 0;

    /* An entry whose start reads right as 32 relative bits has its length in 32 bits too. */
    guint64 own_start =
        table->address + entry + ENTRY_START + read_signed(table, entry + ENTRY_START);
    guint32 length = read_signed(table, entry + ENTRY_LENGTH);
    return own_start == start && address - start < length ? start : 0;
}

static void read_functions(TmElfImage *image)
{
    GElf_Sym symbol;

    image->symbols = elf_getdata(image->symbol_section, NULL);
    for (int i = 1; gelf_getsym(image->symbols, i, &symbol); i++) {
        int type = GELF_ST_TYPE(symbol.st_info);
        if ((type == STT_FUNC || type == STT_GNU_IFUNC) && symbol.st_shndx != SHN_UNDEF)
            tm_vector_push(&image->functions,
                           (TmSpan){symbol.st_value, symbol.st_value + symbol.st_size, i});
    }
    tm_spans_sort(&image->functions);
}

const char *tm_elf_image_symbol(TmElfImage *image, guint64 address, guint64 *start)
{
    enum {
        MAX_ALIASES = 64
    };

    if (image->symbol_section && !image->symbols)
        read_functions(image);

    const TmSpan *last = tm_spans_before(&image->functions, address);
    const char *best = NULL;
    gsize best_cost = G_MAXSIZE;
    gsize n = last ? MIN(last - image->functions.data + 1, MAX_ALIASES) : 0;
    for (gsize i = 0; i < n && (last - i)->start == last->start; i++) {
        const TmSpan *alias = last - i;
        GElf_Sym symbol;
        if (address >= alias->end && (alias->end != alias->start || alias->start != *start))
            continue;
        if (!gelf_getsym(image->symbols, (int)alias->id, &symbol))
            continue;

        /* Of several names for one function, the public one: strdup, not __GI___strdup. */
        const char *name = elf_strptr(image->elf, image->symbol_strings, symbol.st_name);
        if (!name || !*name)
            continue;
        gsize cost = 2 * strspn(name, "_") + (GELF_ST_BIND(symbol.st_info) == STB_LOCAL);
        if (cost <= best_cost) {
            best = name;
            best_cost = cost;
        }
    }
    if (best)
        *start = last->start;
    return best;
}
