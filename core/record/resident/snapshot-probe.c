/* `record --resident`: lists resident pages at each named snapshot, and once for the end.
 *
 * A snapshot is one moment of all the command's processes. The end that is kept is that of the
 * process that ends with the most memory of its own, so that a wrapper script, which ends last,
 * does not hide the program that it ran. A process that is killed gives no warning, so a spare
 * snapshot is taken now and then to stand in for its end. */
#include <fcntl.h>

#include "record/probe.h"
#include "record/resident/pages.h"
#include "record/text-files.h"

#define SPARE_INTERVAL (250 * TM_MILLISECOND)
/* After a spare snapshot, this many times as long is spent without one. */
#define REST_FACTOR 20

typedef struct {
    guint32 process;
    GPid pid;
    gboolean exit_seen;
    gboolean execing;
    guint64 private_bytes; /* in the spare snapshot */
} Followed;

typedef struct {
    TmResidentSnapshot *pages;
    TmTime time;
} Moment;

typedef struct {
    TmProbeContext *context;
    GPid root;
    TM_VECTOR(Followed) processes; /* oldest first */
    GHashTable *name_counts;
    guint64 n_unreadable;

    Moment spare;
    TmTime next_spare;
    Moment end; /* may share its pages with `spare` */
    const char *end_name;
    guint64 end_private_bytes;
} Snapshots;

static gpointer open_snapshots(TmProbeContext *context, GError **error)
{
    if (!context->options->resident)
        return NULL;

    Snapshots *snapshots = g_new0(Snapshots, 1);
    snapshots->context = context;
    snapshots->name_counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    snapshots->next_spare = SPARE_INTERVAL / 5;
    return snapshots;
}

static gboolean start_snapshots(gpointer state, GPid pid, GError **error)
{
    ((Snapshots *)state)->root = pid;
    return TRUE;
}

static void replace_moment(Snapshots *snapshots, Moment *kept, Moment moment)
{
    if (kept->pages && snapshots->spare.pages != snapshots->end.pages &&
        kept->pages != moment.pages)
        tm_resident_snapshot_free(kept->pages);
    *kept = moment;
}

static void free_snapshots(gpointer state)
{
    Snapshots *snapshots = state;

    replace_moment(snapshots, &snapshots->spare, (Moment){});
    replace_moment(snapshots, &snapshots->end, (Moment){});
    tm_vector_clear(&snapshots->processes);
    g_hash_table_unref(snapshots->name_counts);
    g_free(snapshots);
}

static Followed *find_followed(Snapshots *snapshots, guint32 process)
{
    for (gsize i = snapshots->processes.len; i-- > 0;)
        if (snapshots->processes.data[i].process == process)
            return &snapshots->processes.data[i];
    return NULL;
}

static gboolean read_followed(const Snapshots *snapshots, const Followed *followed, TmSmaps *smaps)
{
    return tm_smaps_read(smaps, followed->pid) &&
           (followed->pid == snapshots->root || tm_smaps_has_recorder(smaps));
}

static guint64 private_bytes(const TmSmaps *smaps)
{
    guint64 bytes = 0;

    for (gsize i = 0; i < smaps->areas.len; i++)
        if (smaps->areas.data[i].owner == TM_AREA_PROGRAM)
            bytes += smaps->areas.data[i].private_bytes;
    return bytes;
}

/* `first` may be NULL. It gets the pages that it shares, so its total is the one in its smaps. */
static Moment take_snapshot(Snapshots *snapshots, TmTime time, const Followed *first,
                            const TmSmaps *first_smaps, guint64 *private_bytes_by_process)
{
    TmPageLister lister;

    tm_page_lister_init(&lister, time);
    if (first)
        tm_page_lister_add_process(&lister, first->process, first->pid, first_smaps);
    for (gsize i = 0; i < snapshots->processes.len; i++) {
        const Followed *followed = &snapshots->processes.data[i];
        g_auto(TmSmaps) smaps = {};

        if (followed == first || !read_followed(snapshots, followed, &smaps))
            continue;
        tm_page_lister_add_process(&lister, followed->process, followed->pid, &smaps);
        if (private_bytes_by_process)
            private_bytes_by_process[i] = private_bytes(&smaps);
    }
    tm_page_lister_add_modules(&lister);
    return (Moment){tm_page_lister_finish(&lister), time};
}

/* The table tells snapshots apart by name, so a name that repeats is numbered. */
static char *unique_name(Snapshots *snapshots, const char *name)
{
    char *unique = g_strdup(name);

    for (guint n; (n = GPOINTER_TO_UINT(g_hash_table_lookup(snapshots->name_counts, unique)));) {
        g_hash_table_insert(snapshots->name_counts, unique, GUINT_TO_POINTER(n + 1));
        unique = g_strdup_printf("%s (%u)", name, n + 1);
    }
    g_hash_table_insert(snapshots->name_counts, g_strdup(unique), GUINT_TO_POINTER(1));
    return unique;
}

static void keep_as_end(Snapshots *snapshots, Moment moment, const char *name, guint64 bytes)
{
    replace_moment(snapshots, &snapshots->end, moment);
    snapshots->end_name = name;
    snapshots->end_private_bytes = bytes;
}

