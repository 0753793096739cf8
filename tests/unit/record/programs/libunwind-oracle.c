/* Preloaded behind the recorder, it tallies libunwind's stack for the very same allocations. */
#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <errno.h>
#include <libunwind.h>
#include <malloc.h>
#include <stdlib.h>

#include "stack-tally.h"

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

static atomic_int *tally;
static struct dl_find_object recorder;
static struct dl_find_object oracle;
static thread_local bool busy __attribute__((tls_model("initial-exec")));

static bool holds(const struct dl_find_object *module, const void *address)
{
    return address >= module->dlfo_map_start && address < module->dlfo_map_end;
}

static bool start(void)
{
    const char *path = tally ? NULL : getenv("STACK_TALLY");

    if (path) {
        _dl_find_object(dlsym(RTLD_DEFAULT, "tidemark_report_v1"), &recorder);
        _dl_find_object(&tally, &oracle);
        tally = tally_open(path);
    }
    return tally;
}

static void *count(void *block)
{
    void *frames[1024];
    uint64_t hash = 0;
    int saved_errno = errno;

    if (!block || busy)
        return block;
    busy = true;
    if (start()) {
        for (int i = unw_backtrace(frames, 1024) - 1; i >= 0; i--)
            if (!holds(&recorder, frames[i]) && !holds(&oracle, frames[i]))
                hash = tally_hash(hash, (uintptr_t)frames[i]);
        ++*tally_counter(tally, hash);
    }
    busy = false;
    errno = saved_errno;
    return block;
}

void *malloc(size_t size)
{
    return count(__libc_malloc(size));
}

void *calloc(size_t nmemb, size_t size)
{
    return count(__libc_calloc(nmemb, size));
}

void *realloc(void *ptr, size_t size)
{
    return count(__libc_realloc(ptr, size));
}

void *memalign(size_t alignment, size_t size)
{
    return count(__libc_memalign(alignment, size));
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return count(__libc_memalign(alignment, size));
}

int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    *memptr = count(__libc_memalign(alignment, size));
    return *memptr ? 0 : ENOMEM;
}
