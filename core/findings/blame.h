/* Which frame is responsible for some bytes: the deepest that explains them and is no wrapper. */
#pragma once

#include "analysis/calls.h"
#include "analysis/filter.h"

#define TM_MAX_CAUSE_FRAMES 12
/* Callers are counted up to here. */
#define TM_MANY_CALLERS 4
/* How many wrappers without a telling name may lie on top of each other. */
#define TM_MAX_CLIMB 2
/* The share of some bytes that a frame must have under it to explain them. */
#define TM_EXPLAINS 0.78

/* A run of frames: the one responsible, and then the callees that all of its bytes went through. */
typedef struct {
    guint32 frames[TM_MAX_CAUSE_FRAMES];
    guint n_frames;      /* 0 if no frame can be blamed: then it stands for every stack */
    gboolean ends;       /* the stacks end with the run */
    gboolean is_focused; /* the bytes have one allocating frame; they are not just under one */
    guint shared;        /* where the run has the shared frame that it was chosen over, or 0 */
} TmCause;

typedef struct {
    guint32 node; /* of the call tree */
    gint64 bytes;
} TmWeight;

typedef TM_VECTOR(TmWeight) TmWeights;

typedef struct _TmBlame TmBlame;

TmBlame *tm_blame_new(const TmCalls *calls);
void tm_blame_free(TmBlame *blame);

/* `node`, or its nearest ancestor that is not named like a wrapper; 0 if there is none. */
guint32 tm_blame_skip_wrappers(TmBlame *blame, guint32 node);

/* How many distinct callers a frame has, up to TM_MANY_CALLERS. */
guint tm_blame_n_callers(const TmBlame *blame, guint32 frame);

/* From now on the frame itself is blamed, whatever its name and its callers. */
void tm_blame_pin(TmBlame *blame, guint32 frame);

/* Weights of one node add up, and what is then not positive is ignored. The frame must
 * have `share` of them under it. Empties `weights`. */
TmCause tm_blame(TmBlame *blame, TmWeights *weights, double share);

/* Makes `cause` the one that tm_blame_covers() asks about. */
void tm_blame_select(TmBlame *blame, const TmCause *cause);
gboolean tm_blame_covers(const TmBlame *blame, guint32 node);

/* The innermost frame of the run that is not named like a wrapper. */
guint32 tm_blame_allocating_frame(TmBlame *blame, const TmCause *cause);

static inline guint32 tm_cause_frame(const TmCause *cause)
{
    return cause->n_frames ? cause->frames[0] : 0;
}

/* Shortens `cause` until it covers `other` too, which has the same frame. */
void tm_cause_widen(TmCause *cause, const TmCause *other);

/* Blames the shared frame after all. */
void tm_cause_descend(TmCause *cause);

/* Keeps the stacks that the cause covers. */
TmFilter *tm_cause_filter(const TmCause *cause, const TmCalls *calls);
