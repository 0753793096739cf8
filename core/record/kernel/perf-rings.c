#include "record/kernel/perf-rings.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/int-map.h"
#include "formats/native/encoding.h"

typedef struct {
    int cpu;
    int fd;
    struct perf_event_mmap_page *control; /* the data follows it */
} Ring;

typedef struct {
    int fd;
    guint32 source;
    int cpu;
} Counter;

struct _TmPerfRings {
    gsize mapped_size;
    TM_VECTOR(Ring) rings;
    TM_VECTOR(Counter) counters;
    TmIntMap sources;
};

static int open_event(struct perf_event_attr attr, GPid pid, int cpu)
{
    attr.size = sizeof attr;
    attr.sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    attr.sample_period = 1;
    attr.sample_id_all = 1;
    attr.use_clockid = 1;
    attr.clockid = CLOCK_MONOTONIC;
    attr.disabled = 1;
    attr.inherit = attr.enable_on_exec = pid != -1;
    return (int)syscall(SYS_perf_event_open, &attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static gboolean explain_failure(int cause, GError **error)
{
    const char *advice = "";

    if (cause == EACCES || cause == EPERM)
        advice = ". Tracing the kernel needs root (sudo) or CAP_PERFMON; Debian's kernels want "
                 "CAP_SYS_ADMIN instead while kernel.perf_event_paranoid is above 2";
    else if (cause == EMFILE)
        advice = ". Each processor takes up to 16 descriptors: raise `ulimit -n`";
    else if (cause == ENOSYS)
        advice = ". The kernel must be built with CONFIG_PERF_EVENTS";
    g_set_error(error, G_IO_ERROR, g_io_error_from_errno(cause),
                "cannot open the kernel's performance events: %s%s", g_strerror(cause), advice);
    return FALSE;
}

static void close_rings(TmPerfRings *rings)
{
    for (gsize i = 0; i < rings->rings.len; i++) {
        if (rings->rings.data[i].control != MAP_FAILED)
            munmap(rings->rings.data[i].control, rings->mapped_size);
        close(rings->rings.data[i].fd);
    }
    tm_vector_clear(&rings->rings);
}

/* Returns an errno; ENOBUFS if smaller rings may fit. */
static int open_rings(TmPerfRings *rings, gsize size, gboolean tasks)
{
    const struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .comm = tasks,
        .task = tasks,
        .watermark = 1,
        .wakeup_watermark = size / 4,
    };
    long n_cpus = sysconf(_SC_NPROCESSORS_CONF);

    rings->mapped_size = getpagesize() + size;
    for (int cpu = 0; cpu < n_cpus; cpu++) {
        Ring ring = {cpu, open_event(attr, -1, cpu)};
        if (ring.fd < 0 && errno == ENODEV) /* offline */
            continue;
        if (ring.fd < 0)
            return errno;
        ring.control =
            mmap(NULL, rings->mapped_size, PROT_READ | PROT_WRITE, MAP_SHARED, ring.fd, 0);
        tm_vector_push(&rings->rings, ring);
        if (ring.control == MAP_FAILED)
            return ENOBUFS;
        ioctl(ring.fd, PERF_EVENT_IOC_ENABLE, 0);
    }
    return 0;
}

TmPerfRings *tm_perf_rings_new(gsize size, gboolean tasks, GError **error)
{
    g_autoptr(TmPerfRings) rings = g_new0(TmPerfRings, 1);
    gsize page_size = getpagesize();
    int cause = ENOBUFS;

    for (size = MAX(size, page_size); cause == ENOBUFS && size >= page_size; size /= 2) {
        close_rings(rings);
        cause = open_rings(rings, size, tasks);
    }
    return !cause || explain_failure(cause, error) ? g_steal_pointer(&rings) : NULL;
}

void tm_perf_rings_free(TmPerfRings *rings)
{
    for (gsize i = 0; i < rings->counters.len; i++)
        close(rings->counters.data[i].fd);
    close_rings(rings);
    tm_vector_clear(&rings->counters);
    tm_int_map_clear(&rings->sources);
    g_free(rings);
}

gboolean tm_perf_rings_add(TmPerfRings *rings, struct perf_event_attr attr, GPid pid,
                           guint32 source, GError **error)
{
    for (gsize i = 0; i < rings->rings.len; i++) {
        const Ring *ring = &rings->rings.data[i];
        int fd = open_event(attr, pid, ring->cpu);
        guint64 id;

        if (fd < 0)
            return explain_failure(errno, error);
        tm_vector_push(&rings->counters, (Counter){fd, source, ring->cpu});
        if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0 ||
            ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0 ||
            (pid == -1 && ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) != 0))
            return explain_failure(errno, error);
        tm_int_map_put(&rings->sources, id, source);
    }
    return TRUE;
}

guint32 tm_perf_rings_source(const TmPerfRings *rings, guint64 id)
{
    return tm_int_map_get(&rings->sources, id);
}

int tm_perf_rings_cpu(const TmPerfRings *rings, gsize n)
{
    return n < rings->rings.len ? rings->rings.data[n].cpu : -1;
}

int tm_perf_rings_event(const TmPerfRings *rings, guint32 source, int cpu)
{
    for (gsize i = 0; i < rings->counters.len; i++)
        if (rings->counters.data[i].source == source && rings->counters.data[i].cpu == cpu)
            return rings->counters.data[i].fd;
    return -1;
}

gboolean tm_perf_rings_hold(TmPerfRings *rings, int fd)
{
    if (fd >= 0)
        tm_vector_push(&rings->counters, (Counter){fd, TM_NONE, -1});
    return fd >= 0;
}

void tm_perf_rings_stop(TmPerfRings *rings, guint32 source)
{
    for (gsize i = 0; i < rings->counters.len; i++)
        if (rings->counters.data[i].source == source)
            ioctl(rings->counters.data[i].fd, PERF_EVENT_IOC_DISABLE, 0);
}

gboolean tm_perf_rings_wait(TmPerfRings *rings, int milliseconds, GCancellable *cancellable)
{
    gsize n = rings->rings.len;
    g_autofree GPollFD *fds = g_new(GPollFD, n + 1);
    gboolean wakes = g_cancellable_make_pollfd(cancellable, &fds[n]);

    for (gsize i = 0; i < n; i++)
        fds[i] = (GPollFD){rings->rings.data[i].fd, G_IO_IN};
    g_poll(fds, n + wakes, milliseconds);
    if (wakes)
        g_cancellable_release_fd(cancellable);
    return !g_cancellable_is_cancelled(cancellable);
}

void tm_perf_rings_drain(TmPerfRings *rings, TmBytes *records)
{
    for (gsize i = 0; i < rings->rings.len; i++) {
        struct perf_event_mmap_page *control = rings->rings.data[i].control;
        const guint8 *data = (const guint8 *)control + control->data_offset;
        guint64 head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
        gsize length = head - control->data_tail;
        gsize start = control->data_tail % control->data_size;
        gsize before_wrap = MIN(length, control->data_size - start);

        tm_put_bytes(records, data + start, before_wrap);
        tm_put_bytes(records, data, length - before_wrap);
        __atomic_store_n(&control->data_tail, head, __ATOMIC_RELEASE);
    }
}
