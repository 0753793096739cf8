/* A trace that has been read. It never changes, so any thread may use it. */
#pragma once

#include "store/names.h"
#include "store/stacks.h"
#include "store/table.h"

/* Text fields below are ids in the trace's strings. */
typedef struct {
    gint64 pid; /* -1 where unknown */
    gint64 parent_pid;
    guint32 name;
    guint32 command_line;
    TmTime start; /* TM_TIME_BEFORE if it ran before the trace */
    TmTime end;   /* TM_TIME_NEVER if it outlived the trace */
} TmProcess;

/* Something that the trace cannot tell. */
typedef struct {
    guint32 name; /* lost-events */
    guint32 text; /* whole sentences, without the count */
    guint64 count;
} TmNotice;

/* A line of `tidemark-cli info`. */
typedef struct {
    guint32 name;
    guint32 value;
} TmFact;

typedef struct {
    TmTime time;
    guint32 name;
    gboolean is_snapshot;
} TmMark;

/* A process's resident size at one moment. */
typedef struct {
    TmTime time;
    gint64 bytes;
    guint32 process;
} TmResidentSample;

typedef struct _TmTrace TmTrace;
typedef struct _TmDerived TmDerived;

struct _TmTrace {
    char *path;
    const char *format;
    TmTime duration; /* the time of the last event of any kind */
    TmStrings *strings;
    TmStacks stacks;
    TmNames *names;
    TmTable *tables[TM_N_TABLES]; /* NULL where the trace has no such rows */

    TM_VECTOR(TmProcess) processes;
    TM_VECTOR(TmNotice) notices;
    TM_VECTOR(TmFact) facts;
    TM_VECTOR(TmMark) marks;                      /* in time order */
    TM_VECTOR(TmResidentSample) resident_samples; /* in time order */
    TmIds suppressions;                           /* leak patterns that the program embeds */
    guint32 advice; /* for a trace without the memory events: how to record them */

    /* Private. */
    TmTrace *base; /* owns all but `names` and `derived`, if set */
    TmDerived *derived;
};

TmTrace *tm_trace_ref(TmTrace *trace);
void tm_trace_unref(TmTrace *trace);

/* The same trace under other names, which it takes over. Rows, sites and indexes are shared. */
TmTrace *tm_trace_with_names(TmTrace *trace, TmNames *names);

static inline const char *tm_trace_text(const TmTrace *trace, guint32 string)
{
    return tm_strings_get(trace->strings, string);
}

/* The range that holds every event. */
static inline TmRange tm_trace_range(const TmTrace *trace)
{
    return (TmRange){0, trace->duration + 1};
}

/* Data computed from a trace once, on first use, and freed with it. */
typedef struct {
    gpointer (*build)(TmTrace *trace, guint variant);
    GDestroyNotify free;
    gboolean uses_names; /* if not, it is shared with tm_trace_with_names() */
} TmDerivation;

/* Threads that ask for the same derivation and variant wait for one result. */
gpointer tm_trace_derive(TmTrace *trace, const TmDerivation *derivation, guint variant);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmTrace, tm_trace_unref)
