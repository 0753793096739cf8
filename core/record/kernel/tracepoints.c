#include "record/kernel/tracepoints.h"

#include <errno.h>
#include <event-parse.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#include "record/text-files.h"

/* __GFP_RECLAIMABLE, the same since Linux 4.20. */
#define GFP_RECLAIMABLE 0x10

static const TmTracepoint candidates[] = {
    {"kmem", "kfree", TM_KERNEL_FREE},
    {"kmem", "kmem_cache_free", TM_KERNEL_FREE},
    {"kmem", "kmalloc", TM_KERNEL_KMALLOC},
    {"kmem", "kmem_cache_alloc", TM_KERNEL_CACHE_ALLOC},
    /* Until Linux 6.1. */
    {"kmem", "kmalloc_node", TM_KERNEL_KMALLOC},
    {"kmem", "kmem_cache_alloc_node", TM_KERNEL_CACHE_ALLOC},
    {"module", "module_load", TM_KERNEL_MODULE_LOAD},
    {"module", "module_free", TM_KERNEL_MODULE_FREE},
    {"task", "task_newtask", TM_KERNEL_NEW_PROCESS},
    {"task", "task_rename", TM_KERNEL_RENAME},
    /* Made by the kernel arguments for a boot trace. */
    {"kprobes", TM_KFREE_RCU_PROBE, TM_KERNEL_FREE},
};

static const char *const field_names[TM_N_FIELDS] = {
    [TM_FIELD_CALL_SITE] = "call_site",
    [TM_FIELD_POINTER] = "ptr",
    [TM_FIELD_REQUESTED] = "bytes_req",
    [TM_FIELD_SIZE] = "bytes_alloc",
    [TM_FIELD_GFP_FLAGS] = "gfp_flags",
    [TM_FIELD_NAME] = "name",
    [TM_FIELD_RCU_HEAD] = "head",
    [TM_FIELD_PID] = "pid",
    [TM_FIELD_CLONE_FLAGS] = "clone_flags",
    [TM_FIELD_FIRST_NAME] = "comm",
    [TM_FIELD_NEW_NAME] = "newcomm",
    [TM_FIELD_THREAD] = "common_pid",
    [TM_FIELD_DEPTH] = "size",
    [TM_FIELD_CALLERS] = "caller",
};

static int mount_privately(void)
{
    int context = fsopen("tracefs", FSOPEN_CLOEXEC);

    if (context < 0)
        return -1;

    int fd = fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0
                 ? fsmount(context, FSMOUNT_CLOEXEC, 0)
                 : -1;
    close(context);
    return fd;
}

int tm_tracefs_open(GError **error)
{
    int fd = faccessat(AT_FDCWD, "/sys/kernel/tracing/events", X_OK, AT_EACCESS) == 0
                 ? open("/sys/kernel/tracing", O_PATH | O_CLOEXEC)
                 : mount_privately();

    /* NOLINTNEXTLINE(clang-analyzer-unix.Errno): a failed mount leaves it set. */
    if (fd < 0 && errno == ENODEV)
        g_set_error(error, TM_ERROR, TM_ERROR_FAILED,
                    "this kernel has no tracefs, so its allocations cannot be traced. It must be "
                    "built with CONFIG_EVENT_TRACING");
    else if (fd < 0)
        g_set_error(
            error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
            "cannot read /sys/kernel/tracing. Tracing the kernel needs root (sudo), or "
            "CAP_PERFMON, CAP_BPF, CAP_SYSLOG and CAP_DAC_READ_SEARCH with tracefs mounted there. "
            "Root in a container usually lacks these");
    return fd;
}

