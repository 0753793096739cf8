/* The tabs that a trace was left with.
 *
 * A session is a .wpaProfile in the user's state folder, with a key file beside it for what a
 * profile cannot say: ranges, sizes, and open and selected lines. */
#pragma once

#include "formats/profiles/profile.h"

typedef struct {
    char *stem;         /* of both files */
    char *version;      /* of the trace: its size and time of change */
    TmProfile *profile; /* NULL if the trace is new, or has changed */
    GKeyFile *places;
} TmSession;

/* Blocks, until any earlier save is done too. */
TmSession *tm_session_load(const char *trace_path);
void tm_session_free(TmSession *session);

/* In the background. Takes over `profile` and `places`. */
void tm_session_save(const TmSession *session, TmProfile *profile, GKeyFile *places);
