/* One record of an .etl file, whatever its header, and checked access to its fields. */
#pragma once

#include <string.h>

#include "base/units.h"
#include "base/vector.h"

#define ETL_GUID_SIZE 16
#define ETL_PAGE_SIZE ((guint64)4096)

/* A kernel event's group << 8 | opcode. */
typedef enum {
    ETL_LOG_HEADER = 0x0000,
    ETL_HARD_FAULT = 0x0220,
    ETL_PAGE_IN_MEMORY = 0x0223,
    ETL_VIRTUAL_ALLOC = 0x0262,
    ETL_VIRTUAL_FREE = 0x0263,
    ETL_HEAP_RANGE_RUNDOWN = 0x0264,
    ETL_PAGE_ACTIVE = 0x0275,
    ETL_VIRTUAL_AT_START = 0x0280,
    ETL_PROCESS_START = 0x0301,
    ETL_PROCESS_END = 0x0302,
    ETL_PROCESS_AT_START = 0x0303,
    ETL_PROCESS_AT_END = 0x0304,
    ETL_IMAGE_LOAD = 0x030a,
    ETL_PROCESS_DEFUNCT = 0x0327,
    ETL_FILE_NAME = 0x0400,
    ETL_FILE_CREATE = 0x0420,
    ETL_FILE_DELETE = 0x0423,
    ETL_FILE_RUNDOWN = 0x0424,
    ETL_THREAD_START = 0x0501,
    ETL_THREAD_END = 0x0502,
    ETL_THREAD_AT_START = 0x0503,
    ETL_THREAD_AT_END = 0x0504,
    ETL_POOL_ALLOC = 0x0e20,
    ETL_SESSION_POOL_ALLOC = 0x0e21,
    ETL_POOL_FREE = 0x0e22,
    ETL_SESSION_POOL_FREE = 0x0e23,
    ETL_MARK = 0x0f22,
    ETL_HEAP_ALLOC = 0x1021,
    ETL_HEAP_REALLOC = 0x1022,
    ETL_HEAP_DESTROY = 0x1023,
    ETL_HEAP_FREE = 0x1024,
    ETL_IMAGE_UNLOAD = 0x1402,
    ETL_IMAGE_AT_START = 0x1403,
    ETL_IMAGE_AT_END = 0x1404,
    ETL_STACK = 0x1820,
    ETL_STACK_KEY_DELETE = 0x1823,
    ETL_STACK_KEY_RUNDOWN = 0x1824,
    ETL_STACK_KERNEL_KEY = 0x1825,
    ETL_STACK_USER_KEY = 0x1826,

    /* What merging adds has a GUID and no group, so these groups are our own. */
    ETL_IMAGE_PDB = 0xf024,
    ETL_VOLUME_MAPPING = 0xf123,
    ETL_EVENT_INFO = 0xf220,
    ETL_MESSAGE = 0xfffe,       /* WPP */
    ETL_PROVIDER_EVENT = 0xffff /* of the provider that `guid` names */
} EtlHook;

typedef struct {
    gint64 time; /* in the file's clock; nanoseconds once the scan has kept the record */
    const guint8 *header;
    const guint8 *guid;
    const guint8 *payload;
    guint32 length; /* of the payload */
    guint32 pid;    /* TM_NONE, like `tid`, where the header has none */
    guint32 tid;
    guint16 hook;
    guint8 version;
    guint8 pointer_size;
} EtlRecord;

/* Returns the record's size without padding, or 0 if no whole record lies here. */
gsize etl_record_parse(const guint8 *bytes, gsize available, EtlRecord *record);

/* The name that a provider's event carries of its provider, or NULL. */
char *etl_record_provider_name(const EtlRecord *record);

/* Text at an offset in the payload, up to its NUL or the payload's end. `offset` moves past it. */
char *etl_text(const EtlRecord *record, gsize *offset);
char *etl_wide_text(const EtlRecord *record, gsize *offset);

/* In the usual form, in lower case. */
char *etl_guid_text(const guint8 *guid);

static inline guint16 etl_le16(const guint8 *bytes)
{
    guint16 value;
    memcpy(&value, bytes, sizeof value);
    return GUINT16_FROM_LE(value);
}

static inline guint32 etl_le32(const guint8 *bytes)
{
    guint32 value;
    memcpy(&value, bytes, sizeof value);
    return GUINT32_FROM_LE(value);
}

static inline guint64 etl_le64(const guint8 *bytes)
{
    guint64 value;
    memcpy(&value, bytes, sizeof value);
    return GUINT64_FROM_LE(value);
}

/* The offset of a field that follows this many pointers and other bytes. */
static inline gsize etl_after(const EtlRecord *record, gsize n_pointers, gsize n_bytes)
{
    return n_pointers * record->pointer_size + n_bytes;
}

static inline gboolean etl_holds(const EtlRecord *record, gsize n_pointers, gsize n_bytes)
{
    return record->length >= etl_after(record, n_pointers, n_bytes);
}

/* The field that follows this many pointers and other bytes; 0 past the payload's end. */
static inline guint32 etl_u32(const EtlRecord *record, gsize n_pointers, gsize n_bytes)
{
    return etl_holds(record, n_pointers, n_bytes + 4)
               ? etl_le32(record->payload + etl_after(record, n_pointers, n_bytes))
               : 0;
}

static inline guint64 etl_u64(const EtlRecord *record, gsize n_pointers, gsize n_bytes)
{
    return etl_holds(record, n_pointers, n_bytes + 8)
               ? etl_le64(record->payload + etl_after(record, n_pointers, n_bytes))
               : 0;
}

static inline guint64 etl_pointer(const EtlRecord *record, gsize n_pointers, gsize n_bytes)
{
    return record->pointer_size == 8 ? etl_u64(record, n_pointers, n_bytes)
                                     : etl_u32(record, n_pointers, n_bytes);
}

static inline gboolean etl_is_kernel_address(guint64 address, guint pointer_size)
{
    return (gboolean)(address >> (pointer_size * 8 - 1) & 1);
}

/* The end of a range, which never wraps around. */
static inline guint64 etl_range_end(guint64 start, guint64 size)
{
    return start + MIN(size, G_MAXUINT64 - start);
}
