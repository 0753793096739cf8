#include "symbols/pdb/pdb.h"

#include "symbols/demangle.h"
#include "symbols/pdb/compiland.h"
#include "symbols/pdb/undecorate.h"
#include "symbols/spans.h"

enum {
    INFO_STREAM = 1,
    DBI_STREAM = 3,
    NO_STREAM = 0xffff
};
enum {
    INFO_AGE = 8,
    INFO_GUID = 12,
    INFO_NAMED_STREAMS = 28
};
enum {
    DBI_AGE = 8,
    DBI_RECORD_STREAM = 20,
    DBI_MACHINE = 58,
    DBI_HEADER = 64
};
enum {
    MODULE_STREAM = 34,
    MODULE_SYMBOLS = 36,
    MODULE_OLD_LINES = 40,
    MODULE_LINES = 44
};
enum {
    MODULE_NAMES = 64
};
enum {
    PUBLIC_OFFSET = 4,
    PUBLIC_SECTION = 8,
    PUBLIC_NAME = 10,
    S_PUB32 = 0x110e
};

/* The parts of the DBI stream, in the order that they are stored. */
enum {
    MODULES,
    CONTRIBUTIONS,
    SECTION_MAP,
    FILES,
    TYPE_SERVERS,
    EDITS,
    EXTRA_STREAMS,
    N_PARTS
};
enum {
    OMAP_TO_SOURCE = 3,
    SECTION_HEADERS = 5,
    ORIGINAL_SECTION_HEADERS = 10
};

#define MACHINE_X86 0x14c
#define CONTRIBUTIONS_V2 (0xeffe0000 + 20140516)
#define PAGE 0x1000

typedef struct {
    TmSlice entry;
    TmCompiland *compiland;
} Module;

typedef struct {
    TmSymbolFile file;
    TmMsf *msf;
    TmPdbTypes *types;
    TmSlice dbi;
    TmSlice parts[N_PARTS];
    TmSlice omap;
    TmSpans sections;      /* by RVA; ids are section numbers */
    TmSpans contributions; /* ids are module numbers */
    TM_VECTOR(Module) modules;
    TmSlice file_names;

    gboolean has_read_publics;
    TmSlice records;
    TmSpans publics;          /* ids are offsets in `records` */
    GHashTable *public_names; /* by the same */
} Pdb;

static void split_dbi(Pdb *pdb)
{
    static const gsize size_fields[N_PARTS] = {24, 28, 32, 36, 40, 52, 48};
    gsize at = DBI_HEADER;

    for (guint part = 0; part < N_PARTS; part++) {
        gsize size = tm_slice_u32(pdb->dbi, size_fields[part]);
        pdb->parts[part] = tm_slice(pdb->dbi, at, size);
        at += size;
    }
}

static TmSlice extra_stream(Pdb *pdb, gsize which)
{
    return tm_msf_stream(pdb->msf, tm_slice_u16(pdb->parts[EXTRA_STREAMS], 2 * which));
}

static void read_sections(Pdb *pdb)
{
    enum {
        HEADER = 40,
        HEADER_SIZE = 8,
        HEADER_RVA = 12,
        MAP_ROW = 20,
        MAP_SIZE = 16
    };

    /* A tool that reordered the code after linking leaves a map back to the linker's layout. */
    pdb->omap = extra_stream(pdb, OMAP_TO_SOURCE);
    TmSlice headers =
        extra_stream(pdb, pdb->omap.size ? ORIGINAL_SECTION_HEADERS : SECTION_HEADERS);
    for (gsize at = 0; at + HEADER <= headers.size; at += HEADER) {
        guint64 start = tm_slice_u32(headers, at + HEADER_RVA);
        guint64 size = tm_slice_u32(headers, at + HEADER_SIZE);
        if (size > 0)
            tm_vector_push(&pdb->sections, (TmSpan){start, start + size, at / HEADER + 1});
    }

    /* NGEN writes no headers, only sizes: its sections follow each other page by page. */
    TmSlice map = headers.size ? (TmSlice){} : tm_slice_from(pdb->parts[SECTION_MAP], 4);
    guint64 start = PAGE;
    for (gsize at = 0; at + MAP_ROW <= map.size; at += MAP_ROW) {
        guint64 size = tm_slice_u32(map, at + MAP_SIZE);
        tm_vector_push(&pdb->sections, (TmSpan){start, start + size, at / MAP_ROW + 1});
        start += (size + PAGE - 1) / PAGE * PAGE;
    }
    tm_spans_sort(&pdb->sections);
}

