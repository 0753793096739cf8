/* A flat result: a line per deepest group in the pivot's range, or per single row without keys. */
#pragma once

#include "analysis/pivot.h"

typedef struct _TmListing TmListing;

/* `view` gives the columns and the order, and groups like the pivot. Without a sort column, groups
 * go by size and single rows by time. `limit` 0 is none. The pivot must outlive the listing. */
TmListing *tm_listing_new(TmPivot *pivot, const TmView *view, gsize limit);
void tm_listing_free(TmListing *listing);

gsize tm_listing_length(const TmListing *listing);

/* `column` is a key or one of the view's columns; tm_cells_append() makes text of the value.
 * A group's column that has no sum holds the value that all its rows agree on, or TM_NO_VALUE. */
gint64 tm_listing_value(const TmListing *listing, gsize line, TmColumn column);

/* Sets `labels` to the path that a tree column's value stands for, as the view shows it. */
void tm_listing_path(const TmListing *listing, TmColumn column, guint32 node, TmIds *labels);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmListing, tm_listing_free)
