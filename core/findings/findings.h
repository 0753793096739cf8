/* What a trace has to say unasked: its steps, spikes, growth, peaks and leaks.
 * The result never changes; any thread may read it. */
#pragma once

#include "analysis/view.h"

typedef enum {
    TM_FINDING_STEP,
    TM_FINDING_SPIKE,
    TM_FINDING_GROWTH,
    TM_FINDING_PEAK,
    TM_FINDING_NEVER_FREED,
} TmFindingKind;

/* A share of some bytes: a frame's in a peak, or a pattern's in what is suppressed. */
typedef struct {
    const char *name;
    gint64 bytes;
} TmShare;

typedef TM_VECTOR(TmShare) TmShares;

/* Text is plain, not markup, and lives as long as the TmFindings. */
typedef struct {
    TmTableKind table;
    TmFindingKind kind;
    TmRange range;       /* when it happened; may be a single nanosecond */
    gint64 bytes;        /* of repeated spikes, the highest; of a peak, all of it */
    gint64 count;        /* how many spikes or steps; for the other kinds, how many blocks */
    gint64 never_freed;  /* how much of `bytes` was never freed, or was left at exit */
    gint64 rate;         /* growth: bytes a second */
    TmTime duration;     /* spikes: how long the middle one lasts */
    const char *frame;   /* module!function; NULL where no stack can be blamed */
    const char *process; /* NULL where it is not one program's */
    TmShares parts;      /* peak: the frames that hold 5% or more, largest first */

    const char *title;    /* "10 spikes of 10 MB, 100 ms each" */
    const char *sentence; /* one or two whole sentences, which name the frame */

    /* To show it: zoom to `zoom`, apply `view` (its filter keeps the rows responsible), and open
     * the heaviest groups down to `frame`. */
    TmRange zoom;
    TmView view;
} TmFinding;

typedef struct {
    TM_VECTOR(TmFinding) items;       /* most bytes first */
    TmShares suppressed[TM_N_TABLES]; /* bytes never freed that each pattern kept out of `items` */
    TmStrings *strings;               /* private */
} TmFindings;

/* Blocks. Only fails when cancelled. Run it again when the trace has new names. */
TmFindings *tm_findings_new(TmTrace *trace, GCancellable *cancellable, GError **error);
TmFindings *tm_findings_ref(TmFindings *findings);
void tm_findings_unref(TmFindings *findings);

/* The same finding under other names: the likest in size of its kind and time. NULL if none is. */
const TmFinding *tm_findings_successor(const TmFindings *findings, const TmFinding *old);

/* Heap, commit or pool: the first of them that the trace has, or else TM_N_TABLES. */
TmTableKind tm_main_lifetime_table(const TmTrace *trace);

/* step, spike, growth, peak, never-freed */
const char *tm_finding_kind_name(TmFindingKind kind);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmFindings, tm_findings_unref)
