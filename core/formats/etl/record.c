#include "formats/etl/record.h"

#define MARKER_EVENT 0xc0
#define MARKER_MESSAGE 0x90
#define EVENT_HEADER_SIZE 80
#define HAS_EXTENDED_ITEMS 1
#define ITEM_PROVIDER_TRAITS 12
#define EVENT_SOURCE_MANIFEST 0xfffe

typedef enum {
    UNKNOWN,
    SYSTEM,
    PERFINFO,
    CLASSIC,
    EVENT
} Layout;

static const struct {
    guint8 layout;
    guint8 size;
    guint8 pointer_size;
} header_types[256] = {
    [1] = {SYSTEM, 32, 4},
    [2] = {SYSTEM, 32, 8},
    [3] = {SYSTEM, 24, 4},
    [4] = {SYSTEM, 24, 8},
    [16] = {PERFINFO, 16, 4},
    [17] = {PERFINFO, 16, 8},
    [10] = {CLASSIC, 48, 4},
    [20] = {CLASSIC, 48, 8},
    [11] = {CLASSIC, 72, 4},
    [21] = {CLASSIC, 72, 8},
    [18] = {EVENT, EVENT_HEADER_SIZE, 4},
    [19] = {EVENT, EVENT_HEADER_SIZE, 8},
};

/* The GUIDs under which a group's events come in classic headers. */
static const struct {
    guint32 first;
    guint16 second;
    guint16 third;
    guint64 rest;
    guint8 group;
} group_guids[] = {
    {0xb3e675d7, 0x2554, 0x4f18, 0x830b2762732560de, ETL_IMAGE_PDB >> 8},
    {0x9b79ee91, 0xb5fd, 0x41c0, 0xa2434248e266e9d0, ETL_VOLUME_MAPPING >> 8},
    {0xbbccf6c1, 0x6cd1, 0x48c4, 0x80ff839482e37671, ETL_EVENT_INFO >> 8},
    {0x68fdd900, 0x4a3e, 0x11d1, 0x84f40000f80464e3, ETL_LOG_HEADER >> 8},
    {0x3d6fa8d3, 0xfe05, 0x11d0, 0x9dda00c04fd7ba7c, ETL_HARD_FAULT >> 8},
    {0x3d6fa8d0, 0xfe05, 0x11d0, 0x9dda00c04fd7ba7c, ETL_PROCESS_START >> 8},
    {0x3d6fa8d1, 0xfe05, 0x11d0, 0x9dda00c04fd7ba7c, ETL_THREAD_START >> 8},
    {0x90cbdc39, 0x4a3e, 0x11d1, 0x84f40000f80464e3, ETL_FILE_NAME >> 8},
    {0x0268a8b6, 0x74fd, 0x4302, 0x9dd06e8f1795c0cf, ETL_POOL_ALLOC >> 8},
    {0xce1dbfb4, 0x137e, 0x4da6, 0x87b03f59aa102cbc, ETL_MARK >> 8},
    {0x222962ab, 0x6180, 0x4b88, 0xa825346b75f2a24a, ETL_HEAP_ALLOC >> 8},
    {0x2cb15d1d, 0x5fc1, 0x11d2, 0xabe100a0c911f518, ETL_IMAGE_UNLOAD >> 8},
    {0xdef2fe46, 0x7bd6, 0x4b80, 0xbd94f57fe20d0ce3, ETL_STACK >> 8},
};

static guint64 guid_rest(const guint8 *guid)
{
    return GUINT64_SWAP_LE_BE(etl_le64(guid + 8));
}

static guint16 classic_hook(const guint8 *guid, guint8 opcode)
{
    for (gsize i = 0; i < G_N_ELEMENTS(group_guids); i++) {
        if (etl_le32(guid) == group_guids[i].first && etl_le16(guid + 4) == group_guids[i].second &&
            etl_le16(guid + 6) == group_guids[i].third && guid_rest(guid) == group_guids[i].rest) {
            guint16 hook = group_guids[i].group << 8 | opcode;
            /* The kernel logs this one in the process group. */
            return hook == 0x140a ? ETL_IMAGE_LOAD : hook;
        }
    }
    return ETL_PROVIDER_EVENT;
}

