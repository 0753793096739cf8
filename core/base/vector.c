#include "base/vector.h"

#include <string.h>

#include "base/memory.h"

gpointer tm_vector_grow(gpointer data, gsize *room, gsize needed)
{
    gsize old_room = *room;

    *room = MAX(MAX(needed, 64), old_room + old_room / 2);
    /* One huge page takes less time than half as many bytes of small ones. */
    if (*room < TM_MEMORY_UNIT && *room - old_room < TM_MEMORY_UNIT / 2) {
        data = g_realloc(data, *room);
        memset((char *)data + old_room, 0, *room - old_room);
        return data;
    }

    *room = (*room + TM_MEMORY_UNIT - 1) & ~(TM_MEMORY_UNIT - 1);
    if (old_room >= TM_MEMORY_UNIT)
        return tm_memory_grow(data, old_room, *room);

    gpointer large = tm_memory_grow(NULL, 0, *room);
    if (data)
        memcpy(large, data, old_room);
    g_free(data);
    return large;
}

void tm_vector_release(gpointer data, gsize room)
{
    if (room >= TM_MEMORY_UNIT)
        tm_memory_release(data, room);
    else
        g_free(data);
}

static void free_bytes(gpointer bytes)
{
    tm_bytes_clear(bytes);
    g_free(bytes);
}

GBytes *tm_bytes_steal(TmBytes *bytes)
{
    TmBytes *owned = g_memdup2(bytes, sizeof *bytes);

    *bytes = (TmBytes){};
    return g_bytes_new_with_free_func(owned->data, owned->len, free_bytes, owned);
}