static void read_modules(Pdb *pdb)
{
    TmSlice list = pdb->parts[MODULES];

    for (gsize at = 0; at + MODULE_NAMES < list.size; at = (at + 3) / 4 * 4) {
        tm_vector_push(&pdb->modules, (Module){tm_slice(list, at, MODULE_NAMES)});
        at += MODULE_NAMES;
        for (guint name = 0; name < 2 && at < list.size; name++)
            at += strnlen((const char *)list.data + at, list.size - at) + 1;
    }
}

static void read_contributions(Pdb *pdb)
{
    enum {
        SECTION = 0,
        OFFSET = 4,
        SIZE = 8,
        FLAGS = 12,
        MODULE = 16,
        DATA_FLAGS = 0xc0
    };
    enum {
        CODE_FLAGS = 0x20000020
    };
    TmSlice list = pdb->parts[CONTRIBUTIONS];
    gsize stride = tm_slice_u32(list, 0) == CONTRIBUTIONS_V2 ? 32 : 28;

    for (gsize at = 4; at + stride <= list.size; at += stride) {
        TmSlice row = tm_slice(list, at, stride);
        guint64 start = tm_pdb_address(tm_slice_u16(row, SECTION), tm_slice_u32(row, OFFSET));
        guint32 size = tm_slice_u32(row, SIZE);
        guint32 flags = tm_slice_u32(row, FLAGS);
        if (size > 0 && ((flags & CODE_FLAGS) || !(flags & DATA_FLAGS)))
            tm_vector_push(&pdb->contributions,
                           (TmSpan){start, start + size, tm_slice_u16(row, MODULE)});
    }
    tm_spans_sort(&pdb->contributions);
}

/* The info stream ends in names, a hash table's header and two bit sets, and (name, stream) pairs.
 */
static TmSlice named_stream(Pdb *pdb, const char *name)
{
    TmSlice info = tm_slice_from(tm_msf_stream(pdb->msf, INFO_STREAM), INFO_NAMED_STREAMS);
    TmSlice names = tm_slice(info, 4, tm_slice_u32(info, 0));
    gsize at = 4 + names.size;
    gsize n = tm_slice_u32(info, at);

    at += 8;
    for (guint bit_set = 0; bit_set < 2; bit_set++)
        at += 4 + 4 * (gsize)tm_slice_u32(info, at);
    for (; n > 0 && at < info.size; n--, at += 8)
        if (g_str_equal(tm_slice_text(tm_slice(names, tm_slice_u32(info, at), 64), 0), name))
            return tm_msf_stream(pdb->msf, tm_slice_u32(info, at + 4));
    return (TmSlice){};
}

static const TmCompiland *compiland_of(Pdb *pdb, gsize number)
{
    if (number >= pdb->modules.len)
        return NULL;

    Module *module = &pdb->modules.data[number];
    guint16 stream_number = tm_slice_u16(module->entry, MODULE_STREAM);
    if (!module->compiland && stream_number != NO_STREAM) {
        TmSlice stream = tm_msf_stream(pdb->msf, stream_number);
        gsize symbols = tm_slice_u32(module->entry, MODULE_SYMBOLS);
        gsize lines_at = symbols + tm_slice_u32(module->entry, MODULE_OLD_LINES);
        module->compiland = tm_compiland_new(
            tm_slice(stream, 0, symbols),
            tm_slice(stream, lines_at, tm_slice_u32(module->entry, MODULE_LINES)), pdb->file_names);
    }
    return module->compiland;
}

static void read_publics(Pdb *pdb)
{
    TmRecord record;

    pdb->has_read_publics = TRUE;
    pdb->records = tm_msf_stream(pdb->msf, tm_slice_u16(pdb->dbi, DBI_RECORD_STREAM));
    for (gsize at = 0; (record = tm_slice_record(pdb->records, at)).kind; at = record.next) {
        guint64 start = tm_pdb_address(tm_slice_u16(record.body, PUBLIC_SECTION),
                                       tm_slice_u32(record.body, PUBLIC_OFFSET));
        if (record.kind == S_PUB32)
            tm_vector_push(&pdb->publics, (TmSpan){.start = start, .id = at});
    }
    tm_spans_sort(&pdb->publics);
}

static const char *public_name(Pdb *pdb, gsize at)
{
    char *name = g_hash_table_lookup(pdb->public_names, GSIZE_TO_POINTER(at));

    if (!name) {
        const char *symbol = tm_slice_text(tm_slice_record(pdb->records, at).body, PUBLIC_NAME);
        name = tm_undecorate(symbol, tm_slice_u16(pdb->dbi, DBI_MACHINE) == MACHINE_X86);
        if (tm_is_mangled(name) && !strchr(name, '@')) {
            g_autofree char *mangled = name;
            name = tm_demangle(mangled);
        }
        g_hash_table_insert(pdb->public_names, GSIZE_TO_POINTER(at), name);
    }
    return *name ? name : NULL;
}

