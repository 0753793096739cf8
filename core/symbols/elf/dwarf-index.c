#include "symbols/elf/dwarf-index.h"

#include <dwarf.h>
#include <gelf.h>

#include "base/int-map.h"
#include "symbols/elf/dwarf-names.h"
#include "symbols/spans.h"

#define MAX_NESTING 128

/* The code directly inside a unit, a function or an inlined call. Ids are DIE addresses. */
typedef struct {
    TmSpans code;
    gboolean is_thorough;
} Scope;

struct _TmDwarfIndex {
    Dwarf *dwarf;
    Dwarf *shared;
    TmSpans units;      /* ids are DIE offsets */
    GHashTable *scopes; /* DIE address to Scope */
    TmDwarfNames *names;
    GStringChunk *paths;
};

static void free_scope(gpointer data)
{
    g_autofree Scope *scope = data;

    tm_vector_clear(&scope->code);
}

/* libdw inflates every section that it knows when it opens a file, and skips empty ones. */
static void hide_unused_sections(Elf *elf)
{
    static const char *const unused[] = {
        ".debug_loc",      ".debug_loclists", ".debug_macro", ".debug_macinfo",
        ".debug_pubnames", ".debug_frame",    NULL,
    };
    size_t names;

    if (elf_getshdrstrndx(elf, &names) != 0)
        return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (name && g_strv_contains(unused, name)) {
            header.sh_type = SHT_NOBITS;
            gelf_update_shdr(section, &header);
        }
    }
}

static void add_span(TmSpans *spans, guint64 start, guint64 end, guint64 id)
{
    /* Linkers move the code that they discard to address 0 or 1. */
    if (start > 1 && start < end)
        tm_vector_push(spans, (TmSpan){start, end, id});
}

static void add_ranges(TmSpans *spans, Dwarf_Die *die, guint64 id)
{
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;

    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        add_span(spans, start, end, id);
}

static void index_units(TmDwarfIndex *index)
{
    g_auto(TmIntMap) listed = {};
    Dwarf_Aranges *ranges;
    size_t n_ranges;

    if (dwarf_getaranges(index->dwarf, &ranges, &n_ranges) != 0)
        n_ranges = 0;
    for (size_t i = 0; i < n_ranges; i++) {
        Dwarf_Addr start;
        Dwarf_Word length;
        Dwarf_Off unit;
        if (dwarf_getarangeinfo(dwarf_onearange(ranges, i), &start, &length, &unit) == 0) {
            add_span(&index->units, start, start + length, unit);
            tm_int_map_put(&listed, unit, 0);
        }
    }

    /* Clang leaves its units out of .debug_aranges. */
    Dwarf_Off next;
    size_t header;
    for (Dwarf_Off at = 0; !dwarf_nextcu(index->dwarf, at, &next, &header, NULL, NULL, NULL);
         at = next) {
        Dwarf_Die unit;
        if (tm_int_map_get(&listed, at + header) == TM_NONE &&
            dwarf_offdie(index->dwarf, at + header, &unit))
            add_ranges(&index->units, &unit, at + header);
    }
    tm_spans_sort(&index->units);
}

TmDwarfIndex *tm_dwarf_index_new(Elf *elf, Elf *shared)
{
    hide_unused_sections(elf);
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    if (!dwarf)
        return NULL;

    TmDwarfIndex *index = g_new0(TmDwarfIndex, 1);
    index->dwarf = dwarf;
    index->shared = shared ? dwarf_begin_elf(shared, DWARF_C_READ, NULL) : NULL;
    if (index->shared)
        dwarf_setalt(dwarf, index->shared);
    index->scopes = g_hash_table_new_full(NULL, NULL, NULL, free_scope);
    index->names = tm_dwarf_names_new();
    index->paths = g_string_chunk_new(4096);
    index_units(index);
    return index;
}

void tm_dwarf_index_free(TmDwarfIndex *index)
{
    g_string_chunk_free(index->paths);
    tm_dwarf_names_free(index->names);
    g_hash_table_unref(index->scopes);
    tm_vector_clear(&index->units);
    dwarf_end(index->dwarf);
    dwarf_end(index->shared);
    g_free(index);
}

