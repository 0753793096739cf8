/* Lists the resident pages of processes and of kernel modules. A page is listed once, under the
 * first process that is added and maps it. */
#pragma once

#include "base/int-map.h"
#include "record/resident/smaps.h"

typedef struct {
    TmResidentSnapshot *snapshot;
    guint64 page_size;
    TmIntMap listed; /* the pages that are mapped more than once */
    int page_flags;  /* /proc/kpageflags, or -1 without the privilege */
    guint64 first_frame;
    guint64 flags[16]; /* of the frames from `first_frame` on */
} TmPageLister;

void tm_page_lister_init(TmPageLister *lister, TmTime time);
void tm_page_lister_add_process(TmPageLister *lister, guint32 process, GPid pid,
                                const TmSmaps *smaps);
void tm_page_lister_add_modules(TmPageLister *lister);
TmResidentSnapshot *tm_page_lister_finish(TmPageLister *lister);