/* Publics have no size. One that lies before `floor` belongs to other code. */
static void find_public(Pdb *pdb, guint64 address, guint64 floor, TmFound *found)
{
    if (!pdb->has_read_publics)
        read_publics(pdb);

    const TmSpan *nearest = tm_spans_before(&pdb->publics, address);
    if (!nearest || nearest->start < floor)
        return;
    if (found->n_frames == 0)
        found->frames[found->n_frames++] = (TmFoundFrame){};
    found->frames[0].function = public_name(pdb, nearest->id);
    found->function_offset = address + 1 - nearest->start;
}

static guint64 linker_rva(const Pdb *pdb, guint64 rva)
{
    if (pdb->omap.size == 0)
        return rva;

    TmSlice row = tm_slice_row_before(pdb->omap, 8, rva);
    guint32 target = tm_slice_u32(row, 4);
    return target ? target + (rva - tm_slice_u32(row, 0)) : 0;
}

static void find(TmSymbolFile *file, guint64 return_address, TmFound *found)
{
    Pdb *pdb = (Pdb *)file;
    guint64 rva = return_address <= G_MAXUINT32 ? linker_rva(pdb, return_address - 1) : 0;
    const TmSpan *section = rva ? tm_spans_holding(&pdb->sections, rva) : NULL;
    if (!section)
        return;

    guint64 address = tm_pdb_address(section->id, rva - section->start);
    const TmSpan *piece = tm_spans_holding(&pdb->contributions, address);
    const TmCompiland *compiland = piece ? compiland_of(pdb, piece->id) : NULL;
    if (compiland)
        tm_compiland_find(compiland, pdb->types, address, found);
    if (found->n_frames == 0 || !found->frames[0].function)
        find_public(pdb, address, piece ? piece->start : tm_pdb_address(section->id, 0), found);
    if (pdb->omap.size > 0)
        found->function_offset = 0;
}

static void free_pdb(TmSymbolFile *file)
{
    g_autofree Pdb *pdb = (Pdb *)file;

    for (gsize i = 0; i < pdb->modules.len; i++)
        g_clear_pointer(&pdb->modules.data[i].compiland, tm_compiland_free);
    tm_vector_clear(&pdb->modules);
    tm_vector_clear(&pdb->sections);
    tm_vector_clear(&pdb->contributions);
    tm_vector_clear(&pdb->publics);
    g_hash_table_unref(pdb->public_names);
    tm_pdb_types_free(pdb->types);
    tm_msf_free(pdb->msf);
}

static gboolean check_identity(Pdb *pdb, const char *identity, GError **error)
{
    TmSlice info = tm_msf_stream(pdb->msf, INFO_STREAM);
    TmSlice guid = tm_slice(info, INFO_GUID, 16);

    if (guid.size < 16 || pdb->dbi.size < DBI_HEADER)
        return tm_fail(error, TM_ERROR_FORMAT, "it is damaged, or describes no program");

    /* Tools that edit a PDB raise the info stream's age; the image holds the DBI stream's. */
    guint32 age = tm_slice_u32(pdb->dbi, DBI_AGE);
    g_autofree char *own = g_strdup_printf(
        "%08X%04X%04X%08X%08X%X", tm_slice_u32(guid, 0), tm_slice_u16(guid, 4),
        tm_slice_u16(guid, 6), GUINT32_SWAP_LE_BE(tm_slice_u32(guid, 8)),
        GUINT32_SWAP_LE_BE(tm_slice_u32(guid, 12)), age ? age : tm_slice_u32(info, INFO_AGE));
    if (identity && g_ascii_strcasecmp(own, identity) != 0)
        return tm_fail(error, TM_ERROR_FORMAT,
                       "it is from another build (its GUID and age are %s, not %s)", own, identity);
    return TRUE;
}

TmSymbolFile *tm_pdb_open(GBytes *bytes, const char *identity, GError **error)
{
    enum {
        NAMES_HEADER = 12
    };
    TmMsf *msf = tm_msf_open(bytes, error);
    if (!msf)
        return NULL;

    Pdb *pdb = g_new0(Pdb, 1);
    g_autoptr(TmSymbolFile) file = &pdb->file;
    pdb->file = (TmSymbolFile){find, free_pdb};
    pdb->msf = msf;
    pdb->types = tm_pdb_types_new(msf);
    pdb->public_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    pdb->dbi = tm_msf_stream(msf, DBI_STREAM);
    if (!check_identity(pdb, identity, error))
        return NULL;

    split_dbi(pdb);
    read_sections(pdb);
    read_modules(pdb);
    read_contributions(pdb);
    pdb->file_names = tm_slice_from(named_stream(pdb, "/names"), NAMES_HEADER);
    return g_steal_pointer(&file);
}
