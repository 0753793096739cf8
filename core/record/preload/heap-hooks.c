/* The malloc family. Each function calls the next definition, libc's or another allocator's. */
#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <malloc.h>
#include <stdckdint.h>
#include <stdlib.h>

#include "record/preload/heap-records.h"

#define EACH_FUNCTION(X)                                                                           \
    X(malloc)                                                                                      \
    X(free)                                                                                        \
    X(calloc)                                                                                      \
    X(realloc) X(posix_memalign) X(aligned_alloc) X(memalign) X(valloc) X(pvalloc)

#define DECLARE(name) typeof(name) *(name);
#define RESOLVE(name) real.name = dlsym(RTLD_NEXT, #name);

static struct {
    EACH_FUNCTION(DECLARE)
} real;

TmSpan tm_allocator_span;
TmSpan tm_own_span;
static TmSpan loader_span;
static bool started;

void tm_heap_hooks_start(void)
{
    if (started)
        return;
    tm_bind_to_libc();
    /* A dlsym() that succeeds does not allocate. */
    EACH_FUNCTION(RESOLVE)
    tm_own_span = tm_module_span(&real);
    loader_span = tm_module_span(dlsym(RTLD_NEXT, "__tls_get_addr"));
    if (tm_module_span(real.malloc).start != tm_module_span(gnu_get_libc_version()).start)
        tm_allocator_span = tm_module_span(real.malloc);
    started = true;
}

/* The body of a function that allocates. */
#define RETURN_RECORDED(caller, call, size)                                                        \
    TmRegisters registers = caller;                                                                \
    bool recorded = tm_is_recorded(registers.ip);                                                  \
    void *block;                                                                                   \
    TM_CALL_ALLOCATOR(block = (call));                                                             \
    if (likely(recorded && block))                                                                 \
        tm_record_block(TM_RECORD_ALLOCATE, block, size, &registers);                              \
    return block

TM_EXPORT void *malloc(size_t size)
{
    RETURN_RECORDED(TM_CALLER(), real.malloc(size), size);
}

TM_EXPORT void *calloc(size_t nmemb, size_t size)
{
    RETURN_RECORDED(TM_CALLER(), real.calloc(nmemb, size), nmemb * size);
}

TM_EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    RETURN_RECORDED(TM_CALLER(), real.aligned_alloc(alignment, size), size);
}

TM_EXPORT void *memalign(size_t alignment, size_t size)
{
    RETURN_RECORDED(TM_CALLER(), real.memalign(alignment, size), size);
}

TM_EXPORT void *valloc(size_t size)
{
    RETURN_RECORDED(TM_CALLER(), real.valloc(size), size);
}

TM_EXPORT void *pvalloc(size_t size)
{
    RETURN_RECORDED(TM_CALLER(), real.pvalloc(size), tm_whole_pages(size));
}

TM_EXPORT int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    TmRegisters caller = TM_CALLER();
    bool recorded = tm_is_recorded(caller.ip);
    int failure;

    TM_CALL_ALLOCATOR(failure = real.posix_memalign(memptr, alignment, size));
    if (recorded && !failure && *memptr)
        tm_record_block(TM_RECORD_ALLOCATE, *memptr, size, &caller);
    return failure;
}

void *tm_heap_allocate(size_t size, size_t alignment, const TmRegisters *caller)
{
    /* An empty object still needs an address of its own. */
    size_t taken = size ? size : 1;

    RETURN_RECORDED(*caller, alignment ? real.memalign(alignment, taken) : real.malloc(taken),
                    size);
}

static inline void free_block(void *block, uintptr_t caller)
{
    if (tm_is_recorded(caller) && block)
        tm_record_address(TM_RECORD_FREE, (uintptr_t)block);
    TM_CALL_ALLOCATOR(real.free(block));
}

void tm_heap_free(void *block)
{
    free_block(block, 0);
}

TM_EXPORT void free(void *ptr)
{
    uintptr_t caller = (uintptr_t)__builtin_return_address(0);

    if (!likely(!tm_span_holds(loader_span, caller)) && ptr)
        tm_modules_loader_frees(ptr);
    free_block(ptr, caller);
}

static inline void *reallocate(void *old, size_t size, const TmRegisters *caller)
{
    bool recorded = tm_is_recorded(caller->ip);
    uintptr_t old_address = (uintptr_t)old;
    void *block;

    /* Another thread can be given the old address before the call returns. */
    if (recorded && old)
        tm_record_address(TM_RECORD_REALLOC_BEGIN, old_address);
    TM_CALL_ALLOCATOR(block = real.realloc(old, size));
    if (recorded)
        tm_record_reallocation(old_address, block, !size, size, caller);
    return block;
}

TM_EXPORT void *realloc(void *ptr, size_t size)
{
    TmRegisters caller = TM_CALLER();

    return reallocate(ptr, size, &caller);
}

TM_EXPORT void *reallocarray(void *ptr, size_t nmemb, size_t size)
{
    TmRegisters caller = TM_CALLER();

    if (!ckd_mul(&size, nmemb, size))
        return reallocate(ptr, size, &caller);
    errno = ENOMEM;
    return NULL;
}