gsize etl_record_parse(const guint8 *bytes, gsize available, EtlRecord *record)
{
    if (available < 8)
        return 0;

    gsize size = etl_le16(bytes);
    if (G_UNLIKELY(bytes[3] == MARKER_MESSAGE)) {
        *record = (EtlRecord){.time = G_MININT64, .hook = ETL_MESSAGE};
        return size >= 8 && size <= available ? size : 0;
    }

    Layout layout = header_types[bytes[2]].layout;
    gsize header_size = header_types[bytes[2]].size;
    if (layout == SYSTEM || layout == PERFINFO) {
        /* The version's high byte counts processor counters that precede the payload. */
        header_size += 8 * ((bytes[1] & 7) + (bytes[1] >> 7));
        size = etl_le16(bytes + 4);
    }
    if (bytes[3] != MARKER_EVENT || layout == UNKNOWN || size < header_size || size > available)
        return 0;

    *record = (EtlRecord){
        .time = (gint64)etl_le64(bytes + (layout == PERFINFO ? 8 : 16)),
        .header = bytes,
        .payload = bytes + header_size,
        .length = size - header_size,
        .tid = layout == PERFINFO ? TM_NONE : etl_le32(bytes + 8),
        .pid = layout == PERFINFO ? TM_NONE : etl_le32(bytes + 12),
        .hook = etl_le16(bytes + 6),
        .version = bytes[0],
        .pointer_size = header_types[bytes[2]].pointer_size,
    };
    if (layout == CLASSIC || layout == EVENT) {
        record->guid = bytes + 24;
        record->version = bytes[layout == CLASSIC ? 6 : 42];
        record->hook =
            layout == CLASSIC ? classic_hook(record->guid, bytes[4]) : ETL_PROVIDER_EVENT;
    } else if (G_UNLIKELY(record->hook >= (ETL_IMAGE_PDB & 0xff00))) {
        return 0;
    }
    return size;
}

char *etl_record_provider_name(const EtlRecord *record)
{
    static const char element[] = "<provider name=\"";

    if (header_types[record->header[2]].layout != EVENT)
        return NULL;
    if (etl_le16(record->header + 40) == EVENT_SOURCE_MANIFEST) {
        const guint8 *end = record->payload + record->length;
        const guint8 *name = memmem(record->payload, record->length, element, strlen(element));
        name = name ? name + strlen(element) : end;
        const guint8 *quote = memchr(name, '"', end - name);
        return quote ? g_strndup((const char *)name, quote - name) : NULL;
    }

    gboolean more = etl_le16(record->header + 4) & HAS_EXTENDED_ITEMS;
    for (gsize at = 0; more && at + 8 <= record->length;) {
        const guint8 *item = record->payload + at;
        if (etl_le16(item + 2) == ITEM_PROVIDER_TRAITS) {
            at += 10;
            return etl_text(record, &at);
        }
        more = etl_le16(item + 4) & 1;
        at += MAX(etl_le16(item), 8);
    }
    return NULL;
}

char *etl_text(const EtlRecord *record, gsize *offset)
{
    gsize start = MIN(*offset, record->length);
    const char *text = (const char *)record->payload + start;
    gsize length = strnlen(text, record->length - start);

    *offset = start + length + 1;
    return g_strndup(text, length);
}

char *etl_wide_text(const EtlRecord *record, gsize *offset)
{
    GString *text = g_string_sized_new(127);

    for (; *offset + 2 <= record->length; *offset += 2) {
        gunichar unit = etl_le16(record->payload + *offset);
        if (!unit)
            break;
        /* Windows allows unpaired surrogates, which GLib's converters refuse. */
        if (unit >> 10 == 0x36 && *offset + 4 <= record->length &&
            etl_le16(record->payload + *offset + 2) >> 10 == 0x37) {
            *offset += 2;
            unit = 0x10000 + ((unit & 0x3ff) << 10 | (etl_le16(record->payload + *offset) & 0x3ff));
        }
        if (unit < 0x80)
            g_string_append_c(text, (char)unit);
        else
            g_string_append_unichar(text, g_unichar_validate(unit) ? unit : 0xfffd);
    }
    *offset += 2;
    return g_string_free(text, FALSE);
}

char *etl_guid_text(const guint8 *guid)
{
    return g_strdup_printf("%08x-%04x-%04x-%04x-%012" G_GINT64_MODIFIER "x", etl_le32(guid),
                           etl_le16(guid + 4), etl_le16(guid + 6), (guint)(guid_rest(guid) >> 48),
                           guid_rest(guid) << 16 >> 16);
}
