#include "record/preload/frame-rules.h"

#include <dwarf.h>

#include "record/preload/x86-64.h"

#define MAX_REMEMBERED 8
#define FORMAT_MASK 0x0f
#define OPERAND_MASK 0x3f

typedef enum {
    UNCHANGED,
    SAVED,
    UNDEFINED,
    COMPUTED
} Place;

typedef struct {
    Place place;
    int64_t offset;
} Register;

/* A row of DWARF's table, for the registers that matter. */
typedef struct {
    uint64_t base; /* the register that the caller's sp is computed from */
    int64_t offset;
    Register bp;
    Register sp;
    Register ip;
    Register ignored;
} Row;

typedef struct {
    const uint8_t *at;
    const uint8_t *end;
    uint64_t code_factor;
    int64_t data_factor;
    uint8_t address_format;
    bool has_augmentation;
    bool unsupported;

    uintptr_t address;
    Row row;
    Row initial;
    Row remembered[MAX_REMEMBERED];
    unsigned n_remembered;
} Parser;

static uint64_t read_fixed(Parser *parser, size_t size)
{
    uint64_t value = 0;

    for (size_t i = 0; i < size; i++)
        value |= (uint64_t)*parser->at++ << 8 * i;
    return value;
}

static uint64_t read_leb128(Parser *parser, bool is_signed)
{
    uint64_t value = 0;
    unsigned shift = 0;
    uint8_t byte;

    do {
        byte = *parser->at++;
        value |= (uint64_t)(byte & 0x7f) << (shift & 63);
        shift += 7;
    } while (byte & 0x80);
    return is_signed && (byte & 0x40) && shift < 64 ? value | ~0ULL << shift : value;
}

static uint64_t read_unsigned(Parser *parser)
{
    return read_leb128(parser, false);
}

static int64_t read_factored(Parser *parser, bool is_signed)
{
    return (int64_t)read_leb128(parser, is_signed) * parser->data_factor;
}

static void skip_block(Parser *parser)
{
    uint64_t length = read_unsigned(parser);

    parser->at += length;
}

/* Only lengths are ever needed, so what a pointer is relative to plays no part. */
static uint64_t read_encoded(Parser *parser, uint8_t format)
{
    switch (format & FORMAT_MASK & ~DW_EH_PE_signed) {
    case DW_EH_PE_uleb128:
        return read_unsigned(parser);
    case DW_EH_PE_udata2:
        return read_fixed(parser, 2);
    case DW_EH_PE_udata4:
        return read_fixed(parser, 4);
    default:
        return read_fixed(parser, 8);
    }
}

static Register *find_register(Row *row, uint64_t number)
{
    return number == TM_DWARF_BP       ? &row->bp
           : number == TM_DWARF_SP     ? &row->sp
           : number == TM_DWARF_RETURN ? &row->ip
                                       : &row->ignored;
}

static void run_register_instruction(Parser *parser, uint8_t opcode, uint64_t number)
{
    Register *target = find_register(&parser->row, number);

    switch (opcode) {
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        *target = (Register){SAVED, read_factored(parser, opcode == DW_CFA_offset_extended_sf)};
        break;
    case DW_CFA_restore_extended:
        *target = *find_register(&parser->initial, number);
        break;
    case DW_CFA_undefined:
        target->place = UNDEFINED;
        break;
    case DW_CFA_same_value:
        target->place = UNCHANGED;
        break;
    case DW_CFA_register:
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        read_unsigned(parser);
        target->place = COMPUTED;
        break;
    case DW_CFA_expression:
    case DW_CFA_val_expression:
        skip_block(parser);
        target->place = COMPUTED;
        break;
    default:
        parser->unsupported = true;
    }
}

static void run_instruction(Parser *parser, uint8_t opcode)
{
    Row *row = &parser->row;

    switch (opcode & ~OPERAND_MASK ? opcode & ~OPERAND_MASK : opcode) {
    case DW_CFA_nop:
        break;
    case DW_CFA_advance_loc:
        parser->address += (opcode & OPERAND_MASK) * parser->code_factor;
        break;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        parser->address +=
            read_fixed(parser, 1U << (opcode - DW_CFA_advance_loc1)) * parser->code_factor;
        break;
    case DW_CFA_offset:
        run_register_instruction(parser, DW_CFA_offset_extended, opcode & OPERAND_MASK);
        break;
    case DW_CFA_restore:
        run_register_instruction(parser, DW_CFA_restore_extended, opcode & OPERAND_MASK);
        break;
    case DW_CFA_remember_state:
        parser->unsupported = parser->n_remembered == MAX_REMEMBERED;
        if (!parser->unsupported)
            parser->remembered[parser->n_remembered++] = *row;
        break;
    case DW_CFA_restore_state:
        parser->unsupported = parser->n_remembered == 0;
        if (!parser->unsupported)
            *row = parser->remembered[--parser->n_remembered];
        break;
    case DW_CFA_def_cfa:
        row->base = read_unsigned(parser);
        row->offset = (int64_t)read_unsigned(parser);
        break;
    case DW_CFA_def_cfa_sf:
        row->base = read_unsigned(parser);
        row->offset = read_factored(parser, true);
        break;
    case DW_CFA_def_cfa_register:
        row->base = read_unsigned(parser);
        break;
    case DW_CFA_def_cfa_offset:
        row->offset = (int64_t)read_unsigned(parser);
        break;
    case DW_CFA_def_cfa_offset_sf:
        row->offset = read_factored(parser, true);
        break;
    case DW_CFA_def_cfa_expression:
        skip_block(parser);
        row->base = UINT64_MAX;
        break;
    case DW_CFA_GNU_args_size:
        read_unsigned(parser);
        break;
    default:
        run_register_instruction(parser, opcode, read_unsigned(parser));
    }
}

