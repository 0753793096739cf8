#include "symbols/pdb/compiland.h"

#include "base/int-map.h"
#include "symbols/spans.h"

enum {
    S_LPROC32 = 0x110f,
    S_GPROC32 = 0x1110,
    S_SEPCODE = 0x1132,
    S_LPROC32_ID = 0x1146,
    S_GPROC32_ID = 0x1147,
    S_INLINESITE = 0x114d,
    S_INLINESITE2 = 0x115d,
    S_HEAPALLOCSITE = 0x115e,
};

/* Offsets in the records' bodies. Each record that opens a scope says where that ends. */
enum {
    SCOPE_END = 4
};
enum {
    PROC_LENGTH = 12,
    PROC_OFFSET = 28,
    PROC_SECTION = 32,
    PROC_NAME = 35
};
enum {
    SEP_LENGTH = 8,
    SEP_OFFSET = 16,
    SEP_OWNER = 20,
    SEP_SECTION = 24,
    SEP_OWNER_SECTION = 26
};
enum {
    SITE_INLINEE = 8,
    SITE_ANNOTATIONS = 12,
    SITE2_ANNOTATIONS = 16
};
enum {
    ALLOC_OFFSET = 0,
    ALLOC_SECTION = 4,
    ALLOC_LENGTH = 6,
    ALLOC_TYPE = 8
};

enum {
    DEBUG_S_LINES = 0xf2,
    DEBUG_S_FILECHKSMS = 0xf4,
    DEBUG_S_INLINEELINES = 0xf6
};
enum {
    LINES_HEADER = 12,
    BLOCK_HEADER = 12,
    LINE_ROW = 8,
    INLINEE_ROW = 12
};

/* Line numbers that tell a debugger how to step. */
enum {
    ALWAYS_STEP_INTO = 0xfeefee,
    NEVER_STEP_INTO = 0xf00f00
};

enum {
    ANNOTATION_END,
    SET_CODE_OFFSET,
    SET_CODE_CHUNK,
    ADVANCE_CODE,
    END_CODE,
    SET_FILE,
    ADVANCE_LINE,
    ADVANCE_CODE_AND_LINE = 11,
    ADVANCE_CODE_WITH_LENGTH,
};

struct _TmCompiland {
    TmSlice symbols;
    TmSlice lines;
    TmSlice files;
    TmSlice file_names;
    TmSpans procedures;   /* ids are offsets in `symbols` */
    TmSpans line_tables;  /* ids are offsets in `lines` */
    TmIntMap inlinees;    /* function id to offset in `lines` */
    TmIntMap allocations; /* return address to offset in `symbols` */
};

typedef struct {
    guint32 file;
    guint32 line;
} Source;

static guint64 address_in(TmSlice body, gsize section_at, gsize offset_at)
{
    return tm_pdb_address(tm_slice_u16(body, section_at), tm_slice_u32(body, offset_at));
}

static void add_span(TmSpans *spans, guint64 start, guint32 length, gsize id)
{
    if (length > 0)
        tm_vector_push(spans, (TmSpan){start, start + length, id});
}

static void index_symbols(TmCompiland *compiland)
{
    TmRecord record;

    for (gsize at = 4; (record = tm_slice_record(compiland->symbols, at)).kind; at = record.next) {
        TmSlice body = record.body;
        if (record.kind == S_LPROC32 || record.kind == S_GPROC32 || record.kind == S_LPROC32_ID ||
            record.kind == S_GPROC32_ID)
            add_span(&compiland->procedures, address_in(body, PROC_SECTION, PROC_OFFSET),
                     tm_slice_u32(body, PROC_LENGTH), at);
        else if (record.kind == S_SEPCODE)
            add_span(&compiland->procedures, address_in(body, SEP_SECTION, SEP_OFFSET),
                     tm_slice_u32(body, SEP_LENGTH), at);
        else if (record.kind == S_HEAPALLOCSITE)
            tm_int_map_put(&compiland->allocations,
                           address_in(body, ALLOC_SECTION, ALLOC_OFFSET) +
                               tm_slice_u16(body, ALLOC_LENGTH),
                           at);
    }
    tm_spans_sort(&compiland->procedures);
}

static TmSlice subsection_at(const TmCompiland *compiland, gsize at)
{
    return tm_slice(compiland->lines, at + 8, tm_slice_u32(compiland->lines, at + 4));
}

