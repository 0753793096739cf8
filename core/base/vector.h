/* Typed growable arrays. Unlike GArray they append inline, and large ones grow without copying. */
#pragma once

#include <glib.h>

/* The id that stands for "nothing" wherever ids are 32 bits wide. */
#define TM_NONE G_MAXUINT32

/* A zeroed vector is empty. */
#define TM_VECTOR(Type)                                                                            \
    struct {                                                                                       \
        Type *data;                                                                                \
        gsize len;                                                                                 \
        gsize room; /* bytes */                                                                    \
    }

typedef TM_VECTOR(guint8) TmBytes;
typedef TM_VECTOR(guint32) TmIds;
typedef TM_VECTOR(gint64) TmValues;

gpointer tm_vector_grow(gpointer data, gsize *room, gsize needed);
void tm_vector_release(gpointer data, gsize room);

#define tm_vector_reserve(v, n)                                                                    \
    ((void)(G_UNLIKELY((n) * sizeof *(v)->data > (v)->room) &&                                     \
            ((v)->data = tm_vector_grow((v)->data, &(v)->room, (n) * sizeof *(v)->data))))

/* Elements that the vector never held before are zero. */
#ifndef __clang_analyzer__
#define tm_vector_resize(v, n) (tm_vector_reserve(v, n), (void)((v)->len = (n)))
#else
/* The analyzer would take a length to be 0 here, and not 0 in the loop that follows. */
#define tm_vector_resize(v, n)                                                                     \
    ((v)->len = (n), (void)((v)->data = tm_vector_grow((v)->data, &(v)->room, (v)->len)))
#endif

#define tm_vector_push(v, ...)                                                                     \
    (tm_vector_reserve(v, (v)->len + 1), (v)->data[(v)->len] = (__VA_ARGS__), (void)(v)->len++)

#define tm_vector_clear(v)                                                                         \
    (tm_vector_release((v)->data, (v)->room), (v)->data = NULL, (void)((v)->len = (v)->room = 0))

static inline void tm_ids_clear(TmIds *ids)
{
    tm_vector_clear(ids);
}

static inline void tm_values_clear(TmValues *values)
{
    tm_vector_clear(values);
}

static inline void tm_bytes_clear(TmBytes *bytes)
{
    tm_vector_clear(bytes);
}

/* Leaves `bytes` empty. */
GBytes *tm_bytes_steal(TmBytes *bytes);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TmIds, tm_ids_clear)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TmValues, tm_values_clear)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TmBytes, tm_bytes_clear)