static void run_until(Parser *parser, uintptr_t address)
{
    while (parser->at < parser->end && parser->address <= address && !parser->unsupported)
        run_instruction(parser, *parser->at++);
}

/* Moves to an entry of .eh_frame, and returns its pointer to a common entry. */
static const uint8_t *enter(Parser *parser, const uint8_t *entry)
{
    parser->at = entry;

    uint64_t length = read_fixed(parser, 4);
    const uint8_t *id = parser->at;
    parser->unsupported |= length == UINT32_MAX;
    parser->end = id + length;
    return id - read_fixed(parser, 4);
}

static void read_common_entry(Parser *parser, const uint8_t *entry)
{
    enter(parser, entry);
    parser->at++; /* the version */

    const char *letters = (const char *)parser->at;
    parser->at += strlen(letters) + 1;
    parser->code_factor = read_unsigned(parser);
    parser->data_factor = (int64_t)read_leb128(parser, true);
    parser->unsupported |= *parser->at++ != TM_DWARF_RETURN;
    for (; *letters && !parser->unsupported; letters++) {
        if (*letters == 'z')
            parser->has_augmentation = (read_unsigned(parser), true);
        else if (*letters == 'R')
            parser->address_format = *parser->at++;
        else if (*letters == 'L')
            parser->at++;
        else if (*letters == 'P')
            read_encoded(parser, *parser->at++);
        else
            parser->unsupported = true; /* such as S, for a signal's frame */
    }
    run_until(parser, UINTPTR_MAX);
    parser->initial = parser->row;
}

typedef struct {
    int32_t function;
    int32_t entry;
} IndexRow;

/* The last function that begins at or before `address`. */
static const IndexRow *search_index(const uint8_t *index, uintptr_t address)
{
    const struct {
        uint8_t version, pointer_format, count_format, row_format;
        int32_t eh_frame;
        uint32_t count;
        IndexRow rows[];
    } *header = (const void *)index;

    if (!header || header->version != 1 ||
        (header->pointer_format & FORMAT_MASK) != DW_EH_PE_sdata4 ||
        header->count_format != DW_EH_PE_udata4 ||
        header->row_format != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return NULL;

    size_t low = 0;
    for (size_t high = header->count; low < high;) {
        size_t middle = (low + high) / 2;
        if ((uintptr_t)index + header->rows[middle].function <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &header->rows[low - 1] : NULL;
}

static TmRule condense(const Parser *parser)
{
    const Row *row = &parser->row;
    int64_t saved_bp = row->bp.place == SAVED ? row->bp.offset : 0;

    if (row->ip.place == UNDEFINED && !parser->unsupported)
        return (TmRule){.kind = TM_RULE_OUTERMOST};
    if (parser->unsupported || (row->base != TM_DWARF_SP && row->base != TM_DWARF_BP) ||
        row->ip.place != SAVED || row->ip.offset != -(int64_t)sizeof(void *) ||
        row->sp.place != UNCHANGED || row->bp.place == COMPUTED || saved_bp != (int16_t)saved_bp ||
        row->offset != (int32_t)row->offset)
        return (TmRule){.kind = TM_RULE_COMPLEX};
    return (TmRule){{row->base == TM_DWARF_SP ? TM_RULE_FROM_SP : TM_RULE_FROM_BP,
                     (int16_t)saved_bp, (int32_t)row->offset}};
}

/* Leaves the parser in the entry, past the span of its function. */
static const uint8_t *open_entry(Parser *parser, const uint8_t *index, uintptr_t address)
{
    const IndexRow *found = search_index(index, address);

    if (!found)
        return NULL;
    read_common_entry(parser, enter(parser, index + found->entry));
    enter(parser, index + found->entry);
    read_encoded(parser, parser->address_format);
    parser->address = (uintptr_t)index + found->function;
    return address - parser->address < read_encoded(parser, parser->address_format)
               ? index + found->entry
               : NULL;
}

const uint8_t *tm_rule_find_entry(const uint8_t *index, uintptr_t address, uintptr_t *function)
{
    Parser parser = {};
    const uint8_t *entry = open_entry(&parser, index, address);

    *function = parser.address;
    return entry;
}

TmRule tm_rule_read(const uint8_t *index, uintptr_t return_address)
{
    /* A call can be its function's last instruction. */
    uintptr_t address = return_address - 1;
    Parser parser = {};

    if (!open_entry(&parser, index, address))
        return (TmRule){{TM_RULE_GUESS, -2 * (int)sizeof(void *), 2 * sizeof(void *)}};
    if (parser.has_augmentation)
        skip_block(&parser);
    run_until(&parser, address);
    return condense(&parser);
}