static void index_inlinees(TmCompiland *compiland, TmSlice table)
{
    gboolean has_extra_files = tm_slice_u32(table, 0) == 1;

    for (gsize at = 4; at + INLINEE_ROW <= table.size; at += INLINEE_ROW) {
        tm_int_map_put(&compiland->inlinees, tm_slice_u32(table, at),
                       table.data + at - compiland->lines.data);
        if (has_extra_files)
            at += 4 + 4 * (gsize)tm_slice_u32(table, at + INLINEE_ROW);
    }
}

static void index_lines(TmCompiland *compiland)
{
    for (gsize at = 0; at + 8 <= compiland->lines.size;) {
        guint32 kind = tm_slice_u32(compiland->lines, at);
        TmSlice body = subsection_at(compiland, at);
        if (kind == DEBUG_S_LINES)
            add_span(&compiland->line_tables, address_in(body, 4, 0), tm_slice_u32(body, 8), at);
        else if (kind == DEBUG_S_FILECHKSMS)
            compiland->files = body;
        else if (kind == DEBUG_S_INLINEELINES)
            index_inlinees(compiland, body);
        at += 8 + (body.size + 3) / 4 * 4;
    }
    tm_spans_sort(&compiland->line_tables);
}

TmCompiland *tm_compiland_new(TmSlice symbols, TmSlice lines, TmSlice file_names)
{
    TmCompiland *compiland = g_new(TmCompiland, 1);

    *compiland = (TmCompiland){.symbols = symbols, .lines = lines, .file_names = file_names};
    index_symbols(compiland);
    index_lines(compiland);
    return compiland;
}

void tm_compiland_free(TmCompiland *compiland)
{
    tm_vector_clear(&compiland->procedures);
    tm_vector_clear(&compiland->line_tables);
    tm_int_map_clear(&compiland->inlinees);
    tm_int_map_clear(&compiland->allocations);
    g_free(compiland);
}

static TmFoundFrame make_frame(const TmCompiland *compiland, const char *function, Source source)
{
    TmFoundFrame frame = {function && *function ? function : NULL};

    if (source.file < compiland->files.size) {
        frame.file =
            tm_slice_text(compiland->file_names, tm_slice_u32(compiland->files, source.file));
        if (source.line != ALWAYS_STEP_INTO && source.line != NEVER_STEP_INTO)
            frame.line = source.line;
    }
    return frame;
}

static Source find_line(const TmCompiland *compiland, guint64 address)
{
    const TmSpan *span = tm_spans_holding(&compiland->line_tables, address);
    TmSlice table = span ? subsection_at(compiland, span->id) : (TmSlice){};
    Source source = {TM_NONE};
    guint32 nearest = 0;

    /* A block for each run of lines from one file. */
    for (gsize at = LINES_HEADER; span && at + BLOCK_HEADER <= table.size;) {
        gsize n_rows = tm_slice_u32(table, at + 4);
        TmSlice rows = tm_slice(table, at + BLOCK_HEADER, n_rows * LINE_ROW);
        TmSlice row = tm_slice_row_before(rows, LINE_ROW, address - span->start);
        /* Lines without code share an offset with the next; debuggers stop on the first. */
        while (row.size > 0 && rows.data && row.data > rows.data &&
               tm_slice_u32(rows, row.data - rows.data - LINE_ROW) == address - span->start)
            row.data -= LINE_ROW;
        /* A prologue may come before the first row. */
        gboolean is_prologue = row.size == 0 && at == LINES_HEADER;
        if (is_prologue)
            row = rows;
        if (row.size > 0 && tm_slice_u32(row, 0) >= nearest) {
            nearest = is_prologue ? 0 : tm_slice_u32(row, 0);
            source = (Source){tm_slice_u32(table, at), tm_slice_u32(row, 4) & 0xffffff};
        }
        at += MAX(tm_slice_u32(table, at + 8), BLOCK_HEADER);
    }
    return source;
}

/* One, two or four bytes, the highest first. */
static guint32 take_packed(TmSlice annotations, gsize *at)
{
    guint32 value = tm_slice_u8(annotations, (*at)++);
    guint n_more = value < 0x80 ? 0 : value < 0xc0 ? 1 : 3;

    value &= value < 0x80 ? 0x7f : value < 0xc0 ? 0x3f : 0x1f;
    while (n_more-- > 0)
        value = value << 8 | tm_slice_u8(annotations, (*at)++);
    return value;
}

static guint32 signed_change(guint32 operand)
{
    return operand & 1 ? -(operand >> 1) : operand >> 1;
}

