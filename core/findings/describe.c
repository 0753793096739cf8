/* Puts a lead into words, and makes the view that shows it. */
#include <math.h>

#include "findings/search.h"

typedef struct {
    const TmLead *lead;
    const TmFinding *finding;
    const TmSearch *search;
    GString *out;
} Writer;

/* Appends `before`, and then the number. */
static void say_bytes(Writer *writer, const char *before, gint64 bytes)
{
    tm_append_bytes(g_string_append(writer->out, before), bytes);
}

static void say_count(Writer *writer, const char *before, gint64 count)
{
    tm_append_count(g_string_append(writer->out, before), count);
}

/* To three digits: a finding is a summary, and its range has the rest. */
static void say_time(Writer *writer, const char *before, TmTime time, guint digits)
{
    TmTime unit = 1;

    while ((double)time / (double)unit >= pow(10, digits))
        unit *= 10;
    tm_append_duration(g_string_append(writer->out, before), (time + unit / 2) / unit * unit);
}

static void say_range(Writer *writer)
{
    TmRange range = writer->finding->range;
    gboolean is_moment = range.to - range.from <= MAX(range.to / 100, 1);

    say_time(writer, is_moment ? " at " : " between ", range.from, 3);
    if (!is_moment)
        say_time(writer, " and ", range.to - 1, 3);
}

static const char *frame_text(const Writer *writer, guint32 frame)
{
    return tm_strings_get(writer->search->calls->labels, frame);
}

static void say_cause(Writer *writer, const TmCause *cause, guint32 pool_tag)
{
    if (cause->n_frames)
        g_string_append(writer->out, frame_text(writer, tm_cause_frame(cause)));
    else if (pool_tag)
        g_string_append_printf(writer->out, "Pool tag %s",
                               tm_trace_text(writer->search->trace, pool_tag));
    else if (writer->lead->scope->kind == TM_SCOPE_ALLOCATOR)
        g_string_append(writer->out, "The allocator");
    else
        g_string_append(writer->out, "Code with no frame in common");
}

/* "app!Load, through app!Grow, allocated" */
static void say_subject(Writer *writer)
{
    const TmLead *lead = writer->lead;
    guint32 allocating = tm_blame_allocating_frame(writer->search->blame, &lead->cause);

    say_cause(writer, &lead->cause, lead->pool_tag);
    if (allocating != tm_cause_frame(&lead->cause))
        g_string_append_printf(writer->out, ", through %s,", frame_text(writer, allocating));
    g_string_append(writer->out,
                    lead->finding.table == TM_TABLE_COMMIT ? " committed" : " allocated");
}

static void say_spike_size(Writer *writer, const char *before)
{
    gint64 bytes = writer->finding->bytes;

    g_string_append(writer->out, before);
    say_bytes(writer, writer->lead->smallest < bytes - bytes / 20 ? "up to " : "", bytes);
}

static gboolean is_mostly_never_freed(const TmFinding *finding)
{
    return finding->never_freed >= finding->bytes - finding->bytes / 10;
}

static void say_title(Writer *writer)
{
    const TmFinding *finding = writer->finding;

    switch (finding->kind) {
    case TM_FINDING_STEP:
        if (finding->count > 1) {
            say_count(writer, "", finding->count);
            say_bytes(writer, " steps up, by ", finding->bytes);
        } else {
            say_bytes(writer, "Step of ", finding->bytes);
            say_time(writer, " at ", finding->range.from, 3);
        }
        break;
    case TM_FINDING_SPIKE:
        if (finding->count > 1)
            say_count(writer, "", finding->count);
        say_spike_size(writer, finding->count > 1 ? " spikes of " : "Spike of ");
        if (finding->duration)
            say_time(writer, finding->count > 1 ? ", " : " for ", finding->duration, 2);
        g_string_append(writer->out, finding->duration && finding->count > 1 ? " each" : "");
        break;
    case TM_FINDING_GROWTH:
        say_bytes(writer, "Steady growth of ", finding->rate);
        g_string_append(writer->out, is_mostly_never_freed(finding) ? "/s, never freed" : "/s");
        break;
    case TM_FINDING_PEAK:
        say_bytes(writer, "Peak of ", finding->bytes);
        say_time(writer, " at ", finding->range.from, 3);
        break;
    case TM_FINDING_NEVER_FREED:
        say_bytes(writer, "", finding->bytes);
        g_string_append(writer->out, " never freed");
        break;
    }
}

