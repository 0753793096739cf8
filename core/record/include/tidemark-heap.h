/* Reports a custom allocator's blocks, and named moments, to Tidemark's recorder.
 *
 * For C99 and C++11 or later. There is nothing to link, and without a recorder each call only tests
 * a pointer. Any thread may call. Report a block after it is taken and before it is given back.
 *
 * SPDX-License-Identifier: MIT */
#ifndef TIDEMARK_HEAP_H
#define TIDEMARK_HEAP_H

#include <dlfcn.h>
#include <errno.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* The header is C as well. */
#ifdef __cplusplus
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wold-style-cast"
#pragma GCC diagnostic ignored "-Wzero-as-null-pointer-constant"
#endif

typedef struct TidemarkHeap TidemarkHeap;

/* How the functions further down reach the recorder. */

/* NOLINTNEXTLINE(performance-enum-size): C99 has no other size. */
enum {
    TIDEMARK_EVENT_OPEN,
    TIDEMARK_EVENT_ALLOCATE,
    TIDEMARK_EVENT_DEALLOCATE,
    TIDEMARK_EVENT_CLOSE,
    TIDEMARK_EVENT_MARK,
    TIDEMARK_EVENT_SNAPSHOT
};

typedef struct {
    int kind;
    uintptr_t heap;
    const void *block;
    size_t size;
    const void *old_block;
    const char *text;
    size_t text_length; /* at most */
} TidemarkEvent;

typedef uintptr_t (*TidemarkReportFunc)(const TidemarkEvent *event);

/* Inlined even without optimisation, so that a stack ends in the function that reports. */
#define TIDEMARK_INLINE inline __attribute__((always_inline))

/* A lookup by name, since a weak symbol is bound too early in a program at a fixed address. */
static inline TidemarkReportFunc tidemark_find_recorder(void)
{
    static int searched;
    static void *found;
    TidemarkReportFunc report;
    void *address;

    if (!__atomic_load_n(&searched, __ATOMIC_ACQUIRE)) {
        int saved_errno = errno;
        address = dlsym(NULL, "tidemark_report_v1"); /* NULL is RTLD_DEFAULT */
        if (!address)
            dlerror();
        errno = saved_errno;
        __atomic_store_n(&found, address, __ATOMIC_RELAXED);
        __atomic_store_n(&searched, 1, __ATOMIC_RELEASE);
    }
    address = __atomic_load_n(&found, __ATOMIC_RELAXED);
    /* NOLINTNEXTLINE(bugprone-bitwise-pointer-cast): ISO C has no cast for this. */
    memcpy(&report, &address, sizeof report);
    return report;
}

static TIDEMARK_INLINE uintptr_t tidemark_send(int kind, const TidemarkHeap *heap,
                                               const void *block, size_t size,
                                               const void *old_block, const char *text,
                                               size_t text_length)
{
    TidemarkReportFunc report = tidemark_find_recorder();

    if (report) {
        TidemarkEvent event = {kind, (uintptr_t)heap, block, size, old_block, text, text_length};
        return report(&event);
    }
    return 0;
}

/* The C interface. Names and types are copied. */

/* Never NULL. `name` becomes the `handle` of the heap's blocks. */
static TIDEMARK_INLINE TidemarkHeap *tidemark_heap_open(const char *name)
{
    uintptr_t id = tidemark_send(TIDEMARK_EVENT_OPEN, NULL, NULL, 0, NULL, name, SIZE_MAX);

    return (TidemarkHeap *)(id ? id : 1);
}

/* `type` becomes the block's `allocated-type`, and may be NULL. */
static TIDEMARK_INLINE void tidemark_heap_allocate_typed(TidemarkHeap *heap, const void *block,
                                                         size_t size, const char *type)
{
    tidemark_send(TIDEMARK_EVENT_ALLOCATE, heap, block, size, NULL, type, SIZE_MAX);
}

/* `count` objects of a type, which is written as in a declaration. */
#define TIDEMARK_HEAP_ALLOCATE(heap, block, type, count)                                           \
    tidemark_heap_allocate_typed(heap, block, sizeof(type) * (count), #type)

static TIDEMARK_INLINE void tidemark_heap_allocate(TidemarkHeap *heap, const void *block,
                                                   size_t size)
{
    tidemark_heap_allocate_typed(heap, block, size, NULL);
}

/* Ends `old_block` and begins `block`, which may be at the same address. */
static TIDEMARK_INLINE void tidemark_heap_reallocate(TidemarkHeap *heap, const void *block,
                                                     size_t size, const void *old_block)
{
    tidemark_send(TIDEMARK_EVENT_ALLOCATE, heap, block, size, old_block, NULL, 0);
}

static TIDEMARK_INLINE void tidemark_heap_deallocate(TidemarkHeap *heap, const void *block)
{
    tidemark_send(TIDEMARK_EVENT_DEALLOCATE, heap, NULL, 0, block, NULL, 0);
}

/* Ends every block that the heap still holds. */
static TIDEMARK_INLINE void tidemark_heap_close(TidemarkHeap *heap)
{
    tidemark_send(TIDEMARK_EVENT_CLOSE, heap, NULL, 0, NULL, NULL, 0);
}

/* A label on the timeline. */
static TIDEMARK_INLINE void tidemark_mark(const char *name)
{
    tidemark_send(TIDEMARK_EVENT_MARK, NULL, NULL, 0, NULL, name, SIZE_MAX);
}

/* A mark that can be compared with another; `record --resident` also lists the pages here. */
static TIDEMARK_INLINE void tidemark_snapshot(const char *name)
{
    tidemark_send(TIDEMARK_EVENT_SNAPSHOT, NULL, NULL, 0, NULL, name, SIZE_MAX);
}

#ifdef __cplusplus
extern "C++" {
namespace tidemark
{

/* A heap that is open for as long as the object lives. */
class Heap
{
  public:
    explicit Heap(const char *name) : heap_(tidemark_heap_open(name))
    {
    }

    ~Heap()
    {
        tidemark_heap_close(heap_);
    }

    Heap(const Heap &) = delete;
    Heap &operator=(const Heap &) = delete;

    TIDEMARK_INLINE void allocate(const void *block, size_t size)
    {
        tidemark_heap_allocate(heap_, block, size);
    }

    /* `count` objects, with T as their `allocated-type`. */
    template <typename T> TIDEMARK_INLINE void allocate_objects(const T *block, size_t count = 1)
    {
        /* The signature ends in "T = NAME]". */
        const char *signature = signature_with<T>();
        const char *name = strchr(signature, '=') + 2;

        tidemark_send(TIDEMARK_EVENT_ALLOCATE, heap_, block, sizeof(T) * count, nullptr, name,
                      strlen(name) - 1);
    }

    TIDEMARK_INLINE void reallocate(const void *block, size_t size, const void *old_block)
    {
        tidemark_heap_reallocate(heap_, block, size, old_block);
    }

    TIDEMARK_INLINE void deallocate(const void *block)
    {
        tidemark_heap_deallocate(heap_, block);
    }

  private:
    template <typename T> static TIDEMARK_INLINE const char *signature_with()
    {
        return __PRETTY_FUNCTION__;
    }

    TidemarkHeap *heap_;
};

} // namespace tidemark
}
#pragma GCC diagnostic pop
#endif

#endif
