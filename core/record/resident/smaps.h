/* A process's mappings, from /proc/PID/smaps. */
#pragma once

#include "formats/native/resident-chunks.h"

typedef enum {
    TM_AREA_PROGRAM,
    TM_AREA_RECORDER,
    TM_AREA_RECORDER_SHARED,
} TmAreaOwner;

typedef struct {
    guint64 start;
    guint64 end;
    guint64 offset;
    guint64 file; /* the same for the same file; 0 for none */
    const char *name;
    guint64 resident_bytes;
    guint64 private_bytes; /* resident, and in no other process */
    gboolean executable;
    gboolean shared;
    TmPageCategory category;
    TmAreaOwner owner;
} TmArea;

typedef struct {
    TM_VECTOR(TmArea) areas;
    char *text;
} TmSmaps;

/* Takes over `text`. */
void tm_smaps_parse(TmSmaps *smaps, char *text);

/* FALSE if the process has no memory any more, or may not be looked at. */
gboolean tm_smaps_read(TmSmaps *smaps, GPid pid);
void tm_smaps_clear(TmSmaps *smaps);

/* A process in a pid namespace of its own announces a pid that is someone else's out here. */
gboolean tm_smaps_has_recorder(const TmSmaps *smaps);

/* A line of /proc/PID/status, such as "\nRssAnon:", in bytes. */
gint64 tm_status_bytes(const char *status, const char *name);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TmSmaps, tm_smaps_clear)
