/* Tabs as profiles, and the tabs that a trace was left with.
 *
 * A session is a .wpaProfile in the user's state folder, with a key file beside it for what a
 * profile cannot say: ranges, and open and selected lines. */
#pragma once

#include "window.h"

typedef struct {
    char *stem;         /* of both files */
    char *version;      /* of the trace: its size and time of change */
    TmProfile *profile; /* NULL if the trace is new, or has changed */
    GKeyFile *places;
} TmSession;

/* Any thread may call it. */
TmSession *tm_session_load(const char *trace_path);
void tm_session_free(TmSession *session);
void tm_session_save(const TmSession *session, TmWindow *window);

TmProfile *tm_window_to_profile(TmWindow *window);

/* Adds the profile's tabs, and returns how many. `places` may be NULL. The titles of graphs whose
 * table the trace lacks go to `missing`, which may be NULL. */
guint tm_window_add_tabs(TmWindow *window, const TmProfile *profile, GKeyFile *places,
                         GPtrArray *missing);
