/* Writes resident sizes and snapshots of resident pages, as docs/kernel.md describes them. */
#pragma once

#include "formats/native/writer.h"

typedef enum {
    TM_PAGE_IMAGE,
    TM_PAGE_MAPPED_FILE,
    TM_PAGE_HEAP,
    TM_PAGE_STACK,
    TM_PAGE_ANONYMOUS, /* the reader looks among the commits for heaps and stacks */
    TM_PAGE_SHARED,
    TM_PAGE_DRIVER,
    TM_N_PAGE_CATEGORIES,
} TmPageCategory;

typedef enum {
    TM_PAGE_LIST_UNKNOWN,
    TM_PAGE_LIST_ACTIVE,
    TM_PAGE_LIST_INACTIVE,
    TM_N_PAGE_LISTS,
} TmPageList;

/* The pages of one moment, kept as chunks until it is known whether they are wanted. */
typedef struct _TmResidentSnapshot TmResidentSnapshot;

TmResidentSnapshot *tm_resident_snapshot_new(TmTime time, guint32 page_size);
void tm_resident_snapshot_free(TmResidentSnapshot *snapshot);

/* The pages that follow are this mapping's. `process` is TM_NONE for the kernel. */
void tm_resident_snapshot_mapping(TmResidentSnapshot *snapshot, guint32 process,
                                  TmPageCategory category, const char *path);
/* In ascending order within a mapping. A page's number is its address over the page size. */
void tm_resident_snapshot_page(TmResidentSnapshot *snapshot, guint64 number, TmPageList list);

/* Snapshots may be written in any order. The caller writes the mark. */
void tm_resident_snapshot_write(TmResidentSnapshot *snapshot, TmNativeWriter *file,
                                const char *name);

/* Samples collect in `samples`, and are written, and emptied, by the second call. */
void tm_resident_put_sample(TmBytes *samples, TmTime time, guint32 process, gint64 bytes);
void tm_resident_write_samples(TmBytes *samples, TmNativeWriter *file);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmResidentSnapshot, tm_resident_snapshot_free)