static gboolean usually_holds_code(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_lexical_block ||
           tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

static void collect_code(Scope *scope, Dwarf_Die *parent, int wanted_tag)
{
    Dwarf_Die path[MAX_NESTING];
    int depth = dwarf_child(parent, &path[0]) == 0 ? 0 : -1;

    while (depth >= 0) {
        Dwarf_Die *die = &path[depth];
        int tag = dwarf_tag(die);
        if (tag == wanted_tag)
            add_ranges(&scope->code, die, (guintptr)die->addr);
        if ((scope->is_thorough || usually_holds_code(tag)) && depth + 1 < MAX_NESTING &&
            dwarf_child(die, die + 1) == 0) {
            depth++;
            continue;
        }
        while (depth >= 0 && dwarf_siblingof(&path[depth], &path[depth]) != 0)
            depth--;
    }
    tm_spans_sort(&scope->code);
}

/* Moves `die` to the function or inlined call in it that holds `address`. */
static gboolean descend(TmDwarfIndex *index, Dwarf_Die *die, int tag, guint64 address)
{
    Scope *scope = g_hash_table_lookup(index->scopes, die->addr);

    if (!scope) {
        scope = g_new0(Scope, 1);
        g_hash_table_insert(index->scopes, die->addr, scope);
        collect_code(scope, die, tag);
    }

    const TmSpan *span = tm_spans_holding(&scope->code, address);
    /* Types are most of a unit, and only a few, such as GCC's lambdas, have code inside. */
    if (!span && tag == DW_TAG_subprogram && !scope->is_thorough) {
        scope->is_thorough = TRUE;
        scope->code.len = 0;
        collect_code(scope, die, tag);
        span = tm_spans_holding(&scope->code, address);
    }
    return span && dwarf_die_addr_die(dwarf_cu_getdwarf(die->cu), (void *)span->id, die);
}

static const char *source_path(TmDwarfIndex *index, Dwarf_Die *unit, const char *file)
{
    Dwarf_Attribute attribute;

    if (!file || g_path_is_absolute(file))
        return file;

    /* Distributions record a relative folder, which libdw has put in front where it belongs. */
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    if (!folder || !g_path_is_absolute(folder))
        return file;
    g_autofree char *path = g_canonicalize_filename(file, folder);
    return g_string_chunk_insert_const(index->paths, path);
}

static void read_call_site(TmDwarfIndex *index, Dwarf_Die *unit, Dwarf_Die *call,
                           TmFoundFrame *caller)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    Dwarf_Files *files;

    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &number) == 0)
        caller->line = number;
    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &number) == 0 &&
        dwarf_getsrcfiles(unit, &files, NULL) == 0)
        caller->file = source_path(index, unit, dwarf_filesrc(files, number, NULL, NULL));
}

static void read_line(TmDwarfIndex *index, Dwarf_Die *unit, guint64 address, TmFoundFrame *frame)
{
    Dwarf_Line *line = dwarf_getsrc_die(unit, address);
    int number;

    if (line && dwarf_lineno(line, &number) == 0) {
        frame->file = source_path(index, unit, dwarf_linesrc(line, NULL, NULL));
        frame->line = number;
    }
}

gboolean tm_dwarf_index_find(TmDwarfIndex *index, guint64 address, TmFound *found)
{
    const TmSpan *span = tm_spans_holding(&index->units, address);
    Dwarf_Die unit;
    Dwarf_Die die;
    uint8_t unit_type;

    if (!span || !dwarf_offdie(index->dwarf, span->id, &unit) ||
        dwarf_cu_info(unit.cu, NULL, &unit_type, NULL, &die, NULL, NULL, NULL) != 0)
        return FALSE;
    /* With -gsplit-dwarf, `die` is now the unit in the .dwo file. */
    if (unit_type != DW_UT_skeleton || !die.addr)
        die = unit;

    gboolean is_from_symbol = FALSE;
    found->frames[0] = (TmFoundFrame){};
    found->n_frames = 1;
    if (descend(index, &die, DW_TAG_subprogram, address)) {
        const TmDwarfFunction *function = tm_dwarf_names_function(index->names, &die);
        is_from_symbol = function->is_from_symbol;
        found->frames[0].function = function->name;
        found->allocated_type = function->allocated_type;
        while (found->n_frames < TM_MAX_INLINE_DEPTH &&
               descend(index, &die, DW_TAG_inlined_subroutine, address)) {
            read_call_site(index, &unit, &die, &found->frames[found->n_frames - 1]);
            function = tm_dwarf_names_function(index->names, &die);
            found->frames[found->n_frames++] = (TmFoundFrame){.function = function->name};
            if (function->allocated_type)
                found->allocated_type = function->allocated_type;
        }
    }
    read_line(index, &unit, address, &found->frames[found->n_frames - 1]);
    return is_from_symbol;
}
