/* Writes what the preloaded library reports into the trace. For one thread. */
#pragma once

#include "record/probe.h"
#include "record/session.h"

typedef struct _TmCollector TmCollector;

/* As the functions of these names in TmProbe. */
typedef struct {
    void (*process_began)(gpointer data, guint32 process, GPid pid);
    void (*process_ended)(gpointer data, guint32 process, GPid pid);
    void (*paused)(gpointer data, guint32 process, GPid pid, TmPauseReason reason, const char *name,
                   TmTime time);
} TmCollectorListener;

/* `library` is the preloaded library, as LD_PRELOAD is to name it. */
TmCollector *tm_collector_new(TmProbeContext *context, const char *library,
                              const TmCollectorListener *listener, gpointer data, GError **error);
void tm_collector_free(TmCollector *collector);

/* What TM_SESSION_VARIABLE must say. */
int tm_collector_session_id(const TmCollector *collector);

/* The context has its writer, and `root` is about to exec the command. */
void tm_collector_start(TmCollector *collector, GPid root);
/* Works or sleeps for a few milliseconds. */
void tm_collector_poll(TmCollector *collector);
/* Takes in what was recorded until now. Programs that still run go on unrecorded. */
void tm_collector_finish(TmCollector *collector);

guint tm_collector_n_processes(const TmCollector *collector);
