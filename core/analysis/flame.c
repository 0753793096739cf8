#include "analysis/flame.h"

TmFlame *tm_flame_new(void)
{
    return g_atomic_rc_box_new0(TmFlame);
}

static void clear_flame(gpointer data)
{
    TmFlame *flame = data;

    for (gsize i = 0; i < flame->boxes.len; i++)
        g_free(flame->boxes.data[i].name);
    tm_vector_clear(&flame->boxes);
}

TmFlame *tm_flame_ref(TmFlame *flame)
{
    return g_atomic_rc_box_acquire(flame);
}

void tm_flame_unref(TmFlame *flame)
{
    g_atomic_rc_box_release_full(flame, clear_flame);
}

guint32 tm_flame_find(const TmFlame *flame, TmLineId id)
{
    for (guint32 i = 0; i < flame->boxes.len; i++)
        if (flame->boxes.data[i].id == id)
            return i;
    return TM_NONE;
}
