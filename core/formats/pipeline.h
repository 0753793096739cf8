/* Reading in two stages: a second thread fills buffers while the caller's takes them in turn. */
#pragma once

#include <glib.h>

typedef enum {
    TM_FILLED,
    TM_FILLED_LAST,
    TM_FILLED_NOTHING, /* and nothing follows */
} TmFilled;

typedef struct {
    guint n_buffers;
    TmFilled (*fill)(guint buffer, gpointer data);
    gboolean (*take)(guint buffer, gpointer data); /* FALSE stops the reading */
} TmPipeline;

/* Returns once both stages have ended. */
void tm_pipeline_run(const TmPipeline *pipeline, gpointer data);
