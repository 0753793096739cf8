/* The recorder's side of tidemark-heap.h. */
#include "record/include/tidemark-heap.h"
#include "record/preload/preload.h"

TM_EXPORT uintptr_t tidemark_report_v1(const TidemarkEvent *event);

static void record_free(const TidemarkEvent *event, const void *block, unsigned flags)
{
    if (block)
        tm_emit(&(TmRecord){TM_RECORD_HEAP_FREE, flags, .address = (uintptr_t)block,
                            .extra = event->heap},
                NULL, NULL, 0);
}

static void record_allocation(const TidemarkEvent *event, const TmRegisters *caller)
{
    if (event->block)
        tm_emit(&(TmRecord){TM_RECORD_HEAP_ALLOCATE, .address = (uintptr_t)event->block,
                            .length = event->size, .extra = event->heap},
                caller, event->text, event->text_length);
}

uintptr_t tidemark_report_v1(const TidemarkEvent *event)
{
    TmRegisters caller = TM_CALLER();
    TmRecord record = {.extra = event->heap};

    if (!tm_recorder.active || (!tm_recorder.heap && event->kind < TIDEMARK_EVENT_MARK))
        return 0;
    switch (event->kind) {
    case TIDEMARK_EVENT_OPEN:
        record.kind = TM_RECORD_HEAP_OPEN;
        record.extra = ++tm_recorder.session->last_id;
        break;
    case TIDEMARK_EVENT_ALLOCATE:
        record_free(event, event->old_block, TM_FLAG_REALLOC);
        record_allocation(event, &caller);
        return 0;
    case TIDEMARK_EVENT_DEALLOCATE:
        record_free(event, event->old_block, 0);
        return 0;
    case TIDEMARK_EVENT_CLOSE:
        record.kind = TM_RECORD_HEAP_CLOSE;
        break;
    case TIDEMARK_EVENT_MARK:
        record.kind = TM_RECORD_MARK;
        break;
    case TIDEMARK_EVENT_SNAPSHOT:
        record.kind = TM_RECORD_MARK;
        record.flags = TM_FLAG_SNAPSHOT | (tm_recorder.session->pauses ? TM_FLAG_PAUSED : 0);
        break;
    default:
        return 0;
    }
    tm_emit(&record, NULL, event->text, event->text_length);
    return record.extra;
}
