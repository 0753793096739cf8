/* A pivot's groups as nested boxes. It never changes; any thread may read it. */
#pragma once

#include "analysis/id-set.h"
#include "analysis/pivot.h"

typedef struct {
    TmLineId id;
    char *name;
    TmColumn key;
    guint32 parent; /* an index, or TM_NONE */
    guint32 depth;
    double start; /* as fractions of the whole width */
    double width;
    gint64 value;
    gint64 count;
    gint64 change; /* in a comparison, value less the baseline's; otherwise 0 */
} TmFlameBox;

typedef struct {
    TM_VECTOR(TmFlameBox) boxes; /* parents first */
    guint32 depth;               /* how many rows of boxes there are */
    gint64 total;
} TmFlame;

/* An empty one. */
TmFlame *tm_flame_new(void);
TmFlame *tm_flame_ref(TmFlame *flame);
void tm_flame_unref(TmFlame *flame);

/* The index of the box, or TM_NONE. */
guint32 tm_flame_find(const TmFlame *flame, TmLineId id);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmFlame, tm_flame_unref)
