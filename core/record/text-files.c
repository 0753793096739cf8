#include "record/text-files.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

char *tm_read_text(int fd)
{
    char buffer[16384];
    gssize n;

    if (fd < 0)
        return NULL;

    GString *text = g_string_new(NULL);
    while ((n = TEMP_FAILURE_RETRY(read(fd, buffer, sizeof buffer))) > 0)
        g_string_append_len(text, buffer, n);

    int cause = errno;
    close(fd);
    errno = cause;
    return g_string_free(text, n < 0);
}

char *tm_read_text_at(int folder, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *path = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return tm_read_text(openat(folder, path, O_RDONLY | O_CLOEXEC));
}