static void say_share(Writer *writer, const char *before, gint64 bytes)
{
    say_bytes(writer, before, bytes);
    g_string_append_printf(writer->out, " (%.0f%%)",
                           100 * (double)bytes / (double)writer->finding->bytes);
}

static void say_peak(Writer *writer)
{
    const TmLead *lead = writer->lead;

    for (guint i = 0; i < lead->n_parts; i++) {
        g_string_append(writer->out, !i ? "" : i + 1 < lead->n_parts ? ", " : " and ");
        say_cause(writer, &lead->parts[i].cause, lead->parts[i].pool_tag);
        say_share(writer, i ? " " : " held ", lead->parts[i].bytes);
    }
    g_string_append_c(writer->out, '.');
    if (lead->committed) {
        say_share(writer, " The allocator held ", lead->committed);
        g_string_append(writer->out, " for the heap.");
    }
}

static void say_sentence(Writer *writer)
{
    const TmFinding *finding = writer->finding;
    const TmLead *lead = writer->lead;

    say_subject(writer);
    if (finding->kind == TM_FINDING_SPIKE) {
        say_spike_size(writer, " and freed ");
        if (finding->count > 1) {
            say_count(writer, ", ", finding->count);
            g_string_append(writer->out, " times");
        }
    } else {
        say_bytes(writer, " ", finding->bytes);
        if (finding->kind != TM_FINDING_STEP && finding->count > 1 &&
            finding->never_freed == finding->bytes) {
            say_count(writer, " in ", finding->count);
            g_string_append(writer->out, " blocks");
        }
    }
    if (lead->scope->kind == TM_SCOPE_CUSTOM)
        g_string_append_printf(writer->out, " from %s",
                               tm_trace_text(writer->search->trace, lead->scope->handle));
    if (lead->n_processes > 1)
        g_string_append_printf(writer->out, " in %u processes", lead->n_processes);
    say_range(writer);
    g_string_append(writer->out, finding->kind == TM_FINDING_SPIKE ? "."
                                 : is_mostly_never_freed(finding)  ? ", and never freed it."
                                                                   : ", and held on to it.");
    if (lead->scope->kind == TM_SCOPE_ALLOCATOR)
        g_string_append(writer->out, " No heap blocks in the trace account for that.");
    if (lead->committed) {
        say_bytes(writer, " The allocator committed ", lead->committed);
        g_string_append(writer->out, " meanwhile.");
    }
}

static TmFilter *equals(TmColumn column, const char *text)
{
    return tm_filter_term(column, TM_EQUAL, text, TM_CASE_EXACT, NULL);
}

static TmFilter *cause_filter(const TmSearch *search, const TmCause *cause, guint32 pool_tag)
{
    return pool_tag ? equals(TM_COLUMN_POOL_TAG, tm_trace_text(search->trace, pool_tag))
                    : tm_cause_filter(cause, search->calls);
}

static TmFilter *scope_filter(const TmLead *lead, const TmTrace *trace)
{
    const TmScope *scope = lead->scope;
    TmFilter *filter = NULL;

    if (scope && scope->process != TM_NONE && trace->processes.len > 1) {
        const TmProcess *process = &trace->processes.data[scope->process];
        g_autofree char *pid = g_strdup_printf("%" G_GINT64_FORMAT, process->pid);
        filter = equals(TM_COLUMN_PROCESS_NAME, tm_trace_text(trace, process->name));
        if (lead->n_processes == 1 && process->pid >= 0)
            filter = tm_filter_and(filter, equals(TM_COLUMN_PID, pid));
    }
    if (scope && scope->kind == TM_SCOPE_CUSTOM)
        filter =
            tm_filter_and(filter, equals(TM_COLUMN_HANDLE, tm_trace_text(trace, scope->handle)));
    if (lead->finding.table == TM_TABLE_COMMIT) {
        gboolean is_allocator = scope && scope->kind == TM_SCOPE_ALLOCATOR;
        filter = tm_filter_and(
            filter, equals(TM_COLUMN_COMMIT_KIND, is_allocator ? "allocator" : "direct"));
    }
    return filter;
}

