/* Spells out the stacks (or folders) of a listing. Each frame is encoded once, however often it
 * occurs, since stacks make up nearly all of a large export. */
#pragma once

#include "export/export.h"

/* Appends one frame's text in some format. Returns whether the path then needs quotes. */
typedef gboolean (*TmEncodeFunc)(GString *out, const char *text, char separator);

typedef struct {
    guint32 start;
    guint32 length; /* 0 until it is encoded */
    gboolean needs_quotes;
} TmEncodedLabel;

typedef struct {
    TmColumn column; /* TM_COLUMN_NONE if the rows have no tree */
    const TmTree *tree;
    TmIds labels; /* of the path that was last read */

    /* Private. */
    const TmListing *listing;
    GString *encoded;
    TM_VECTOR(TmEncodedLabel) by_label;
} TmPaths;

void tm_paths_init(TmPaths *paths, const TmRows *rows);
void tm_paths_clear(TmPaths *paths);

/* Sets `labels` to the path to `node`, as the view's stack mode shows it from the top. */
void tm_paths_read(TmPaths *paths, guint32 node);

/* Appends the path that was last read. Use one `encode` and `separator` throughout. */
void tm_paths_append(TmPaths *paths, TmEncodeFunc encode, char separator, char joint, GString *out);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TmPaths, tm_paths_clear)
