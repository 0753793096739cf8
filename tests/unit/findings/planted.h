/* Random programs with start-up, churn and noise, with or without patterns planted in them. */
#pragma once

#include "findings/findings.h"

#define N_KINDS (TM_FINDING_NEVER_FREED + 1)

typedef struct {
    guint planted[N_KINDS];
    guint found[N_KINDS]; /* of the right kind, with the right frame, bytes and range */
    guint n_false;        /* findings of nothing that was planted; a peak is never false */
} Score;

/* Adds to `score`, and describes each miss and false finding in `log`. */
void planted_score(guint32 seed, gboolean is_clean, Score *score, GString *log);
