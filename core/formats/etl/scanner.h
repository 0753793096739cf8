/* One thread's part of a scan: it decodes buffers, and keeps what the tables need. */
#pragma once

#include "formats/etl/raw-stacks.h"
#include "formats/etl/scan.h"

#define ETL_MAX_SCANNERS 4

typedef enum {
    ETL_EVENTS,
    ETL_PIECES,
    ETL_RECORDS,
    ETL_N_STREAMS
} EtlStream;

static const gsize etl_item_sizes[ETL_N_STREAMS] = {sizeof(EtlEvent), sizeof(EtlStackPiece),
                                                    sizeof(EtlRecord)};

struct _EtlScanner {
    guint index;
    const EtlBuffer *buffer; /* up to `end` is this round's share */
    const EtlBuffer *end;
    TmBytes unpacked;

    TmBytes streams[ETL_N_STREAMS];
    TmValues round_ends[ETL_N_STREAMS];
    GStringChunk *payloads;
    EtlRawStacks stacks;
    TmTime last_time;
    gboolean too_many_stacks;
    guint64 n_damaged_buffers;
    guint64 n_short_records;
    guint64 n_odd_pages;
    EtlCensus census;
};

/* Adds the records of `scanner->buffer` to the streams. */
void etl_scanner_read_buffer(EtlScanner *scanner);
