/* Reads every buffer, on all processors, and keeps only what the tables need, in time order. */
#pragma once

#include "formats/etl/census.h"
#include "formats/etl/log-file.h"
#include "formats/etl/merge.h"
#include "formats/source.h"

/* The two halves of a stack, for etl_scan_addresses(); 0 for a half that is absent. */
typedef struct {
    guint32 kernel;
    guint32 user;
} EtlStack;

/* A memory event. */
typedef struct {
    TmTime time;
    guint64 address;
    union {
        guint64 size;
        guint64 page_frame;
    };
    union {
        guint64 handle;
        guint64 page_bits;
        struct {
            guint32 flags; /* of VirtualAlloc; the type of a pool */
            guint32 pool_tag;
        };
    };
    EtlStack stack;
    guint32 pid; /* of the calling thread */
    guint32 tid;
    union {
        guint32 owner_pid; /* of virtual memory */
        guint32 session;   /* of a session pool */
        guint32 moved;     /* TRUE for a realloc that left `address`, and for the free it made */
    };
    guint16 cpu;
    guint16 hook;
} EtlEvent;

/* A stack record, a reference to a stack by key, or the definition of a key. */
typedef struct {
    TmTime time;
    union {
        TmTime event_time;
        guint64 defined_key;
    };
    union {
        EtlStack stack;
        guint64 key;
    };
    guint32 pid;
    guint32 tid;
    guint16 cpu;
    guint16 hook;
} EtlStackPiece;

typedef struct _EtlScanner EtlScanner;

typedef struct {
    EtlOrder events;  /* of EtlEvent */
    EtlOrder pieces;  /* of EtlStackPiece */
    EtlOrder records; /* of EtlRecord: processes, images, files and whatever else is rare */
    const EtlCensus *census;
    TmTime last_time;

    EtlScanner *scanners;
    guint n_scanners;
} EtlScan;

/* Progress goes from `from` to `to`. The scan must be cleared even if this fails. */
gboolean etl_scan_run(EtlScan *scan, const EtlBuffers *buffers, TmSource *source, double from,
                      double to, TmTraceBuilder *builder, GError **error);

/* The return addresses of half a stack, innermost first. */
const guint64 *etl_scan_addresses(const EtlScan *scan, guint32 half, gsize *n_addresses);

void etl_scan_drop_pieces(EtlScan *scan);
void etl_scan_clear(EtlScan *scan);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EtlScan, etl_scan_clear)
