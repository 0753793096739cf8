#include "formats/etl/zip.h"

#include <archive.h>
#include <archive_entry.h>

#define HEAD_SIZE 4096
#define STEP (64 << 10)

typedef struct {
    struct archive *archive;
    TmSource *source;
    double share;
    gsize zip_size;
    guint64 n_unpacked;
    char *damage;
} Zip;

gboolean etl_zip_recognise(const guint8 *head, gsize length)
{
    return length >= 4 && memcmp(head, "PK\3\4", 4) == 0;
}

static void note_damage(Zip *zip)
{
    const char *cause = archive_error_string(zip->archive);

    if (!zip->damage)
        zip->damage = g_strchomp(g_utf8_make_valid(cause ? cause : "it is cut off", -1));
}

/* Leaves `bytes` empty for a member that is no .etl. */
static gboolean unpack_member(Zip *zip, TmBytes *bytes, GError **error)
{
    for (;;) {
        tm_vector_reserve(bytes, bytes->len + STEP);
        la_ssize_t n = archive_read_data(zip->archive, bytes->data + bytes->len, STEP);
        if (n < 0)
            note_damage(zip);
        bytes->len += MAX(n, 0);
        zip->n_unpacked += MAX(n, 0);
        if ((n <= 0 || bytes->len >= HEAD_SIZE) && !etl_file_recognise(bytes->data, bytes->len)) {
            bytes->len = 0;
            return TRUE;
        }
        if (n <= 0)
            return TRUE;
        if (!tm_check_expansion(zip->zip_size, zip->n_unpacked, error))
            return FALSE;
        double done = (double)archive_filter_bytes(zip->archive, 0) / (double)zip->zip_size;
        if (!tm_source_progress(zip->source, done * zip->share, error))
            return FALSE;
    }
}

static gboolean read_members(Zip *zip, GPtrArray *files, GError **error)
{
    struct archive_entry *entry;
    int status;

    while ((status = archive_read_next_header(zip->archive, &entry)) != ARCHIVE_EOF) {
        g_auto(TmBytes) bytes = {};
        g_autoptr(GError) cause = NULL;

        if (status < ARCHIVE_WARN) {
            note_damage(zip);
            break;
        }
        if (!unpack_member(zip, &bytes, error))
            return FALSE;
        if (!bytes.len)
            continue;

        g_autoptr(GBytes) member = tm_bytes_steal(&bytes);
        const char *name = archive_entry_pathname(entry);
        EtlFile *file = etl_file_new(name ? name : "?", member, &cause);
        if (file)
            g_ptr_array_add(files, file);
        else if (!zip->damage)
            zip->damage = g_strdup(cause->message);
    }
    return TRUE;
}

gboolean etl_zip_read(GBytes *bytes, GPtrArray *files, TmSource *source, double share,
                      TmTraceBuilder *builder, GError **error)
{
    Zip zip = {archive_read_new(), source, share, g_bytes_get_size(bytes)};
    gboolean ok = TRUE;

    /* libarchive streams a zip that has lost its directory. Small blocks keep progress smooth. */
    archive_read_support_format_zip(zip.archive);
    if (archive_read_open_memory2(zip.archive, g_bytes_get_data(bytes, NULL), zip.zip_size, STEP))
        note_damage(&zip);
    else
        ok = read_members(&zip, files, error);
    archive_read_free(zip.archive);

    g_autofree char *damage = zip.damage;
    if (!ok)
        return FALSE;
    if (!files->len && damage)
        return tm_fail(error, TM_ERROR_FORMAT, "no .etl file can be read from this zip: %s",
                       damage);
    if (!files->len)
        return tm_fail(error, TM_ERROR_FORMAT, "this zip holds no .etl file");
    if (damage)
        tm_trace_builder_notice(builder, "damaged-zip", 1,
                                "The zip is cut off or damaged (%s). What is readable is shown.",
                                damage);
    return TRUE;
}
