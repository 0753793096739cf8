#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/units.h"

/* A load that holds less than this is never what exhausts a limit. */
#define WORTH_CHECKING ((gsize)32 << 20)

static GMutex lock;
static gsize in_memory;
static gsize in_files;
static GHashTable *files; /* a block's address to its descriptor */

/* The number after `label` in a file of the kernel's; G_MAXINT64 if there is none. */
static gint64 read_number(const char *path, const char *label, gint64 unit)
{
    g_autofree char *text = NULL;
    const char *at = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, label) : NULL;
    gint64 number = at ? g_ascii_strtoll(at + strlen(label), NULL, 10) : 0;

    return number > 0 && number < G_MAXINT64 / unit ? number * unit : G_MAXINT64;
}

static gint64 control_group_limit(void)
{
    g_autofree char *groups = NULL;
    char *group = g_file_get_contents("/proc/self/cgroup", &groups, NULL, NULL)
                      ? strstr(groups, "0::/")
                      : NULL;
    gint64 limit = G_MAXINT64;

    for (char *end = group ? strchr(group, '\n') : NULL; end; end = strrchr(group, '/')) {
        *end = '\0';
        g_autofree char *path =
            g_strconcat("/sys/fs/cgroup", group + strlen("0::"), "/memory.max", NULL);
        gint64 own = read_number(path, "", 1);
        limit = MIN(limit, own);
    }
    return limit;
}

static gsize budget(void)
{
    static gint64 bytes = -1;
    const char *chosen = g_getenv("TIDEMARK_MEMORY");
    g_autoptr(GError) error = NULL;

    if (bytes < 0 && chosen && !tm_parse_bytes(chosen, &bytes, &error))
        g_printerr("tidemark: TIDEMARK_MEMORY is ignored: %s\n", error->message);
    if (bytes < 0) {
        gint64 available = read_number("/proc/meminfo", "MemAvailable:", 1024);
        gint64 limit = control_group_limit();
        bytes = MIN(available, limit) / 3 * 2;
    }
    return bytes;
}

[[noreturn]] static void give_up(gsize size, const char *where, int cause)
{
    g_printerr("tidemark: no room for another %zu MB in %s: %s\n", size >> 20, where,
               g_strerror(cause));
    _exit(1);
}

static gpointer map(gpointer data, gsize size, gsize new_size, int fd)
{
    gpointer mapped = data ? mremap(data, size, new_size, MREMAP_MAYMOVE)
                           : mmap(NULL, new_size, PROT_READ | PROT_WRITE,
                                  fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, 0);

    if (mapped == MAP_FAILED)
        give_up(new_size - size, "memory", errno);
    if (fd < 0)
        madvise(mapped, new_size, MADV_HUGEPAGE);
    return mapped;
}

static int open_nameless_file(void)
{
    g_mkdir_with_parents(g_get_user_cache_dir(), 0700);

    g_autofree char *path = g_build_filename(g_get_user_cache_dir(), "tidemark-XXXXXX", NULL);
    int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0)
        give_up(TM_MEMORY_UNIT, g_get_user_cache_dir(), errno);
    unlink(path);
    return fd;
}

/* Takes the block out of the books, and returns its descriptor or -1. */
static int forget(gpointer data, gsize size)
{
    gpointer fd;

    if (files && g_hash_table_steal_extended(files, data, NULL, &fd)) {
        in_files -= size;
        return GPOINTER_TO_INT(fd);
    }
    in_memory -= size;
    return -1;
}

gpointer tm_memory_grow(gpointer data, gsize size, gsize new_size)
{
    [[maybe_unused]] g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    int old_fd = forget(data, size);

    if (old_fd < 0 && in_memory + new_size <= budget()) {
        in_memory += new_size;
        return map(data, size, new_size, -1);
    }

    /* The space is claimed now, since a full disk would later be a SIGBUS. */
    int fd = old_fd < 0 ? open_nameless_file() : old_fd;
    int cause = posix_fallocate(fd, 0, (off_t)new_size);
    if (cause)
        give_up(new_size, g_get_user_cache_dir(), cause);

    gpointer grown = map(old_fd < 0 ? NULL : data, size, new_size, fd);
    if (old_fd < 0 && data) {
        memcpy(grown, data, size);
        munmap(data, size);
    }
    if (!files)
        files = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(files, grown, GINT_TO_POINTER(fd));
    in_files += new_size;
    return grown;
}

void tm_memory_release(gpointer data, gsize size)
{
    g_mutex_lock(&lock);
    int fd = forget(data, size);
    g_mutex_unlock(&lock);

    munmap(data, size);
    if (fd >= 0)
        close(fd);
}

gboolean tm_memory_check(GError **error)
{
    [[maybe_unused]] g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    gsize growth = (in_memory + in_files) / 2;
    struct rlimit limit;
    struct statvfs disk;

    if (growth * 2 < WORTH_CHECKING)
        return TRUE;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY &&
        (guint64)read_number("/proc/self/status", "VmSize:", 1024) + growth > limit.rlim_cur)
        return tm_fail(
            error, TM_ERROR_LIMIT,
            "it needs more than the %zu MB of address space that this process may use (ulimit -v)",
            (gsize)limit.rlim_cur >> 20);
    if (in_files && statvfs(g_get_user_cache_dir(), &disk) == 0 &&
        disk.f_bavail * disk.f_frsize < growth)
        return tm_fail(error, TM_ERROR_LIMIT,
                       "it does not fit in memory, and %s has too little room for the rest; set "
                       "XDG_CACHE_HOME to a folder on a larger disk",
                       g_get_user_cache_dir());
    return TRUE;
}
