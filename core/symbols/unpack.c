#include "symbols/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

#include "base/vector.h"
#include "formats/source.h"
#include "symbols/fetch.h"

#define CHUNK (1 << 20)

typedef struct archive Archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_read_free)

static gboolean has_magic(GBytes *bytes, const char magic[4])
{
    return g_bytes_get_size(bytes) >= 4 && memcmp(g_bytes_get_data(bytes, NULL), magic, 4) == 0;
}

gboolean tm_is_cab(GBytes *bytes)
{
    return has_magic(bytes, "MSCF");
}

static Archive *open_archive(GBytes *bytes)
{
    Archive *archive = archive_read_new();

    archive_read_support_format_zip(archive);
    archive_read_support_format_cab(archive);
    archive_read_open_memory(archive, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    return archive;
}

static gboolean next_member(Archive *archive, struct archive_entry **entry)
{
    int result = archive_read_next_header(archive, entry);

    return result == ARCHIVE_OK || result == ARCHIVE_WARN;
}

GStrv tm_list_zip(GBytes *bytes)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    g_autoptr(Archive) archive = has_magic(bytes, "PK\3\4") ? open_archive(bytes) : NULL;
    struct archive_entry *entry;

    while (archive && next_member(archive, &entry)) {
        const char *name = archive_entry_pathname(entry);
        g_autofree char *path = g_strdup(name ? name : "");
        g_strv_builder_add(paths, g_strdelimit(path, "\\", '/'));
    }
    return g_strv_builder_end(paths);
}

static GBytes *fail_to_unpack(Archive *archive, GError **error)
{
    const char *cause = archive_error_string(archive);

    g_set_error(error, TM_ERROR, TM_ERROR_FORMAT, "it cannot be unpacked (%s)",
                cause ? cause : "it ends early");
    return NULL;
}

GBytes *tm_unpack(GBytes *bytes, guint index, GError **error)
{
    g_autoptr(Archive) archive = open_archive(bytes);
    g_auto(TmBytes) contents = {};
    guint64 limit =
        CLAMP((guint64)g_bytes_get_size(bytes) * 100, TM_FREE_EXPANSION, TM_MAX_SYMBOL_FILE);
    struct archive_entry *entry;

    for (guint i = 0; i <= index; i++)
        if (!next_member(archive, &entry))
            return fail_to_unpack(archive, error);
    for (la_ssize_t n = 1; n > 0; contents.len += n) {
        if (MAX(contents.len, (guint64)archive_entry_size(entry)) > limit) {
            g_set_error_literal(error, TM_ERROR, TM_ERROR_LIMIT,
                                "it unpacks to more than 100 times its size, or past 8 GB");
            return NULL;
        }
        tm_vector_reserve(&contents, contents.len + CHUNK);
        n = archive_read_data(archive, contents.data + contents.len, CHUNK);
        if (n < 0)
            return fail_to_unpack(archive, error);
    }
    return tm_bytes_steal(&contents);
}
