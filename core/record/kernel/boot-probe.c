/* `record --boot`: collects the allocations that the kernel has traced since it started. It reads
 * the binary buffers, because the text form hides addresses. */
#include <errno.h>
#include <fcntl.h>
#include <kbuffer.h>
#include <unistd.h>

#include "record/kernel/pool-log.h"
#include "record/kernel/registers.h"
#include "record/kernel/tracepoints.h"
#include "record/probe.h"
#include "record/text-files.h"

#define LARGEST_BUFFER_MB 300
#define MAX_DEPTH 256

/* The start of every record. */
typedef struct {
    guint16 type;
    guint8 flags;
    guint8 preempt_count;
    guint32 thread;
} RecordHeader;

/* Of the flags: a hard interrupt, a soft one, and an NMI. */
#define CONTEXT_FLAGS (0x08 | 0x10 | 0x40)

typedef struct {
    TmProbeContext *context;
    int tracefs;
    TmTracepoints tracepoints;
    TmTracepoint stack_record;
    TmKernelImages *images;
    TmKernelEvents events;
    guint64 n_lost;
    guint64 n_taken_earlier;
    TmTime complete_from; /* before this, some processor's events were overwritten */
    TmIntMap last_load;   /* a module's name to the index of the event that loaded it last */
} Boot;

static gboolean is_enabled(const Boot *boot, const TmTracepoint *tracepoint)
{
    g_autofree char *text =
        tm_read_text_at(boot->tracefs, "events/%s/%s/enable", tracepoint->system, tracepoint->name);

    return text && *text == '1';
}

static char *kernel_arguments(const Boot *boot)
{
    /* Each processor gets a buffer. Together they take at most a quarter of the memory. */
    gint64 memory_mb = (gint64)sysconf(_SC_PHYS_PAGES) * getpagesize() >> 20;
    gint64 buffer_mb = CLAMP(memory_mb / 4 / sysconf(_SC_NPROCESSORS_CONF), 1, LARGEST_BUFFER_MB);
    GString *text = g_string_new("trace_event=");

    for (gsize i = 0; i < boot->tracepoints.len; i++) {
        const TmTracepoint *tracepoint = &boot->tracepoints.data[i];
        if (!g_str_equal(tracepoint->system, "kprobes"))
            g_string_append_printf(text, "%s%s:%s", i ? "," : "", tracepoint->system,
                                   tracepoint->name);
    }
    g_string_append_printf(text,
                           " trace_options=stacktrace trace_clock=global trace_buf_size=%dM"
                           " kprobe_event=p:%s,%s,head=%s,ptr=%s",
                           (int)buffer_mb, TM_KFREE_RCU_PROBE, TM_KFREE_RCU_FUNCTION,
                           TM_FIRST_ARGUMENT_NAME, TM_SECOND_ARGUMENT_NAME);
    return g_string_free(text, FALSE);
}

static gboolean check_tracing(const Boot *boot, GError **error)
{
    g_autofree char *command_line = tm_read_text_at(AT_FDCWD, "/proc/cmdline");
    gboolean traced =
        command_line && (strstr(command_line, "trace_event=") || strstr(command_line, "ftrace."));

    /* Allocations without their frees would all look like leaks. */
    for (gsize i = 0; i < boot->tracepoints.len; i++)
        if (g_str_equal(boot->tracepoints.data[i].system, "kmem"))
            traced &= is_enabled(boot, &boot->tracepoints.data[i]);
    if (traced)
        return TRUE;

    g_autofree char *arguments = kernel_arguments(boot);
    return tm_fail(error, TM_ERROR_FAILED,
                   "the kernel has not traced its allocations since it started. Start it once with "
                   "these arguments (in GRUB's menu, press e and add them to the line that begins "
                   "with \"linux\"), then run this command again: %s",
                   arguments);
}

static void free_boot(gpointer state)
{
    Boot *boot = state;

    close(boot->tracefs);
    tm_vector_clear(&boot->tracepoints);
    tm_kernel_events_clear(&boot->events);
    tm_int_map_clear(&boot->last_load);
    g_clear_pointer(&boot->images, tm_kernel_images_free);
    g_free(boot);
}

