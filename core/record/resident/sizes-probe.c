/* Samples the resident size of each process, in every recording. */
#include <fcntl.h>

#include "record/probe.h"
#include "record/resident/smaps.h"
#include "record/text-files.h"

#define INTERVAL (10 * TM_MILLISECOND)
#define WRITE_INTERVAL TM_SECOND
/* After each piece of work, this many times as long is spent without it. */
#define REST_FACTOR 50

typedef struct {
    guint32 process;
    GPid pid;
    gint64 bytes;
    /* The kernel's cheap totals include the recorder's memory. Reading smaps now and then tells
     * what to add to the anonymous and file pages: the program's shared memory less the rest. */
    gint64 correction;
    gint64 shared_when_corrected; /* -1 at first */
    TmTime corrected;
} Sampled;

typedef struct {
    TmProbeContext *context;
    GPid root;
    TM_VECTOR(Sampled) processes;
    TmBytes samples;
    TmTime next_round;
    TmTime next_correction;
    TmTime next_write;
} Sizes;

static gpointer open_sizes(TmProbeContext *context, GError **error)
{
    if (context->options->boot)
        return NULL;

    Sizes *sizes = g_new0(Sizes, 1);
    sizes->context = context;
    return sizes;
}

static gboolean start_sizes(gpointer state, GPid pid, GError **error)
{
    ((Sizes *)state)->root = pid;
    return TRUE;
}

static void free_sizes(gpointer state)
{
    Sizes *sizes = state;

    tm_vector_clear(&sizes->processes);
    tm_vector_clear(&sizes->samples);
    g_free(sizes);
}

static void put_size(Sizes *sizes, Sampled *sampled, gint64 bytes)
{
    if (bytes != sampled->bytes)
        tm_resident_put_sample(&sizes->samples, tm_probe_now(sizes->context), sampled->process,
                               bytes);
    sampled->bytes = bytes;
}

static void correct(Sizes *sizes, Sampled *sampled, gint64 shared)
{
    g_auto(TmSmaps) smaps = {};
    gint64 bytes[TM_AREA_RECORDER_SHARED + 1] = {};

    if (!tm_smaps_read(&smaps, sampled->pid) ||
        (sampled->pid != sizes->root && !tm_smaps_has_recorder(&smaps)))
        return;
    for (gsize i = 0; i < smaps.areas.len; i++)
        bytes[smaps.areas.data[i].owner] += (gint64)smaps.areas.data[i].resident_bytes;
    sampled->correction = MAX(shared - bytes[TM_AREA_RECORDER_SHARED], 0) - bytes[TM_AREA_RECORDER];
    sampled->shared_when_corrected = shared;
}

/* Returns the time that it spent on smaps. */
static TmTime sample(Sizes *sizes, Sampled *sampled)
{
    g_autofree char *status = tm_read_text_at(AT_FDCWD, "/proc/%d/status", sampled->pid);
    gint64 bytes = tm_status_bytes(status, "\nRssAnon:") + tm_status_bytes(status, "\nRssFile:");
    gint64 shared = tm_status_bytes(status, "\nRssShmem:");
    TmTime now = tm_probe_now(sizes->context);
    TmTime cost = 0;

    /* The wait grows with the number of processes, so that each gets its turn. */
    if (bytes && shared != sampled->shared_when_corrected &&
        (!sampled->corrected ||
         (now >= sizes->next_correction &&
          now - sampled->corrected >= INTERVAL * (TmTime)sizes->processes.len))) {
        cost = -tm_thread_cpu_time();
        correct(sizes, sampled, shared);
        cost += tm_thread_cpu_time();
        sampled->corrected = now;
        sizes->next_correction = now + cost * REST_FACTOR;
    }
    if (bytes && sampled->shared_when_corrected >= 0)
        put_size(sizes, sampled, MAX(bytes + sampled->correction, 0));
    return cost;
}

static void poll_sizes(gpointer state)
{
    Sizes *sizes = state;
    TmTime now = tm_probe_now(sizes->context);

    if (now < sizes->next_round)
        return;

    TmTime cost = -tm_thread_cpu_time();
    for (gsize i = 0; i < sizes->processes.len; i++)
        cost -= sample(sizes, &sizes->processes.data[i]);
    cost += tm_thread_cpu_time();
    sizes->next_round = now + MAX(INTERVAL, cost * REST_FACTOR);
    if (now >= sizes->next_write) {
        tm_resident_write_samples(&sizes->samples, sizes->context->writer);
        sizes->next_write = now + WRITE_INTERVAL;
    }
}

static void begin_sampling(gpointer state, guint32 process, GPid pid)
{
    tm_vector_push(&((Sizes *)state)->processes,
                   (Sampled){process, pid, .shared_when_corrected = -1});
}

static void end_sampling(gpointer state, guint32 process, GPid pid)
{
    Sizes *sizes = state;
    Sampled *all = sizes->processes.data;

    for (gsize i = sizes->processes.len; i-- > 0;)
        if (all[i].process == process) {
            put_size(sizes, &all[i], 0);
            all[i] = all[--sizes->processes.len];
            return;
        }
}

static gboolean finish_sizes(gpointer state, GError **error)
{
    Sizes *sizes = state;

    tm_resident_write_samples(&sizes->samples, sizes->context->writer);
    return TRUE;
}

const TmProbe tm_sizes_probe = {
    .open = open_sizes,
    .start = start_sizes,
    .poll = poll_sizes,
    .process_began = begin_sampling,
    .process_ended = end_sampling,
    .finish = finish_sizes,
    .free = free_sizes,
};
