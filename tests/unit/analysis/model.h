/* Random traces and queries, with answers by brute force that share no logic with core/analysis. */
#pragma once

#include "analysis/explorer.h"

typedef struct {
    guint process;
    guint thread;
    guint heap; /* heap 2 is a custom one */
    guint64 address;
    gint64 size;
    TmTime start;
    TmTime end;
    const char *freed_by;
    GStrv frames; /* from the root */
} ModelRow;

typedef struct {
    guint32 row;
    gboolean is_free;
    TmTime time;
} ModelEvent;

typedef struct {
    GRand *random;
    TmTrace *trace;
    TM_VECTOR(ModelRow) rows;
    TM_VECTOR(ModelEvent) events;
} Model;

Model *model_new(guint32 seed, guint n_events);
void model_free(Model *model);
guint model_below(const Model *model, guint limit);

/* Random keys, stack mode and filter. */
void model_random_view(const Model *model, TmView *view);

/* Changes only the filter, mostly to one on single rows or to none. */
void model_refilter(const Model *model, TmView *view);

/* A random view with a key such as `address` among its keys. */
void model_view_by_rows(const Model *model, TmView *view);

/* A small pan, a zoom or a jump. */
TmRange model_next_range(const Model *model, TmRange range);

/* "AIFI" and so on; NULL if the row misses the range. */
const char *model_kind(const ModelRow *row, TmRange range);

/* A column of a row as the command line prints it. */
char *model_cell(const Model *model, guint32 index, TmColumn column, TmRange range);

/* The names of the lines above a row, each ending in a newline, with "<end>" after a stack's last
 * frame; NULL if the row does not count. `counts_from` is the length of the shortest start of the
 * path whose line includes the row. */
char *model_path(const Model *model, guint32 index, const TmQuery *query, gsize *counts_from);

/* The same for a line of an outline. */
char *model_line_path(const TmOutline *outline, guint32 index);

/* Every line open but those of single rows. */
TmOutline *model_open_all(const Model *model, TmExplorer *explorer, TmQuery *query);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_free)