/* Runs an inline site's annotations. If they cover `wanted`, an offset into the procedure, moves
 * `source` from the start of the inlined function to that place. */
static gboolean site_covers(TmSlice annotations, guint32 wanted, Source *source)
{
    Source next = *source;
    guint32 offset = 0;
    gboolean is_open = FALSE; /* a range began at `offset`, and has no length yet */

    for (gsize at = 0; at < annotations.size;) {
        guint32 opcode = take_packed(annotations, &at);
        guint32 operand = take_packed(annotations, &at);
        guint32 length = 0;
        switch (opcode) {
        case ANNOTATION_END:
            return FALSE;
        case SET_CODE_CHUNK:
            if (operand != 0)
                return FALSE;
            continue;
        case SET_CODE_OFFSET:
            offset = operand;
            continue;
        case SET_FILE:
            next.file = operand;
            continue;
        case ADVANCE_LINE:
            next.line += signed_change(operand);
            continue;
        case ADVANCE_CODE_AND_LINE:
            next.line += signed_change(operand >> 4);
            operand &= 0xf;
            break;
        case ADVANCE_CODE_WITH_LENGTH:
            length = operand;
            operand = take_packed(annotations, &at);
            break;
        case ADVANCE_CODE:
        case END_CODE:
            break;
        default:
            continue;
        }

        if (is_open && wanted - offset < operand)
            return TRUE;
        offset += operand;
        *source = next;
        if (wanted - offset < length)
            return TRUE;
        is_open = opcode == ADVANCE_CODE || opcode == ADVANCE_CODE_AND_LINE;
    }
    return FALSE;
}

static void find_inlined(const TmCompiland *compiland, TmPdbTypes *types, TmRecord procedure,
                         guint32 offset, TmFound *found)
{
    gsize end = tm_slice_u32(procedure.body, SCOPE_END);
    TmRecord site;

    for (gsize at = procedure.next; at < end && found->n_frames < TM_MAX_INLINE_DEPTH &&
                                    (site = tm_slice_record(compiland->symbols, at)).kind;) {
        at = site.next;
        if (site.kind != S_INLINESITE && site.kind != S_INLINESITE2)
            continue;

        gsize site_end = tm_slice_u32(site.body, SCOPE_END);
        gsize annotations = site.kind == S_INLINESITE ? SITE_ANNOTATIONS : SITE2_ANNOTATIONS;
        Source source = {TM_NONE};
        if (!site_covers(tm_slice_from(site.body, annotations), offset, &source)) {
            at = MAX(at, site_end);
            continue;
        }

        guint32 id = tm_slice_u32(site.body, SITE_INLINEE);
        guint32 row = tm_int_map_get(&compiland->inlinees, id);
        if (row != TM_NONE && source.file == TM_NONE)
            source.file = tm_slice_u32(compiland->lines, row + 4);
        if (row != TM_NONE)
            source.line += tm_slice_u32(compiland->lines, row + 8);
        found->frames[found->n_frames++] =
            make_frame(compiland, tm_pdb_types_function_name(types, id),
                       row != TM_NONE ? source : (Source){TM_NONE});
        end = MIN(end, site_end);
    }
}

void tm_compiland_find(const TmCompiland *compiland, TmPdbTypes *types, guint64 address,
                       TmFound *found)
{
    const TmSpan *span = tm_spans_holding(&compiland->procedures, address);
    TmRecord record = span ? tm_slice_record(compiland->symbols, span->id) : (TmRecord){};
    gboolean is_separated = record.kind == S_SEPCODE;
    Source source = find_line(compiland, address);

    /* Profile-guided builds move a procedure's rarely run code away from it. */
    if (is_separated) {
        span = tm_spans_holding(&compiland->procedures,
                                address_in(record.body, SEP_OWNER_SECTION, SEP_OWNER));
        record = span ? tm_slice_record(compiland->symbols, span->id) : (TmRecord){};
    }
    if (span || source.file != TM_NONE)
        found->frames[found->n_frames++] =
            make_frame(compiland, tm_slice_text(record.body, PROC_NAME), source);
    if (span && !is_separated) {
        found->function_offset = address + 1 - span->start;
        find_inlined(compiland, types, record, address - span->start, found);
    }

    guint32 allocation = tm_int_map_get(&compiland->allocations, address + 1);
    if (allocation != TM_NONE)
        found->allocated_type = tm_pdb_types_type_name(
            types, tm_slice_u32(tm_slice_record(compiland->symbols, allocation).body, ALLOC_TYPE));
}
