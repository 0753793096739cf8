#include "symbols/elf/dwarf-names.h"

#include <dwarf.h>
#include <string.h>

#include "symbols/demangle.h"
#include "symbols/spans.h"

/* Bounds every walk along references, which a damaged file can tie into a ring. */
#define MAX_STEPS 64

/* Keys are DIE addresses, which unlike offsets stay distinct across split and shared files. */
struct _TmDwarfNames {
    GHashTable *functions; /* to TmDwarfFunction */
    GHashTable *children;  /* to TmSpans that start at the children's addresses */
    GStringChunk *text;
};

static void free_spans(gpointer data)
{
    g_autofree TmSpans *spans = data;

    tm_vector_clear(spans);
}

TmDwarfNames *tm_dwarf_names_new(void)
{
    TmDwarfNames *names = g_new(TmDwarfNames, 1);

    names->functions = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    names->children = g_hash_table_new_full(NULL, NULL, NULL, free_spans);
    names->text = g_string_chunk_new(16384);
    return names;
}

void tm_dwarf_names_free(TmDwarfNames *names)
{
    g_hash_table_unref(names->functions);
    g_hash_table_unref(names->children);
    g_string_chunk_free(names->text);
    g_free(names);
}

static gboolean follow(Dwarf_Die *die, unsigned attribute_name)
{
    Dwarf_Attribute attribute;
    Dwarf_Die target;

    if (!dwarf_formref_die(dwarf_attr(die, attribute_name, &attribute), &target))
        return FALSE;
    *die = target;
    return TRUE;
}

static Dwarf_Die declaration_of(Dwarf_Die die)
{
    for (guint step = 0; step < MAX_STEPS; step++)
        if (!follow(&die, DW_AT_abstract_origin) && !follow(&die, DW_AT_specification))
            break;
    return die;
}

static const char *mangled_name(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));

    if (!name)
        name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute));
    return name && tm_is_mangled(name) ? name : NULL;
}

/* Moves `scope` to that child of it which is `die` or holds it. */
static gboolean step_towards(TmDwarfNames *names, Dwarf_Die *scope, const Dwarf_Die *die)
{
    TmSpans *children = g_hash_table_lookup(names->children, scope->addr);

    if (!children) {
        Dwarf_Die child;
        children = g_new0(TmSpans, 1);
        g_hash_table_insert(names->children, scope->addr, children);
        for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child))
            tm_vector_push(children, (TmSpan){.start = (guintptr)child.addr});
    }

    const TmSpan *child = tm_spans_before(children, (guintptr)die->addr);
    return child && dwarf_die_addr_die(dwarf_cu_getdwarf(die->cu), (void *)child->start, scope);
}

static void append_scope(GString *out, Dwarf_Die *scope)
{
    const char *name = dwarf_diename(scope);
    int tag = dwarf_tag(scope);

    if (tag == DW_TAG_lexical_block)
        return;
    if (tag == DW_TAG_subprogram && mangled_name(scope)) {
        g_autofree char *whole = tm_demangle(mangled_name(scope));
        g_string_assign(out, whole);
        return;
    }
    if (out->len > 0)
        g_string_append(out, "::");
    g_string_append(out, name                      ? name
                         : tag == DW_TAG_namespace ? "(anonymous namespace)"
                                                   : "{unnamed}");
}

/* DIEs do not point to their parents, so this comes down from the unit. */
static void qualify(TmDwarfNames *names, Dwarf_Die *die, GString *out)
{
    Dwarf_Die scope;

    if (dwarf_diecu(die, &scope, NULL, NULL)) {
        int language = dwarf_srclang(&scope);
        gboolean is_flat = language == DW_LANG_C89 || language == DW_LANG_C ||
                           language == DW_LANG_C99 || language == DW_LANG_C11;
        for (guint step = 0; !is_flat && step < MAX_STEPS; step++) {
            if (!step_towards(names, &scope, die) || scope.addr == die->addr)
                break;
            append_scope(out, &scope);
        }
    }
    append_scope(out, die);
}

static const char *allocated_type(TmDwarfNames *names, Dwarf_Die *function)
{
    const char *name = dwarf_diename(function);
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    guint n_pointers = 0;

    if (!name || (!g_str_equal(name, "allocate") && !g_str_has_prefix(name, "allocate<")))
        return NULL;
    if (!dwarf_formref_die(dwarf_attr_integrate(function, DW_AT_type, &attribute), &type))
        return NULL;
    for (; n_pointers < MAX_STEPS; n_pointers++) {
        if (dwarf_peel_type(&type, &type) != 0)
            return NULL;
        if (dwarf_tag(&type) != DW_TAG_pointer_type)
            break;
        if (!follow(&type, DW_AT_type))
            return NULL;
    }
    follow(&type, DW_AT_signature);
    if (n_pointers == 0 || !dwarf_diename(&type))
        return NULL;

    g_autoptr(GString) text = g_string_new(NULL);
    type = declaration_of(type);
    qualify(names, &type, text);
    while (--n_pointers > 0)
        g_string_append_c(text, '*');
    return g_string_chunk_insert(names->text, text->str);
}

const TmDwarfFunction *tm_dwarf_names_function(TmDwarfNames *names, Dwarf_Die *code)
{
    Dwarf_Die origin = *code;

    follow(&origin, DW_AT_abstract_origin);
    TmDwarfFunction *function = g_hash_table_lookup(names->functions, origin.addr);
    if (function)
        return function;

    function = g_new0(TmDwarfFunction, 1);
    g_hash_table_insert(names->functions, origin.addr, function);
    const char *symbol = mangled_name(&origin);
    if (symbol) {
        g_autofree char *name = tm_demangle(symbol);
        function->name = g_string_chunk_insert(names->text, name);
        function->is_from_symbol = TRUE;
    } else if (dwarf_diename(&origin)) {
        g_autoptr(GString) name = g_string_new(NULL);
        Dwarf_Die declaration = declaration_of(origin);
        qualify(names, &declaration, name);
        function->name = g_string_chunk_insert(names->text, name->str);
    }
    function->allocated_type = allocated_type(names, &origin);
    return function;
}
