#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"

const char *fuzz_file(const void *data, gsize size)
{
    static int fd = -1;
    static char path[32];

    if (fd >= 0)
        close(fd);
    fd = memfd_create("input", 0);
    g_assert_cmpint(write(fd, data, size), ==, (gssize)size);
    g_snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return path;
}
