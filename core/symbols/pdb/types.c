#include "symbols/pdb/types.h"

#include "base/vector.h"

#define MAX_INDIRECTION 16
#define MAX_NAME_LENGTH 65536

enum {
    TYPE_STREAM = 2,
    ID_STREAM = 4,
    FIRST_RECORD = 0x1000
};

enum {
    LF_MODIFIER = 0x1001,
    LF_POINTER = 0x1002,
    LF_ARRAY = 0x1503,
    LF_CLASS = 0x1504,
    LF_STRUCTURE = 0x1505,
    LF_UNION = 0x1506,
    LF_ENUM = 0x1507,
    LF_INTERFACE = 0x1519,
    LF_FUNC_ID = 0x1601,
    LF_MFUNC_ID = 0x1602,
    LF_SUBSTR_LIST = 0x1604,
    LF_STRING_ID = 0x1605,
};

typedef struct {
    guint32 stream;
    TmIds offsets;     /* of the records, as far as they have been walked */
    GHashTable *names; /* by index */
} Table;

struct _TmPdbTypes {
    TmMsf *msf;
    Table types;
    Table ids;
};

TmPdbTypes *tm_pdb_types_new(TmMsf *msf)
{
    TmPdbTypes *types = g_new(TmPdbTypes, 1);

    types->msf = msf;
    types->types = (Table){TYPE_STREAM, .names = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    types->ids = (Table){ID_STREAM, .names = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return types;
}

void tm_pdb_types_free(TmPdbTypes *types)
{
    g_hash_table_unref(types->types.names);
    g_hash_table_unref(types->ids.names);
    tm_ids_clear(&types->types.offsets);
    tm_ids_clear(&types->ids.offsets);
    g_free(types);
}

static TmRecord record_of(TmPdbTypes *types, Table *table, guint32 index)
{
    if (index < FIRST_RECORD)
        return (TmRecord){};

    TmSlice stream = tm_msf_stream(types->msf, table->stream);
    TmIds *offsets = &table->offsets;
    guint32 number = index - FIRST_RECORD;
    if (offsets->len == 0)
        tm_vector_push(offsets, tm_slice_u32(stream, 4));
    while (offsets->len <= number) {
        TmRecord last = tm_slice_record(stream, offsets->data[offsets->len - 1]);
        if (!last.kind || last.next >= stream.size)
            return (TmRecord){};
        tm_vector_push(offsets, last.next);
    }
    return tm_slice_record(stream, offsets->data[number]);
}

static const char *basic_type_name(guint8 type)
{
    static const char *const names[256] = {
        [0x03] = "void",          [0x08] = "HRESULT",
        [0x10] = "signed char",   [0x11] = "short",
        [0x12] = "long",          [0x13] = "__int64",
        [0x20] = "unsigned char", [0x21] = "unsigned short",
        [0x22] = "unsigned long", [0x23] = "unsigned __int64",
        [0x30] = "bool",          [0x40] = "float",
        [0x41] = "double",        [0x42] = "long double",
        [0x68] = "__int8",        [0x69] = "unsigned __int8",
        [0x70] = "char",          [0x71] = "wchar_t",
        [0x72] = "short",         [0x73] = "unsigned short",
        [0x74] = "int",           [0x75] = "unsigned int",
        [0x76] = "__int64",       [0x77] = "unsigned __int64",
        [0x7a] = "char16_t",      [0x7b] = "char32_t",
        [0x7c] = "char8_t",
    };

    return names[type] ? names[type] : "";
}

/* A size is 16 bits, or from 0x8000 on a tag that says how many bytes follow. */
static const char *text_after_size(TmSlice body, gsize at)
{
    static const guint8 widths[] = {1, 2, 2, 4, 4, 4, 8, 10, 16, 8, 8};
    guint tag = tm_slice_u16(body, at);

    if (tag < 0x8000)
        return tm_slice_text(body, at + 2);
    return tag - 0x8000 < sizeof widths ? tm_slice_text(body, at + 2 + widths[tag - 0x8000]) : "";
}

static const char *own_name(TmRecord record)
{
    switch (record.kind) {
    case LF_CLASS:
    case LF_STRUCTURE:
    case LF_INTERFACE:
        return text_after_size(record.body, 16);
    case LF_UNION:
        return text_after_size(record.body, 8);
    case LF_ENUM:
        return tm_slice_text(record.body, 12);
    default:
        return "";
    }
}

static char *make_type_name(TmPdbTypes *types, guint32 type)
{
    g_autoptr(GString) name = g_string_new(NULL);
    TmRecord record = record_of(types, &types->types, type);

    for (guint step = 0; step < MAX_INDIRECTION; step++) {
        if (record.kind != LF_MODIFIER && record.kind != LF_POINTER && record.kind != LF_ARRAY)
            break;
        if (record.kind != LF_MODIFIER)
            g_string_prepend(name, record.kind == LF_POINTER ? "*" : "[]");
        type = tm_slice_u32(record.body, 0);
        record = record_of(types, &types->types, type);
    }

    /* Above its low byte, a basic type says what kind of pointer to it is meant. */
    if (type < FIRST_RECORD && type > G_MAXUINT8)
        g_string_prepend_c(name, '*');
    const char *base = type < FIRST_RECORD ? basic_type_name(type) : own_name(record);
    g_string_prepend(name, base);
    return *base && !g_str_equal(name->str, "void") ? g_strdup(name->str) : NULL;
}

static const char *remembered(TmPdbTypes *types, Table *table, guint32 index,
                              char *(*make)(TmPdbTypes *, guint32))
{
    gpointer name;

    if (!g_hash_table_lookup_extended(table->names, GUINT_TO_POINTER(index), NULL, &name)) {
        name = make(types, index);
        g_hash_table_insert(table->names, GUINT_TO_POINTER(index), name);
    }
    return name;
}

const char *tm_pdb_types_type_name(TmPdbTypes *types, guint32 type)
{
    return remembered(types, &types->types, type, make_type_name);
}

/* A long string is a list of pieces, and then a rest of its own. */
static void append_string_id(TmPdbTypes *types, guint32 id, GString *out)
{
    TmRecord string = record_of(types, &types->ids, id);
    if (string.kind != LF_STRING_ID)
        return;

    TmRecord list = record_of(types, &types->ids, tm_slice_u32(string.body, 0));
    gsize n = list.kind == LF_SUBSTR_LIST ? MIN(tm_slice_u32(list.body, 0), list.body.size / 4) : 0;
    for (gsize i = 0; i < n && out->len < MAX_NAME_LENGTH; i++) {
        TmRecord piece = record_of(types, &types->ids, tm_slice_u32(list.body, 4 + 4 * i));
        g_string_append(out, tm_slice_text(piece.body, 4));
    }
    g_string_append(out, tm_slice_text(string.body, 4));
}

static const char *last_component(const char *name)
{
    const char *last = name;
    int depth = 0;

    for (const char *at = name; *at; at++) {
        depth += (*at == '<') - (*at == '>');
        if (depth == 0 && at[0] == ':' && at[1] == ':')
            last = at + 2;
    }
    return last;
}

static char *make_function_name(TmPdbTypes *types, guint32 id)
{
    TmRecord record = record_of(types, &types->ids, id);
    const char *name = tm_slice_text(record.body, 8);
    g_autoptr(GString) scope = g_string_new(NULL);

    if ((record.kind != LF_FUNC_ID && record.kind != LF_MFUNC_ID) || !*name)
        return NULL;
    if (record.kind == LF_FUNC_ID)
        append_string_id(types, tm_slice_u32(record.body, 0), scope);
    else
        g_string_append(scope,
                        own_name(record_of(types, &types->types, tm_slice_u32(record.body, 0))));
    if (scope->len == 0)
        return g_strdup(name);

    /* MSVC calls them so only where they are inlined. */
    gboolean is_destructor = g_str_equal(name, "{dtor}");
    if (is_destructor || g_str_equal(name, "{ctor}"))
        name = last_component(scope->str);
    return g_strconcat(scope->str, is_destructor ? "::~" : "::", name, NULL);
}

const char *tm_pdb_types_function_name(TmPdbTypes *types, guint32 id)
{
    return remembered(types, &types->ids, id, make_function_name);
}
