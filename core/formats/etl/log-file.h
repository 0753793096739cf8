/* One .etl file: its header, its clock and where its buffers lie. */
#pragma once

#include "formats/etl/record.h"
#include "store/trace-builder.h"

#define ETL_BUFFER_HEADER_SIZE 72

typedef struct {
    gint64 origin;     /* the reading at `offset` */
    guint64 frequency; /* ticks a second */
    TmTime offset;
} EtlClock;

typedef struct {
    const guint8 *body;
    guint32 size; /* of the body as the file has it */
    guint32 used; /* bytes of records, after decompression */
    guint16 cpu;
    guint8 compressed;
    guint8 cut_off;
    const EtlClock *clock;
} EtlBuffer;

typedef TM_VECTOR(EtlBuffer) EtlBuffers;

typedef struct {
    char *name;
    GBytes *bytes;
    EtlClock clock;
    guint32 clock_kind;
    gint64 start_time; /* in 100 ns since 1601, like `end_time`, which is 0 if never stopped */
    gint64 end_time;
    guint32 windows_version[3];
    guint32 n_cpus;
    guint32 pointer_size;
    guint32 buffer_size;
    guint32 mode;
    guint32 n_buffers_written;
    guint32 n_events_lost;
    guint32 n_buffers_lost;
} EtlFile;

gboolean etl_file_recognise(const guint8 *head, gsize length);

EtlFile *etl_file_new(const char *name, GBytes *bytes, GError **error);
void etl_file_free(EtlFile *file);

/* Keeps the files that were recorded along with the largest, and puts them on one clock. */
void etl_files_align(GPtrArray *files, TmTraceBuilder *builder);

/* Appends the file's buffers. Damage and loss become notices. */
void etl_file_list_buffers(const EtlFile *file, EtlBuffers *buffers, TmTraceBuilder *builder);

/* Nanoseconds from the trace's start, rounded to nearest and kept within TM_MAX_TIME of it. */
TmTime etl_clock_time(const EtlClock *clock, gint64 reading);
