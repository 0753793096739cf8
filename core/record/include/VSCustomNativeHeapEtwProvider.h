/* Visual Studio's interface for custom heaps, carried out by tidemark-heap.h, so that code written
 * for it compiles unchanged.
 *
 * SPDX-License-Identifier: MIT */
#ifndef TIDEMARK_VS_HEAP_TRACKER_H
#define TIDEMARK_VS_HEAP_TRACKER_H

#include "tidemark-heap.h"

/* __declspec(allocator) means nothing here. Any other __declspec remains an error. */
#ifndef __declspec
#define __declspec(what) TIDEMARK_DECLSPEC_##what
#define TIDEMARK_DECLSPEC_allocator
#endif

/* The header is C as well. */
#ifdef __cplusplus
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wold-style-cast"
#endif

typedef void *VSHeapTrackerHandle;

/* Never returned, and the other functions always return 0, for success. */
#define INVALID_VSHEAPTRACK_HANDLE_VALUE ((VSHeapTrackerHandle)UINTPTR_MAX)

static TIDEMARK_INLINE VSHeapTrackerHandle OpenHeapTracker(const char *name)
{
    return tidemark_heap_open(name);
}

static TIDEMARK_INLINE size_t VSHeapTrackerAllocateEvent(VSHeapTrackerHandle heap,
                                                         const void *block, size_t size)
{
    tidemark_heap_allocate((TidemarkHeap *)heap, block, size);
    return 0;
}

static TIDEMARK_INLINE size_t VSHeapTrackerReallocateEvent(VSHeapTrackerHandle heap,
                                                           const void *block, size_t size,
                                                           const void *old_block)
{
    tidemark_heap_reallocate((TidemarkHeap *)heap, block, size, old_block);
    return 0;
}

static TIDEMARK_INLINE size_t VSHeapTrackerDeallocateEvent(VSHeapTrackerHandle heap,
                                                           const void *block)
{
    tidemark_heap_deallocate((TidemarkHeap *)heap, block);
    return 0;
}

static TIDEMARK_INLINE size_t CloseHeapTracker(VSHeapTrackerHandle heap)
{
    tidemark_heap_close((TidemarkHeap *)heap);
    return 0;
}

#ifdef __cplusplus
extern "C++" {
namespace VSHeapTracker
{

class CHeapTracker
{
  public:
    /* Not explicit, as in Visual Studio. */
    CHeapTracker(const char *name) noexcept : heap_(OpenHeapTracker(name))
    {
    }

    ~CHeapTracker()
    {
        CloseHeapTracker(heap_);
    }

    TIDEMARK_INLINE size_t AllocateEvent(const void *block, size_t size) const noexcept
    {
        return VSHeapTrackerAllocateEvent(heap_, block, size);
    }

    TIDEMARK_INLINE size_t ReallocateEvent(const void *block, size_t size,
                                           const void *old_block) const noexcept
    {
        return VSHeapTrackerReallocateEvent(heap_, block, size, old_block);
    }

    TIDEMARK_INLINE size_t DeallocateEvent(const void *block) const noexcept
    {
        return VSHeapTrackerDeallocateEvent(heap_, block);
    }

  private:
    VSHeapTrackerHandle heap_;
};

} // namespace VSHeapTracker
}
#pragma GCC diagnostic pop
#endif

#endif
