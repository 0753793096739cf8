#include "formats/small-file.h"

#include <errno.h>
#include <stdio.h>

#include <gio/gio.h>

char *tm_read_small_file(const char *path, gsize max_size, gsize *size, GError **error)
{
    g_autofree char *bytes = g_malloc(max_size + 1);
    FILE *file = fopen(path, "rbe");

    *size = file ? fread(bytes, 1, max_size + 1, file) : 0;

    int cause = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (cause) {
        g_set_error_literal(error, G_IO_ERROR, g_io_error_from_errno(cause), g_strerror(cause));
        return NULL;
    }
    if (*size > max_size) {
        g_set_error(error, TM_ERROR, TM_ERROR_LIMIT, "such a file may have at most %zu MB",
                    max_size >> 20);
        return NULL;
    }
    bytes[*size] = '\0';
    return g_steal_pointer(&bytes);
}
