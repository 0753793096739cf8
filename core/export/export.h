/* Writes results for spreadsheets, scripts, other profilers and people. */
#pragma once

#include "analysis/listing.h"
#include "analysis/outline.h"

typedef struct {
    char separator;  /* ',' for CSV, '\t' for the clipboard */
    TmStyle style;   /* TM_STYLE_PEOPLE also indents frames, where TM_STYLE_PLAIN gives paths */
    gboolean as_wpa; /* a listing gets titles for names, and `/` between frames */
} TmCsvOptions;

/* The keys, then the view's other columns. */
TmColumns tm_export_columns(const TmView *view);

/* A line of titles, then those of the outline's lines that are in `only` (NULL: all). Each key has
 * a column, which the lines below it repeat. */
void tm_export_outline(const TmOutline *outline, const TmIdSet *only, const TmCsvOptions *options,
                       GString *out);

/* What a flat format is written from: a listing, the view it was made with, its pivot's cells. */
typedef struct {
    const TmListing *listing;
    const TmView *view;
    const TmCells *cells;
} TmRows;

/* These stream, stop at the first failed write, and leave `out` open. */
gboolean tm_export_csv(const TmRows *rows, const TmCsvOptions *options, GOutputStream *out,
                       GError **error);
gboolean tm_export_json(const TmRows *rows, GOutputStream *out, GError **error);

/* The weight is the view's first column, which must be a sum. */
gboolean tm_export_folded(const TmRows *rows, GOutputStream *out, GError **error);

/* Each of the view's columns is a sample type, and must be a sum. */
gboolean tm_export_pprof(const TmRows *rows, GOutputStream *out, GError **error);

/* For tm_export_tree(): as much as a person reads, or everything. */
#define TM_CHILDREN_TO_FIT 0
#define TM_ALL_CHILDREN G_MAXUINT

/* An aligned tree with units and a total. A large one shows its heavy paths, with at most
 * `max_children` lines under each. */
gboolean tm_export_tree(TmPivot *pivot, const TmView *view, guint max_children, GString *out,
                        GError **error);
