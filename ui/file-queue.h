/* The window's own files are read and written on one thread, in the order asked. Unlike a job, an
 * errand is never cancelled, and the program does not end before it is done. */
#pragma once

#include <gtk/gtk.h>

typedef struct {
    /* The heading of the message, if it fails. With NULL the cause only goes to standard error. */
    const char *failure;
    /* On the other thread. */
    gboolean (*run)(gpointer data, GError **error);
    /* On the window's thread, after success. `owner` may be NULL by then. May be NULL. */
    void (*done)(gpointer owner, gpointer data);
    GDestroyNotify free;
} TmErrandType;

/* `owner` is a widget, or NULL. Takes over `data`. */
void tm_file_queue_add(gpointer owner, const TmErrandType *type, gpointer data);

/* Blocks until the queue is empty, so it is for workers only. */
void tm_file_queue_wait(void);

/* Creates the folder that `path` lies in, for the user alone. */
void tm_make_folder_of(const char *path);
