/* The collector's end of the session: merges every thread's records into one order of time. */
#pragma once

#include "base/error.h"
#include "record/session.h"

typedef struct _TmStreams TmStreams;

/* Times are CLOCK_MONOTONIC, and never run backward. `thread` is what opened() returned. */
typedef struct {
    gpointer (*opened)(gpointer data, guint32 process, guint32 thread_id);
    /* Its sizes are checked, but the recorded program could write anything into it. */
    void (*record)(gpointer thread, const TmRecord *record, gint64 time);
    /* For prefetching: of a run of the next records, those with frames are shown beforehand. */
    void (*begin_preview)(gpointer thread);
    void (*preview)(gpointer thread, const TmRecord *record);
    /* The thread has ended, and all its records were given. */
    void (*closed)(gpointer thread, gint64 time);
} TmStreamHandler;

/* One thread must make all of these calls. Programs stop recording if it dies. */
TmStreams *tm_streams_new(const TmStreamHandler *handler, gpointer data, GError **error);
void tm_streams_free(TmStreams *streams);

TmSession *tm_streams_session(TmStreams *streams);
int tm_streams_id(const TmStreams *streams);

/* Hands on a few milliseconds' work of records. Returns TRUE if that was all that there were. */
gboolean tm_streams_read(TmStreams *streams);
/* Sleeps briefly, or until a program waits for the collector. */
void tm_streams_wait(TmStreams *streams);
/* Tells programs to stop recording, and hands on what they recorded until now. */
void tm_streams_close(TmStreams *streams);

/* Streams that ended early because a program wrote over them. */
guint64 tm_streams_n_overwritten(const TmStreams *streams);
/* How many recorded processes live now, whether or not they have a stream yet. */
guint tm_streams_n_attached(const TmStreams *streams);