gboolean tm_tracepoint_parse(TmTracepoint *tracepoint, const char *format)
{
    /* The print format has no part in the layout, and the library warns about some of them. */
    const char *print = strstr(format, "print fmt:");
    g_autofree char *layout = g_strdup_printf(
        "%.*sprint fmt: \"\"\n", (int)(print ? (gsize)(print - format) : strlen(format)), format);
    struct tep_handle *parser = tep_alloc();
    struct tep_event *event = NULL;
    gboolean parsed =
        tep_parse_format(parser, &event, layout, strlen(layout), tracepoint->system) == 0;

    for (guint i = 0; parsed && i < TM_N_FIELDS; i++) {
        const struct tep_format_field *field = tep_find_any_field(event, field_names[i]);
        if (field)
            tracepoint->fields[i] = (TmFieldPlace){field->offset, field->size};
    }
    if (parsed)
        tracepoint->id = event->id;
    tep_free(parser);
    return parsed;
}

gboolean tm_tracepoints_find(int tracefs, TmTracepoints *tracepoints, GError **error)
{
    for (guint i = 0; i < G_N_ELEMENTS(candidates); i++) {
        TmTracepoint tracepoint = candidates[i];
        g_autofree char *format =
            tm_read_text_at(tracefs, "events/%s/%s/format", tracepoint.system, tracepoint.name);
        int cause = format ? EINVAL : errno;

        if (format && tm_tracepoint_parse(&tracepoint, format))
            tm_vector_push(tracepoints, tracepoint);
        else if (g_str_equal(tracepoint.system, "kmem") &&
                 !g_str_has_suffix(tracepoint.name, "_node"))
            return tm_fail(error, TM_ERROR_FAILED, "cannot read the kernel's tracepoint %s:%s: %s",
                           tracepoint.system, tracepoint.name, g_strerror(cause));
    }
    return TRUE;
}

guint64 tm_tracepoint_number(const TmTracepoint *tracepoint, TmTracepointField field,
                             const guint8 *record, gsize length)
{
    TmFieldPlace place = tracepoint->fields[field];
    guint64 wide = 0;
    guint32 narrow = 0;

    if (place.offset + place.size > length)
        return 0;
    if (place.size == sizeof wide)
        memcpy(&wide, record + place.offset, sizeof wide);
    else if (place.size == sizeof narrow)
        memcpy(&narrow, record + place.offset, sizeof narrow);
    return wide | narrow;
}

static guint32 intern_text(TmStrings *names, const guint8 *record, gsize length, TmFieldPlace place)
{
    if (!place.size || place.offset + place.size > length)
        return 0;

    const char *text = (const char *)record + place.offset;
    return tm_strings_intern(names, text, strnlen(text, place.size));
}

void tm_tracepoint_decode(const TmTracepoint *tracepoint, const guint8 *record, gsize length,
                          TmStrings *names, TmKernelEvent *event)
{
#define NUMBER(field) tm_tracepoint_number(tracepoint, TM_FIELD_##field, record, length)
    /* The field holds where the text is: its size above its offset. */
    guint32 name = NUMBER(NAME);

    event->kind = tracepoint->kind;
    event->name = intern_text(names, record, length, (TmFieldPlace){name & 0xffff, name >> 16});
    event->address = NUMBER(POINTER);
    if (tm_kernel_kind_allocates(event->kind)) {
        event->size = NUMBER(SIZE);
        event->requested = NUMBER(REQUESTED);
        event->reclaimable = (NUMBER(GFP_FLAGS) & GFP_RECLAIMABLE) != 0;
    } else if (tracepoint->fields[TM_FIELD_RCU_HEAD].size) {
        event->address = tm_kfree_rcu_block(NUMBER(RCU_HEAD), event->address);
    } else if (event->kind == TM_KERNEL_NEW_PROCESS) {
        event->subject = NUMBER(PID);
        event->name = intern_text(names, record, length, tracepoint->fields[TM_FIELD_FIRST_NAME]);
        if (NUMBER(CLONE_FLAGS) & CLONE_THREAD)
            event->kind = TM_KERNEL_NEW_THREAD;
    } else if (event->kind == TM_KERNEL_RENAME) {
        event->subject = tracepoint->fields[TM_FIELD_PID].size ? NUMBER(PID) : NUMBER(THREAD);
        event->name = intern_text(names, record, length, tracepoint->fields[TM_FIELD_NEW_NAME]);
    }
#undef NUMBER
}