static gpointer open_boot(TmProbeContext *context, GError **error)
{
    int tracefs = context->options->boot ? tm_tracefs_open(error) : -1;

    if (tracefs < 0)
        return NULL;

    Boot *boot = g_new0(Boot, 1);
    g_autofree char *format = tm_read_text_at(tracefs, "events/ftrace/kernel_stack/format");
    boot->context = context;
    boot->tracefs = tracefs;
    boot->stack_record.system = "ftrace";
    if (format)
        tm_tracepoint_parse(&boot->stack_record, format);
    tm_kernel_events_init(&boot->events);
    if (!tm_tracepoints_find(tracefs, &boot->tracepoints, error) || !check_tracing(boot, error))
        g_clear_pointer(&boot, free_boot);
    return boot;
}

/* An allocation that waits for its stack, which is the next record from the same context. */
typedef struct {
    guint32 event_plus_one;
    guint64 call_site;
} Waiting;

static void take_stack(Boot *boot, const Waiting *waiting, const guint8 *record, gsize length)
{
    guint64 stack[MAX_DEPTH];
    gsize offset = boot->stack_record.fields[TM_FIELD_CALLERS].offset;
    gsize depth = tm_tracepoint_number(&boot->stack_record, TM_FIELD_DEPTH, record, length);

    if (!waiting->event_plus_one || offset > length)
        return;
    depth = MIN(depth, MIN((length - offset) / sizeof *stack, MAX_DEPTH));
    memcpy(stack, record + offset, depth * sizeof *stack);
    boot->events.events.data[waiting->event_plus_one - 1].chain =
        tm_kernel_events_chain(&boot->events, waiting->call_site, stack, depth);
}

static void take_record(Boot *boot, Waiting *contexts, TmTime time, const guint8 *record,
                        gsize length)
{
    RecordHeader header;

    if (length < sizeof header)
        return;
    memcpy(&header, record, sizeof header);

    Waiting *waiting = &contexts[header.flags & CONTEXT_FLAGS];
    if (header.type == boot->stack_record.id)
        take_stack(boot, waiting, record, length);
    waiting->event_plus_one = 0;
    for (gsize i = 0; i < boot->tracepoints.len; i++) {
        const TmTracepoint *tracepoint = &boot->tracepoints.data[i];
        TmKernelEvent event = {.time = time, .pid = TM_NONE, .thread = header.thread};

        if (tracepoint->id != header.type)
            continue;
        tm_tracepoint_decode(tracepoint, record, length, boot->events.names, &event);
        if (tm_kernel_kind_allocates(event.kind)) {
            waiting->event_plus_one = boot->events.events.len + 1;
            waiting->call_site =
                tm_tracepoint_number(tracepoint, TM_FIELD_CALL_SITE, record, length);
            event.chain = tm_kernel_events_chain(&boot->events, waiting->call_site, NULL, 0);
        }
        tm_vector_push(&boot->events.events, event);
    }
}

static double statistic(const char *stats, const char *name)
{
    const char *line = stats ? strstr(stats, name) : NULL;

    return line ? g_ascii_strtod(line + strlen(name), NULL) : 0;
}

