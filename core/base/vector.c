#include "base/vector.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

/* From this size on a vector is a mapping of its own, in huge pages where the kernel has them. */
#define MAPPED_SIZE ((gsize)2 << 20)

static gpointer grow_mapping(gpointer data, gsize room, gsize new_room)
{
    gpointer grown = room >= MAPPED_SIZE ? mremap(data, room, new_room, MREMAP_MAYMOVE)
                                         : mmap(NULL, new_room, PROT_READ | PROT_WRITE,
                                                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (grown == MAP_FAILED)
        g_error("cannot allocate %zu bytes: %s", new_room, g_strerror(errno));
    madvise(grown, new_room, MADV_HUGEPAGE);
    if (room > 0 && room < MAPPED_SIZE) {
        memcpy(grown, data, room);
        g_free(data);
    }
    return grown;
}

gpointer tm_vector_grow(gpointer data, gsize *room, gsize needed)
{
    gsize new_room = MAX(MAX(needed, 64), *room + *room / 2);

    if (new_room >= MAPPED_SIZE) {
        new_room = (new_room + MAPPED_SIZE - 1) & ~(MAPPED_SIZE - 1);
        data = grow_mapping(data, *room, new_room);
    } else {
        data = g_realloc(data, new_room);
        memset((char *)data + *room, 0, new_room - *room);
    }
    *room = new_room;
    return data;
}

void tm_vector_release(gpointer data, gsize room)
{
    if (room >= MAPPED_SIZE)
        munmap(data, room);
    else
        g_free(data);
}
