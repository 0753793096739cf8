/* Calls that go past the preloaded malloc. Like many libraries, it probes for each allocator. */
#include <dlfcn.h>

#include "scenario.h"

#define WEAK __attribute__((weak))

WEAK void *mallocx(size_t size, int flags);
WEAK void *rallocx(void *block, size_t size, int flags);
WEAK size_t xallocx(void *block, size_t size, size_t extra, int flags);
WEAK void dallocx(void *block, int flags);
WEAK void sdallocx(void *block, size_t size, int flags);

WEAK void *tc_malloc(size_t size);
WEAK void *tc_new(size_t size);
WEAK void *tc_realloc(void *block, size_t size);
WEAK int tc_posix_memalign(void **block, size_t alignment, size_t size);
WEAK void tc_free(void *block);
WEAK void tc_free_sized(void *block, size_t size);

WEAK void *mi_malloc(size_t size);
WEAK void *mi_new(size_t size);
WEAK void *mi_expand(void *block, size_t size);
WEAK char *mi_strdup(const char *text);
WEAK void mi_free(void *block);
WEAK void mi_free_size(void *block, size_t size);
WEAK void *mi_heap_new(void);
WEAK void *mi_heap_recalloc_aligned_at(void *heap, void *block, size_t count, size_t size,
                                       size_t alignment, size_t offset);
WEAK void mi_heap_delete(void *heap);
WEAK void mi_heap_destroy(void *heap);

/* Each frees 8001, 8002 and 8004, reallocates 8003 and leaks 8005. */
static FRAME void use_jemalloc(void)
{
    sdallocx(keep(malloc(8001)), 8001, 0);
    free(keep(mallocx(8002, 0)));

    void *block = keep(rallocx(mallocx(8003, 0), 8004, 0));
    CHECK(xallocx(block, 1 << 20, 0, 0) < 1 << 20);
    dallocx(block, 0);
    block = keep(mallocx(8003, 0));
    CHECK(xallocx(block, 8005, 0, 0) >= 8005);
}

static FRAME void use_tcmalloc(void)
{
    void *block = NULL;

    tc_free_sized(keep(malloc(8001)), 8001);
    free(keep(tc_new(8002)));
    tc_free(keep(tc_realloc(tc_malloc(8003), 8004)));
    CHECK(tc_posix_memalign(&block, 64, 8003) == 0);
    keep(tc_realloc(block, 8005));
}

static FRAME void use_mimalloc(void)
{
    static char text[8003];
    void *heap = mi_heap_new();

    mi_free_size(keep(malloc(8001)), 8001);
    free(keep(mi_new(8002)));
    mi_free(keep(mi_heap_recalloc_aligned_at(heap, mi_malloc(8003), 4, 2001, 64, 0)));
    mi_heap_delete(heap);
    memset(text, 'x', sizeof text - 1);

    void *block = keep(mi_strdup(text));
    CHECK(!mi_expand(block, 1 << 20) && mi_expand(block, 8005));
}

static void own_interface(const char *unused)
{
    CHECK(mallocx == dlsym(RTLD_DEFAULT, "mallocx"));
    CHECK(tc_malloc == dlsym(RTLD_DEFAULT, "tc_malloc"));
    CHECK(mi_malloc == dlsym(RTLD_DEFAULT, "mi_malloc"));
    printf("%d%d%d\n", !!mallocx, !!tc_malloc, !!mi_malloc);
    if (mallocx)
        use_jemalloc();
    if (tc_malloc)
        use_tcmalloc();
    if (mi_malloc)
        use_mimalloc();
}

static void destroyed_heap(const char *unused)
{
    void *heap = mi_heap_new();

    keep(mi_heap_recalloc_aligned_at(heap, NULL, 1, 8008, 64, 0));
    mi_heap_destroy(heap);
}

static void *find(void *library, const char *name)
{
    CHECK(library);
    return dlsym(library, name);
}

/* The plugin is found by this program's run path, which the loader must still consult. */
static void deep_binding(const char *unused)
{
    void *plugin = dlopen("librecord-plugin-0.so", RTLD_LAZY | RTLD_DEEPBIND);

    ((void (*)(void))find(plugin, "plugin_entry"))();
    ((void (*)(void *))find(plugin, "plugin_free"))(keep(malloc(8006)));
}

/* As Python's ctypes does. */
static void by_handle(const char *unused)
{
    ((void (*)(void *))find(dlopen("libc.so.6", RTLD_NOW), "free"))(keep(malloc(8006)));
}

static void own_namespace(const char *unused)
{
    ((void (*)(void))find(dlmopen(LM_ID_NEWLM, "librecord-plugin-0.so", RTLD_NOW),
                          "plugin_entry"))();
}

static void late_allocator(const char *unused)
{
    keep(((void *(*)(size_t))find(dlopen("libmimalloc.so.2", RTLD_NOW), "mi_malloc"))(8007));
}

int main(int argc, char **argv)
{
    static const Scenario scenarios[] = {
        {"own-interface", own_interface},
        {"destroyed-heap", destroyed_heap},
        {"deep-binding", deep_binding},
        {"by-handle", by_handle},
        {"own-namespace", own_namespace},
        {"late-allocator", late_allocator},
        {NULL},
    };

    return run_scenario(scenarios, argc, argv);
}
