/* A recording as the user asked for it, and its course on another thread. */
#pragma once

#include "record/recording.h"

typedef struct {
    TmRecordingOptions options; /* its texts are the three below */
    GStrv argv;
    char *folder;
    char *output;

    GMutex lock;
    TmRecordingProgress progress;
    TmRecordingResult result;
} TmRecordRequest;

/* As typed. An empty `output` picks a fresh name; a relative one lies in `folder`.
 * `what` gives the flags. With `boot`, the command and the other flags are ignored. */
TmRecordRequest *tm_record_request_new(const char *command, const char *folder, const char *output,
                                       TmRecordingOptions what, GError **error);

/* For a TmJobType; `data` is a TmRecordRequest. */
void tm_record_request_free(gpointer data);
void tm_record_request_run(gpointer data, GCancellable *cancellable, GError **error);

/* Any thread may call it. */
TmRecordingProgress tm_record_request_progress(TmRecordRequest *request);