static void take_paused(gpointer state, guint32 process, GPid pid, TmPauseReason reason,
                        const char *name, TmTime time)
{
    Snapshots *snapshots = state;
    Followed *followed = find_followed(snapshots, process);
    g_auto(TmSmaps) smaps = {};

    if (!followed)
        return;
    followed->execing = reason == TM_PAUSE_EXEC;
    if (followed->execing)
        return;

    gboolean readable = read_followed(snapshots, followed, &smaps);
    snapshots->n_unreadable += !readable;
    if (reason == TM_PAUSE_SNAPSHOT) {
        g_autofree char *unique = unique_name(snapshots, *name ? name : "snapshot");
        g_autoptr(TmResidentSnapshot) pages =
            take_snapshot(snapshots, time, readable ? followed : NULL, &smaps, NULL).pages;
        tm_resident_snapshot_write(pages, snapshots->context->writer, unique);
    } else if (readable) {
        followed->exit_seen = TRUE;
        if (private_bytes(&smaps) >= snapshots->end_private_bytes)
            keep_as_end(snapshots, take_snapshot(snapshots, time, followed, &smaps, NULL), "exit",
                        private_bytes(&smaps));
    }
}

/* A process that is gone keeps the spare snapshot that last had it, if that is the best end. */
static void consider_spare(Snapshots *snapshots, Followed *followed, const char *name)
{
    if (!followed->exit_seen && !followed->execing &&
        followed->private_bytes > snapshots->end_private_bytes)
        keep_as_end(snapshots, snapshots->spare, name, followed->private_bytes);
}

static void take_spare(Snapshots *snapshots)
{
    g_autofree guint64 *bytes = g_new0(guint64, snapshots->processes.len + 1);
    Moment moment = take_snapshot(snapshots, tm_probe_now(snapshots->context), NULL, NULL, bytes);

    for (gsize i = 0; i < snapshots->processes.len; i++) {
        Followed *followed = &snapshots->processes.data[i];
        g_autofree char *status = tm_read_text_at(AT_FDCWD, "/proc/%d/status", followed->pid);

        /* If it died meanwhile, the new snapshot may have only a part of it. */
        if (!bytes[i] || !tm_status_bytes(status, "\nVmRSS:")) {
            consider_spare(snapshots, followed, "last seen");
            bytes[i] = 0;
        }
        followed->private_bytes = bytes[i];
    }
    replace_moment(snapshots, &snapshots->spare, moment);
}

static void poll_snapshots(gpointer state)
{
    Snapshots *snapshots = state;
    TmTime now = tm_probe_now(snapshots->context);

    if (now < snapshots->next_spare)
        return;

    TmTime began = tm_thread_cpu_time();
    take_spare(snapshots);
    snapshots->next_spare = now + MAX(SPARE_INTERVAL, (tm_thread_cpu_time() - began) * REST_FACTOR);
}

static void follow_process(gpointer state, guint32 process, GPid pid)
{
    tm_vector_push(&((Snapshots *)state)->processes, (Followed){process, pid});
}

static void forget_process(gpointer state, guint32 process, GPid pid)
{
    Snapshots *snapshots = state;
    Followed *followed = find_followed(snapshots, process);

    if (!followed)
        return;
    consider_spare(snapshots, followed, "last seen");

    const Followed *end = snapshots->processes.data + --snapshots->processes.len;
    memmove(followed, followed + 1, (end - followed) * sizeof *followed);
}

static gboolean finish_snapshots(gpointer state, GError **error)
{
    Snapshots *snapshots = state;
    TmNativeWriter *writer = snapshots->context->writer;
    gboolean had_command = snapshots->root != 0;

    take_spare(snapshots);
    for (gsize i = 0; i < snapshots->processes.len; i++)
        consider_spare(snapshots, &snapshots->processes.data[i], "end");
    tm_native_writer_notice(writer, "unreadable-processes", snapshots->n_unreadable,
                            "Snapshots that lack the process they were for, because the system "
                            "did not let the recorder look at its memory.");
    tm_native_writer_notice(writer, "no-last-snapshot", had_command && !snapshots->end.pages,
                            "The command ended before its resident pages could be listed.");
    if (!had_command)
        keep_as_end(snapshots, snapshots->spare, "end", 0);
    if (!snapshots->end.pages)
        return TRUE;

    g_autofree char *name = unique_name(snapshots, snapshots->end_name);
    tm_native_writer_mark(writer, snapshots->end.time, name, TRUE);
    tm_resident_snapshot_write(snapshots->end.pages, writer, name);
    tm_native_writer_notice(writer, "early-snapshot", g_str_equal(snapshots->end_name, "last seen"),
                            "The process ended without warning, so its resident pages are those "
                            "of a moment before.");
    return TRUE;
}

const TmProbe tm_snapshot_probe = {
    .open = open_snapshots,
    .start = start_snapshots,
    .poll = poll_snapshots,
    .process_began = follow_process,
    .process_ended = forget_process,
    .paused = take_paused,
    .finish = finish_snapshots,
    .free = free_snapshots,
};