static gboolean read_processor(Boot *boot, int cpu, TmTime until, GError **error)
{
    g_autofree char *stats = tm_read_text_at(boot->tracefs, "per_cpu/cpu%d/stats", cpu);
    g_autofree char *path = g_strdup_printf("per_cpu/cpu%d/trace_pipe_raw", cpu);
    int fd = openat(boot->tracefs, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

    if (fd < 0)
        return errno == ENOENT || errno == ENODEV ||
               tm_fail(error, TM_ERROR_FAILED, "cannot read %s in tracefs: %s", path,
                       g_strerror(errno));

    guint64 n_overwritten = (guint64)statistic(stats, "\noverrun:");
    boot->n_lost += n_overwritten + (guint64)statistic(stats, "\ndropped events:");
    boot->n_taken_earlier += (guint64)statistic(stats, "\nread events:");

    /* Room for the largest sub-buffer that the kernel can be set to. */
    gsize page_size = (gsize)getpagesize() << 7;
    g_autofree guint8 *page = g_malloc0(page_size);
    struct kbuffer *parser = kbuffer_alloc(KBUFFER_LSIZE_SAME_AS_HOST, KBUFFER_ENDIAN_SAME_AS_HOST);
    Waiting contexts[CONTEXT_FLAGS + 1] = {};
    unsigned long long time = 0;

    for (gboolean first = TRUE; (TmTime)time < until && read(fd, page, page_size) > 0;) {
        kbuffer_load_subbuffer(parser, page);
        guint8 *record = kbuffer_read_event(parser, &time);
        if (first ? n_overwritten > 0 : kbuffer_missed_events(parser))
            boot->complete_from = MAX(boot->complete_from, (TmTime)time);
        first = FALSE;
        for (; record; record = kbuffer_next_event(parser, &time))
            take_record(boot, contexts, (TmTime)time, record, kbuffer_event_size(parser));
    }
    kbuffer_free(parser);
    close(fd);
    return TRUE;
}

/* Keeps only the allocations from the time for which all processors have all events. */
static void trim_events(Boot *boot, TmTime until)
{
    for (guint32 i = 0; i < boot->events.events.len; i++) {
        TmKernelEvent *event = &boot->events.events.data[i];

        if (tm_kernel_kind_allocates(event->kind) &&
            (event->time < boot->complete_from || event->time >= until))
            event->kind = TM_KERNEL_OTHER_ALLOC;
        if (event->kind != TM_KERNEL_MODULE_LOAD)
            continue;

        guint32 last = tm_int_map_get(&boot->last_load, event->name);
        if (last == TM_NONE || boot->events.events.data[last].time < event->time)
            tm_int_map_put(&boot->last_load, event->name, i);
    }
}

/* The kernel's first allocations come before there is any thread but number 0. */
static gboolean begins_with_kernel(const Boot *boot)
{
    const TmKernelEvent *first = NULL;

    for (gsize i = 0; i < boot->events.events.len; i++)
        if (!first || boot->events.events.data[i].time < first->time)
            first = &boot->events.events.data[i];
    return first && first->thread == 0;
}

/* Only a module's last loading can still be in the kernel's list. */
static const TmKernelImage *find_last_loading(const char *name, TmTime time, gpointer data)
{
    const Boot *boot = data;
    guint32 last = tm_int_map_get(&boot->last_load, tm_strings_find(boot->events.names, name));

    return boot->events.events.data[last].time == time ? tm_kernel_images_find(boot->images, name)
                                                       : NULL;
}

static gboolean start_boot(gpointer state, GPid pid, GError **error)
{
    Boot *boot = state;

    /* The kernel's clock began with the kernel, as CLOCK_MONOTONIC did. */
    boot->context->origin = 0;
    return TRUE;
}

static gboolean finish_boot(gpointer state, GError **error)
{
    Boot *boot = state;
    g_autofree char *stats = tm_read_text_at(boot->tracefs, "per_cpu/cpu0/stats");
    TmTime until = (TmTime)(statistic(stats, "\nnow ts:") * TM_SECOND);
    gboolean succeeded = TRUE;

    for (int cpu = 0; succeeded && cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++)
        succeeded = read_processor(boot, cpu, until, error);
    trim_events(boot, until);
    /* Only now, since the kernel traces this reading too. */
    boot->images = tm_kernel_images_read();

    gboolean has_gap = boot->n_lost || boot->n_taken_earlier;
    gboolean was_cleared = !has_gap && !begins_with_kernel(boot);
    const TmPoolLogOptions options = {
        .writer = boot->context->writer,
        .events = &boot->events,
        .images = boot->images,
        .modules_are_loaded = !boot->last_load.count || has_gap || was_cleared,
        .find_module = find_last_loading,
        .data = boot,
        .slab_folder = TM_SLAB_FOLDER,
        .slabinfo = TM_SLABINFO,
    };
    TmPoolLog *log = tm_pool_log_new(&options);
    tm_pool_log_finish(log, boot->n_lost,
                       "The trace begins after the last of them. Raise trace_buf_size, or collect "
                       "sooner after the start.");
    tm_pool_log_free(log);
    tm_native_writer_notice(options.writer, "collected-earlier", boot->n_taken_earlier,
                            "Events that were taken out of the kernel's buffers before. The trace "
                            "begins after them.");
    tm_native_writer_notice(options.writer, "cleared-boot-trace", was_cleared,
                            "The kernel's buffers were cleared after it started, so the trace "
                            "begins late. Without trace_clock=global among its arguments, the "
                            "kernel may do that itself.");
    return succeeded;
}

const TmProbe tm_boot_probe = {
    .open = open_boot,
    .start = start_boot,
    .finish = finish_boot,
    .free = free_boot,
};