static void make_view(TmFinding *finding, const TmLead *lead, const TmSearch *search)
{
    TmView *view = &finding->view;
    TmFilter *causes = cause_filter(search, &lead->cause, lead->pool_tag);

    for (guint i = 1; i < lead->n_parts; i++)
        causes = tm_filter_or(causes,
                              cause_filter(search, &lead->parts[i].cause, lead->parts[i].pool_tag));
    tm_view_init(view, finding->table);
    view->filter = tm_filter_and(scope_filter(lead, search->trace), causes);
    view->sort = TM_COLUMN_IMPACTING_SIZE;
    if (lead->scope && lead->scope->kind == TM_SCOPE_ALLOCATOR)
        tm_columns_remove(&view->keys, TM_COLUMN_STACK);
    if (finding->kind == TM_FINDING_SPIKE || finding->kind == TM_FINDING_PEAK) {
        tm_columns_add(&view->columns, TM_COLUMN_PEAK);
        view->sort = TM_COLUMN_SIZE;
    }
    if (finding->kind == TM_FINDING_PEAK || finding->kind == TM_FINDING_NEVER_FREED)
        tm_columns_remove(&view->keys, TM_COLUMN_IMPACTING_TYPE);
    if (finding->kind == TM_FINDING_NEVER_FREED) {
        view->filter =
            tm_filter_and(view->filter, tm_filter_or(equals(TM_COLUMN_FREED_BY, ""),
                                                     equals(TM_COLUMN_FREED_BY, "exit")));
        view->sort = TM_COLUMN_SIZE;
    }
    if (finding->never_freed)
        tm_view_add_left_at_exit(view, search->trace);
}

/* Some room on both sides, but short of the exit, which would turn a leak into Transient. */
static TmRange zoom_around(const TmLead *lead, const TmTrace *trace)
{
    TmRange range = lead->finding.range;
    TmRange life = lead->scope ? lead->scope->life : tm_trace_range(trace);
    TmTime margin = MAX((range.to - range.from) / 20, (life.to - life.from) / 100);

    return (TmRange){MAX(range.from - margin, 0), MAX(MIN(range.to + margin, life.to), range.to)};
}

static const char *keep(TmStrings *strings, const char *text)
{
    return tm_strings_get(strings, tm_strings_intern(strings, text, -1));
}

TmFinding tm_lead_describe(const TmLead *lead, const TmSearch *search, TmStrings *strings)
{
    g_autoptr(GString) out = g_string_new("");
    TmFinding finding = lead->finding;
    Writer writer = {lead, &finding, search, out};
    const TmTrace *trace = search->trace;

    say_title(&writer);
    finding.title = keep(strings, out->str);
    g_string_truncate(out, 0);
    (finding.kind == TM_FINDING_PEAK ? say_peak : say_sentence)(&writer);
    finding.sentence = keep(strings, out->str);
    for (guint i = 0; i < lead->n_parts; i++) {
        g_string_truncate(out, 0);
        say_cause(&writer, &lead->parts[i].cause, lead->parts[i].pool_tag);
        tm_vector_push(&finding.parts, (TmShare){keep(strings, out->str), lead->parts[i].bytes});
    }
    if (lead->cause.n_frames)
        finding.frame = keep(strings, frame_text(&writer, tm_cause_frame(&lead->cause)));
    if (lead->scope && lead->scope->process != TM_NONE)
        finding.process =
            keep(strings, tm_trace_text(trace, trace->processes.data[lead->scope->process].name));
    finding.zoom = zoom_around(lead, trace);
    make_view(&finding, lead, search);
    return finding;
}
