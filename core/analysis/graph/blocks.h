/* A table's events in blocks, and blocks of blocks, with bounds that tell which kinds they hold. */
#pragma once

#include "analysis/kinds.h"
#include "store/trace.h"

#define TM_BLOCK_EVENTS 256U
#define TM_BLOCK_LEVELS 3
#define TM_BLOCK_FAN_OUT 16

/* Outstanding bytes over some events, counted from 0 at their start. */
typedef struct {
    gint64 low;
    gint64 high;
    gint64 last;
} TmCourse;

static inline void tm_course_step(TmCourse *course, gint64 change)
{
    course->last += change;
    course->low = MIN(course->low, course->last);
    course->high = MAX(course->high, course->last);
}

static inline void tm_course_append(TmCourse *course, TmCourse next)
{
    course->low = MIN(course->low, course->last + next.low);
    course->high = MAX(course->high, course->last + next.high);
    course->last += next.last;
}

typedef struct {
    TmCourse course;    /* of all rows */
    guint32 least_free; /* of the rows allocated here; above most_free if there are none */
    guint32 most_free;
    guint32 most_size; /* of those rows, as the size column holds it; in level 0 only */
    guint32 least_row; /* of the rows freed here, likewise */
    guint32 most_row;
} TmBlock;

/* Only whole blocks are listed. */
typedef struct {
    TM_VECTOR(TmBlock) levels[TM_BLOCK_LEVELS];
    TmIds allocs_before; /* by block of level 0, and one more */
} TmBlocks;

/* Built on first use, and owned by the trace. */
const TmBlocks *tm_blocks_get(TmTrace *trace, TmTableKind table);

static inline guint32 tm_block_events(guint level)
{
    return TM_BLOCK_EVENTS << (4 * level);
}

/* `event` is where a block begins or ends. */
static inline TmEdge tm_blocks_edge(const TmBlocks *blocks, guint32 event)
{
    guint32 allocs = blocks->allocs_before.data[event / tm_block_events(0)];

    return (TmEdge){allocs, event - allocs};
}

/* The kinds of the rows with an event in a block that lies inside `span`. */
static inline TmKinds tm_block_kinds(const TmBlock *block, TmSpan span)
{
    TmKinds kinds = 0;

    if (block->least_free <= block->most_free)
        kinds |= (block->least_free < span.to.frees) << TM_AIFI |
                 (block->most_free >= span.to.frees) << TM_AIFO;
    if (block->least_row <= block->most_row)
        kinds |= (block->most_row >= span.from.allocs) << TM_AIFI |
                 (block->least_row < span.from.allocs) << TM_AOFI;
    return kinds;
}
