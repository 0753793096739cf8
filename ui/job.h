/* Work on another thread, on behalf of a widget. A widget has at most one job of each type.
 *
 * A job is dropped when the next one starts, its widget goes, or its window closes: it is cancelled
 * and nothing more is heard of it. The program does not end before its thread has. */
#pragma once

#include <gtk/gtk.h>

typedef struct {
    const char *name;
    /* On the other thread. */
    void (*run)(gpointer data, GCancellable *cancellable, GError **error);
    /* On the window's thread. `error` is NULL after success. */
    void (*done)(gpointer owner, gpointer data, const GError *error);
    GDestroyNotify free;
    /* Ten times a second on the window's thread, to show progress. May be NULL. */
    void (*tick)(gpointer owner, gpointer data);
    gboolean is_unasked; /* then the panels go first */
} TmJobType;

/* `owner` is a widget in a window. Takes over `data`. */
void tm_job_start(gpointer owner, const TmJobType *type, gpointer data);

/* The data of the job that runs, or NULL. */
gpointer tm_job_get(gpointer owner, const TmJobType *type);

/* Cancels it, but `done` still follows. */
void tm_job_interrupt(gpointer owner, const TmJobType *type);
void tm_job_drop(gpointer owner, const TmJobType *type);
